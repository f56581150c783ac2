"""Finds changes that last, or that come too slowly for any one year to show them.

Yearly means suggest which years changed. Patients return year after year, so those means are not
independent, and a change stands only if a test with one value for each patient confirms it,
corrected for every stretch of years that might have been suggested.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from models.core.sample import Floats, Ints
from models.monitoring.ageing import allowing_for_ageing, yearly_ageing
from models.monitoring.drift import FALSE_ALARM_RATE, DistributionShift, Series, compare
from models.monitoring.panel import NONE, Mask, YearlyPanel
from warehouse.read.quality.drift import MIN_EFFECT, MIN_PATIENTS

GRADUAL_BY = 3.0
"""The chi-square by which a steady slope must fit better than a step, to count as gradual."""


@dataclass(frozen=True)
class LastingChange:
    shift: DistributionShift
    site: str | None
    since: int | None
    until: int | None
    """The last year of the change, or None while it lasts."""
    measured_from: int | None


@dataclass(frozen=True)
class PanelSeries:
    """One series' values and standardised ranks, for each record of a panel."""

    panel: YearlyPanel
    series: Series
    values: Floats
    scores: Floats
    comparisons: int
    """The number of series that are monitored, for Bonferroni's correction."""

    @cached_property
    def known(self) -> Mask:
        return ~np.isnan(self.values)

    def counted(self, among: Mask) -> Ints:
        positions = self.panel.first_per_patient(among)
        return positions[self.known[positions]]

    def compare(self, here: Mask, there: Mask) -> DistributionShift:
        return compare(self.series, *(self.values[self.counted(side)] for side in (here, there)))


@dataclass(frozen=True)
class Stretch:
    """The periods in which a site seems to differ from the others."""

    site: int
    start: int
    first: int
    """The period from which the change is measured. It is after `start` if the change was
    gradual."""
    last: int
    is_open: bool
    tries: float
    rank: tuple[float, ...]

    def sides(self, panel: YearlyPanel, usual: Mask) -> tuple[Mask, Mask]:
        during, own = (panel.period >= self.first) & (panel.period <= self.last), self.own(panel)
        return during & own, during & ~own & usual & (panel.site != NONE)

    def own(self, panel: YearlyPanel) -> Mask:
        return panel.site == self.site


def site_changes(track: PanelSeries) -> tuple[list[LastingChange], Mask]:
    """Each site's lasting difference from the other sites, and a mask of the records outside them
    all.

    The clearest difference is taken first. Its records are removed from the other sites' reference,
    and the search is repeated.
    """
    panel, found = track.panel, dict[Stretch, DistributionShift]()
    usual = np.ones(len(panel.rows), bool)
    while True:
        taken = {stretch.site for stretch in found}
        suggested = [s for s in _stretches(track, usual) if s.site not in taken]
        for stretch in sorted(suggested, key=lambda each: each.rank, reverse=True):
            if (shift := _tested(track, stretch, usual)).status == "alert":
                found[stretch] = shift
                during = (panel.period >= stretch.start) & (panel.period <= stretch.last)
                usual &= ~(during & stretch.own(panel))
                break
        else:
            break
    changes = [
        LastingChange(
            _with_verdict(track.compare(*stretch.sides(panel, usual)), shift),
            panel.sites[stretch.site],
            since=panel.years[stretch.start],
            until=None if stretch.is_open else panel.years[stretch.last],
            measured_from=panel.years[stretch.first],
        )
        for stretch, shift in found.items()
    ]
    return changes, usual


def cohort_change(track: PanelSeries, usual: Mask) -> LastingChange | None:
    """The clearest change in the whole cohort from some year on, among the `usual` records. Its
    status may be `ageing`."""
    panel, among = track.panel, usual & track.known
    counts, means = panel.by_period(track.scores, among)
    before = counts.cumsum() - counts
    starts = np.flatnonzero(np.minimum(before, counts.sum() - before) >= MIN_PATIENTS)
    if not len(starts):
        return None
    ageing = yearly_ageing(panel, track.values)
    aged = ageing / np.nanstd(track.values) * panel.by_period(panel.followed, among)[1]
    slopes = _slopes(panel)[starts]
    found = None
    # Ageing can outweigh a real change, so the means are first searched with it subtracted.
    for trend in (means - aged, means) if ageing else (means,):
        fits = _fits(slopes.clip(max=1), trend, counts, centred=True)
        step = fits.argmax()
        here, there = usual & (panel.period >= starts[step]), usual & (panel.period < starts[step])
        shift = track.compare(here, there).corrected(track.comparisons * len(starts))
        if shift.status != "alert":
            continue
        followed = [panel.followed[track.counted(side)].mean() for side in (here, there)]
        shift = allowing_for_ageing(shift, ageing * (followed[0] - followed[1]))
        start = starts[_onset(_fits(slopes, trend, counts, centred=True), int(step), fits[step])]
        figures = track.compare(here, usual & (panel.period < start))
        if figures.effect is None:
            start, figures = starts[step], shift
        since, measured_from = panel.years[start], panel.years[starts[step]]
        found = LastingChange(_with_verdict(figures, shift), None, since, None, measured_from)
        if shift.status == "alert":
            break
    return found


def expected_means(
    track: PanelSeries, usual: Mask, change: LastingChange | None
) -> dict[int | None, float]:
    """The mean to expect in each year, from the level before any alert. If there was a change, it
    allows for ageing."""
    panel, baseline = track.panel, usual & track.known
    if change and change.shift.status == "alert":
        baseline &= panel.period < panel.years.index(change.since)
    if len(track.counted(baseline)) < MIN_PATIENTS:
        return {}
    ageing = yearly_ageing(panel, track.values) if change else 0.0
    longer = panel.by_period(panel.followed, track.known)[1] - panel.followed[baseline].mean()
    means = track.values[baseline].mean() + ageing * longer
    return dict(zip(panel.years, means.tolist(), strict=True))


def _stretches(track: PanelSeries, usual: Mask) -> Iterator[Stretch]:
    """Each site's likeliest stretch, if it would be significant with the years taken as
    independent."""
    panel = track.panel
    among = usual & track.known & (panel.site != NONE)
    peers, peer_means = panel.by_period(track.scores, among)
    by_site = zip(*panel.by_site_and_period(track.scores, among), strict=True)
    for site, (counts, means) in enumerate(by_site):
        others = peers - counts
        seen = np.flatnonzero(counts * others)
        if not len(seen):
            continue
        gaps = (means - peer_means)[seen] * peers[seen] / others[seen]
        weights = (counts * others)[seen] / peers[seen]
        first, last = np.triu_indices(len(seen))
        running = np.pad(np.cumsum([weights * gaps, weights, counts[seen]], 1), ((0, 0), (1, 0)))
        total, weight, size = running[:, last + 1] - running[:, first]
        is_open = last == len(seen) - 1
        tries = track.comparisons * np.where(is_open, len(seen), len(seen) ** 2)
        fits = total**2 / weight
        margins = fits - ndtri(FALSE_ALARM_RATE / tries / 2) ** 2
        margins[(abs(total / weight) < MIN_EFFECT) | (size < MIN_PATIENTS)] = -np.inf
        if margins[best := margins.argmax()] < 0:
            continue
        begin, end = int(first[best]), last[best] + 1
        slopes = _slopes(panel)[np.ix_(seen[:end], seen[:end])]
        start = _onset(_fits(slopes, gaps[:end], weights[:end], centred=False), begin, fits[best])
        # Two sites differ from each other equally, so the tie goes to the site that moved more,
        # and then to the smaller site.
        moved = _moved(means[seen[:end]], counts[seen[:end]], begin)
        yield Stretch(
            site,
            start=int(seen[start]),
            first=int(seen[begin]),
            last=int(seen[end - 1]),
            is_open=bool(is_open[best]),
            tries=float(tries[best]),
            rank=(round(margins[best], 6), moved, -counts.sum()),
        )


def _tested(track: PanelSeries, stretch: Stretch, usual: Mask) -> DistributionShift:
    """Test a stretch by the patients' values, and by each patient's step into the stretch.

    Patients differ far more from each other than from their last visit, so steps can confirm a
    change of rater or machine in a site that is too small for levels to.
    """
    panel, sides = track.panel, stretch.sides(track.panel, usual)
    level = track.compare(*sides)
    entering = (panel.previous != NONE) & (panel.period[panel.previous] < stretch.first)
    steps = track.values - track.values[panel.previous]
    step = compare(track.series, *(steps[side & entering] for side in sides))
    if level.p_value is None or step.p_value is None:
        return level.corrected(stretch.tries)
    accounts_for_half = 2 * _gap(step) * _gap(level) >= _gap(level) ** 2
    p_value = min(level.p_value, step.p_value) if accounts_for_half else level.p_value
    return replace(level, p_value=p_value).corrected(2 * stretch.tries)


def _gap(shift: DistributionShift) -> float:
    return (shift.mean or 0) - (shift.reference_mean or 0)


def _with_verdict(figures: DistributionShift, tested: DistributionShift) -> DistributionShift:
    effect = figures.effect or tested.effect
    return replace(figures, effect=effect, p_value=tested.p_value, status=tested.status)


def _moved(means: Floats, counts: Floats, first: int) -> float:
    if not first:
        return 0.0
    before = np.average(means[:first], weights=counts[:first])
    return float(abs(np.average(means[first:], weights=counts[first:]) - before))


def _slopes(panel: YearlyPanel) -> Floats:
    """A matrix with one row for each period, holding a steady rise that begins in that period."""
    years = np.array([year or 0 for year in panel.years], float)
    return (years - years[:, None] + 1).clip(min=0)


def _fits(shapes: Floats, means: Floats, weights: Floats, *, centred: bool) -> Floats:
    """The chi-square that each shape explains. If `centred`, the means may be at any level."""
    if centred:
        shapes = shapes - np.average(shapes, axis=1, weights=weights)[:, None]
    return (shapes @ (weights * means)) ** 2 / (shapes**2 @ weights)


def _onset(slope_fits: Floats, step: int, step_fit: float) -> int:
    """The period in which a change began. The best step lies midway up a slope, so a gradual change
    is dated by the best slope instead."""
    earlier = int(slope_fits[: step + 1].argmax())
    return earlier if slope_fits[earlier] > step_fit + GRADUAL_BY else step
