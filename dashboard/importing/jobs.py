"""Training and scoring, started from the page as processes of their own."""

import os
import re
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import streamlit as st

from dashboard.shell.viewer import viewer
from dashboard.wording import counted, escaped
from warehouse.home import folder, home
from warehouse.read.population import Population, Scope
from warehouse.read.results.status import StudyStatus, every_study_status, outdated_champions

PACKAGES = Path(__file__).parents[2]
PROGRESS_LINE = re.compile(r"^(.+): (\d+)/(\d+)$", re.MULTILINE)


@dataclass(frozen=True)
class Job:
    verb: str
    title: str
    scope: dict[str, str]
    process: subprocess.Popen[bytes]
    log: Path

    @property
    def is_running(self) -> bool:
        return self.process.poll() is None

    def output(self) -> str:
        return self.log.read_text("utf-8", "replace") if self.log.exists() else ""


@st.cache_resource(show_spinner=False)
def jobs(home_folder: Path) -> list[Job]:
    """A list of at most one job, the latest, which all users share. One job uses every core."""
    return []


def is_busy() -> bool:
    return any(job.is_running for job in jobs(home()))


def start(verb: str, study: str | None, cohort: str, *options: str) -> None:
    """Start `ranvier train` or `ranvier score`, unless a job is already running.

    Scoring with no study covers every champion of the cohort.
    """
    if is_busy():
        return
    latest, studies = jobs(home()), [study] if study else []
    settings = {"RANVIER_HOME": str(home()), "RANVIER_PROGRESS": "counts", "PYTHONUTF8": "1"}
    for finished in latest:
        finished.log.unlink(missing_ok=True)
    with tempfile.NamedTemporaryFile(dir=folder("jobs"), suffix=".log", delete=False) as log:
        process = subprocess.Popen(
            [sys.executable, "-m", "ranvier", verb, *studies, f"--cohort={cohort}", *options],
            cwd=PACKAGES,
            env=os.environ | settings,
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=subprocess.STDOUT,
        )
    title = f"{verb.capitalize()} {study or 'every study'} on {cohort}"
    scope = {"cohort": cohort, "study": study} if study else {"cohort": cohort}
    latest[:] = [Job(verb, title, scope, process, Path(log.name))]


def show_latest_job(only: Scope | None = None) -> None:
    for job in jobs(home()):
        if only is None or job.scope == {"cohort": only.cohort, "study": only.study}:
            if job.is_running:
                _show_running(job)
            else:
                _show_finished(job, with_link=only is None)


def show_update(cohort: str) -> None:
    """Show the result of scoring the cohort, or any running job, for which scoring must wait."""
    for job in jobs(home()):
        if job.is_running:
            _show_running(job)
        elif job.verb == "score" and job.scope["cohort"] == cohort:
            _show_finished(job, with_link=False)


def offer_to_update(cohort: str) -> None:
    """Draw the button that scores the cohort with each of its champions."""
    st.button(
        f"Update every prediction of {escaped(cohort)}",
        key=f"update_{cohort}",
        type="primary",
        on_click=start,
        args=("score", None, cohort),
        disabled=is_busy(),
    )


def show_jobs() -> None:
    statuses = every_study_status(viewer())
    if not statuses:
        st.info("There is nothing to train yet. Upload a cohort first.")
        return
    show_latest_job()
    for cohort in dict.fromkeys(s.scope.cohort for s in statuses if _needs_scoring(s)):
        offer_to_update(cohort)
    quick = st.toggle("Quick training: tune less, and skip the slowest models")
    for status in statuses:
        with st.container(horizontal=True, vertical_alignment="center", border=True):
            _show_actions(status, ("--quick",) if quick else (), disabled=is_busy())


def _needs_scoring(status: StudyStatus) -> bool:
    return bool(status.champion and status.champion.needs_scoring)


def _show_actions(status: StudyStatus, options: tuple[str, ...], *, disabled: bool) -> None:
    scope, champion = status.scope, status.champion
    study, cohort, records = scope.study, scope.cohort, scope.records
    state = "not trained yet"
    if champion and champion.needs_training:
        state = "must be trained again"
    elif champion:
        state = "predictions are out of date" if champion.stale else "up to date"
    marks = " :orange-badge[Simulated data]" if scope.simulated else ""
    st.markdown(
        f"**{escaped(cohort)}**{marks} · {records.title} · "
        f"{counted(status.records, records.record)} · {state}",
        width="stretch",
    )
    if _needs_scoring(status):
        st.button(
            "Score",
            key=f"score_{study}_{cohort}",
            on_click=start,
            args=("score", study, cohort),
            disabled=disabled,
        )
    st.button(
        "Train" if champion is None else "Train again",
        key=f"train_{study}_{cohort}",
        type="primary" if champion is None or champion.needs_training else "secondary",
        on_click=start,
        args=("train", study, cohort, *options),
        disabled=disabled,
    )


@st.fragment(run_every="1s")
def _show_running(job: Job) -> None:
    if not job.is_running:
        st.rerun()
    step, done, total = [("Starting", "0", "1"), *PROGRESS_LINE.findall(job.output())][-1]
    st.progress(int(done) / max(int(total), 1), f"{escaped(job.title)}: {escaped(step.lower())}")
    st.caption("The job continues if you leave this page, and you can keep using the dashboard.")


def _is_outdated(job: Job) -> bool:
    """Whether a successful job's log has been erased, or a later load has outdated its scores."""
    if job.process.returncode:
        return False
    if not job.log.exists():
        return True
    outdated = outdated_champions(Population(job.scope["cohort"]))
    return job.verb == "score" and any(
        job.scope.get("study") in (None, champion.scope.study) for champion in outdated
    )


def _show_finished(job: Job, *, with_link: bool) -> None:
    if _is_outdated(job):
        return
    last_line = ["The job was stopped.", *PROGRESS_LINE.sub("", job.output()).strip().splitlines()][
        -1
    ]
    (st.error if job.process.returncode else st.success)(
        f"**{escaped(job.title)}.** {escaped(last_line)}"
    )
    if with_link and not job.process.returncode:
        st.page_link(
            "app_pages/leaderboard.py",
            label=":primary[See the model's results]",
            query_params=job.scope,
        )
