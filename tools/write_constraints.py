"""Writes constraints.txt: the newest release of each library that building and testing install."""

from __future__ import annotations

import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

ROOT = Path(__file__).parents[1]


def newest() -> dict[str, str]:
    """Return the versions that pip would choose today, by name."""
    project = tomllib.loads((ROOT / "pyproject.toml").read_text())
    command = [sys.executable, "-m", "pip", "install", "--dry-run", "--ignore-installed", "--quiet"]
    command += ["--report=-", "--group=test", "--group=lint", "--requirement=requirements.txt"]
    command += project["build-system"]["requires"]
    command += [
        name for extra in project["project"]["optional-dependencies"].values() for name in extra
    ]
    report = json.loads(subprocess.check_output(command, cwd=ROOT))
    chosen = (entry["metadata"] for entry in report["install"])
    return {re.sub(r"[-_.]+", "-", each["name"]).lower(): each["version"] for each in chosen}


if __name__ == "__main__":
    pins = [f"{name}=={version}\n" for name, version in sorted(newest().items())]
    (ROOT / "constraints.txt").write_text("".join(pins))
