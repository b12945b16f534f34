"""The obvious C4.5 (release 8) for tables with no missing values. It shares no code with the package."""

import math
from statistics import NormalDist

from slow import TIE, gain, impurity, records, splits


class Split:
    def __init__(self, column, children):
        self.column, self.children = column, children  # A child is a Split, or None for a leaf.

    def parts(self, rows):
        threshold = next((float(key[2:]) for key in self.children if str(key).startswith("<=")), None)
        parts = {}
        for row in rows:
            value = row[self.column]
            key = value if threshold is None else list(self.children)[value > threshold]
            parts.setdefault(key, []).append(row)
        return {key: parts[key] for key in sorted(parts)}


def labels(rows):
    return [row["y"] for row in rows]


def wrong(rows):
    return len(rows) - max(map(labels(rows).count, set(labels(rows))))


def candidate(rows, column, classes):
    """The column's gain after its charge, and its branches; or None."""
    ways = list(splits(rows, column, two_way=False))
    if isinstance(rows[0][column], str | bool):
        ways = [way for way in ways if sum(len(part) >= 2 for part in way.values()) >= 2]
    else:
        ways = [way for way in ways if min(map(len, way.values())) >= max(2, min(25, len(rows) / classes / 10)) - TIE]
    if not ways:
        return None
    gains = [gain("gain", [labels(part) for part in way.values()]) for way in ways]
    best = next(i for i, value in enumerate(gains) if value >= max(gains) - TIE)
    net = gains[best] - math.log2(len(ways)) / len(rows)
    return (net, ways[best]) if len(ways) == 1 or net > TIE else None


def grow(rows, table, gate):
    if not wrong(rows) or len(rows) < 4:
        return None
    found = {name: one for name in rows[0] if name != "y" and (one := candidate(rows, name, len(set(labels(table)))))}
    counted = [
        net
        for name, (net, _) in found.items()
        if not isinstance(rows[0][name], str | bool) or len({row[name] for row in table}) < 0.3 * len(table)
    ]
    average = sum(counted) / len(counted) if counted else math.inf
    ratios = {
        name: net / impurity("gain", [key for key, part in way.items() for _ in part])
        for name, (net, way) in found.items()
        if net > TIE and (net >= average - 0.001 or not gate)
    }
    if not ratios:
        return None
    name = next(name for name, ratio in ratios.items() if ratio >= max(ratios.values()) - TIE)
    node = Split(name, {key: grow(part, table, gate) for key, part in found[name][1].items()})
    return node if total(node, rows, wrong) < wrong(rows) else None  # Collapsing.


def total(node, rows, of_leaf):
    if node is None:
        return of_leaf(rows)
    return sum(total(node.children.get(key), part, of_leaf) for key, part in node.parts(rows).items())


def upper_limit(rows):
    n, e, z = len(rows), wrong(rows), NormalDist().inv_cdf(0.75)
    if e == 0:
        return n * (1 - 0.25 ** (1 / n))
    f = (e + 0.5) / n
    return n * (f + z * z / (2 * n) + z * math.sqrt(f / n - f * f / n + z * z / (4 * n * n))) / (1 + z * z / n)


def prune(node, rows, raising):
    if node is None:
        return None
    parts = node.parts(rows)
    node = Split(
        node.column, node.children | {k: prune(node.children.get(k), part, raising) for k, part in parts.items()}
    )
    heaviest = node.children[max(reversed(parts), key=lambda key: len(parts[key]))]
    as_subtree, as_branch = total(node, rows, upper_limit), total(heaviest, rows, upper_limit) if raising else math.inf
    if upper_limit(rows) <= min(as_subtree, as_branch) + 0.1:
        return None
    return prune(heaviest, rows, raising) if as_branch <= as_subtree + 0.1 else node


def nested(node, rows):
    if node is None:
        return max(sorted(set(labels(rows))), key=labels(rows).count)
    return {node.column: {key: nested(node.children.get(key), part) for key, part in node.parts(rows).items()}}


def learn(df, gate=True, raising=True):
    rows = records(df)
    tree = nested(prune(grow(rows, rows, gate), rows, raising), rows)
    return tree if isinstance(tree, dict) else {"y": tree}
