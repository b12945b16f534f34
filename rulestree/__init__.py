"""ID3 and C4.5 for pandas: nested-dict trees, IF-THEN rules, and gain tables that can be traced by hand."""

from .checking.verdicts import Check, check
from .evaluation import Evaluation, evaluate
from .loading import load, load_dataset
from .messages import RulesTreeWarning
from .reports import report
from .ruleset import RuleSet, learn_rules
from .tree import Tree, learn
from .working.gains import GainTable, gain_table

__version__ = "0.1.0"
__all__ = ["Check","Evaluation","GainTable","RuleSet","RulesTreeWarning","Tree","check","evaluate","gain_table","learn","learn_rules","load","load_dataset","report"]
