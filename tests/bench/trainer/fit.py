"""Trains on 80% of a real file's distinct configs, and scores the rest beside ridge regression on one-hot choices.

Arguments that this script does not know go to `hlorank-train train`.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np
from scipy.stats import kendalltau
from trainer_command import TPU_FILES, TPUGRAPHS, trainer

PENALTIES = 10.0 ** np.arange(-2, 4.1, 0.5)
FOLDS = 5


def distinct_configs(arrays):
    """Each distinct config, with the median of its runtimes."""
    configs, group = np.unique(arrays["node_config_feat"], axis=0, return_inverse=True)
    runtimes = [np.median(arrays["config_runtime"][group == index]) for index in range(len(configs))]
    return configs, np.round(runtimes).astype(np.int64)


def one_hot(configs):
    """A column for each choice of each configurable node."""
    choices = [np.unique(node, axis=0, return_inverse=True)[1] for node in configs.swapaxes(0, 1)]
    return np.hstack([np.eye(choice.max() + 1)[choice] for choice in choices])


def ridge_paths(known, targets, unknown):
    """Predictions under each penalty, as columns."""
    centre = known.mean(axis=0)
    known, unknown = known - centre, unknown - centre
    values, vectors = np.linalg.eigh(known @ known.T)
    duals = (vectors.T @ (targets - targets.mean()))[:, None] / (values[:, None] + PENALTIES)
    return unknown @ (known.T @ (vectors @ duals))


def ridge(known, targets, unknown):
    """The penalty is the one with the best cross-validated tau."""
    taus = np.zeros(len(PENALTIES))
    for fold in range(FOLDS):
        out = np.arange(len(known)) % FOLDS == fold
        taus += [kendalltau(path, targets[out])[0] for path in ridge_paths(known[~out], targets[~out], known[out]).T]
    return ridge_paths(known, targets, unknown)[:, taus.argmax()]


def compare(arrays, seed, folder, options):
    configs, runtimes = distinct_configs(arrays)
    order = np.random.default_rng(seed).permutation(len(configs))
    known, unknown = np.split(order, [len(order) * 4 // 5])
    for name, rows in [("known", known), ("unknown", unknown)]:
        np.savez(folder / name, **{**arrays, "node_config_feat": configs[rows], "config_runtime": runtimes[rows]})

    model = folder / "model.hlorank"
    run = trainer("train", folder / "known.npz", "-o", model, *options)
    ours = trainer("eval", folder / "unknown.npz", "--model", model).report["mean"]["kendall_tau"]
    features = one_hot(configs)
    theirs = kendalltau(ridge(features[known], np.log(runtimes[known]), features[unknown]), runtimes[unknown])[0]
    return len(known), run.report["steps"], run.seconds, run.cpu_seconds, ours, theirs


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--folder", type=Path, default=TPUGRAPHS, help="TpuGraphs' npz/layout")
    parser.add_argument("--splits", type=int, nargs="+", default=[0, 1, 2], help="a seed for each split")
    parser.add_argument("--files", nargs="+", default=TPU_FILES)
    flags, options = parser.parse_known_args()
    print("| File | Split | Configs | Steps | Seconds | CPU seconds | Tau | Ridge |\n|" + "---|" * 8)
    for name in flags.files:
        arrays = dict(np.load(flags.folder / f"{name}.npz"))
        rows = []
        for seed in flags.splits:
            with tempfile.TemporaryDirectory() as folder:
                rows.append(compare(arrays, seed, Path(folder), options or ["--max-seconds", "29"]))
            show(name, seed, rows[-1])
        if len(rows) > 1:
            show(name, "mean", np.mean(rows, axis=0))


def show(name, split, row):
    print("| {} | {} | {:.0f} | {:.0f} | {:.1f} | {:.1f} | {:.3f} | {:.3f} |".format(name, split, *row), flush=True)


if __name__ == "__main__":
    main()
