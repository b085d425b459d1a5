"""Every setting of the stages, defined once with its default, range and description."""

from __future__ import annotations

import re
from collections.abc import Iterable
from dataclasses import dataclass, field, fields, replace
from typing import Any

from action_understanding.errors import SettingError

FEATURES = (
    "appearance", "attention", "expression", "facial_actions", "gaze", "holding", "looks", "scene",
)  # fmt: skip
"""The named vectors that the tube stage can add to the pose and the hands."""

ALL = "all"
MOTION = "motion"
CUE_FEATURES = {
    MOTION: ("looks",),
    "gaze": ("gaze",),
    "attention": ("attention",),
    "emotion": ("expression", "facial_actions"),
    "scene": ("scene",),
}
"""The vectors that each of the intent model's cues can read. Motion is the paper's X."""


def names_in(text: str) -> tuple[str, ...]:
    """Read a list such as `gaze,attention`, or `none`."""
    return tuple(name for name in re.findall(r"\w+", text.lower()) if name != "none")


def setting[T](
    default: T, description: str, limits: tuple[float, float] | None = None, *, live: bool = False
) -> T:
    """Declare a field of a `Settings` class.

    Args:
        default: The value when none is given.
        description: Shown by `ros2 param describe` and in the docs.
        limits: The lowest and highest value allowed.
        live: Whether a running stage follows a change, when its `settings` are replaced.
    """
    return field(
        default=default, metadata={"description": description, "limits": limits, "live": live}
    )


@dataclass(frozen=True)
class Settings:
    """A group of settings that refuses values outside their limits."""

    def __post_init__(self) -> None:
        for entry in fields(self):
            value: Any = getattr(self, entry.name)
            limits = entry.metadata["limits"]
            if limits and not limits[0] <= value <= limits[1]:
                raise SettingError(
                    f"{entry.name} is {value}: give a value from {limits[0]} to {limits[1]}"
                )


@dataclass(frozen=True)
class TubeSettings(Settings):
    """Settings of the tube stage."""

    device: str = setting("auto", "Where the networks run: auto, cpu, cuda or cuda:N.")
    detector: str = setting(
        "facebook/detr-resnet-50",
        "The person detector: a Hugging Face hub id or a folder, prepared by `setup`.",
    )
    features: tuple[str, ...] = setting(
        (), f"Named vectors to compute beyond the pose and the hands: {', '.join(FEATURES)}."
    )
    detection_threshold: float = setting(
        0.85, "The detector score needed to start a track.", (0.05, 1.0), live=True
    )
    detection_interval: float = setting(
        1.0,
        "Most seconds between detections while something is unexplained. In a calm scene the wait "
        "grows to four times this, and in an empty one to sixteen.",
        (0.0, 60.0),
        live=True,
    )
    detection_delay: float = setting(
        0.06,
        "Seconds after its frame at which a detection is merged, or as soon as it is ready.",
        (0.0, 2.0),
        live=True,
    )
    pose_interval: float = setting(
        0.03,
        "Least seconds between poses of one person. Someone who is far and still is measured less "
        "often. 0 measures everyone in every frame.",
        (0.0, 0.5),
        live=True,
    )
    occlusion_time: float = setting(
        2.0, "Seconds for which someone out of sight keeps their id.", (0.0, 30.0), live=True
    )
    max_actors: int = setting(
        8, "The most people followed at once; the nearest are kept.", (1, 64), live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", self.device):
            raise SettingError(f"device is {self.device!r}: give auto, cpu, cuda or cuda:N")
        if unknown := set(self.features) - set(FEATURES):
            raise SettingError(
                f"the tube stage cannot compute {', '.join(sorted(unknown))}: "
                f"choose features from {', '.join(FEATURES)}"
            )

    def computing(self, *needs: Iterable[str]) -> TubeSettings:
        """Return these settings with the features that some models need as well."""
        return replace(self, features=tuple(sorted(set(self.features).union(*needs))))


@dataclass(frozen=True)
class ProgressSettings(Settings):
    """Settings of the progress stage."""

    model: str = setting("interactions", "A shipped progress model's name, or a model file.")
    start_threshold: float = setting(
        0.0,
        "The `confidence` at which an action starts. Higher is later, with fewer false starts. "
        "0 uses the value that was fitted for each action.",
        (0.0, 1.0),
        live=True,
    )
    actions: tuple[str, ...] = setting(
        (), f"The actions to publish, or {ALL}. With none, those that the model has on."
    )


@dataclass(frozen=True)
class IntentSettings(Settings):
    """Settings of the intent stage."""

    model: str = setting("engage", "A shipped intent model's name, or a model file.")
    cues: tuple[str, ...] = setting(
        ("gaze", "attention", "scene"),
        "The cues to use beside motion, of those that the model has: gaze, attention, emotion, "
        "scene. The others are not computed.",
    )
    engaging_threshold: float = setting(
        0.6,
        "The `hidden` plus `overt` that turns `engaging` on. It goes off below two thirds of it.",
        (0.05, 1.0),
        live=True,
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if unknown := set(self.cues) - set(CUE_FEATURES):
            raise SettingError(
                f"there is no cue {', '.join(sorted(unknown))}: "
                f"choose from {', '.join(CUE_FEATURES)}"
            )

    @property
    def features(self) -> set[str]:
        """The vectors that the cues in use can read."""
        return {name for cue in (MOTION, *self.cues) for name in CUE_FEATURES[cue]}
