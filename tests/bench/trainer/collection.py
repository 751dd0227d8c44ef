"""Peak memory of training on a generated collection with the shape of TpuGraphs' layout ones.

The runtimes are simulated. To spare deflating 36 GB, the graphs differ but share one array of configs; the trainer
holds a copy for each. Arguments that this script does not know go to `hlorank-train train`.
"""

import argparse
import shutil
import tempfile
import zipfile
from pathlib import Path

import numpy as np
from trainer_command import trainer

NODES, CONFIGURABLE, CONFIGS = 5000, 250, 10000
BLOCK = NODES // CONFIGURABLE
DOT, PARAMETER, TANH = 34, 63, 96


def generated_graph(random):
    """Blocks of a weight, a dot with it and a run of activations. The first node is the input."""
    features = np.zeros((NODES, 140), np.float32)
    opcodes = np.full(NODES, TANH, np.uint8)
    edges = []
    widths = random.choice([96, 128, 200, 256, 384, 512], CONFIGURABLE + 1)

    def describe(node, opcode, dims, operands):
        opcodes[node] = opcode
        features[node, 13] = 1
        features[node, 21 : 21 + len(dims)] = dims
        features[node, 27:29] = sum(dims), np.prod(dims)
        features[node, 134 : 134 + len(dims)] = range(len(dims))[::-1]
        edges.extend((node, operand) for operand in operands)

    describe(0, PARAMETER, [8, 40, widths[0]], [])
    for node in range(1, NODES):
        block, place = divmod(node - 1, BLOCK)
        if place == 0:
            describe(node, PARAMETER, widths[block : block + 2], [])
            features[node, 30] = block + 1
        else:
            operands = [node - 2, node - 1] if place == 1 else [node - 1]
            describe(node, DOT if place == 1 else TANH, [8, 40, widths[block + 1]], operands)
    features[-1, 0] = 1
    return {
        "node_feat": features,
        "node_opcode": opcodes,
        "edge_index": np.array(edges),
        "node_config_ids": np.flatnonzero(opcodes == DOT),
        "node_splits": np.array([[0, NODES]]),
    }


def write_collection(folder, graphs):
    random = np.random.default_rng(0)
    pairs = [(a, b) for a in range(3) for b in range(3) if a != b]
    choices = np.full((len(pairs) ** 2 * 2, 18), -1, np.float32)
    choices[:, [0, 1, 6, 7, 12, 13]] = [
        (*out, *lhs, *rhs) for out in pairs for lhs in pairs for rhs in [(0, 1), (1, 0)]
    ]
    # Like a random collection: each node takes any of eight choices of its own.
    menus = random.integers(len(choices), size=(CONFIGURABLE, 8))
    picks = menus[np.arange(CONFIGURABLE), random.integers(8, size=(CONFIGS, CONFIGURABLE))]
    np.savez_compressed(folder / "configs.npz", node_config_feat=choices[picks])
    runtimes = (1e4 * random.uniform(1, 3, len(choices)))[picks].sum(1).astype(np.int64)

    for index in range(graphs):
        split = folder / "layout/xla/random" / ("valid" if index < max(1, graphs // 50) else "train")
        split.mkdir(parents=True, exist_ok=True)
        with zipfile.ZipFile(shutil.copy(folder / "configs.npz", split / f"graph{index}.npz"), "a") as archive:
            for name, array in {**generated_graph(random), "config_runtime": runtimes}.items():
                with archive.open(f"{name}.npy", "w") as member:
                    np.save(member, array)
    return folder / "layout"


def main():
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False)
    parser.add_argument("--graphs", type=int, default=200)
    flags, options = parser.parse_known_args()
    with tempfile.TemporaryDirectory() as name:
        data = write_collection(Path(name), flags.graphs)
        # Enough steps to fill the plan cache.
        run = trainer("train", data, "-o", Path(name) / "model.hlorank", *(options or ["--steps", 40, "--checks", 1]))
    print(f"{flags.graphs} graphs of {NODES} nodes, {CONFIGURABLE} configurable, with {CONFIGS} configs each")
    print(f"{run.report['steps']} steps in {run.report['seconds']:.0f} s, of {run.seconds:.0f} s in all")
    print(f"CPU time {run.cpu_seconds:.0f} s; peak resident memory {run.peak_bytes / 1e9:.2f} GB")


if __name__ == "__main__":
    main()
