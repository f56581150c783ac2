"""Rules: conditions that are tested on a patient on a day, as indicators and as warnings.

`indicators.py` declares the tables that store their results, as `DERIVED`.
"""
