"""ID3 and C4.5 for pandas: nested-dict trees, IF-THEN rules, and gain tables that can be traced by hand."""

from .evaluation import Evaluation, evaluate
from .loading import load, load_dataset
from .messages import RulesTreeWarning
from .reports import report
from .ruleset import RuleSet, learn_rules
from .tree import Tree, learn

__version__ = "0.1.0"
