"""Every run of a study on a cohort."""

import json

import polars as pl
import streamlit as st

from dashboard.runs import Run
from dashboard.widgets.layout import table
from warehouse.status import metric_name, with_interval


def show_history(runs: list[Run], champion_id: int | None) -> None:
    newest_first = sorted(runs, key=lambda run: -run.id)
    history = [_describe(run, is_champion=run.id == champion_id) for run in newest_first]
    table(pl.DataFrame(history, infer_schema_length=None), "runs", runs[0].scope)
    st.caption(
        "Runs with one data fingerprint saw the same records. To go back to one: `ranvier "
        "promote RUN`."
    )


def _describe(run: Run, *, is_champion: bool) -> dict[str, object]:
    row, score = run.row, run.score(run.lead, run.splits()[0])
    settings, versions = json.loads(row["settings"]), json.loads(row["versions"])
    return {
        "Run": run.id,
        "Status": "champion"
        if is_champion
        else "can be promoted"
        if row["has_models"]
        else "results only",
        "Trained (UTC)": f"{row['trained_at']:%Y-%m-%d %H:%M}",
        "Protocol": row["protocol"],
        "Model": run.titles()[run.lead],
        "Result": score and f"{metric_name(run.metric)} {with_interval(score)}",
        "Evaluated on": score and f"{score['cohort']}, {score['patients']:,} patients",
        "Data fingerprint": row["data_fingerprint"],
        "Settings": ", ".join(
            f"{k} {v}" for k, v in ({"seed": row["seed"]} | settings).items()
        ).lower(),
        "Seconds": round(row["seconds"]),
        "Versions": ", ".join(f"{name} {version}" for name, version in versions.items()),
    }
