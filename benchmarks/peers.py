"""Prints a peer's CPU seconds and how many inferences they bought. `cost.py` runs this.

Arguments: `pose`, `ssdlite` or `faster_rcnn`, and a file with one array of RGB pictures a person.
"""

import importlib
import sys
import time
from typing import Any

import numpy as np


def stock_pose(people: Any) -> tuple[float, int]:
    """MediaPipe Pose with its default settings, following each person."""
    pose = importlib.import_module("mediapipe").solutions.pose
    seconds, found = 0.0, 0
    for crops in people:
        with pose.Pose() as tracker:
            tracker.process(crops[0])  # Loads the networks.
            began = time.process_time()
            found += sum(tracker.process(crop).pose_landmarks is not None for crop in crops)
            seconds += time.process_time() - began
    return seconds, found


def detector(name: str, pictures: Any) -> tuple[float, int]:
    """One of torchvision's detectors. Its weights are random, which changes no layer's cost."""
    torch = importlib.import_module("torch")
    models = importlib.import_module("torchvision.models.detection")
    torch.set_num_threads(1)
    kinds = {"ssdlite": "ssdlite320_mobilenet_v3_large", "faster_rcnn": "fasterrcnn_resnet50_fpn"}
    model = getattr(models, kinds[name])(weights=None, weights_backbone=None).eval()
    first, *rest = torch.from_numpy(pictures).permute(0, 3, 1, 2) / 255
    with torch.inference_mode():
        model([first])
        began = time.process_time()
        for image in rest:
            model([image])
    return time.process_time() - began, len(rest)


if __name__ == "__main__":
    peer, arrays = sys.argv[1], list(np.load(sys.argv[2]).values())
    print(*(stock_pose(arrays) if peer == "pose" else detector(peer, arrays[0])))
