"""Where the figure scripts find their data and leave their results."""

from __future__ import annotations

import argparse
import json
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from action_understanding.evaluation.statistics import for_json
from action_understanding.files import atomic_write

ROOT = Path(__file__).parents[1]


def figure_parser(description: str | None, name: str) -> argparse.ArgumentParser:
    """Return a parser with `--data`, `--public` and `--out`."""
    parser = argparse.ArgumentParser(description=description)
    data = os.environ.get("ACTION_UNDERSTANDING_DATA", ROOT.parent / "shared" / "data")
    parser.add_argument("--data", type=Path, default=Path(data), help="the data sets' folder")
    public = os.environ.get("ACTION_UNDERSTANDING_PUBLIC", ROOT / "build" / "public")
    parser.add_argument(
        "--public", type=Path, default=Path(public), help="holds the cloned data repositories"
    )
    parser.add_argument("--out", type=Path, default=ROOT / "build" / "figures" / name)
    return parser


def write_metrics(folder: Path, metrics: Mapping[str, Any]) -> None:
    """Write `metrics.json`, from which the docs' tables are read."""
    with atomic_write(folder / "metrics.json") as partial:
        partial.write_text(json.dumps(for_json(metrics), indent=1), "utf-8")
    print(f"wrote {folder / 'metrics.json'}")
