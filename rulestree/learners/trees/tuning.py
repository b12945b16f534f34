"""The default tree's tuned constants. Those that come from the books stand beside the books' algorithms.

Each comment ends with what was lost without the constant, in five-fold cross-validation on tables that it was not
tuned on: the unseen groups of `benchmarks/common.py`, and 15 raw tables. "Noise" is tables whose columns say nothing.
"""

# A split's price, in bits.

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
