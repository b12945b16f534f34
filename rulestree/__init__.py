"""ID3 and C4.5 for pandas: nested-dict trees, IF-THEN rules, and gain tables that can be traced by hand."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.4.0"

if TYPE_CHECKING:
    from .checker.check import check as check
    from .checker.findings import Check as Check
    from .core.messages import RulesTreeWarning as RulesTreeWarning
    from .cross_validation import evaluate as evaluate
    from .exercises.exercise import Exercise as Exercise
    from .exercises.exercise import exercise as exercise
    from .exercises.exercise import moodle_xml as moodle_xml
    from .exercises.grades import Grades as Grades
    from .exercises.grades import mark as mark
    from .exercises.handing_out import hand_out as hand_out
    from .loading import load as load
    from .loading import load_dataset as load_dataset
    from .models.rule_list import Rule as Rule
    from .printing.evaluation import Evaluation as Evaluation
    from .printing.monitor import Monitor as Monitor
    from .reports import report as report
    from .ruleset import RuleSet as RuleSet
    from .ruleset import learn_rules as learn_rules
    from .scorecard import Scorecard as Scorecard
    from .scorecard import learn_scorecard as learn_scorecard
    from .tables.column_kinds import column_kinds as column_kinds
    from .tables.read import read_table as read_table
    from .tree import Tree as Tree
    from .tree import learn as learn
    from .working.gain_table import GainTable as GainTable
    from .working.gain_table import gain_table as gain_table
    from .working.rule_scores import RuleScores as RuleScores
    from .working.rule_scores import rule_scores as rule_scores
    from .working.whole_tree import Working as Working
else:  # Each name is imported when it is first used, so that `rulestree --help` does not wait for pandas.
    _HOMES = {
        "checker.check": ("check",),
        "checker.findings": ("Check",),
        "core.messages": ("RulesTreeWarning",),
        "cross_validation": ("evaluate",),
        "exercises.exercise": ("Exercise", "exercise", "moodle_xml"),
        "exercises.grades": ("Grades", "mark"),
        "exercises.handing_out": ("hand_out",),
        "loading": ("load", "load_dataset"),
        "models.rule_list": ("Rule",),
        "tables.column_kinds": ("column_kinds",),
        "printing.evaluation": ("Evaluation",),
        "printing.monitor": ("Monitor",),
        "reports": ("report",),
        "ruleset": ("RuleSet", "learn_rules"),
        "scorecard": ("Scorecard", "learn_scorecard"),
        "tables.read": ("read_table",),
        "tree": ("Tree", "learn"),
        "working.gain_table": ("GainTable", "gain_table"),
        "working.rule_scores": ("RuleScores", "rule_scores"),
        "working.whole_tree": ("Working",),
    }
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        if name in ("textbook", "app"):
            return import_module(f".{name}", __name__)
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module 'rulestree' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
