"""Runs the built `hlorank` command, as a user would."""

import argparse
import hashlib
import json
import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from .store import DEFAULT_FOLDER, ROOT


def parser_for(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=DEFAULT_FOLDER)
    parser.add_argument("--model", type=Path, default=ROOT / "models" / "cpu-compiler.hlorank")
    return parser


def model_digest(model: Path) -> str:
    return hashlib.sha256(model.read_bytes()).hexdigest()[:12]


def hlorank(model: Path, *arguments: object, stdin: str | None = None) -> Any:
    command = ["node", ROOT / "dist" / "cli.js", *arguments, "--target", "cpu", "--model", model, "--json"]
    environment = {**os.environ, "HLORANK_PYTHON": sys.executable}
    done = subprocess.run([*map(str, command)], input=stdin, capture_output=True, text=True, env=environment)
    if done.returncode != 0:
        sys.exit(f"hlorank {' '.join(map(str, arguments))} failed (has `npm run build` run?):\n{done.stderr}")
    return json.loads(done.stdout)
