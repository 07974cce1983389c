"""The default model's test error against scikit-learn's, on the very same rows.

FOLDER holds CSV files and `targets.json`, which gives each file's `target` and `task`, and for rows
that belong together their `group`. Each figure is a geometric mean over the splits.
"""

import argparse
import json
import time
import warnings
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression, RidgeCV
from sklearn.neural_network import MLPClassifier, MLPRegressor
from threadpoolctl import threadpool_limits

import descentlab
from descentlab.data.library import MemoryLibrary
from descentlab.data.prepare import Prepared, prepare
from descentlab.data.samples import Array
from descentlab.data.tables.read import read_table
from descentlab.spec.data import Reading, TableData

PEERS = ("Linear", "MLP", "Boosted trees")


def peers(classes: bool, seed: int) -> list[Any]:
    if classes:
        return [
            LogisticRegression(max_iter=1000),
            MLPClassifier(random_state=seed),
            HistGradientBoostingClassifier(random_state=seed),
        ]
    return [
        RidgeCV(np.geomspace(1e-3, 1e3, 13)),
        MLPRegressor(random_state=seed),
        HistGradientBoostingRegressor(random_state=seed),
    ]


def peer_answers(data: Prepared, seed: int) -> list[Array]:
    """They learn from all the rows that do not test, with numbers and the target standardised."""
    samples, test = data.samples, data.test.index
    train = np.r_[data.train.index, data.validation.index]
    x, y = samples.x, samples.y[train]
    mean, std = np.nanmean(x[train], axis=0), np.nanstd(x[train], axis=0)
    one_hot = np.array([bool(c.categories) for c in samples.columns for _ in c.input_names])
    scaled = np.nan_to_num(x - mean) / np.where(one_hot | (std == 0), 1, std)
    answers = []
    # The trees take gaps as they are.
    for peer, inputs in zip(peers(bool(samples.classes), seed), (scaled, scaled, x), strict=True):
        if samples.classes:
            chances = np.zeros((len(test), len(samples.classes)))
            chances[:, np.unique(y)] = peer.fit(inputs[train], y).predict_proba(inputs[test])
            answers.append(chances)
        else:
            peer.fit(inputs[train], (y[:, 0] - y.mean()) / y.std())
            answers.append(peer.predict(inputs[test]) * y.std() + y.mean())
    return answers


def race(path: Path, about: dict[str, str], seed: int) -> tuple[int, float, Array]:
    """The table's rows, the seconds of `train`, and its error followed by each peer's."""
    settings: dict[str, Any] = {"task": about["task"], "group_by": about.get("group"), "seed": seed}
    started = time.perf_counter()
    result = descentlab.train(path, about["target"], workers=1, progress=False, **settings)
    seconds = time.perf_counter() - started

    library = MemoryLibrary(read_table(path, Reading()))
    data = prepare(TableData.parse(result.spec["data"]), seed, library)
    rows, y = data.samples.x[data.test.index], data.samples.y[data.test.index]
    if result.classes:
        own, truth = result.probabilities(rows), np.eye(len(result.classes))[y]
    else:
        own, truth = result.predict(rows), y[:, 0]
    errors = [np.sqrt(np.mean((each - truth) ** 2)) for each in (own, *peer_answers(data, seed))]
    return len(data.samples.x), seconds, np.array(errors)


def geometric_mean(rows: Any) -> Array:
    return np.asarray(np.exp(np.log(rows).mean(axis=0)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, metavar="FOLDER")
    parser.add_argument("--splits", type=int, default=3)
    arguments = parser.parse_args()
    warnings.simplefilter("ignore", ConvergenceWarning)
    descentlab.train([0, 1, 2, 3], [0.5, 1, 2, 3], progress=False)  # loads the engine

    print(f"| Table | Rows | Most seconds | Error | {' | '.join(f'÷ {name}' for name in PEERS)} |")
    print("|---" * (4 + len(PEERS)) + "|")
    ratios = []
    for name, about in json.loads((arguments.folder / "targets.json").read_text()).items():
        with threadpool_limits(1):
            races = [race(arguments.folder / name, about, seed) for seed in range(arguments.splits)]
        rows, seconds, errors = zip(*races, strict=True)
        own, *others = geometric_mean(errors)
        ratios.append(own / np.array(others))
        cells = " | ".join(f"{ratio:.2f}" for ratio in ratios[-1])
        print(
            f"| {Path(name).stem} | {rows[0]:,} | {max(seconds):.2f} | {own:.5g} | {cells} |",
            flush=True,
        )
    means = " | ".join(f"**{ratio:.3f}**" for ratio in geometric_mean(ratios))
    print(f"| **Geometric mean** | | | | {means} |")


if __name__ == "__main__":
    main()
