"""OpenVINO, with its usage statistics cut off. Import it from here and nowhere else."""

import sys

# OpenVINO reports every import unless its telemetry package is missing, and None makes it so.
sys.modules["openvino_telemetry"] = None  # type: ignore[assignment]

import openvino  # noqa: E402
from openvino import opset13 as ops  # noqa: E402

__all__ = ["openvino", "ops"]
