"""Every test gets a home of its own. Trained homes are built once and then copied."""

import gc
import os
import shutil

# Test processes already run side by side. Libraries read these as they are imported.
os.environ.update(
    RANVIER_JOBS="1", OMP_NUM_THREADS="1", OPENBLAS_NUM_THREADS="1", POLARS_MAX_THREADS="1"
)

import pytest
from filelock import FileLock
from hypothesis import HealthCheck, settings

from tests.support.commands import public_data, ranvier
from tests.support.storage import one_empty_warehouse, without_syncs

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=25,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_collection_finish():
    """Keep the garbage collector from searching the imported modules again and again."""
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def quick_storage(tmp_path_factory):
    folder = tmp_path_factory.mktemp("empty")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RANVIER_HOME", str(folder / "home"))
        with without_syncs(), one_empty_warehouse(folder / "empty.duckdb"):
            yield


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, request):
    """Deleted if the test passes, since all homes together would write gigabytes to the disk.

    `tmp_path` stays, or the next test could get the same path and with it this one's cache.
    """
    monkeypatch.setenv("RANVIER_HOME", str(tmp_path / "home"))
    failures_before = request.session.testsfailed
    yield tmp_path / "home"
    if request.session.testsfailed == failures_before:
        shutil.rmtree(tmp_path / "home", ignore_errors=True)


@pytest.fixture
def prepared(home, tmp_path_factory):
    """`prepared(build)` fills this test's home with what `build()` leaves in it."""
    base = tmp_path_factory.getbasetemp()
    shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base

    def copy_of(build):
        original = shared / f"{build.__module__}.{build.__name__}"
        with FileLock(f"{original}.lock"):
            if not original.exists():
                build()
                shutil.copytree(home, original)
        shutil.rmtree(home / "warehouse", ignore_errors=True)  # What `build` began with.
        shutil.copytree(original, home, dirs_exist_ok=True)
        return home

    return copy_of


def train_on_public_cohorts():
    for cohort in ("mexico", "lithuania"):
        ranvier("load", public_data(f"cis/{cohort}.xlsx"), "--table", "cis", "--cohort", cohort)
    ranvier("train", "cis", "--cohort", "mexico")
    ranvier("train", "cis", "--cohort", "mexico", "--validate-on", "lithuania")
    ranvier("train", "cis", "--cohort", "mexico", "--protocol", "paper")


def train_on_simulated_workups():
    ranvier("simulate", "cis", "--cohort", "sim", "--patients", 300)
    ranvier("train", "cis", "--cohort", "sim", "--quick")


@pytest.fixture
def public_cohorts(prepared):
    """Mexico and Lithuania. Run 1 is Mexico's champion, run 2 is external, run 3 the paper's."""
    return prepared(train_on_public_cohorts)


@pytest.fixture
def simulated_workups(prepared):
    """The cohort `sim`: 300 CIS work-ups, and run 1 as their champion."""
    return prepared(train_on_simulated_workups)
