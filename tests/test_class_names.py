"""A class's name means one thing in the whole source."""

import re
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).parents[1]
PACKAGES = ("dashboard", "etl", "models", "ranvier", "warehouse")
CLASS = re.compile(r"^ *class (\w+)[(:\[]", re.MULTILINE)


def test_no_class_name_is_defined_twice():
    places = defaultdict(list)
    for package in PACKAGES:
        for file in (ROOT / package).rglob("*.py"):
            for name in CLASS.findall(file.read_text("utf-8")):
                places[name].append(file.relative_to(ROOT).as_posix())
    assert places["Home"] == ["ranvier/home.py"]
    assert {name: files for name, files in places.items() if len(files) > 1} == {}
