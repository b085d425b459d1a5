"""The settings that belong to the nodes rather than to their stages."""

from __future__ import annotations

from dataclasses import dataclass

from action_understanding.errors import SettingError
from action_understanding.settings import (
    IntentSettings,
    ProgressSettings,
    Settings,
    TubeSettings,
    setting,
)


@dataclass(frozen=True)
class NodeSettings(Settings):
    """Settings of every managed node."""

    autostart: bool = setting(
        True, "Configure and activate at once. Turn it off under a lifecycle manager."
    )
    input_timeout: float = setting(
        1.0,
        "Seconds of wall time without usable input, after which the input counts as stopped.",
        (0.05, 600.0),
        live=True,
    )


@dataclass(frozen=True)
class CameraSettings(Settings):
    """How `tube_node` takes its images."""

    reliability: str = setting(
        "auto",
        "Of the image subscription: reliable, best_effort, or auto, which is reliable whenever "
        "every publisher is.",
    )
    rotation: int = setting(
        0,
        "Degrees clockwise that turn the camera's picture upright: 0, 90, 180 or 270.",
        (0, 270),
    )
    camera_info: str = setting(
        "", "The CameraInfo topic, for positions in metres. By default the one beside the image."
    )
    image_kind: str = setting(
        "auto",
        "Which part of the calibration holds: P for rectified, K and its distortion for raw, or "
        "auto, which is rectified if the topic's name has the word rect.",
    )
    depth: str = setting(
        "",
        "A 16UC1, 32FC1 or compressedDepth topic, aligned to the image, for exact distances.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.reliability not in ("auto", "reliable", "best_effort"):
            raise SettingError(
                f"reliability is {self.reliability!r}: give auto, reliable or best_effort"
            )
        if self.image_kind not in ("auto", "raw", "rectified"):
            raise SettingError(f"image_kind is {self.image_kind!r}: give auto, raw or rectified")
        if self.rotation % 90:
            raise SettingError(f"rotation is {self.rotation}: give 0, 90, 180 or 270")


@dataclass(frozen=True)
class DetectionSettings(Settings):
    """How `tube_node` takes another node's detections."""

    detections: str = setting(
        "", "A vision_msgs/Detection2DArray topic to find people by, in place of `detector`."
    )
    person_classes: tuple[str, ...] = setting(
        ("person", "0"), "The values of `class_id` that mean a person on that topic."
    )


@dataclass(frozen=True)
class ModelSettings(Settings):
    """What the other nodes run, so that `tube_node` computes the features that they read."""

    progress_model: str = setting(
        ProgressSettings.model,
        "The `model` of progress_node, whose features are computed. The launch file copies it.",
    )
    intent_model: str = setting(IntentSettings.model, "The same for the `model` of intent_node.")
    cues: tuple[str, ...] = setting(IntentSettings.cues, "The same for the `cues` of intent_node.")


@dataclass(frozen=True)
class SourceSettings(Settings):
    """Settings of `source_node`."""

    source: str = setting("", "The video or bag to play, or a webcam's number.")
    topic: str = setting("", "The image topic to play, when a bag has several.")
    rate: float = setting(
        1.0, "Playing speed; 1 is the recorded pace. Stamps keep their spacing.", (0.01, 100.0)
    )
    loop: bool = setting(False, "Start again at the end, with the same stamps.")
    frame_id: str = setting("camera", "The frame of a video's images. A bag keeps its own.")
    wait_for: tuple[str, ...] = setting(
        ("action_progress", "hidden_intent"),
        "Topics that must have a publisher before playing starts.",
    )


NODE_SETTINGS: dict[str, tuple[type[Settings], ...]] = {
    "tube_node": (TubeSettings, CameraSettings, DetectionSettings, ModelSettings, NodeSettings),
    "progress_node": (ProgressSettings, NodeSettings),
    "intent_node": (IntentSettings, NodeSettings),
    "source_node": (SourceSettings,),
}
