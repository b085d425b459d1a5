"""Which pretrained networks there are, and where each lies once it is prepared."""

from __future__ import annotations

import hashlib
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from action_understanding.files import cache_folder

REVISION = 3
"""Raise this when a network's definition or ranges change, so that `setup` prepares it again."""

type Role = Literal["detector", "pose", "hand", "face", "iris", "backbone"]


@dataclass(frozen=True)
class NetworkName:
    """A network's job, and the hub id, folder or file that it is made from."""

    role: Role
    origin: str

    @property
    def folder(self) -> Path:
        """Holds the original weights and the CPU runtime's copy. It exists only when whole."""
        origin = Path(self.origin).expanduser()
        identity = self.origin
        if self.role == "detector" and origin.is_dir():
            # A detector that is trained again in place must not be served from the old copy.
            files = sorted(path for path in origin.iterdir() if path.is_file())
            identity = repr([(f.name, f.stat().st_size, f.stat().st_mtime_ns) for f in files])
        digest = hashlib.sha256(f"{REVISION} {identity}".encode()).hexdigest()[:12]
        label = re.sub(r"[^\w.-]", "_", origin.resolve().name)
        return cache_folder() / "networks" / f"{self.role}-{label}-{digest}"

    def compiled(self, *, integer: bool = False) -> Path:
        """Return the network in the CPU runtime's format. Only some have an `integer` copy."""
        return self.folder / ("network.integer.xml" if integer else "network.xml")

    @property
    def setup_command(self) -> str:
        """The command that prepares it."""
        option = f" --detector {self.origin}" * (self.role == "detector")
        return f"action-understanding setup{option}"


POSE = NetworkName("pose", "mediapipe/modules/pose_landmark/pose_landmark_full.tflite")
HAND = NetworkName("hand", "mediapipe/modules/hand_landmark/hand_landmark_lite.tflite")
FACE = NetworkName("face", "mediapipe/modules/face_landmark/face_landmark.tflite")
IRIS = NetworkName("iris", "mediapipe/modules/iris_landmark/iris_landmark.tflite")
BACKBONE = NetworkName("backbone", "timm/mobilenetv3_large_100.ra_in1k")
