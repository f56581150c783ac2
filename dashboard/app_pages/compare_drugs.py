"""Two drugs or efficacy tiers compared among similar patients, if the checks allow it."""

from functools import partial

import polars as pl
import streamlit as st

from dashboard.charts.svg import drug_comparison as charts
from dashboard.reports.buttons import rounded_report_buttons
from dashboard.reports.drug_comparison import drug_comparison_report
from dashboard.shell.pickers import picker
from dashboard.shell.scope import open_cohort_page
from dashboard.widgets.cards import draw, page_of_cards
from dashboard.widgets.layout import table
from dashboard.wording import counted, escaped, sentence
from warehouse.read.disclosure import EXACT
from warehouse.read.drug_comparison import tables, wording
from warehouse.read.drug_comparison.arms import TIERS, Arms, started_drugs
from warehouse.read.drug_comparison.comparing import (
    MOST_YEARS,
    USUAL_YEARS,
    DrugComparison,
    compare_drugs,
    usual_arms,
)
from warehouse.read.population import Population


def choose_arms(population: Population, drugs: list[str]) -> Arms:
    """Draw the pickers of the two arms, which are either two drugs or the two efficacy tiers."""

    def title(arm: str) -> str:
        return sentence(f"{arm} efficacy" if arm in TIERS else arm)

    if "drug" not in st.query_params:
        st.query_params["drug"], usual = usual_arms(population)
        st.query_params.setdefault("comparator", usual)
    first = picker("Drug", "drug", [*TIERS, *drugs], st.query_params["drug"], title)
    others = [arm for arm in (TIERS if first in TIERS else drugs) if arm != first]
    if not others:
        st.info("No other drug has been started in this cohort.")
        st.stop()
    wanted = st.query_params.get("comparator")
    # The choice of the first drug can rule out the comparator that was chosen before it.
    if wanted in (None, *TIERS, *drugs) and wanted not in others:
        wanted = None
    return first, picker("Compared with", "comparator", others, wanted or others[0], title)


def choose_years() -> int:
    years = [str(number) for number in range(1, MOST_YEARS + 1)]
    wanted = st.query_params.get("follow-up", str(USUAL_YEARS))
    return int(picker("Follow-up", "follow-up", years, wanted, lambda n: counted(int(n), "year")))


def show_table(rows: pl.DataFrame) -> None:
    """Draw a static table, which wraps the cells that a data grid would cut off."""
    cells = {escaped(sentence(column.name)): list(map(escaped, column)) for column in rows}
    with st.container(key=f"small_table_{rows.columns[0]}"):
        st.table(cells, border="horizontal", hide_index=True)


def show_estimates(found: DrugComparison) -> None:
    st.subheader("4. Estimates", anchor=False)
    st.caption(
        f"A ratio under 1 favours {escaped(found.titles[0])}. The crude ratios ignore how the arms "
        f"differ. {wording.e_values(found)}"
    )
    show_table(tables.estimates(found, EXACT))
    for pair in (found.effects[:2], found.effects[2:]):
        for column, effect in zip(st.columns(2, gap="large"), pair, strict=True):
            with column:
                draw(charts.curves_chart(found, effect, EXACT))
                st.caption(wording.not_followed(effect, EXACT))


population = open_cohort_page(
    "Compare drugs", "Which of two treatments did better in similar patients?"
)
drugs = started_drugs(population.unfiltered())
if not drugs:
    st.info("No patient in this cohort has a recorded start of a disease-modifying drug.")
    st.page_link("app_pages/import_files.py", label=":primary[Import treatments]")
    st.stop()
with page_of_cards(), st.container(horizontal=True, vertical_alignment="bottom"):
    found = compare_drugs(population, choose_arms(population, drugs), choose_years())
    st.space("stretch")
    write = partial(drug_comparison_report, population, found)
    rounded_report_buttons("Report", "drug_comparison", population, write)

with st.container(border=True, gap="xsmall"):
    st.markdown(f"**{escaped(wording.answer(found))}**")
    for line in wording.why_withheld(found) + found.warnings:
        st.warning(escaped(line))
    st.caption(wording.CAVEAT)

left, right = st.columns(2, gap="large")
with left:
    st.subheader("1. Who is included", anchor=False)
    st.caption(wording.who_counts(found, EXACT))
    show_table(tables.inclusion(found, EXACT))
if found.checks:
    with right:
        st.subheader("2. Overlap", anchor=False)
        st.caption(wording.overlap(found, found.checks, EXACT))
        draw(charts.overlap_chart(found, found.checks, EXACT))
    balance = tables.balance(found, found.checks, EXACT)
    st.subheader("3. Balance", anchor=False)
    st.caption(f"{tables.largest_differences(balance)} Shading marks that limit.")
    draw(charts.balance_chart(balance))
    with st.expander("Every covariate"):
        table(balance, "balance", population)
if found.effects:
    show_estimates(found)
