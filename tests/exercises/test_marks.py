"""Marks are fair to simulated students, who work with the book's formulas and none of the code under test."""

import math
import random
import re
from functools import cache
from itertools import pairwise

import pandas as pd
import pytest

from rulestree import exercise

HEADINGS = {
    "gain": ["Entropy", "Remainder", "Gain"],
    "gain_ratio": ["Entropy", "Remainder", "Gain"],
    "gini": ["Gini", "Weighted Gini", "Gini reduction"],
    "error": ["Error", "Weighted error", "Error reduction"],
}
SEEDS = range(12)


@cache
def sheet_for(seed):
    criterion = ["gain", "gain", "gain_ratio", "gini", "gain", "error"][seed % 6]
    depth = 3 if seed % 12 == 7 else 2
    return exercise(seed, 6 * depth, depth=depth, criterion=criterion, numeric=seed % 5 < 2), criterion, depth


class Student:
    """Works every step from their own earlier figures. `slip` may change a figure as it is written."""

    def __init__(self, seed, slip=lambda place, value: value, root=None, log=math.log2, weighs=True, cut=0):
        self.sheet, self.criterion, self.depth = sheet_for(seed)
        self.slip, self.root, self.log, self.weighs, self.cut = slip, root, log, weighs, cut
        self.lines, self.places = [], {}
        level = [([], self.sheet.table)]
        for _ in range(self.depth):
            level = [child for path, rows in level for child in self.node(path, rows)]
        self.answers = pd.DataFrame(self.lines, dtype=object)

    def impurity(self, counts, log=None):
        shares = [count / sum(counts) for count in counts if count]
        if self.criterion in ("gini", "error"):
            return 1 - (max(shares) if self.criterion == "error" else sum(p * p for p in shares))
        return sum(-p * (log or self.log)(p) for p in shares)

    def counts(self, rows):
        return [int((rows[self.sheet.target] == label).sum()) for label in ("no", "yes")]

    def write(self, line, heading, value):
        place = (line["Node"], line["Column"], line["Branch"], heading)
        self.places[place] = value
        value = self.slip(place, value)
        line[heading] = str(value) if heading in ("no", "yes") else f"{value:.4f}"
        return value

    def line(self, node, column, branch, rows):
        line = {"Node": node, "Column": column, "Branch": branch}
        self.lines.append(line)
        counts = [self.write(line, label, count) for label, count in zip(("no", "yes"), self.counts(rows))]
        return line, counts, self.write(line, HEADINGS[self.criterion][0], self.impurity(counts))

    def branches(self, rows, column, is_root):
        """The threshold, if any, and each branch's label, test and rows."""
        if rows[column].dtype.kind not in "if":
            return None, [(value, f"{column} = {value}", part) for value, part in rows.groupby(column)]

        def sides(t):
            return [
                ("<= t", f"{column} <= {t}", rows[rows[column] <= t]),
                ("> t", f"{column} > {t}", rows[rows[column] > t]),
            ]

        def remainder(t):
            return round(sum(len(part) * self.impurity(self.counts(part), math.log2) for *_, part in sides(t)), 9)

        cuts = sorted(((a + b) / 2 for a, b in pairwise(sorted(set(rows[column])))), key=remainder)
        threshold = cuts[self.cut if is_root else 0] if cuts else None
        return threshold, sides(threshold) if cuts else []

    def node(self, path, rows):
        name, (_, weighted, gain) = " AND ".join(path) or "All rows", HEADINGS[self.criterion]
        top, whole, before = self.line(name, "(all rows)", None, rows)
        scores, below = {}, {}
        for column in rows.columns[:-1]:
            threshold, branches = self.branches(rows, column, not path)
            if not branches or any(step.startswith(f"{column} = ") for step in path):
                continue
            lines, counts, impurities = zip(*(self.line(name, column, label, part) for label, _, part in branches))
            weights = [self.write(line, "Weight", sum(own) / sum(whole)) for line, own in zip(lines, counts)]
            weights = weights if self.weighs else [1 / len(weights)] * len(weights)
            after = self.write(lines[0], weighted, sum(w * i for w, i in zip(weights, impurities)))
            scores[column] = self.write(lines[0], gain, before - after)
            if self.criterion == "gain_ratio":
                info = self.write(lines[0], "Split info", self.impurity(list(map(sum, counts))))
                scores[column] = self.write(lines[0], "Gain ratio", scores[column] / (info or math.inf))
            lines[0]["Threshold"] = threshold
            below[column] = [([*path, test], part) for (_, test, part), own in zip(branches, counts) if min(own)]
        top["Chosen"] = self.root if self.root and not path else max(scores, key=scores.get)
        return [(path, part) for path, part in below[top["Chosen"]] if len(part.iloc[:, :-1].drop_duplicates()) > 1]

    def marks(self):
        return self.sheet.mark(self.answers)


def losses(marks):
    """The measure of each cell that lost marks; and "blank" for each that was left empty."""
    return marks.to_frame().query("earned < marks")["measure"].tolist() + ["blank"] * marks.blank


def guessed(sheet, figure, dice):
    """Every cell filled in, with the right paths, and as the chosen column the one that the guesses favour."""
    answers = sheet.key
    for heading in answers.columns[3:-1]:
        answers[heading] = [None if cell is None else str(figure(heading)) for cell in answers[heading]]
    for _, node in answers.groupby("Node"):
        scores = node.iloc[:, -2].dropna().astype(float).sample(frac=1, random_state=dice.randrange(1000))
        answers.loc[node.index[0], "Chosen"] = node.loc[scores.idxmax(), "Column"]
    return answers


@pytest.mark.parametrize("seed", SEEDS)
def test_a_perfect_student(seed):
    marks = Student(seed).marks()
    assert marks.ok and marks.score == 1
    assert marks.to_frame().query("measure in ('count', 'weight')")["marks"].sum() < 0.45 * marks.marks[1]


@pytest.mark.parametrize("seed", SEEDS)
def test_one_slip_carried_through_is_punished_once(seed):
    places, dice = Student(seed).places, random.Random(seed)
    for place in dice.sample([place for place in places if place[3] not in ("no", "yes")], 3):
        wrong = places[place] + dice.choice([0.137, 0.411])
        marks = Student(seed, lambda here, value, place=place, wrong=wrong: wrong if here == place else value).marks()
        assert len(losses(marks)) == 1, (place, marks)


@pytest.mark.parametrize("seed", SEEDS)
def test_one_row_in_the_wrong_class_is_punished_once(seed):
    places = Student(seed).places
    for place in random.Random(seed).sample([place for place in places if place[3] == "no" and places[place]], 3):
        change = {place: -1, (*place[:3], "yes"): 1}
        marks = Student(seed, lambda here, value, change=change: value + change.get(here, 0)).marks()
        assert losses(marks) == ["count"], (place, marks)


@pytest.mark.parametrize("seed", [0, 1, 2, 4, 6, 7])
def test_the_natural_logarithm_throughout_is_punished_once(seed):
    assert losses(Student(seed, log=math.log).marks()) == ["entropy"]


@pytest.mark.parametrize("seed", [0, 1, 3, 4, 6, 9])
def test_no_weights_throughout_are_punished_once(seed):
    assert len(losses(Student(seed, weighs=False).marks())) == 1


@pytest.mark.parametrize("seed", [0, 1, 5, 6, 10, 11])
def test_a_wrong_threshold_is_punished_once(seed):
    assert losses(Student(seed, cut=-1).marks()) == ["threshold"]


def test_a_wrong_root_worked_out_soundly_loses_only_the_choice():
    more_nodes = set()
    for seed in (0, 1, 3, 5, 8, 9, 10):
        key = sheet_for(seed)[0].key
        for root in sorted(set(key["Column"]) - {"(all rows)", key["Chosen"][0]}):
            student = Student(seed, root=root)
            nodes = student.answers["Node"].nunique()
            assert losses(student.marks()) == ["best"] and nodes <= student.sheet.to_frame()["Node"].nunique()
            more_nodes.add(nodes - key["Node"].nunique())
    assert more_nodes >= {-1, 0, 1}


@pytest.mark.parametrize("seed", [0, 1, 2, 3, 7])
@pytest.mark.parametrize("chosen", [None, "?!"])
def test_with_no_column_chosen_the_paths_show_it(seed, chosen):
    key = sheet_for(seed)[0].key
    student = Student(seed, root=max(set(key["Column"]) - {"(all rows)", key["Chosen"][0]}))
    student.answers.loc[0, "Chosen"] = chosen
    earned, offered = student.marks().marks
    assert offered - earned == 8 and "is marked as" not in str(student.marks())


@pytest.mark.parametrize("seed", SEEDS)
def test_guessing_scores_under_15_percent(seed):
    sheet, dice = sheet_for(seed)[0], random.Random(seed)
    for figure in (lambda _: 1, lambda _: 0, lambda _: 0.5, lambda _: round(dice.random(), 3)):
        assert sheet.mark(guessed(sheet, figure, dice)).score < 0.15


def test_sound_arithmetic_on_invented_counts_is_not_a_pass():
    invented = {"no": 1, "yes": 1, "Weight": 0.5, "Entropy": 1, "Remainder": 1, "Gain": 0}
    sheets = [exercise(seed) for seed in SEEDS]
    scores = [sheet.mark(guessed(sheet, invented.get, random.Random(0))).score for sheet in sheets]
    assert sum(scores) / len(scores) < 0.15


@pytest.mark.parametrize("path", ["Outlok = Rany", "", "Outlook = Sunny", "Outlook = Overcast"])
def test_a_node_is_marked_on_its_own_figures(weather, path):
    sheet = exercise(table=weather)
    marks = sheet.mark(sheet.key.query("Node != 'Outlook = Sunny'").replace({"Outlook = Rainy": path or "2"}))
    assert marks.marks[0] == sheet.mark(sheet.key.query("Node != 'Outlook = Sunny'")).marks[0] > 150
    assert "is marked as Outlook = Rainy" in str(marks)


def test_nodes_left_out_cost_their_marks_and_a_leaf_worked_out_costs_none(weather):
    sheet = exercise(table=weather)
    key = sheet.key
    root_only = sheet.mark(key.query("Node == 'All rows'"))
    assert root_only.marks == (111, sheet.mark(key).marks[1]) and root_only.blank == 70
    leaf = pd.DataFrame([{"Node": "Outlook = Overcast", "Column": "(all rows)", "yes": 4, "no": 0, "Entropy": 0}])
    marks = sheet.mark(pd.concat([key, leaf]))
    assert marks.score == 1 and "is not marked" in str(marks)


def test_the_feedback_is_plain_about_a_near_miss_and_a_wrong_choice(weather):
    sheet = exercise(table=weather, depth=1)
    answers = sheet.key.replace({"Chosen": {"Outlook": "Windy"}})
    answers.loc[0, "Entropy"] = "0.935"
    feedback = " ".join(str(sheet.mark(answers)).split())
    assert "you wrote 0.935; it is 0.9403." in feedback and "you chose Windy. Outlook is the right choice" in feedback


def test_a_choice_between_ones_own_tied_figures_follows(weather):
    sheet = exercise(table=weather, depth=1)
    assert losses(sheet.mark(sheet.key.replace({"0.048": "0.247"}).replace({"Chosen": {"Outlook": "Windy"}}))) == [
        "gain"
    ]


def test_with_no_column_chosen_ones_own_threshold_still_counts():
    students = [Student(seed, cut=-1, root=sheet_for(seed)[0].table.columns[-2]) for seed in (0, 1, 5, 6)]
    for student in students:
        student.answers.loc[0, "Chosen"] = None
        student.answers["Node"] = student.answers["Node"].str.replace(r"(<=|>) [\d.]+", r"\1 t", regex=True)
        assert losses(student.marks()) == ["threshold", "blank"]


@pytest.mark.parametrize("seed", SEEDS[:4])
def test_the_feedback_adds_up_to_the_marks(seed):
    dice = random.Random(seed)
    student = Student(seed, lambda place, value: value + (dice.random() < 0.1), log=math.log)
    student.answers.loc[2, "Weight"], student.answers.loc[3, "no"] = None, "lots"
    marks = student.marks()
    rows = re.findall(r"(?m)^\| (\d+) \| (\d+) \|", marks.to_markdown())
    nodes = re.findall(r"(?m)^### .*: (\d+) of (\d+)$", marks.to_markdown())
    for figures in (rows, nodes):
        assert tuple(sum(map(int, column)) for column in zip(*figures)) == marks.marks
    assert "Marks: {} of {}".format(*marks.marks) in str(marks) and marks.to_frame()["earned"].sum() == marks.marks[0]
