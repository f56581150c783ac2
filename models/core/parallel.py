"""The one place where work is spread over cores."""

import os
from collections.abc import Callable, Sequence
from typing import TypeVar

from joblib import Parallel, cpu_count, delayed

from warehouse.home import home, run_in_home

T = TypeVar("T")


def workers() -> int:
    chosen = os.environ.get("RANVIER_JOBS", "")
    return int(chosen) if chosen.isdigit() and int(chosen) else min(cpu_count(), 6)


def in_parallel(
    tasks: Sequence[Callable[[], T]],
    on_done: Callable[[int, int], None],
    *,
    threads: bool = False,
) -> list[T]:
    """The tasks' results in order. Threads suit tasks that release the GIL and share big models."""
    pool = Parallel(
        n_jobs=workers(),
        prefer="threads" if threads else "processes",
        return_as="generator",
        batch_size=1,
        max_nbytes=None,  # Otherwise joblib maps patient data through the shared temporary folder.
    )
    results: list[T] = []
    path = home()
    on_done(0, len(tasks))
    for result in pool(delayed(run_in_home)(path, task) for task in tasks):
        results.append(result)
        on_done(len(results), len(tasks))
    return results
