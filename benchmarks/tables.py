"""The table model beside its peers, with defaults on every side. docs/tables.md has the method.

    python benchmarks/tables.py FOLDER [--jobs impute sample likelihood odd large] [--cache FILE]

FOLDER has CSV files. TVAE runs if the package ctgan is installed. Times are CPU seconds on one
thread. With --cache, a peer's results are kept in that file and it does not run again.
"""

import argparse
import importlib.util
import json
import resource
import time
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn import ensemble
from sklearn.metrics import roc_auc_score
from sklearn.mixture import GaussianMixture
from sklearn.model_selection import GridSearchCV, KFold, StratifiedKFold, cross_val_score
from sklearn.neighbors import NearestNeighbors
from threadpoolctl import threadpool_limits

from vaelib import VAE, fit, log_likelihood

SEED = 0
MOST_ROWS = 2000  # For the jobs in which a mixture is tuned, which is slow.


def fitted(table):
    vae = VAE.for_table(table, seed=SEED)
    fit(vae, table, seed=SEED, progress=False)
    return vae


def timed(function, *arguments):
    began = time.process_time()
    return function(*arguments), time.process_time() - began


def numeric(table):
    return [*table.select_dtypes("number")]


def decimals(column):
    return next((d for d in range(10) if column.round(d).equals(column)), 10)


def halves(table, most=np.inf):
    rows = table.dropna().sample(frac=1, random_state=0).reset_index(drop=True)
    half = min(len(rows) // 2, most)
    return rows[:half], rows[half : 2 * half]


def matrices(*tables):
    """Numbers in the first table's standard deviations, and categories one-hot."""
    x, first = pd.get_dummies(pd.concat(tables), dtype=float), tables[0][numeric(tables[0])]
    x[first.columns] = (x[first.columns] - first.mean()) / first.std().replace(0, 1)
    return np.split(x.to_numpy(float), np.cumsum([len(table) for table in tables])[:-1])


# Filling gaps


def forest(gappy):
    """missForest's method: four rounds in which 100 trees predict each column from the others."""
    numbers = numeric(gappy)
    table = gappy.fillna({c: v.mean() if c in numbers else v.mode()[0] for c, v in gappy.items()})
    for name in [*gappy.isna().sum().loc[lambda n: n > 0].sort_values().index] * 4:
        gaps, others = gappy[name].isna(), pd.get_dummies(table.drop(columns=name))
        kind = (
            ensemble.RandomForestRegressor if name in numbers else ensemble.RandomForestClassifier
        )
        trees = kind(100, max_features="sqrt", random_state=0)
        table.loc[gaps, name] = trees.fit(others[~gaps], table[name][~gaps]).predict(others[gaps])
    return table


def impute(table, peer):
    hidden = (np.random.default_rng(0).random(table.shape) < 0.2) & table.notna()
    gappy, numbers = table.mask(hidden), numeric(table)

    def errors(filled, seconds):
        squares = ((filled[numbers] - table[numbers]) / table[numbers].std())[hidden] ** 2
        wrong = (filled != table).astype(float)[hidden].drop(columns=numbers)
        return {"error": np.sqrt(squares.mean()).mean(), "wrong": wrong.mean().mean(), "s": seconds}

    vae, fitting = timed(fitted, gappy)
    filled, filling = timed(vae.impute, gappy)
    # Where values repeat, an interval's ends hold more than their share. So place the truth
    # among the draws with ties broken at random. That is uniform if the draws are right.
    draws = np.array([draw[numbers].to_numpy(float) for draw in vae.impute(gappy, draws=99)])
    truth, cells = table[numbers].to_numpy(float), hidden[numbers].to_numpy()
    below, ties = (draws < truth).sum(axis=0), (draws == truth).sum(axis=0)
    rank = (below + np.random.default_rng(0).integers(ties + 1))[cells]
    low, high = np.quantile(draws, [0.05, 0.95], axis=0)
    ours = errors(filled, fitting + filling) | {
        "covered": np.mean(((low <= truth) & (truth <= high))[cells]),
        "untied": np.mean((rank >= 5) & (rank < 95)),
    }
    return {"vae": ours, "forest": peer("forest", lambda: errors(*timed(forest, gappy)))}


# Synthetic rows


def tvae(train):
    from ctgan import TVAE

    numbers, model = numeric(train), TVAE()
    model.set_random_state(0)
    model.fit(train, [name for name in train if name not in numbers])
    rows = model.sample(len(train))
    for name in numbers:
        real = train[name]
        rows[name] = rows[name].clip(real.min(), real.max()).round(decimals(real))
    return rows


def sample(table, peer):
    train, test = halves(table)

    def judged(rows, seconds):
        known, real, made = matrices(train, test, rows[train.columns])
        trees, folds = ensemble.HistGradientBoostingClassifier(random_state=0), StratifiedKFold(3)
        labels = np.repeat([0, 1], len(real))
        auc = cross_val_score(trees, np.r_[real, made], labels, cv=folds, scoring="roc_auc").mean()
        # The chance that a new row is nearer to the training rows than a real one: at most 0.5.
        distances = NearestNeighbors(n_neighbors=1).fit(known).kneighbors(np.r_[real, made])[0]
        nearer = roc_auc_score(labels, -distances[:, 0])
        return {"auc": auc, "nearer": nearer, "±": (6 * len(real)) ** -0.5, "s": seconds}

    ours = judged(*timed(lambda: fitted(train).sample(len(train), seed=SEED)))
    available = importlib.util.find_spec("ctgan")
    return {"vae": ours, "tvae": peer("tvae", available and (lambda: judged(*timed(tvae, train))))}


# Likelihood and odd rows


def mixture(x):
    """The number of full-covariance Gaussians and their least variance, by cross-validation."""
    grid = {
        "n_components": [k for k in (1, 2, 3, 5, 8, 16) if 10 * k <= len(x)],
        "reg_covar": [1e-4, 1e-3, 1e-2, 1e-1],
    }
    folds = KFold(3, shuffle=True, random_state=0)
    return GridSearchCV(GaussianMixture(random_state=0), grid, cv=folds).fit(x)


def likelihood(table, peer):
    """On the columns with over 20 values: a mixture's density is unbounded on a few values."""
    train, test = halves(table[numeric(table)].loc[:, lambda t: t.nunique() > 20], MOST_ROWS)
    if train.empty:
        return {"vae": {"nats": np.nan}, "mixture": {"nats": np.nan}}

    def rival():
        known, new = matrices(train, test)
        return {"nats": mixture(known).score(new) - np.log(train.std()).sum()}

    ours = {"nats": log_likelihood(fitted(train), test).mean()}
    return {"vae": ours, "mixture": peer("mixture", rival)}


def odd(table, peer):
    """Held-out rows against copies in which two cells come from other rows (swapped), or one
    number moves by three standard deviations (shifted)."""
    rng, numbers = np.random.default_rng(0), numeric(table)
    train, real = halves(table.astype(dict.fromkeys(numbers, float)), MOST_ROWS)
    real = real[:500]
    places = rng.random(real.shape).argsort(axis=1)
    swapped = real.mask(places < 2, real.apply(rng.permutation).astype(real.dtypes))
    swapped, shifted = swapped[(swapped != real).any(axis=1)], real.copy()
    moved = rng.choice(numbers, len(real))
    for name in numbers:
        shift = rng.choice([-3, 3], len(real)) * train[name].std()
        shifted[name] += shift.round(decimals(train[name])) * (moved == name)
    test = pd.concat([real, swapped, shifted], keys=["real", "swapped", "shifted"])
    kind = test.index.get_level_values(0)

    def judged(scores):
        groups = {k: kind.isin(["real", k]) for k in ("swapped", "shifted")}
        found = {k: roc_auc_score(kind[rows] == k, -scores[rows]) for k, rows in groups.items()}
        return found | {"auc": np.mean([*found.values()])}

    known, new = matrices(train, test)
    trees = ensemble.IsolationForest(random_state=0)
    return {
        "vae": judged(log_likelihood(fitted(train), test)),
        "isolation": peer("isolation", lambda: judged(trees.fit(known).score_samples(new))),
        "mixture": peer("mixture", lambda: judged(mixture(known).score_samples(new))),
    }


def large():
    """100,000 rows of 40 numbers and 10 categories, with a tenth of the cells missing."""
    rng, n = np.random.default_rng(0), 100_000
    z, columns = rng.normal(size=(n, 6)), {}
    for j in range(50):
        t = np.tanh(z @ rng.normal(size=6) / 3) + 0.2 * rng.normal(size=n)
        values = [t, np.exp(t).round(2), rng.poisson(np.exp(2 * t)), t.clip(0), t * 4][j % 5]
        cells = pd.Series(values) if j % 5 < 4 else pd.Series(values.round()).map("c{:g}".format)
        columns[f"x{j}"] = cells.mask(rng.random(n) < 0.1)
    _, seconds = timed(fitted, pd.DataFrame(columns))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6  # Linux counts kilobytes.
    print(f"large: fitted in {seconds:.0f} s; the process peaked at {peak:.2f} GB\n")


def main():
    jobs = {job.__name__: job for job in (impute, sample, likelihood, odd)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--jobs", nargs="+", choices=["large", *jobs], default=["large", *jobs])
    parser.add_argument("--only", nargs="+", help="the tables to use, without .csv")
    parser.add_argument("--cache", type=Path)
    options = parser.parse_args()
    paths = [
        p for p in sorted(options.folder.glob("*.csv")) if p.stem in (options.only or [p.stem])
    ]
    if not paths:
        parser.error(f"{options.folder} has no such CSV files.")
    kept = json.loads(options.cache.read_text()) if options.cache and options.cache.exists() else {}
    if "large" in options.jobs:
        large()
    for job in [job for job in jobs if job in options.jobs]:
        results = {}
        for path in paths:

            def peer(name, run, key=f"{job} {path.stem}"):
                if run and f"{key} {name}" not in kept:
                    kept[f"{key} {name}"] = run()
                    if options.cache:
                        options.cache.write_text(json.dumps(kept, indent=1))
                return kept.get(f"{key} {name}", {})

            found = jobs[job](pd.read_csv(path), peer)
            results[path.stem] = {(who, k): v for who in found for k, v in found[who].items()}
        report = pd.DataFrame(results).T
        report.loc["mean"] = report.mean()
        print(f"{job}\n{report.round(3).to_string()}\n", flush=True)


if __name__ == "__main__":
    warnings.filterwarnings("ignore", module="sklearn")
    with threadpool_limits(1):
        main()
