"""What import-linter cannot hold, as the launch file is no module."""

import ast
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "action_understanding"


def test_the_launch_file_imports_only_what_the_systems_python_has():
    tree = ast.parse((PACKAGE.parent / "launch" / "perception.launch.py").read_text())
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert imported - sys.stdlib_module_names == {"launch", "launch_ros", "yaml"}
