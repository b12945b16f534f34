import io
import json
import os
import shutil
import subprocess
import sys

import pandas as pd
import pytest
from helpers import WEATHER_TREE

from rulestree import hand_out, learn
from rulestree.cli.arguments import COMMANDS
from rulestree.cli.console import main

FORMATS = {name: command.formats for name, command in COMMANDS.items() if command.formats}
PROGRAM = [sys.executable, "-m", "rulestree"]


def test_every_example_in_the_help_runs(run):
    hand_out(["s101"], "week3")
    shutil.copytree("week3/sheets", "handed-in")
    for name, command in COMMANDS.items():
        example = f"{name} {command.example}"
        assert example in run(f"{name} --help")[1]
        assert name == "app" or run(example)[0] == 0  # A server never ends; test_app.py starts one.


def test_learn(run, monkeypatch, weather):
    status, out, _ = run("learn weather.csv")
    assert status == 0 and all(
        part in out for part in ("last column, Play", "├─ Outlook = Overcast", "IF Outlook = Rainy AND Temp <= 23.75")
    )
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(weather.to_csv(sep=";", decimal=",").encode())))
    for table in ("weather.csv --target PLAY", "weather", "-"):
        assert json.loads(run(f"learn {table} --format json")[1]) == WEATHER_TREE


@pytest.mark.parametrize(("command", "form"), [(command, form) for command in FORMATS for form in FORMATS[command]])
def test_every_format(run, tmp_path, command, form):
    run("learn weather --save model.json")
    files = {"check": "weather answers.csv", "recount": "model.json weather", "monitor": "model.json weather"}
    assert run(f"{command} {files.get(command, 'weather')} --format {form} --output out")[:2] == (0, "")
    text = b"yes" if command in ("learn", "evaluate") else b"Outlook"
    assert {"excel": b"PK", "png": b"PNG", "pdf": b"%PDF"}.get(form, text) in (tmp_path / "out").read_bytes()


def test_predict_keeps_the_rows_as_written(run, tmp_path, weather):
    run("learn weather.csv --save model.json")
    assert pd.read_csv(io.StringIO(run("predict model.json new.csv")[1]))["prediction"].equals(
        weather["Play"].rename("prediction")
    )
    (tmp_path / "odd.csv").write_text("id,outlook,Temp,Windy\n007,Rainy,10.50,?\n")
    assert run("predict model.json odd.csv")[1] == "id,outlook,Temp,Windy,prediction\n007,Rainy,10.50,?,yes\n"


def test_check_exits_1_for_a_wrong_figure(run, tmp_path):
    (tmp_path / "wrong.csv").write_text("COLUMN;GAIN\nOutlook;0,293\n")
    status, out, _ = run("check weather.csv wrong.csv")
    assert status == 1 and "unweighted mean" in out
    run("gains weather --blank --output blank.csv")
    (tmp_path / "filled.csv").write_text(
        (tmp_path / "blank.csv").read_text().replace("Overcast,,,,,,", "Overcast,4,0,4/14,0,0.694,0.247")
    )
    assert "6 right" in run("check weather filled.csv")[1]


def test_checks_recall_is_a_figure_and_not_the_learners_option(run, weather):
    weather.assign(Guess="yes").to_csv("guessed.csv", index=False)
    assert run("check guessed.csv --target Play --predicted Guess --recall yes=1")[0] == 0
    assert run("check guessed.csv --target Play --predicted Guess --recall yes=0.643")[0] == 1


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("learn nowhere.csv", "no file nowhere.csv"),
        ("learn wether", "did you mean 'weather'"),
        ("learn weather -t Plai", "did you mean 'Play'"),
        ("learn weather --max-depth -1", "0 or more"),
        ("learn weather --max-depth x", "--max-depth"),
        ("learn weather.csv --output weather.csv", "overwritten"),
        ("learn weather.csv --save ./weather.csv", "overwritten"),
        ("check weather --working answers.csv --output answers.csv", "overwritten"),
        ("evaluate weather --rules --scorecard", "one of --rules and --scorecard"),
        ("exercise 1 --format word", "--output"),
        ("learn weather --output no/folder.txt", "no/folder.txt"),
        ("learn .", "directory"),
        ("predict weather.csv new.csv", "not a saved"),
        ("gains weather --where Outlook=Fog", "Fog"),
        ("report weather r.pdf", ".html"),
    ],
)
def test_errors_are_one_line(run, line, words):
    status, out, error = run(line)
    assert (status, out, error.count("\n")) == (2, "", 1) and words in error


def test_a_missing_extra_says_how_to_install_it(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "docx", None)
    assert 'pip install ".[word]"' in run("report weather r.docx")[2]


def test_a_console_that_is_not_utf8():
    done = subprocess.run(
        [*PROGRAM, "learn", "watermelon"], capture_output=True, env={**os.environ, "PYTHONIOENCODING": "ascii"}
    )
    assert done.returncode == 0 and b"|- " in done.stdout


def test_a_closed_pipe(tmp_path, penguins):
    learn(penguins, "species").save(tmp_path / "m.json")
    with subprocess.Popen(
        [*PROGRAM, "predict", tmp_path / "m.json", "penguins"], stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 0)


def test_help_does_not_import_pandas():
    done = subprocess.run(
        [sys.executable, "-X", "importtime", "-m", "rulestree", "--help"], capture_output=True, check=True
    )
    assert b"argparse" in done.stderr and b"pandas" not in done.stderr and b"numpy" not in done.stderr


def test_it_prints_to_a_notebooks_stream(monkeypatch):
    monkeypatch.setattr(sys, "stdout", io.StringIO())
    assert main(["learn", "weather"]) == main(["datasets", "weather"]) == 0
    assert "├─ Outlook = Overcast" in sys.stdout.getvalue() and "Outlook,Temp" in sys.stdout.getvalue()


def test_commands_that_write_a_folder_say_what_they_wrote(run, tmp_path):
    (tmp_path / "class.csv").write_text("ID\ns1\ns2\n")
    assert "the first is for s1" in run("exercise week --students class.csv --output week")[1]
    assert "2 not marked. The grades and feedback are in marks" in run("mark week/sheets --issued week -o marks")[1]
