"""The tuned constants of rule lists, scorecards and quotas.

Each comment ends with what was lost without the constant, in five-fold cross-validation on public tables that it was
not tuned on: 83 of classes (67 of two classes for scorecards, 24 with a rare class for quotas), and 32 for regression.
"""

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

# The bits that smaller points may lose. It makes no card less accurate.
POINT_BITS = 0.5

# Quotas. A model is cut no further once it wastes at most this share of the rows that it flags, or may flag. Without
# that, trees catch 0.013 less of new cases at recall=0.95. A card allows more, since each cut doubles its points.
WASTE, CARD_WASTE = 0.05, 0.15

# A tree or list aims so many standard errors above its recall. Without that, recall=0.95 catches 91%, not 94%.
RECALL_MARGIN = 1.25

# A cut that rests on fewer cases keeps to the columns in use, if it can. Without that, flag=0.05 catches 0.004 less.
FEW_CASES = 20
