"""Writes the configs file."""

import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

VERSION = 1


def header(environment: Mapping[str, str], retest_tau: float | None) -> dict[str, Any]:
    backend = environment["backend"]
    target = {"target": backend} if backend in ("cpu", "tpu") else {}
    tau = None if retest_tau is None else round(retest_tau, 3)
    return {"version": VERSION, **target, **environment, "retest_tau": tau}


def render(file: Mapping[str, Any]) -> str:
    """One config to a line."""
    fields = "".join(f"{json.dumps(name)}: {json.dumps(value)}, " for name, value in file.items() if name != "configs")
    rows = ",\n".join(json.dumps(config) for config in file["configs"])
    return f'{{{fields}"configs": [\n{rows}\n]}}\n'


def write_atomically(path: Path, content: bytes) -> None:
    partial = path.with_name(f"{path.name}.partial")
    with partial.open("wb") as file:
        file.write(content)
        file.flush()
        os.fsync(file.fileno())
    partial.replace(path)
