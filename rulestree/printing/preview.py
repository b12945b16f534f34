"""What a terminal or a notebook shows of a tree that would run to many screens."""

from __future__ import annotations

from typing import Any

from ..core.messages import counted, percent, thousands
from ..evaluation.held_out import Fold
from ..evaluation.rates import Totals
from ..evaluation.scores import Labelled
from ..learners.trees.pruning import with_most_leaves
from ..models.decision_tree import DecisionTree
from ..models.rule_text import PRINTED_SUBTREE
from . import diagram, drawing, outline
from .document import Document, Hint, Paragraph, to_text
from .printable import MOST_LINES, TOP_LINES, lines_taken

SCREEN_LEAVES = (16, 12, 8, 6, 4)  # The sizes that are tried.


def is_long(model: DecisionTree, most_lines: int = MOST_LINES) -> bool:
    """Whether its outline, or its table of rules, has more than so many lines."""
    if len(model.nodes) > most_lines:
        return True
    of_rules = sum(lines_taken(str(rule)) for rule in model.as_rules.rules)
    return max(len(outline.branches(model)), of_rules) > most_lines


def left_out(model: DecisionTree) -> str:
    leaves, levels = thousands(model.leaves_below[0]), counted(model.depth, "level")
    return f"Only the top of the tree is shown. It has {leaves} leaves, on {levels}."


def best_of_a_screen(model: DecisionTree) -> DecisionTree:
    """The best subtree that fits a screen. The tree itself if that fits, or if no subtree can stand in for it."""
    options = model.schema.options
    if not is_long(model) or not options or model.schema.quota or options.leaves != "constant":
        return model
    subtrees = (with_most_leaves(model, leaves) for leaves in SCREEN_LEAVES)
    return next((tree for tree in subtrees if tree.columns and not is_long(tree, TOP_LINES)), model)


def preview(model: DecisionTree, how_to_get_all: str) -> tuple[DecisionTree, list[str]]:
    """The tree to show, and the lines of its outline. One that is still too long is cut off."""
    shown = best_of_a_screen(model)
    if len(shown.nodes) <= MOST_LINES:
        return shown, outline.branches(shown)
    lines = outline.branches(shown, diagram.top_depth(shown))
    if len(lines) > diagram.PAGE_NODES:  # The root alone has that many branches.
        lines = [*lines[:TOP_LINES], f"└─ ... ({thousands(len(lines) - TOP_LINES)} more branches)"]
    return shown, [*lines, f"{left_out(shown)} {how_to_get_all}"]


def beside_the_whole(shown: DecisionTree, whole: DecisionTree, how_to_get_all: str, test: Any = None) -> Document:
    """Where a subtree was shown: how it scores beside the whole tree, and how to get either."""
    if shown is whole:
        return []
    schema, leaves = whole.schema, shown.leaves_below[0]
    if test is None:
        rows, results = "training", [Totals.of_training(tree).result for tree in (shown, whole)]
    else:
        rows, results = "held-out", [Fold.of(tree, Labelled.of(tree, test)).totals.result for tree in (shown, whole)]
    measure, written = ("RMSE", schema.written) if schema.regression else ("accuracy", percent)
    own, of_the_whole = map(written, results)
    return [
        Paragraph(
            f"{PRINTED_SUBTREE} {leaves} leaves. Its {rows} {measure} is {own}; the whole tree, which "
            f"answers new rows, has {thousands(whole.leaves_below[0])} leaves and {of_the_whole}."
        ),
        Hint(f"To learn a tree of this size, pass max_leaves={leaves}."),
        Paragraph(how_to_get_all),
    ]


def notebook_text(model: DecisionTree) -> str:
    """A long tree's plain text in a notebook. A short one shows its dict."""
    how_to_get_all = "For all of it, use print(tree.to_text()), or print(tree) for the dict."
    shown, lines = preview(model, how_to_get_all)
    return to_text([*map(Paragraph, outline.opening(model) + lines), *beside_the_whole(shown, model, how_to_get_all)])


def notebook_svg(model: DecisionTree) -> str:
    """A tree's picture in a notebook."""
    return drawing.to_svg(drawing.fitted(model, [left_out(model), "For all of it, use to_svg() or to_text()."]))
