"""One file for each page.

The folder must not be called `pages`: Streamlit would serve those files by itself, without
`app.py` and so without the login.
"""
