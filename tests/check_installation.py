"""Checks that Ranvier installs without a compiler. It takes minutes, so CI runs it after the tests.

python -m tests.check_installation pins            every pin has a wheel, on every system
python -m tests.check_installation wheel [PYTHON]  a wheel runs the manual's walk and the demo
python -m tests.check_installation git [PYTHON]    so does the last commit
"""

import os
import subprocess
import sys
import tempfile
import tomllib
from itertools import product
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browser import chromium, listening_addresses, serving, settle
from tests.support.commands import ROOT
from tests.support.walk import follow_the_walk
from warehouse.studies import record_sets

PYTHONS = ("3.11", "3.12", "3.13", "3.14")
SYSTEMS = (
    "x86_64-manylinux_2_28",
    "aarch64-manylinux_2_28",
    "x86_64-pc-windows-msvc",
    "aarch64-apple-darwin",
)
WHEELS_ALONE = ("--only-binary", ":all:")


def check_pins():
    resolve = [sys.executable, "-m", "uv", "pip", "compile", "--quiet", *WHEELS_ALONE]
    pins = [ROOT / "requirements.txt", ROOT / "requirements-dev.txt"]
    for system, python in product(SYSTEMS, PYTHONS):
        target = ["--python-platform", system, "--python-version", python]
        subprocess.run([*resolve, *target, *pins], check=True, stdout=subprocess.DEVNULL)
        print(f"Every pin has a wheel for Python {python} on {system}.")


def install(kind, python, folder):
    subprocess.run([python, "-m", "venv", folder / "env"], check=True)
    pip = [folder / "env" / "bin" / "pip", "--quiet"]
    if kind == "git":
        source = f"git+{ROOT.as_uri()}"
    else:
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", folder, ROOT], check=True)
        [source] = folder.glob("*.whl")
    pins = ["--requirement", ROOT / "requirements.txt"]
    subprocess.run([*pip, "install", *WHEELS_ALONE, *pins, source], check=True)
    return folder / "env" / "bin" / "ranvier"


def check_installed(kind, python=sys.executable):
    """Everything runs outside the checkout, so that a file which is not shipped is missed."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        ranvier = install(kind, python, folder)
        os.environ["RANVIER_HOME"] = str(folder / "walk")
        follow_the_walk([ranvier], folder, cwd=folder)
        os.environ["RANVIER_HOME"] = str(folder / "demo")
        check_demo(ranvier, folder)
        check_python_interface(ranvier, folder)
    print(f"Installed from {kind} on {python}: the walk, the demo and `import ranvier` work.")


def check_demo(ranvier, folder):
    subprocess.run([ranvier, "demo", "--no-serve"], cwd=folder, check=True)
    with serving(command=[ranvier], cwd=folder) as address, chromium() as page:
        assert listening_addresses(address) == {"127.0.0.1"}
        page.goto(address)
        settle(page)
        expect(page.get_by_role("img", name="Active patients by year", exact=True)).to_be_visible()
        for model in ("CIS conversion model", "Oligoclonal bands model"):
            expect(page.get_by_role("link", name=model)).to_be_visible()
        expect(page.get_by_role("button", name="Deploy")).to_have_count(0)
        sidebar = page.get_by_test_id("stSidebar")
        expect(sidebar).to_have_css("background-color", "rgb(242, 245, 247)")


def check_python_interface(ranvier, folder):
    def output(*command):
        return subprocess.check_output(command, cwd=folder, text=True).strip()

    declared = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["project"]["version"]
    assert output(ranvier, "--version") == f"ranvier {declared}"
    script = (
        "import ranvier; print(ranvier.open().sql('SELECT DISTINCT study FROM champions').height)"
    )
    assert int(output(ranvier.with_name("python"), "-c", script)) == len(record_sets())


if __name__ == "__main__":
    if sys.argv[1] == "pins":
        check_pins()
    else:
        check_installed(*sys.argv[1:])
