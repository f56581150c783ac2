"""Installs Ranvier into a new environment outside the checkout, and runs its demo there.

`python -m tests.check_installation wheel` installs a wheel; `... git` installs the last commit.
It takes minutes, so CI runs it beside the test suite.
"""

import os
import subprocess
import sys
import tempfile
import venv
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import chromium, listening_addresses, serving, settle
from tests.support.commands import ROOT


def install(kind, folder):
    venv.create(folder / "env", with_pip=True)
    pip = [folder / "env" / "bin" / "pip", "--quiet"]
    source = f"git+{ROOT.as_uri()}"
    if kind == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        [source] = folder.glob("*.whl")
    subprocess.run([*pip, "install", "--constraint", ROOT / "requirements.txt", source], check=True)
    return folder / "env" / "bin" / "ranvier"


def check(kind):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ["RANVIER_HOME"] = str(folder / "home")
        ranvier = install(kind, folder)
        subprocess.run(
            [ranvier, "demo", "--no-serve"], cwd=folder, check=True, stderr=subprocess.DEVNULL
        )
        with serving(command=[ranvier], cwd=folder) as address, chromium() as page:
            assert listening_addresses(address) == {"127.0.0.1"}
            page.goto(address)
            settle(page)
            for study in ("CIS conversion", "Oligoclonal"):
                expect(page.get_by_role("heading", name=study).first).to_be_visible()
            expect(page.get_by_test_id("stException")).to_have_count(0)
            expect(page.get_by_role("button", name="Deploy")).to_have_count(0)
            expect(page.get_by_test_id("stSidebar")).to_have_css(
                "background-color", "rgb(242, 245, 247)"
            )
    print(f"Installed from {kind}: the demo runs, with its theme, on loopback only.")


if __name__ == "__main__":
    check(sys.argv[1])
