import json
import os
import pickle
from pathlib import Path

import pandas as pd
import pytest
from helpers import WEATHER_TREE

from rulestree import learn, learn_rules, load, report

SAVED = Path(__file__).parents[1] / "saved"


@pytest.mark.parametrize("path", sorted(SAVED.glob("*.json")), ids=lambda path: path.stem)
def test_files_of_every_version_open_whole(path, penguins):
    """Each file has beside it its predictions and its SQL from when it was saved."""
    model, then = load(path), pd.read_csv(path.with_suffix(".csv"))
    assert model.predict(penguins[::8]).tolist() == pytest.approx(then["prediction"].tolist())
    assert model.to_sql("postgresql") == path.with_suffix(".sql").read_text().strip()


def test_a_pickle_of_version_1_opens():
    assert pickle.loads((SAVED / "v1-weather.pickle").read_bytes()) == WEATHER_TREE


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda text: text[:200], "damaged"),
        (lambda text: text.replace("23.75", "24.75"), "damaged"),
        (lambda text: text.replace('"version": ', '"version": 9'), "newer"),
        (lambda text: json.dumps(WEATHER_TREE), "from_dict"),
        (lambda text: "[" * 100_000, "not valid JSON"),
    ],
)
def test_a_bad_file_gets_a_clear_error(weather, tmp_path, change, message):
    path = tmp_path / "model.json"
    learn(weather, "Play").save(path)
    path.write_text(change(path.read_text()))
    with pytest.raises(ValueError, match=message):
        load(path)


def test_a_failed_write_leaves_the_file_whole(weather, tmp_path, monkeypatch):
    def disk_full(descriptor):
        raise OSError(28, "No space left on device")

    path = tmp_path / "model.json"
    path.write_text("earlier")
    monkeypatch.setattr(os, "fsync", disk_full)
    with pytest.raises(OSError, match="model.json"):
        learn(weather, "Play").save(path)
    assert [file.read_text() for file in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("learner", [learn, learn_rules])
def test_unused_values_do_not_leak(penguins, tmp_path, learner):
    df = penguins.assign(note=["secret a"] * 343 + ["secret b"], name=[f"secret {i}" for i in range(344)])
    model = learner(df, "species")
    model.save(tmp_path / "model.json")
    report(model, tmp_path / "report.html")
    written = [pickle.dumps(model), model.to_python().encode(), *(file.read_bytes() for file in tmp_path.iterdir())]
    assert not any(b"secret" in content for content in written)


def test_a_file_names_no_rare_value_that_the_printout_does_not(tmp_path):
    addresses = ["Main St"] * 200 + ["High St"] * 200 + [f"{i} Secret Lane" for i in range(100)]
    df = pd.DataFrame({"address": addresses, "y": ["a"] * 200 + ["b"] * 200 + ["c"] * 100})
    model = learn_rules(df, "y", min_samples_leaf=50)
    model.save(tmp_path / "model.json")
    for text in (model.to_text(), (tmp_path / "model.json").read_text(), model.to_python(), str(pickle.dumps(model))):
        assert "Main St" in text and "Secret" not in text
    assert load(tmp_path / "model.json").predict(df).equals(model.predict(df))


def test_rule_sets_and_estimators_pickled_by_version_1_open(penguins):
    then, rows = pickle.loads((SAVED / "v1-rules-and-estimator.pickle").read_bytes()), penguins.drop(columns="species")
    assert [then[name].predict(rows).tolist() for name in ("rules", "estimator")] == then["answers"]
    assert then["rules"].to_frame()["covered"].tolist() == then["counts"]
    assert then["rules"].recount(penguins.assign(n=2)).to_frame()["covered"].tolist() == then["counts"]
    assert (
        then["estimator"].get_params()["class_weight"] is None
        and then["estimator"].fit(rows, penguins["species"]).tree_.depth == 2
    )
