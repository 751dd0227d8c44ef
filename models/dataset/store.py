"""The data set on disk: SPLIT/NAME.hlo.gz beside SPLIT/NAME.configs.json.gz."""

import gzip
import json
from pathlib import Path
from typing import Any

from hlorank.configs_file import render, write_atomically

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_FOLDER = ROOT / "models" / "data" / "cpu"
PROFILED_FOLDER = ROOT / "models" / "data" / "cpu-profiled"
_CONFIGS = ".configs.json.gz"


class Entry:
    def __init__(self, folder: Path, name: str) -> None:
        self.name = name
        self.family, _, number = name.rpartition("_")
        self.number = int(number)
        self.hlo_path = folder / f"{name}.hlo.gz"
        self.configs_path = folder / f"{name}{_CONFIGS}"

    def hlo(self) -> str:
        return gzip.decompress(self.hlo_path.read_bytes()).decode()

    def measurements(self) -> dict[str, Any]:
        file: dict[str, Any] = json.loads(gzip.decompress(self.configs_path.read_bytes()))
        return file

    def write(self, hlo: str, measurements: dict[str, Any]) -> None:
        self.hlo_path.parent.mkdir(parents=True, exist_ok=True)
        write_atomically(self.hlo_path, gzip.compress(hlo.encode(), mtime=0))
        write_atomically(self.configs_path, gzip.compress(render(measurements).encode(), mtime=0))


def entries(folder: Path) -> list[Entry]:
    return [Entry(folder, path.name.removesuffix(_CONFIGS)) for path in sorted(folder.glob(f"*{_CONFIGS}"))]
