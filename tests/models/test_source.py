import numpy as np
import pandas as pd
import pytest
from helpers import AWKWARD, generated, probes, run_python

from rulestree import RuleSet, RulesTreeWarning, learn, learn_rules, load_dataset
from rulestree.models import rule_text

quiet = pytest.mark.filterwarnings("ignore::rulestree.RulesTreeWarning")
WEATHER = load_dataset("weather")
TRICKY = [
    *AWKWARD,
    *(
        "rock and roll",
        "a - b",
        "2*x",
        "-x",
        "#1",
        "no #",
        "(none)",
        "'x'",
        'a "b" c',
        "two  spaces",
        "7",
        "007",
        "true",
    ),
    *(
        "x is missing and y",
        "a in (b)",
        "if",
        "then",
        "a then b",
        "so!",
        "≤ 3",
        "a; b: c",
        "@",
        "1e3",
        " ",
        "x not",
        "inf",
    ),
]
SETTINGS = [
    {},
    {"algorithm": "id3"},
    {"algorithm": "c4.5", "prune": False},
    {"algorithm": "cart", "max_depth": 4},
    {"splitter": "diagonal", "algorithm": "cart", "max_depth": 3},
    {"leaves": "linear", "max_depth": 2},
]


def comes_back(model, df, rows):
    text, expected = model.to_source(), model.predict(rows).tolist()
    for table in (None, df):
        back = RuleSet.from_source(text, table)
        assert back.predict(rows).tolist() == expected
        assert RuleSet.from_source(back.to_source(), table).predict(rows).tolist() == expected


@quiet
@pytest.mark.parametrize("seed", range(48))
def test_every_model_comes_back_with_the_same_answers(seed):
    df = generated(seed, regression=seed % 4 == 3)
    model = learn_rules(df, "y") if seed % 7 == 6 else learn(df, "y", **SETTINGS[seed % 7])
    comes_back(model, df, probes(df, model))


@quiet
@pytest.mark.parametrize("seed", range(len(TRICKY)))
def test_awkward_names_values_and_classes_come_back(seed):
    random = np.random.default_rng(seed)
    words, number, other, target = (TRICKY[(seed + step) % len(TRICKY)] for step in (0, 5, 11, 17))
    df = pd.DataFrame({words: random.choice(TRICKY, 90), number: random.random(90), other: random.random(90)})
    df[target] = np.where(df[number] + df[other] > 1.2, TRICKY[seed], random.choice(TRICKY[seed % 5 :: 5], 90))
    model = learn(df, target, **SETTINGS[1 + seed % 5])
    comes_back(model, df, probes(df, model, target))


@quiet
@pytest.mark.parametrize("categorical", [None, "x"])
@pytest.mark.parametrize(
    "values",
    [
        pd.date_range("2024-01-01", periods=8),
        pd.date_range("2024-03-30", periods=8, freq="7h", tz="Europe/Paris"),
        pd.to_timedelta(np.arange(-3, 5), unit="h"),
        pd.date_range("2024-01-01", periods=8, freq="95min").time,
        np.arange(8, dtype="float32") / 10,
        np.arange(8) + 2**60,
    ],
)
def test_every_kind_of_column_comes_back(values, categorical):
    df = pd.DataFrame({"x": values, 0: [True, True, False, False, True, False, True, True]})
    comes_back(learn(df, 0, categorical=categorical), df, df)


def test_ordinary_rules_are_spelt_as_they_print():
    rules = learn_rules(load_dataset("penguins"), "species")
    assert rules.to_source().splitlines() == [*map(str, rules), f"ELSE species = {rules.fallbacks[0].prediction}"]


@pytest.mark.parametrize(
    ("typed", "query"),
    [
        ("if Outlook == Sunny and Temp>=22 then", "Outlook == 'Sunny' and Temp >= 22"),
        ("1. If Temp ≤ 22 Then", "Temp <= 22"),
        ("Rule 2: IF Temp < 22 THEN", "Temp < 22"),
        ("IF (Temp > 20 AND Windy = t) THEN", "Temp > 20 and Windy == 't'"),
        ("- IF 20 <= Temp < 26 THEN", "20 <= Temp < 26"),
        ("IF 26 ≥ Temp > 20 THEN", "20 < Temp <= 26"),
        ("IF Outlook in ('Sunny', “Rainy”) THEN", "Outlook != 'Overcast'"),
        ("IF Outlook NOT IN {Sunny} AND (Windy <> t) THEN", "Outlook != 'Sunny' and Windy != 't'"),
        ("\n\n# A note\nIF Temp >  22\n  AND Outlook is known\nTHEN", "Temp > 22"),
        ("IF (Outlook != Rainy AND KNOWN) and Temp != 26 THEN", "Outlook != 'Rainy' and Temp != 26"),
    ],
)
@pytest.mark.parametrize("table", [None, WEATHER])
def test_it_takes_what_people_type(typed, query, table):
    rules = RuleSet.from_source(f"{typed} Play = no\r\nelse Play == yes", table)
    expected = np.where(WEATHER.eval(query), "no", "yes").tolist()
    assert rules.predict(WEATHER).tolist() == run_python(rules, WEATHER) == expected


@quiet
@pytest.mark.parametrize("name", ["weather", "penguins", "restaurant", "hours_played"])
@pytest.mark.parametrize("learner", [learn_rules, lambda *table: learn(*table, algorithm="id3").rules()])
def test_a_printout_can_be_pasted(name, learner):
    df = load_dataset(name)
    rules = learner(df, df.attrs["target"])
    if len(rules.fallbacks) > 6:
        rules = learner(df.iloc[::12], df.attrs["target"])
    for text in (rules.to_text(), rules.to_text(test=df)):
        assert [rule.test for rule in RuleSet.from_source(text, df)][: len(rules)] == [rule.test for rule in rules]


def test_answers_stay_as_written_and_rows_are_counted():
    rules = RuleSet.from_source("IF Outlook = Overcast THEN Play = no # House rule #1\nELSE Play = yes", WEATHER)
    assert rules.to_frame()[["then", "covered", "correct"]].to_numpy().tolist() == [["no", 4, 0], ["yes", 10, 5]]
    assert rules.to_source().startswith("IF Outlook = Overcast THEN Play = no  # House rule #1\n")


def test_ordered_levels_take_bounds_and_a_small_and_may_be_part_of_a_value():
    grade = pd.Categorical(list("CABD"), list("DCBA"), ordered=True)
    df = pd.DataFrame({"grade": grade, "genre": ["rock and roll"] * 3 + ["pop"], "y": list("abba")})
    rules = RuleSet.from_source("if genre = rock and roll and grade >= B then y = b\nelse y = a", df)
    assert rules.predict(df).tolist() == list("abba")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("IF Outlok = Sunny THEN Play = no", "no column 'Outlok'; did you mean 'Outlook'"),
        ("IF Outlook = sunny THEN Play = no", "no value 'sunny'; did you mean 'Sunny'"),
        ("IF Outlook = Sunny THEN Play = noo", "no value 'noo'; did you mean 'no'"),
        ("IF Outlook = Sunny THEN Windy = t", "answer 'Play', but this one answers 'Windy'"),
        ("IF Play = no THEN Play = no", "cannot test it"),
        ("IF Outlook > 3 THEN Play = no", "no order"),
        ("IF Temp > warm THEN Play = no", "needs a number"),
        ("IF Temp > __import__('os').getpid() THEN Play = no", "needs a number"),
        ("IF Temp > 3 OR Windy = t THEN Play = no", "no OR"),
        ("IF Outlook = Sunny OR Rainy THEN Play = no", "no OR"),
        ("IF NOT Outlook = Sunny THEN Play = no", "cannot read"),
        ("IF Temp > 3 THEN Play = no AND Windy = t", "like Play = no"),
        ("IF Temp THEN Play = no", "cannot read 'Temp'"),
        ("IF Temp > 3", "needs one THEN"),
        ("IF Temp > 3 THEN no", "like Play = no"),
        ("WHEN Temp > 3 THEN Play = no", "starts with IF or ELSE"),
        ("IF " + "Temp > 3 AND " * 1000 + "Temp > 3 THEN Play = no", "at most 1,000"),
    ],
)
def test_a_mistake_is_named_with_its_line(line, message):
    with pytest.raises(ValueError, match=f"^Line 3: .*{message}"):
        RuleSet.from_source(f"IF Temp > 29 THEN Play = no\n\n{line}\nELSE Play = yes", WEATHER)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("# Nothing", "no rules"),
        ("IF x > 1 THEN y = a\n  a stray note\nELSE y = b", "Line 2: a rule starts with"),
        ("IF x > 1 THEN y = a", "must end in an ELSE"),
        ("ELSE y = a\nIF x > 1 THEN y = b", "Line 2: nothing can follow the ELSE"),
        pytest.param(" " * (rule_text.MOST_CHARACTERS + 1), "too long", id="long"),
    ],
)
def test_a_text_that_is_no_list_is_refused(text, message):
    with pytest.raises(ValueError, match=message):
        RuleSet.from_source(text)


def test_rules_that_no_row_reaches_are_pointed_out():
    text = "IF Temp > 20 THEN Play = no\nIF Temp > 25 THEN Play = yes\nIF Temp < 0 THEN Play = no\nELSE Play = yes"
    with pytest.warns(RulesTreeWarning) as caught:
        RuleSet.from_source(text, WEATHER)
    second, third = (str(warning.message) for warning in caught)
    assert second.startswith("Line 2") and "rules above it" in second
    assert third.startswith("Line 3") and "none fits" in third


def test_double_quotes_name_a_value_that_the_table_lacks():
    with pytest.warns(RulesTreeWarning) as caught:
        rules = RuleSet.from_source('IF Outlook = "Snow" THEN Play = no\nELSE Play = yes', WEATHER)
    assert "no row has 'Snow'" in str(caught[0].message)
    assert rules.predict(pd.DataFrame({"Outlook": ["Snow", "Sunny"]})).tolist() == ["no", "yes"]


def test_one_class_against_the_rest(penguins):
    text = "IF flipper_length_mm > 206 THEN species = Gentoo\nELSE species = not Gentoo"
    long, gentoo = penguins["flipper_length_mm"] > 206, penguins["species"] == "Gentoo"
    assert RuleSet.from_source(text, penguins).to_frame()["rate"].tolist() == [
        gentoo[long].mean(),
        gentoo[~long].mean(),
    ]


@pytest.mark.parametrize(
    ("typed", "meant"),
    [
        ("x > 3 and y > 2 and z is missing", "x > 3 AND y > 2 AND z is missing"),
        ("x is known and genre = rock and roll and y < 2", 'x is known AND genre = "rock and roll" AND y < 2'),
        ("x in {a, b} and genre in {rock and roll, pop}", 'x in {a, b} AND genre in {"rock and roll", pop}'),
        ("rock and roll > 3 and x = 1", '"rock and roll" > 3 AND x = 1'),
        ("20 < rock and roll <= 30", '20 < "rock and roll" <= 30'),
        ("20 < x <= 30 and 1 < y <= 2", "20 < x <= 30 AND 1 < y <= 2"),
        (
            "(x != a and known) and (rock and roll > 3 or missing)",
            '(x != a and known) AND ("rock and roll" > 3 or missing)',
        ),
    ],
)
def test_a_small_and_joins_two_tests_or_is_a_word(typed, meant):
    assert RuleSet.from_source(f"if {typed} then c = a\nelse c = b").to_source().startswith(f"IF {meant} THEN")
