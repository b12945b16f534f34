"""The manual's examples run, in order on each page, and print what the `text` block after them shows."""

import doctest
import re
import shlex

import pytest
from helpers import ROOT

from rulestree import learn
from rulestree.cli.console import main

EXAMPLE = re.compile(r"^```(python|console)\n(.*?)^```\n(?:\n```text\n(.*?)^```\n)?", re.M | re.S)
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def run(language, code, namespace):
    if language == "python":
        exec(code, namespace)
    for line in code.splitlines() if language == "console" else ():
        assert main(shlex.split(line.removeprefix("$ rulestree"), comments=True)) == (
            1 if line.endswith("# exits with 1") else 0
        )


@pytest.mark.parametrize(
    "page", [page for page in PAGES if EXAMPLE.search(page.read_text("utf-8"))], ids=lambda page: page.name
)
def test_examples(page, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    namespace = {}
    for language, code, shown in EXAMPLE.findall(page.read_text("utf-8")):
        run(language, code, namespace)
        printed = capsys.readouterr().out
        if shown:
            assert doctest.OutputChecker().check_output(shown, printed, doctest.ELLIPSIS), printed


def test_links_lead_somewhere():
    links = [page.parent / link for page in PAGES for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text("utf-8"))]
    assert len(links) > 7 and [link for link in links if not link.exists()] == []


def test_the_manuals_picture_is_what_the_product_draws(weather):
    assert (ROOT / "docs/weather.svg").read_text("utf-8") == learn(weather, "Play").to_svg(highlight=weather.iloc[0])
