"""Configs trained per CPU second, on one thread, beside PyTorch Geometric with the same network, graph and features.

The peer's features are ready in memory, and it is timed after a warm-up in the faster of its two ways of passing
messages. The trainer's time is that of the whole command, reading the file included.
"""

import argparse
import subprocess
import tempfile
import time
import warnings
from pathlib import Path

import numpy as np
import torch
from torch.nn import Embedding, Linear, Module, ModuleList
from torch.nn.functional import relu, rms_norm
from torch_geometric.nn import SAGEConv
from torch_geometric.utils import to_torch_csr_tensor
from trainer_command import ROOT, TPU_FILES, TPUGRAPHS, trainer

DUMP_BATCH = ROOT / "build/native/tests/bench/trainer/dump_batch"
ROUNDS = 3


def linear(weight, bias, layer=None):
    layer = layer or Linear(*weight.shape)
    layer.weight.data = weight.T.contiguous()
    if bias is not None:
        layer.bias.data = bias.flatten().clone()
    return layer


def norm(state):
    return rms_norm(state, state.shape[-1:], eps=1e-5)


class Round(Module):
    def __init__(self, weight, bias):
        super().__init__()
        width = len(weight)
        own, producers, consumers = weight.split(width, dim=1)
        self.from_producers = SAGEConv(width, width)
        self.from_consumers = SAGEConv(width, width, root_weight=False, bias=False)
        linear(own, None, self.from_producers.lin_r)
        linear(producers, bias, self.from_producers.lin_l)
        linear(consumers, None, self.from_consumers.lin_l)

    def forward(self, state, producers, consumers):
        normed = norm(state)
        return state + relu(self.from_producers(normed, producers) + self.from_consumers(normed, consumers))


class Peer(Module):
    def __init__(self, arrays):
        super().__init__()
        self.arrays = arrays
        self.opcode_ids = arrays["opcode_ids"].flatten().long()
        self.opcodes = Embedding.from_pretrained(arrays["opcodes"].clone(), freeze=False)
        self.encode, self.reduce, self.hidden, self.residual = (
            linear(arrays[f"{name}.weight"], arrays[f"{name}.bias"])
            for name in ["encode", "reduce", "hidden", "residual"]
        )
        names = sorted(name.split(".")[0] for name in arrays if name.endswith(".messages.weight"))
        self.rounds = ModuleList(Round(arrays[f"{name}.messages.weight"], arrays[f"{name}.bias"]) for name in names)

    def forward(self, edges):
        arrays = self.arrays
        state = relu(self.reduce(relu(self.encode(arrays["features"]) + self.opcodes(self.opcode_ids))))
        for layer in self.rounds:
            state = layer(state, *edges)
        residual = self.residual(relu(self.hidden(norm(state))))
        costs = (torch.exp(residual / (1 + residual.abs() / 8)) * arrays["terms"]).sum(1)
        by_node = costs.view(arrays["opcode_ids"].shape).double() * arrays["executions"]
        return torch.log(by_node.sum(0) + arrays["fixed_cost"].item())


def batched_edges(arrays, sparse):
    """A copy of the graph for each config."""
    configs = arrays["opcode_ids"].shape[1]
    for name in ["producers", "consumers"]:
        edges = (arrays[name].long().T[:, :, None] * configs + torch.arange(configs)).flatten(1)
        yield to_torch_csr_tensor(edges.flip(0), size=len(arrays["features"])) if sparse else edges


def peer_rate(arrays, sparse, steps):
    model = Peer(arrays)
    edges = list(batched_edges(arrays, sparse))
    torch.testing.assert_close(model(edges).float(), arrays["log_costs"].flatten(), rtol=0, atol=1e-4)
    optimizer = torch.optim.AdamW(model.parameters(), fused=True)
    slower = arrays["log_runtimes"] > arrays["log_runtimes"].T

    def step():
        optimizer.zero_grad()
        scores = model(edges)
        relu(1 - (scores[:, None] - scores) / arrays["margin"].item())[slower].mean().backward()
        torch.nn.utils.clip_grad_norm_(model.parameters(), 1)
        optimizer.step()

    step()
    started = time.process_time()
    for _ in range(steps):
        step()
    return steps * len(slower) / (time.process_time() - started)


def our_rate(data, model, *options):
    run = trainer(
        "train",
        data,
        "-o",
        model,
        "--steps",
        25,
        "--threads",
        1,
        "--valid-share",
        0,
        "--checks",
        1,
        "--analytic-prior",
        *options,
    )
    return run.report["configs_trained"] / run.cpu_seconds


def compare(data, folder):
    model = folder / "model.hlorank"
    rates = []
    for _ in range(ROUNDS):
        ours = [our_rate(data, model), our_rate(data, model, "--plan-cache-mb", 0)]
        subprocess.run([DUMP_BATCH, model, data, folder], check=True)
        arrays = {
            path.stem: torch.from_numpy(np.fromfile(path, np.float32).reshape(-1, int(path.suffix[1:])))
            for path in folder.glob("*.[0-9]*")
        }
        rates.append([*ours, max(peer_rate(arrays, sparse, 2) for sparse in [False, True])])
    return len(arrays["executions"]), *np.max(rates, axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="*", default=[TPUGRAPHS / f"{name}.npz" for name in TPU_FILES])
    warnings.filterwarnings("ignore", message="Sparse")
    torch.set_num_threads(1)
    print("| File | Nodes | Ours | Ours, no plans kept | PyG | Ratios |\n|" + "---|" * 6)
    for data in parser.parse_args().files:
        with tempfile.TemporaryDirectory() as folder:
            nodes, kept, unkept, peer = compare(data, Path(folder))
        ratios = f"{kept / peer:.1f}, {unkept / peer:.1f}"
        name = "/".join(Path(data).parts[-3:])
        print(f"| {name} | {nodes} | {kept:.0f} | {unkept:.0f} | {peer:.0f} | {ratios} |", flush=True)


if __name__ == "__main__":
    main()
