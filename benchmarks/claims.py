"""What the printouts claim, against simulated tables whose true probabilities are known."""

import numpy as np
import pandas as pd
from common import run, show

from rulestree import evaluate, learn, learn_rules, learn_scorecard

LEARNERS = (learn, learn_rules, learn_scorecard)


def smooth(df):
    return -3.3 + 2.2 * df.a + df.d + 0.7 * (df.c == "p")


def steps(df):
    return -3 + 2 * (df.a > 0.7) + 1.5 * ((df.d == 1) & (df.f > 0))


def weak(df):
    return -1.5 + 0.5 * df.f + 0.8 * df.b + 0.4 * df.e


def sharp(df):
    return -6 + 7 * df.a * df.b + 3 * (df.c == "q")


def certain(df):
    """Some groups, larger than most quotas, are all cases."""
    return np.where((df.c == "r") & (df.d == 1) | (df.a > 0.95), 20, -4)


TUNING = (smooth, steps, weak)
UNSEEN = (sharp, certain)  # The width of a range and the margin of a recall were chosen without these.


def draw(log_odds, seed, rows):
    """A table, and each row's true probability of a case."""
    random = np.random.default_rng([seed, *log_odds.__name__.encode()])
    df = pd.DataFrame({name: random.random(rows).round(3) for name in "ab"})
    df["c"] = random.choice(list("pqrs"), rows)
    df["d"], df["e"] = random.integers(2, size=(2, rows))
    df["f"] = random.normal(size=rows).round(2)
    truth = np.asarray(1 / (1 + np.exp(-log_odds(df))))
    return df.assign(y=(random.random(rows) < truth).astype(int)), truth


def true_rates(model, population, truth):
    """The true rate of each line of a model's printed table."""
    if hasattr(model, "bands"):
        lowest = [int(total.split()[0]) for total in model.bands()["total"]]
        line = (model.points(population).to_numpy()[:, None] < lowest).sum(axis=1)
    else:
        line = (model.apply(population)["rule"].to_numpy() - 1) % (len(model) + 1)
    return pd.Series(truth).groupby(line).mean()


def ranges(runs=40):
    """How often a printed 95% range holds the true rate: of every line, and of the riskiest."""
    rows = []
    for log_odds in TUNING + UNSEEN:
        population, truth = draw(log_odds, 999, 40_000)
        rows.append([log_odds.__name__])
        for learner in LEARNERS:
            every, riskiest = [], []
            for seed in range(runs):
                model = learner(draw(log_odds, seed, (300, 800, 3000, 10_000)[seed % 4])[0], "y", positive=1)
                model = model.rules() if learner is learn else model
                frame = model.bands() if learner is learn_scorecard else model.to_frame()
                true = true_rates(model, population, truth).reindex(frame.index).round(6)
                holds = true.between(frame["rate_low"].round(6), frame["rate_high"].round(6))
                every += list(holds[true.notna()])
                riskiest.append(holds[frame["rate"].idxmax()])
            rows[-1] += [np.mean(every), np.mean(riskiest)]
    show(rows, ["", *(heading for learner in LEARNERS for heading in (learner.__name__, "riskiest"))])


def true_measures(model, population, truth):
    """As `Evaluation.flagging` lists them."""
    flagged = model.predict(population).to_numpy() == 1
    caught, cleared = truth @ flagged, (1 - truth) @ ~flagged
    wholes = [truth.sum(), (1 - truth).sum(), flagged.sum(), (~flagged).sum(), len(truth)]
    return pd.Series([caught, cleared, caught, cleared, flagged.sum()]) / pd.Series(wholes).replace(0, np.nan)


def evaluations(runs=36):
    """How often the ranges of an evaluation hold the true figures of the model that is learned from all its rows."""
    rows = []
    for log_odds in TUNING + UNSEEN:
        population, truth = draw(log_odds, 999, 40_000)
        rows.append([log_odds.__name__])
        for learner in LEARNERS:
            crossed, tested = [], []
            for seed in range(runs):
                options = ({}, {"flag": 0.1}, {"costs": "balanced"})[seed % 3]
                df = draw(log_odds, seed, (800, 3000)[seed % 2])[0]
                model = learner(df, "y", **options)
                true = true_measures(model, population, truth).round(6)
                results = [evaluate(df, "y", 5, learner, **options), model.evaluate(draw(log_odds, 500 + seed, 800)[0])]
                for holds, result in zip((crossed, tested), results):
                    frame = result.flagging.reset_index().round(6)
                    holds += list(true.between(frame["low"], frame["high"])[true.notna() & frame["value"].notna()])
            rows[-1] += [np.mean(crossed), np.mean(tested)]
    show(rows, ["", *(heading for learner in LEARNERS for heading in (learner.__name__, "on a test"))])


def quotas(runs=8):
    """The share of the models with rules that fill 60% of `flag=` on their own rows; and the most that any uses."""
    rows = []
    for log_odds in TUNING + UNSEEN:
        rows.append([log_odds.__name__])
        for learner in LEARNERS:
            used = []
            for seed in range(runs):
                df = draw(log_odds, seed, (500, 3000)[seed % 2])[0]
                weights = np.random.default_rng(seed).lognormal(size=len(df)) if seed % 4 > 1 else None
                for share in (0.01, 0.03, 0.1, 0.25):
                    model = learner(df, "y", flag=share, weights=weights)
                    if model.predict_proba(df)[1].nunique() > 1:
                        flagged = model.predict(df) == 1
                        is_done = flagged[df["y"] == 1].all()
                        used.append(1 if is_done else flagged.mean() / share)
            rows[-1] += [np.mean(np.array(used) >= 0.6), max(used)]
    show(rows, ["", *(heading for learner in LEARNERS for heading in (learner.__name__, "most"))])


def recalls(runs=24):
    """The mean true recall of `recall=0.95`."""
    rows = []
    for log_odds in TUNING + UNSEEN:
        population, truth = draw(log_odds, 999, 40_000)
        tables = [draw(log_odds, seed, (800, 3000, 10_000)[seed % 3])[0] for seed in range(runs)]
        rows.append([log_odds.__name__])
        for learner in LEARNERS:
            models = [learner(df, "y", recall=0.95) for df in tables]
            rows[-1].append(np.mean([true_measures(model, population, truth)[0] for model in models]))
    show(rows, ["", *(learner.__name__ for learner in LEARNERS)])


if __name__ == "__main__":
    run({"ranges": ranges, "evaluations": evaluations, "quotas": quotas, "recalls": recalls})
