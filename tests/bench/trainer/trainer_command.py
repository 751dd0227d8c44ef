"""Runs the native trainer as a user would, and measures the process."""

import json
import os
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[3]
TRAINER = ROOT / "build/native/trainer/hlorank-train"
TPUGRAPHS = ROOT.parent / "shared/data/tpugraphs/npz/layout"
TPU_FILES = ["xla/default/train/unet3d", "xla/default/valid/unet_3d.4x4.bf16", "xla/random/valid/unet_3d.4x4.bf16"]


@dataclass
class Outcome:
    report: dict
    seconds: float
    cpu_seconds: float
    peak_bytes: int


def trainer(*arguments):
    started = time.monotonic()
    with subprocess.Popen([TRAINER, *map(str, arguments), "--json", "--quiet"], stdout=subprocess.PIPE) as process:
        output = process.stdout.read()
        _, status, usage = os.wait4(process.pid, 0)
    if status != 0:
        raise SystemExit(f"hlorank-train {arguments[0]} failed.")
    seconds = time.monotonic() - started
    return Outcome(json.loads(output), seconds, usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
