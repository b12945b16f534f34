"""Every tuned constant of the default tree, rule lists, scorecards and quotas. The books' stand in their algorithms.

Each comment ends with what was lost without the constant, in five-fold cross-validation on tables that it was not
tuned on. For trees, those are the unseen groups of `benchmarks/common.py` and 14 raw tables. For the others, they are
83 public tables of classes (67 for scorecards, 24 for quotas) and 32 for regression. "Noise" is tables whose columns
say nothing.
"""

# Trees. A split's price, in bits.

# Neighbouring thresholds and related columns do nearly as well as each other, so a split pays only this share of the
# bits that name it. At the full price, accuracy falls by 0.008, and by 0.013 on small tables.
CHOICE_SHARE = 0.5

# Where a category has over MOST_RARE values of under RARE_ROWS rows, they count as one. Without that, a tree lists
# codes that a few related rows share, such as a family's tickets. The unseen tables lose nothing.
RARE_ROWS, MOST_RARE = 10, 12

# When the search stops.

# In so many levels from the root, the search goes on below a split that may be chance: two columns can matter only
# together. Without that, accuracy falls by 0.003. With 3 in regression, noise gets a tree 7 times in 180, not 2.
LOOKAHEAD_LEVELS, REGRESSION_LOOKAHEAD_LEVELS = 3, 1

# From so many rows on, the search goes on only below a split with a branch's bits to spare. Asking that of every node
# loses nothing on the unseen tables, but 0.003 of accuracy on the tuning ones.
MANY_ROWS = 100

# Pruning.

# A model must save so many bits more than its price, or it is one leaf. Without them, noise gets a tree 38 times in
# 630, not 12. With 3 in regression too, 16 times.
CHANCE_BITS, REGRESSION_CHANCE_BITS = 3.0, 5.0

# A small table's rates are rough. So a wrong answer costs ERROR_BITS more, and a split SPLIT_BITS; both shrink to
# nothing at SMALL_TABLE rows. On small tables, accuracy falls by 0.014 without the first; without the second it falls
# by 0.004, and trees have two thirds more leaves.
ERROR_BITS, SPLIT_BITS, SMALL_TABLE = 1.5, 3.5, 1000

# A leaf pays a bit for each row by which it is too small. It should have a row for every ERRORS_PER_ROW of the tree's
# errors, up to SMALL_BRANCH. Without that, trees have up to 28% more leaves, and are no more accurate.
ERRORS_PER_ROW, SMALL_BRANCH = 20, 20

# Regression, where a few very large values can look like a discovery.

# The weight of the surcharge on a branch's variance. Without it, skewed noise gets a tree 48 times in 90, not once.
SPREAD = 2 / 3

# A branch should have this share of its node's rows, up to SMALL_BRANCH. Without that, R² falls by 0.012 on skewed
# targets.
SMALL_SHARE = 1 / 12

# Pruning asks this share of the surcharge that steered the choice. Without it, trees have up to a tenth more leaves.
SURCHARGE_KEPT = 0.2

# A split pays a bit for each doubling of the table beyond so many cells. Without that, the trees of large tables have
# 2.6 times the leaves, for 0.004 more of R².
FEW_CELLS = 5000

# Rule lists. A condition costs CONDITION_BITS, and NAMING_SHARE of the bits that name it, since many others pass much
# the same rows. Without the first, lists are a tenth longer and no better. At the full price, AUC falls by 0.011.
CONDITION_BITS, NAMING_SHARE = 0.6, 0.45

# A table counts as noisy by degrees, as its tree's errors go from one of NOISY_ERRORS to the other. In a noisy or small
# table, each condition of a rule but its first costs up to FURTHER_CONDITION_BITS more, and up to MIXED_CLASSES times
# that among many classes that no rule parts. Without them, lists are 40% and 5% longer, and no better.
NOISY_ERRORS, FURTHER_CONDITION_BITS, MIXED_CLASSES = (15, 120), 2.5, 2.0

# In such a table, a rule's code starts from up to so many more rows of the table's shares. Without: 0.002 of AUC.
PRIOR_ROWS = 3.0

# The weight of the variance penalty in regression rules. A rule's variance is taken as if FAR_ROWS of its rows were at
# the table's mean, or a few equal outliers would look sure. Without them, R² on skewed targets falls by 0.09 and 0.014.
VARIANCE_PENALTY, FAR_ROWS = 0.6, 4

# Rates fall down a list of two classes unless another order saves so many bits. It makes no list less accurate.
FALLING_BITS = 10.0

# A threshold moves to a rounder one, or to one that a rule above has, if that loses at most so many bits: in a clean
# table, and in a noisy one. The latter is its 90% range: Hansen, Sample splitting and threshold estimation (2000).
ROUNDING_BITS = (1.5, 4.3)

# A list is long at LONG_LIST rules, or RULES_PER_CLASS for each class. A further rule must then save LEAST_SHARE of the
# bits of no rules. Without that, a sum of two columns gets 964 rules in minutes for R² 0.998, not 100 rules for 0.991.
LONG_LIST, RULES_PER_CLASS, LEAST_SHARE = 100, 3, 0.0005

# Scorecards. Draws each weight towards 0. Without it, accuracy falls by 0.002, and cards are a tenth longer.
TERM_RIDGE = 1.5

# A weak rule does little harm, so a term pays this share of the bits that name it. At 0.5, AUC falls by 0.010. A table
# of a few rows is there to be described, and pays less still.
TERM_SHARE, CLASSROOM_TERM_SHARE = 0.2, 0.05

# A column pays a bit for each doubling of the rows beyond COLUMN_ROWS. A rule's second condition pays in full, and
# PAIR_BITS more. Without them, cards are 18% and 6% longer, for 0.003 and 0.002 more of AUC.
COLUMN_ROWS, PAIR_BITS = 100, 12

# A term may take up to so many of a category's values, of the highest or the lowest rates. That changes little on
# public tables; but without it, where a third of 40 regions are risky, AUC falls by 0.05.
LARGEST_GROUP = 12

# The bits that smaller points may lose. It makes no card less accurate.
POINT_BITS = 0.5

# Quotas. A model is cut no further once it wastes at most this share of the rows that it flags, or may flag. Without
# that, trees catch 0.013 less of new cases at recall=0.95. A card allows more, since each cut doubles its points.
WASTE, CARD_WASTE = 0.05, 0.15

# A tree or list aims so many standard errors above its recall. Without that, recall=0.95 catches 91%, not 94%.
RECALL_MARGIN = 1.25

# A cut that rests on fewer cases keeps to the columns in use, if it can. Without that, flag=0.05 catches 0.004 less.
FEW_CASES = 20
