"""Reading the Cohort page's Table 1."""

import re


def table_one_of(app):
    """The table as a reader sees it, without the escapes that keep its text from being Markdown."""

    def plain(text):
        return re.sub(r"\\(.)", r"\1", text).replace("\u2060", "").replace("\xa0", " ")

    return app.table[0].value.rename(columns=plain).map(plain)


def first_table(app):
    """Table 1 where that tab is open, and otherwise the open tab's first table."""
    return table_one_of(app) if app.table else app.dataframe[0].value
