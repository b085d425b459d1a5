"""Prints the CPU seconds that stock MediaPipe Pose takes on each person's crops.

`cost.py` runs this in the peer's own environment, with a file of one array per person.
"""

import importlib
import sys
import time

import numpy as np


def main() -> None:
    pose = importlib.import_module("mediapipe").solutions.pose
    seconds, found = 0.0, 0
    for crops in np.load(sys.argv[1]).values():
        with pose.Pose() as tracker:
            tracker.process(crops[0])  # Loads the networks.
            began = time.process_time()
            found += sum(tracker.process(crop).pose_landmarks is not None for crop in crops)
            seconds += time.process_time() - began
    print(seconds, found)


if __name__ == "__main__":
    main()
