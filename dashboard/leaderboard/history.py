"""Every run of a study on a cohort."""

import json

import polars as pl
import streamlit as st

from dashboard.widgets.layout import table
from warehouse.read.results.runs import Run
from warehouse.wording import metric_name


def show_history(runs: list[Run], champion_id: int | None) -> None:
    newest_first = sorted(runs, key=lambda run: -run.id)
    history = [_describe(run, is_champion=run.id == champion_id) for run in newest_first]
    table(pl.DataFrame(history, infer_schema_length=None), "runs", runs[0].scope)
    st.caption(
        "Runs with the same data fingerprint were trained on the same records. To make an earlier "
        "run the champion again, use `ranvier promote RUN`."
    )


def _describe(run: Run, *, is_champion: bool) -> dict[str, object]:
    score = next((run.score(run.lead, split) for split in run.splits()), None)
    settings, versions = json.loads(run.settings), json.loads(run.versions)
    return {
        "Run": run.id,
        "Status": "champion"
        if is_champion
        else "can be promoted"
        if run.has_models and not run.leaks
        else "results only",
        "Trained (UTC)": f"{run.trained_at:%Y-%m-%d %H:%M}",
        "Protocol": run.protocol,
        "Model": run.titles()[run.lead],
        "Result": score and f"{metric_name(run.metric)} {score}",
        "Evaluated on": score and f"{score.cohort}, {score.patients:,} patients",
        "Data fingerprint": run.data_fingerprint,
        "Settings": ", ".join(
            f"{k} {v}" for k, v in ({"seed": run.seed} | settings).items()
        ).lower(),
        "Seconds": round(run.seconds),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }
