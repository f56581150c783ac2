"""Commands that make and apply models."""

from enum import StrEnum
from typing import Annotated

import typer

from cli.options import CohortName, Seed, StudyName
from cli.output import print_table, progress_display


class Protocol(StrEnum):
    DEFAULT = "default"
    PAPER = "paper"


def train(
    study: StudyName,
    cohort: CohortName,
    protocol: Annotated[
        Protocol, typer.Option(help="`paper` repeats the paper, flaws included.")
    ] = Protocol.DEFAULT,
    model: Annotated[str | None, typer.Option(help="The candidate to make champion.")] = None,
    validate_on: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Also test on another cohort.")
    ] = None,
    quick: Annotated[bool, typer.Option("--quick", help="Use small budgets.")] = False,
    seed: Seed = 0,
) -> None:
    """Evaluate every candidate of a study, and store its champion's predictions."""
    from models.core.study import Settings
    from models.jobs import training
    from models.studies import find_study

    request = training.Request(
        find_study(study), cohort, protocol.value, model, validate_on, Settings(seed, quick)
    )
    with progress_display() as progress:
        run_id = training.train(request, progress)
    _print_run(run_id)


def score(
    study: StudyName,
    cohort: CohortName,
    using: Annotated[
        str | None, typer.Option(metavar="COHORT", help="Use that cohort's champion.")
    ] = None,
) -> None:
    """Apply a champion to records that are new or have changed."""
    from models.jobs import scoring
    from models.studies import find_study

    with progress_display() as progress:
        done = scoring.score(find_study(study), cohort, using, progress)
    print(
        f"Run {done.run_id} scored {done.scored:,} new or changed record(s); "
        f"{done.unchanged:,} unchanged, {done.gone:,} gone."
    )


def promote(
    run: Annotated[int, typer.Argument(metavar="RUN", min=1, max=2**62, help="The run's number.")],
) -> None:
    """Make an earlier run the champion again."""
    from models.jobs import scoring
    from warehouse.status import next_step

    champion = scoring.promote(run)
    print(
        f"Run {run} ({champion['model']}) is the {champion['study']} champion of "
        f"{champion['cohort']}."
    )
    if step := next_step(champion):
        print(f"The data is newer than its predictions. Next: {step}")


def _print_run(run_id: int) -> None:
    from warehouse.status import AGAINST_BASELINE, judgement, metric_name, split_name, with_interval
    from warehouse.store.generations import read

    with read() as db:
        [run] = db.rows("FROM runs WHERE run_id = $run", run=run_id)
        baselines = db.rows(AGAINST_BASELINE, run=run_id) if run["has_models"] else []
        scores = db.frame(
            "FROM leaderboard WHERE run_id = $run AND metric = $metric ORDER BY split, value DESC",
            run=run_id,
            metric=run["headline_metric"],
        )
    for (split, cohort), rows in scores.group_by("split", "cohort", maintain_order=True):
        print(f"\n{split_name(split)}: {cohort}, {rows['patients'][0]:,} patients")
        print_table(
            ("Model", "Role", f"{metric_name(run['headline_metric'])} (95% interval)"),
            ((row["model"], row["role"], with_interval(row)) for row in rows.to_dicts()),
        )
    result = f"{run['model']} is the champion" if run["has_models"] else "the champion is unchanged"
    simulated = ["The data is simulated."] if run["simulated"] else []
    against = "".join(
        f" Against the plain baseline ({row['title']}) it is {judgement(row)}." for row in baselines
    )
    print("", *run["notes"], *simulated, f"Stored run {run_id}; {result}.{against}", sep="\n")
