"""Cross-validated accuracy and size on the reference tables, beside other learners' figures on the same folds."""

import numpy as np
from common import peers, reference_tables, show

from rulestree import evaluate, learn_rules

trees, rules = [], []
j48, c50, c50_rules = peers("J48"), peers("C5.0 tree"), peers("C5.0 rules")
for name, df, target, folds in reference_tables():
    postcodes = np.random.default_rng(1).integers(len(df) // 8, size=len(df)).astype(str)
    tree, noisy = evaluate(df, target, folds), evaluate(df.assign(postcode=postcodes), target, folds)
    theirs = [peer.loc[name, figure] for peer in (j48, c50) for figure in ("accuracy", "size")]
    trees.append([name, tree.accuracy, tree.size, noisy.accuracy, *theirs])
    short = evaluate(df, target, folds, learn_rules)
    rules.append([name, short.accuracy, short.size, short.conditions, *c50_rules.loc[name, "accuracy":"conditions"]])
show(trees, ["", "learn", "leaves", "with random text", "J48", "leaves", "C5.0 tree", "leaves"])
show(rules, ["", "learn_rules", "rules", "conditions", "C5.0 rules", "rules", "conditions"])
