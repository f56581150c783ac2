"""The Overview of a cohort with no years to follow, such as one of work-ups, samples or scans."""

from markupsafe import Markup

from dashboard.charts.palette import PALE, TEAL, class_colours
from dashboard.charts.svg.mix import COURSES, SEXES, UNKNOWN, Categories, Category, parts_of
from dashboard.charts.svg.parts import Part, bar, columns, ring
from dashboard.charts.svg.plot import element
from dashboard.shell.scope import address_of
from dashboard.widgets.cards import big, card, draw, heading, link_to, note, row_of_cards
from dashboard.wording import counted, percent, sentence
from warehouse.read.cohorts import has_visits, size, studies_of, values_of
from warehouse.read.population import Population, Scope
from warehouse.read.registry.glance import (
    Contrast,
    patients_by,
    patients_by_age,
    patients_by_outcome,
    sharpest_contrasts,
)

AGE_BAND_YEARS = 5
CONTRASTS = 6


def show_cross_section(population: Population) -> None:
    address = address_of(population)
    # Where there are visits, the course says more than the outcome of any study.
    studies = [] if has_visits(population) else studies_of(population)
    scope = population.in_study(studies[0]) if studies else None
    with row_of_cards("charts"):
        with card("patients", "bold"):
            link_to("patients", "Patients", address)
            _draw_patients(population)
        with card("outcome"):
            if scope:
                link_to("cohort", scope.records.title, address_of(scope))
                _draw_ring(patients_by_outcome(scope), _classes(scope))
            else:
                link_to("cohort", "Course", address)
                _draw_ring(patients_by(population, "course"), COURSES)
        with card("sex"):
            link_to("cohort", "Sex", address)
            _draw_ring(patients_by(population, "sex"), SEXES)
    if scope:
        _show_contrasts(scope)


def _draw_patients(population: Population) -> None:
    sites, ages = values_of(population, "site"), patients_by_age(population, AGE_BAND_YEARS)
    where = f"at {counted(len(sites), 'site')}" if sites else ""
    stacks = {str(start): [Part("patients", TEAL, count)] for start, count in ages.items()}
    draw(
        big(f"{size(population):,}", where),
        columns("Patients by age", stacks, 131) if stacks else None,
        note(f"By age, in bands of {AGE_BAND_YEARS} years" if stacks else "No ages are recorded."),
    )


def _draw_ring(counts: dict[str | None, int], categories: Categories) -> None:
    parts = parts_of(counts, categories)
    if others := sum(count for value, count in counts.items() if value not in categories):
        parts.append(Part("Other", PALE, others))
    draw(ring(parts, "patients") if any(counts) else note("Not recorded."))


def _classes(scope: Scope) -> Categories:
    colours = class_colours(scope.records.classes)
    return {
        name: Category(sentence(name), colours[name]) if name else UNKNOWN
        for name in (*scope.records.classes, None)
    }


def _show_contrasts(scope: Scope) -> None:
    contrasts, categories = sharpest_contrasts(scope, CONTRASTS), _classes(scope)
    if not contrasts:
        return
    draw(heading("What differs most by outcome", "Shares and means, among patients with a value."))
    with row_of_cards("indicators"):
        for position, contrast in enumerate(contrasts):
            with card(f"contrast_{position}"):
                link_to("cohort", contrast.feature.label, address_of(scope))
                draw(*_contrast(contrast, categories))


def _contrast(contrast: Contrast, categories: Categories) -> tuple[Markup, Markup]:
    feature, means = contrast.feature, contrast.means
    longest = 1 if feature.levels else max(map(abs, means.values()))
    cells = []
    for label, category in categories.items():
        if label in means:
            mean = means[label]
            written = percent(mean) if feature.levels else f"{mean:,.{1 if longest >= 10 else 2}f}"
            cells += [
                element("small", category.label),
                element("b", written),
                bar(abs(mean) / longest, category.colour),
            ]
    what = feature.levels[-1] if feature.levels else ", ".join(filter(None, ("mean", feature.unit)))
    return note(sentence(what)), element("div", *cells, class_="bars pair")
