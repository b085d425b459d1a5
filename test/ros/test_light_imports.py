import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("modules", "unwanted"),
    [
        ("msg action ros.client", "torch transformers openvino cv2 scipy av"),
        ("ros.nodes.progress_node ros.nodes.intent_node", "torch transformers openvino"),
        ("ros.nodes.graph", "torch transformers"),
        ("cli.demo cli.nodes", "rclpy numpy"),
    ],
)
def test_importing_loads_no_library_that_is_not_needed(modules, unwanted):
    names = ", ".join(f"action_understanding.{module}" for module in modules.split())
    program = f"import sys, {names}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert not set(unwanted.split()) & set(loaded)
