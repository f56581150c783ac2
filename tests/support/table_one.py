"""Reading the Cohort page's Table 1."""

import re
from functools import reduce


def table_one_of(app):
    """The table as a reader sees it, without the escapes that keep its text from being Markdown."""

    def plain(text):
        return re.sub(r"\\(.)", r"\1", text).replace("\u2060", "").replace("\xa0", " ")

    parts = (part.value for part in app.table)
    whole = reduce(lambda left, right: left.join(right.iloc[:, 1:]), parts)
    return whole.rename(columns=plain).map(plain)


def first_table(app):
    """Table 1 where that tab is open, and otherwise the open tab's first table."""
    return table_one_of(app) if app.table else app.dataframe[0].value
