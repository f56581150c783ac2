"""Tables with a column for each site, and one for the rows that have no site."""

import polars as pl

from warehouse.selection.conditions import value_title


def site_title(site: str | None) -> str:
    return value_title("site", site)


def with_site_columns(cells: pl.DataFrame, empty: str) -> tuple[pl.DataFrame, dict[str, str]]:
    """Each `site`'s `result` in a column of its own, and those columns' titles.

    The columns' names have a prefix, since a site may be called anything.
    """
    sites = cells["site"].unique().sort(nulls_last=True).to_list()
    titles = {f"Site: {site_title(site)}": site_title(site) for site in sites}
    if sites == [None]:
        titles = dict.fromkeys(titles, "Result")
    grid = cells.with_columns(site="Site: " + pl.col("site").fill_null(site_title(None))).pivot(
        "site", values="result", aggregate_function="first"
    )
    filled = (grid[name].fill_null(empty) for name in titles)
    return grid.drop(list(titles)).with_columns(filled), titles
