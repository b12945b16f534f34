import shlex

import pytest

from rulestree import load_dataset, read_table
from rulestree.cli.console import main


@pytest.fixture
def weather():
    return load_dataset("weather")


@pytest.fixture
def penguins():
    return load_dataset("penguins")


@pytest.fixture
def read(tmp_path):
    """`read_table` on a file with this content."""

    def reader(content, name="table.csv", **options):
        (tmp_path / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_table(tmp_path / name, **options)

    return reader


@pytest.fixture
def run(capsys, tmp_path, monkeypatch, weather):
    """A command line's status, output and errors, in a folder with a few files."""
    monkeypatch.chdir(tmp_path)
    weather.to_csv("weather.csv", index=False)
    weather.drop(columns="Play").to_csv("new.csv", index=False)
    (tmp_path / "answers.csv").write_text("Column,Gain\nOutlook,0.247\n")

    def runner(line):
        try:
            status = main(shlex.split(line))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return runner
