"""Exports with their maps."""

import pytest


@pytest.fixture
def files(tmp_path_factory):
    """The arguments that load these files with this map."""

    def arguments(column_map="", **tables):
        folder, settings = tmp_path_factory.mktemp("export"), tmp_path_factory.mktemp("map")
        for name, text in tables.items():
            (folder / f"{name}.csv").write_text(text)
        (settings / "map.toml").write_text(column_map)
        return "load", folder, "--cohort", "c", "--map", settings / "map.toml"

    return arguments
