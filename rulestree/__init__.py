"""ID3 and C4.5 for pandas: nested-dict trees, IF-THEN rules, and gain tables that can be traced by hand."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

__version__ = "0.1.0"

if TYPE_CHECKING:
    from .checking.verdicts import Check as Check
    from .checking.verdicts import check as check
    from .evaluation import Evaluation as Evaluation
    from .evaluation import evaluate as evaluate
    from .loading import load as load
    from .loading import load_dataset as load_dataset
    from .messages import RulesTreeWarning as RulesTreeWarning
    from .reading.files import read_table as read_table
    from .reports import report as report
    from .ruleset import RuleSet as RuleSet
    from .ruleset import learn_rules as learn_rules
    from .tree import Tree as Tree
    from .tree import learn as learn
    from .working.gains import GainTable as GainTable
    from .working.gains import gain_table as gain_table
else:  # Each name is imported when it is first used, so that `rulestree --help` does not wait for pandas.
    _HOMES = {
        "tree": ("learn", "Tree"),
        "ruleset": ("learn_rules", "RuleSet"),
        "working.gains": ("gain_table", "GainTable"),
        "checking.verdicts": ("check", "Check"),
        "evaluation": ("evaluate", "Evaluation"),
        "reports": ("report",),
        "loading": ("load", "load_dataset"),
        "reading.files": ("read_table",),
        "messages": ("RulesTreeWarning",),
    }
    __all__ = sorted(name for names in _HOMES.values() for name in names)

    def __getattr__(name: str) -> Any:
        for module, names in _HOMES.items():
            if name in names:
                return getattr(import_module(f".{module}", __name__), name)
        raise AttributeError(f"module 'rulestree' has no attribute {name!r}")

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
