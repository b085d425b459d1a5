"""Imports point one way."""

import ast
import sys
from pathlib import Path

PACKAGE = Path(__file__).parents[1] / "action_understanding"
GENERATED = ("msg", "action")
ROS = {"rclpy", "launch", "launch_ros", "builtin_interfaces", "rcl_interfaces"}


def imports_outside(*layers):
    """Return (file, imported name) for all the package's code outside these layers."""
    found = set()
    for path in PACKAGE.rglob("*.py"):
        name = path.relative_to(PACKAGE)
        if name.parts[0] in (*layers, *GENERATED):
            continue
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import):
                found |= {(str(name), alias.name) for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                assert not node.level, (
                    f"{name} has a relative import, which this test cannot follow"
                )
                found |= {(str(name), f"{node.module}.{alias.name}") for alias in node.names}
    assert found
    return found


def is_within(name, *layers):
    return name.split(".")[:2] in [[PACKAGE.name, layer] for layer in layers]


def test_only_the_ros_layer_imports_ros():
    assert not [
        (file, name)
        for file, name in imports_outside("ros")
        if (top := name.split(".")[0]) in ROS
        or top.endswith("_msgs")
        or is_within(name, *GENERATED)
    ]


def test_only_the_command_line_imports_the_ros_layer():
    assert not [pair for pair in imports_outside("ros", "cli") if is_within(pair[1], "ros")]


def test_nothing_imports_the_command_line():
    assert not [pair for pair in imports_outside("cli", "__main__.py") if is_within(pair[1], "cli")]


def test_the_launch_file_imports_only_what_the_systems_python_has():
    tree = ast.parse((PACKAGE.parent / "launch" / "perception.launch.py").read_text())
    imported = {
        (getattr(node, "module", None) or alias.name).partition(".")[0]
        for node in ast.walk(tree)
        if isinstance(node, ast.Import | ast.ImportFrom)
        for alias in node.names
    }
    assert imported - sys.stdlib_module_names == {"launch", "launch_ros", "yaml"}
