"""The compiler has no estimate for a kernel with a forced tile, but its module shows whether it took the tile."""

import re
from collections.abc import Mapping
from typing import Any

_WINDOW = re.compile(r'"window_config":\s*\{([^{}]*)\}')
_BOUNDS = re.compile(r'"(kernel|output)_window_bounds":\s*\[([^\]]*)\]')


def _windows(module: str) -> list[dict[str, list[int]]]:
    return [
        {side: [int(bound) for bound in re.findall(r"\d+", bounds)] for side, bounds in _BOUNDS.findall(window)}
        for window in _WINDOW.findall(module)
    ]


def without_estimate(tiles: Mapping[str, Any], module: str) -> str:
    """Why a config with these tiles gets no time. One made from peak rates would look like a gain."""
    windows = _windows(module)
    dropped = [
        key
        for key, tile in tiles.items()
        if not any(all(window.get(side) == list(bounds) for side, bounds in tile.items()) for window in windows)
    ]
    fate = f"no compiled kernel has the tile of {', '.join(dropped)}" if dropped else "the compiler took its tiles"
    return f"{fate}. Only a TPU can time a forced tile."
