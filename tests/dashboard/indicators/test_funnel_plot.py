"""Names in the funnel plot."""

import polars as pl
from bs4 import BeautifulSoup

from dashboard.charts.svg.funnel import funnel_plot
from dashboard.reports.annual import CHART_HEIGHT, FUNNEL_WIDTH
from warehouse.read.disclosure import EXACT
from warehouse.read.registry.funnel import Funnel, site_shares


def test_twelve_sites_at_one_spot_are_all_named_in_places_of_their_own():
    sites = [f"Hospital {number}" for number in range(12)]
    counts = pl.DataFrame({"site": sites, "met": 40, "patients": 50})
    funnel = Funnel(site_shares(counts, EXACT), site_shares(counts.clear(), EXACT))
    drawn = funnel_plot("Sites", funnel, FUNNEL_WIDTH, CHART_HEIGHT, target=None)
    names = BeautifulSoup(drawn, "html.parser").select("text.name")
    assert {name.text for name in names} == set(sites)
    assert len({(name["x"], name["y"]) for name in names}) == len(sites)
