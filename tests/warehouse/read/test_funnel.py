import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from warehouse.read.disclosure import EXACT, ROUNDED
from warehouse.read.registry.funnel import Funnel, SiteShares, site_shares
from warehouse.read.registry.indicators import Share

shares = st.integers(1, 400).flatmap(lambda n: st.builds(Share, st.integers(0, n), st.just(n)))


@given(shares, shares)
def test_a_site_stands_out_exactly_when_the_binomial_test_says_so(site, rest):
    funnel = Funnel(SiteShares({"a": site, "b": rest}, site + rest), SiteShares())
    centre = (site.met + rest.met) / (site.patients + rest.patients)
    chances = {
        side: binomtest(site.met, site.patients, centre, alternative).pvalue
        for side, alternative in (("below", "less"), ("above", "greater"))
    }
    assert funnel.standing("a") == next((s for s, p in chances.items() if p < 0.001), None)


def standing_of(site, rest, disclosure):
    rows = [("a", site.met, site.patients), ("b", rest.met, rest.patients)]
    counts = pl.DataFrame(rows, ["site", "met", "patients"], orient="row")
    return Funnel(site_shares(counts, disclosure), SiteShares()).standing("a")


@pytest.mark.parametrize("rest", [Share(970, 1000), Share(998, 1000), Share(32, 98)])
def test_rounding_never_makes_a_site_stand_out(rest):
    sites = [Share(met, patients) for patients in range(8, 40) for met in range(patients + 1)]
    marked = {site: side for site in sites if (side := standing_of(site, rest, ROUNDED))}
    assert marked
    assert marked == {site: standing_of(site, rest, EXACT) for site in marked}


@given(shares)
def test_a_share_has_wilsons_interval(share):
    expected = binomtest(share.met, share.patients).proportion_ci(method="wilson")
    assert (share.estimate.ci_low, share.estimate.ci_high) == pytest.approx(expected, abs=1e-6)
