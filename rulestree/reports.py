"""One file to send: what the rules do, how well, the rules themselves, and how they were made."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from . import __version__
from .core import writing
from .core.messages import already_warned, listed, not_found, warn
from .core.options import given
from .cross_validation import evaluate
from .databases.tables import is_remote
from .evaluation.figures import RuleFigures
from .evaluation.rates import Totals
from .fitted import FittedModel
from .models.interface import renamed
from .models.outcomes import Schema
from .printing import cautions, diagram, drawing, markup, office, preview, wording
from .printing.document import Document, Figure, Grid, Heading, Paragraph, Picture
from .printing.evaluation import Evaluation, on_a_test
from .printing.rules import mix_table, own_row
from .printing.scorecards import printout_of
from .tables.cells import Frame
from .tables.columns import plain_name
from .tables.conditions import quoted
from .tree import Tree

FOLDS = 5
MOST_MIXED = 10  # The shares of more classes do not fit across a page.
WRITERS: dict[str, Callable[[Document], str | bytes]] = {
    ".html": markup.to_page,
    ".md": markup.to_markdown,
    ".xlsx": office.to_xlsx,
    ".docx": partial(office.to_docx, landscape=False),
}


def report(
    model: FittedModel[Any],
    path: writing.FilePath,
    test: pd.DataFrame | None = None,
    title: str | None = None,
    notes: str | Iterable[str] | None = None,
    names: Mapping[Any, str] | None = None,
    groups: Hashable = None,
    time: Hashable = None,
) -> None:
    """Write a report for readers who will not run the model. Its charts need the "plot" extra.

    Parameters
    ----------
    model : Tree, RuleSet or Scorecard
    path : file name
        Its extension picks the format: .html, .docx, .xlsx or .md.
    test : DataFrame, optional
        Held-out rows, for the headline figures. Without them, a model that was just learned is cross-validated.
    title : str, optional
    notes : str or list of str, optional
        Your own paragraphs, which follow the summary.
    names : dict, optional
        For any of the columns, the words that your readers know it by.
    groups : column name, optional
        For cross-validation: the column of the customer or patient, whose rows stay in one fold.
    time : column name, optional
        Give the figures of each period: of `test`, or else as `evaluate` does.

    Examples
    --------
    >>> import pathlib, tempfile
    >>> from rulestree import learn, load_dataset, report
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     path = pathlib.Path(folder, "play.md")
    ...     report(learn(load_dataset("weather"), "Play"), path, title="When we play", names={"Temp": "temperature"})
    ...     "Outlook is Rainy, and temperature is above 23.75" in path.read_text()
    True
    """
    if not isinstance(model, FittedModel):
        raise TypeError(f"A report is about a Tree, a RuleSet or a Scorecard, not a {type(model).__name__}")
    suffix = Path(path).suffix.lower()
    if suffix not in WRITERS:
        raise ValueError(f"A report's name must end in {listed(list(WRITERS), word='or')}, and {str(path)!r} does not")
    paragraphs = [] if notes is None else notes.split("\n\n") if isinstance(notes, str) else list(map(str, notes))
    if test is not None and not model._model.schema.counted:  # Typed rules have no other rows.
        model, test = model.recount(test), test if time is not None else None
    shown, named_test = _with_names(model, test, {} if names is None else names)
    figures, printout = RuleFigures(shown._rules, named_test), printout_of(shown._rules)
    if figures.test:
        basis = _held_out(model, figures, test, time)
    else:
        basis = _cross_validated(model, figures, groups, time) or _as_counted(figures)
    drawn = suffix != ".md" and find_spec("matplotlib") is not None
    if suffix != ".md" and not drawn:
        warn('The report has no charts. They need the "plot" extra: in the rulestree folder, pip install ".[plot]"')
    document: Document = [
        Heading(f"Rules for {quoted(shown.target)}" if title is None else str(title), 1),
        *_summary(figures.schema, printout.summary(figures), basis),
        *(Paragraph(" ".join(text.split())) for text in paragraphs),
        *([Heading("Caution", 3)] if basis.cautions else []),
        *map(Paragraph, basis.cautions),
        *(_periods(basis.evaluation) if basis.evaluation and time is not None else []),
        Heading("Rules"),
        *printout.section(figures),
        *(_rule_by_rule(figures, drawn) if figures.totals else []),
        *(_gains(figures, basis) if drawn and figures.case is not None else []),
        *(_tree(shown, suffix, drawn) if isinstance(shown, Tree) else []),
        *(_importances(shown) if isinstance(shown, Tree) else []),
        *_confusion(basis),
        *_method(figures, basis),
    ]
    writing.write(path, WRITERS[suffix](document))


def _with_names(model: FittedModel[Any], test: Any, given: Mapping[Any, str]) -> tuple[FittedModel[Any], Any]:
    """The model and its held-out rows, with the readers' names for the columns that the model uses."""
    if not isinstance(given, Mapping):
        raise TypeError(f"names must be a dict from columns to the words for them, not a {type(given).__name__}")
    schema, used = model._model.schema, [model.target, *(column.name for column in model._model.columns)]
    known = [*used, *(column.name for column in schema.features), *schema.set_aside]
    names: dict[Hashable, str] = {plain_name(old): str(new) for old, new in given.items()}
    for name in names.keys() - known:
        why = not_found("column of the model named", name, dict.fromkeys(known))
        warn(f"The label for {name!r} has no effect. {why}")
    names = {old: new for old, new in names.items() if old in used}
    if len({names.get(name, name) for name in used}) < len(used):
        raise ValueError("The labels give two columns the same name")
    if not names:
        return model, test
    if is_remote(test):
        kept = [name for name in test.columns if name in names or name not in names.values()]
        test = test.select(**{names.get(name, name): test[name] for name in kept})
    elif test is not None:
        frame = Frame(test)
        kept = [name for name in frame.labels if name in names or name not in names.values()]
        test = pd.DataFrame({names.get(name, name): frame[name] for name in kept})
    return type(model)(renamed(model._model, names)), test


class Basis(NamedTuple):
    """The rows that the headline figures come from."""

    name: str
    opening: str
    totals: Totals | None
    cautions: list[str]
    evaluation: Evaluation | None = None  # None for the model's own rows.
    method: str = ""


def _held_out(model: FittedModel[Any], figures: RuleFigures[Any], test: Any, time: Hashable) -> Basis:
    assert figures.test
    result = on_a_test(figures.test, test, model._training and model._training.df, time)
    opening = wording.sentences("This is how the rules did on the rows that were given to test them.", *result._method)
    return Basis("held-out rows", opening, result._totals, result.cautions, result)


def _cross_validated(
    model: FittedModel[Any], figures: RuleFigures[Any], groups: Hashable, time: Hashable
) -> Basis | None:
    """None if the model's training table is not at hand, or is too small."""
    training, schema = model._training, figures.schema
    if training is None and time is not None:
        raise ValueError("time= needs rows with that column: pass them as test=")
    if training is None:
        return None
    options = training.options | given(
        {"groups": groups, "random_state": schema.options and schema.options.random_state}
    )
    if groups:
        Frame(training.df).column_or_index(groups)  # A misspelt name is an error, not a failed cross-validation.
    try:
        with already_warned():
            result = evaluate(training.df, model.target, FOLDS, training.learner, time, **options)
    except ValueError as error:  # Too few rows, say.
        if time is not None:
            raise
        warn(f"The report has training figures, because cross-validation failed: {error}")
        return None
    name, how = "cross-validated rows", "by cross-validation"
    method = (
        f"The summary's figures come from {FOLDS}-fold cross-validation: the rows were dealt into {FOLDS} parts, and "
        "each part was answered by rules learned in the same way from the others."
    )
    if time is not None:
        name, how = "rows of later periods", "on later periods"
        method = (
            f"For the summary's figures, each period of {quoted(time)} but the first was answered by rules learned in "
            "the same way from the periods before it, without that column."
        )
    method = wording.sentences(method, "The rules shown were learned from all the rows.", *result._method[1:])
    opening = f"This is what to expect on new rows, as estimated {how} (see Method)."
    of_rows = [sentence for sentence in result.cautions if sentence not in result._of_models]
    own = cautions.about_leaks([figures.model]) + (cautions.about_dates([model._model]) if time is None else [])
    return Basis(name, opening, replace(result._totals, schema=schema), own + of_rows, result, method)


def _as_counted(figures: RuleFigures[Any]) -> Basis:
    if not figures.totals:
        return Basis("", "The rules have not been counted on any table, so there are no figures.", None, [])
    opening = (
        "This is how the rules did on those same rows. If the rows also shaped the rules, expect less on new ones."
    )
    return Basis("rows that the rules were counted on", opening, figures.totals, cautions.of_model(figures.model))


def _summary(schema: Schema, what_it_does: Document, basis: Basis) -> Document:
    table = [Paragraph(wording.about_the_rows(schema))] if schema.counted else []
    auc = basis.evaluation._performance.auc if basis.evaluation else math.nan
    how_well = wording.how_well(basis.totals, auc) if basis.totals else []
    return [Heading("Summary"), *table, *what_it_does, Paragraph(basis.opening), *how_well]


def _periods(evaluation: Evaluation) -> Document:
    (table,) = evaluation._period_table()
    key = "This is how the rules did in each period."
    if "rate" in evaluation.to_frame():
        key += " Rate is the share of its rows that are cases, and Precision that of its flagged rows."
    return [Heading("Periods"), Paragraph(key), table]


def _rule_by_rule(figures: RuleFigures[Any], drawn: bool) -> Document:
    """Each rule's mix of three or more classes; or else a chart of its rate, accuracy or mean."""
    schema = figures.schema
    has_mix = figures.case is None and 3 <= len(schema.target.values) <= MOST_MIXED
    document: Document = [Heading("Mix of classes"), *mix_table(figures)] if has_mix else []
    if not drawn:
        return document
    from .printing import charts  # It imports matplotlib.

    if has_mix:
        return [*document, charts.mix(figures).picture("Each rule's mix of classes, as a stacked bar")]
    heading = "Means" if schema.regression else "Accuracy" if figures.case is None else "Rates of cases"
    key = "Each dot stands for a line of the table. Its bar shows how far chance alone could move it."
    return [Heading(heading), Paragraph(key), charts.rates(figures, on_a_page=True).picture(f"{heading}, with ranges")]


def _gains(figures: RuleFigures[Any], basis: Basis) -> Document:
    from .printing import charts

    if not figures.totals or not basis.totals:
        return []
    curves = {charts.ROWS[""]: figures.gains()[""]}
    if basis.evaluation and basis.evaluation._gains:
        curves[basis.name] = basis.evaluation._gains
    chart = charts.gains(curves, wording.case_definition(figures.schema), basis.totals.flagging)
    key = (
        "Suppose that the rows are checked in turn, the likeliest cases first. The curve shows how many of the cases "
        "have been caught at each point. The higher it is, the more the same work catches."
    )
    return [Heading("Gains"), Paragraph(key), chart.picture("The cases caught, by the share of the rows checked")]


def _tree(tree: Tree, suffix: str, drawn: bool) -> Document:
    model = tree._model
    if not model.columns or not (drawn or suffix in (".html", ".md")):
        return []
    left_out = preview.left_out(model)
    key = "Start from all the rows, and follow the branches that fit a row. Each end, or leaf, is one of the rules."
    if suffix == ".md":
        depth = diagram.fitting_depth(model)
        key = wording.sentences(key, left_out if depth < model.depth else "")
        return [Heading("Tree"), Paragraph(key), Picture("Decision tree", mermaid=tree.to_mermaid(depth))]
    if model.schema.counted:
        key += f" Any bar shows {'how high the mean is' if model.schema.regression else 'the mix of the classes'}."
    shapes = drawing.fitted(model, [left_out])
    if suffix == ".html":
        picture = Picture(shapes.about, svg=drawing.to_svg(shapes), outline=drawing.as_outline(model))
        return [Heading("Tree"), Paragraph(key), picture]
    from .printing import charts

    return [Heading("Tree"), Paragraph(key), charts.tree(shapes).picture(shapes.about)]


def _importances(tree: Tree) -> Document:
    if not tree._model.schema.options or not tree._model.columns:
        return []
    shares = [[quoted(name), Figure.share(share)] for name, share in tree.importances().items() if share]
    key = "A column's importance is its share of all that the tree's tests tell about the answer."
    return [Heading("Columns"), Paragraph(key), Grid(["Column", "Importance"], shares)]


def _confusion(basis: Basis) -> Document:
    totals = basis.totals
    if not totals or not totals.classes:
        return []
    _, matrix = wording.confusion_matrix(totals)
    counting = "counts" if totals.real_rows is None else "shares out the weight of"
    across = " and the rules' answer (across)" if len(totals.classes) <= wording.MOST_IN_MATRIX else ""
    key = (
        f"This table {counting} the {basis.name} by their actual class (down){across}. Precision is how often an "
        "answer of that class is right. Recall is the share of the class's own rows that are answered rightly."
    )
    document: Document = [Heading("Confusion matrix"), Paragraph(key), matrix]
    if totals.flagging:
        key = f"These are the usual measures of a yes/no test, on the {basis.name}."
        document += [Heading("Flagging"), Paragraph(key), *wording.flagging_table(totals)]
    return document


def _method(figures: RuleFigures[Any], basis: Basis) -> Document:
    lines = [wording.how_it_was_made(figures.model), basis.method]
    if figures.totals and figures.totals is not basis.totals:
        is_own = figures.schema.learner and not figures.schema.recounted
        opening = "The figures on the rules' own rows are likely to flatter them." if is_own else ""
        lines.append(wording.sentences(opening, *wording.results(figures.totals, own_row(figures))))
    lines.append(f"This report was made with rulestree {__version__}.")
    return [Heading("Method"), *map(Paragraph, filter(None, lines))]
