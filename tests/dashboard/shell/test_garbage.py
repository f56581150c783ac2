"""A closed tab leaves its uploads in reference cycles, which Python is slow to collect."""

import sys
import time

import pytest

from tests.support.browser import serving

pytestmark = pytest.mark.slow

WITH_A_CYCLE = """
import gc, pathlib, weakref
import dashboard.server
from ranvier.cli.main import main

class Tab:
    pass

dashboard.server.COLLECT_EVERY_SECONDS = 1
gc.disable()
tab = Tab()
tab.itself = tab
weakref.finalize(tab, pathlib.Path({freed!r}).touch)
del tab
main()
"""


def test_an_idle_server_frees_what_only_a_cycle_holds(tmp_path):
    freed = tmp_path / "freed"
    with serving(command=[sys.executable, "-c", WITH_A_CYCLE.format(freed=str(freed))]):
        deadline = time.monotonic() + 20
        while not freed.exists() and time.monotonic() < deadline:
            time.sleep(0.1)
    assert freed.exists()
