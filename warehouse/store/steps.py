"""Runs steps side by side, since DuckDB gives a query over a small table only one core."""

import os
from collections.abc import Callable, Collection, Mapping
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextvars import copy_context
from graphlib import TopologicalSorter
from typing import NamedTuple

MOST_AT_ONCE = 4
"""The most steps that run at once. It is small because they share one memory limit."""


class Step(NamedTuple):
    after: Collection[str]
    """The steps that must finish first. A name that is not a step is ignored."""
    run: Callable[[], None]


def thread_pool(workers: int | None) -> ThreadPoolExecutor:
    """A pool whose threads use the same home and settings as the thread that made it."""
    context = copy_context()
    return ThreadPoolExecutor(workers, initializer=lambda: [v.set(context[v]) for v in context])


def run_in_order(steps: Mapping[str, Step]) -> None:
    order = TopologicalSorter({name: steps.keys() & step.after for name, step in steps.items()})
    order.prepare()
    running: dict[Future[None], str] = {}
    pool = thread_pool(min(os.cpu_count() or 1, MOST_AT_ONCE))
    try:
        while order.is_active():
            running |= {pool.submit(steps[name].run): name for name in order.get_ready()}
            for ended in wait(running, return_when=FIRST_COMPLETED).done:
                ended.result()
                order.done(running.pop(ended))
    finally:
        pool.shutdown(cancel_futures=True)
