"""Commands that open the dashboard."""

import sys
from typing import Annotated

import typer

from cli.options import Port
from cli.output import progress_display

DEFAULT_PORT = 8501
LOOPBACK = "127.0.0.1"


def serve(
    port: Port = DEFAULT_PORT,
    host: Annotated[
        str, typer.Option(help="The address to listen on. Beyond loopback it needs a login.")
    ] = LOOPBACK,
) -> None:
    """Start the dashboard."""
    from dashboard.server import run_server

    run_server(host, port, open_browser=sys.stdout.isatty())


def demo(
    start: Annotated[bool, typer.Option("--serve/--no-serve", help="Open the dashboard.")] = True,
    port: Port = DEFAULT_PORT,
) -> None:
    """Simulate and train a cohort for every study, then open the dashboard."""
    from warehouse.generations import read
    from warehouse.records import record_sets

    with read() as db:
        trained = db.frame("SELECT study, cohort FROM champions").rows()
        loaded = db.frame("SELECT cohort FROM store.cohorts WHERE simulated")["cohort"].to_list()
    for study in record_sets():
        cohort = f"demo_{study}"
        if cohort not in loaded:
            _simulate(study, cohort)
        if (study, cohort) not in trained:
            _train(study, cohort)
    print("The demo is ready.")
    if start:
        serve(port)


def _simulate(study: str, cohort: str) -> None:
    from etl.load import load
    from etl.simulate import simulated_delivery
    from etl.simulators import simulators

    print(f"Simulating {cohort}", file=sys.stderr)
    load(simulated_delivery(study, simulators()[study].demo_patients, seed=0), cohort)


def _train(study: str, cohort: str) -> None:
    from models.studies import find_study
    from models.study import Settings
    from models.training import Request, train

    print(f"Training {study} on {cohort}", file=sys.stderr)
    with progress_display() as progress:
        train(Request(find_study(study), cohort, settings=Settings(quick=True)), progress)
