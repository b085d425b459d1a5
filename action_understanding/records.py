"""The records that pass between stages.

Stamps are seconds on the camera's clock. Boxes are x1, y1, x2, y2 in pixels.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from action_understanding.lens import Distortion

type Floats = NDArray[np.floating[Any]]
type Pixels = NDArray[np.uint8]

IDLE = "none"
"""The action of someone who is doing nothing that the model knows."""

NOBODY = 0
"""In place of an actor's id, which is positive."""

CONTACT = "contact"
"""The event at which a partner must have their hand in place."""

OFFERED = "offered"
"""The hand is out and can be met. Directly before `contact`, it makes an action an offer."""

TOUCH = "touch"
"""The named vector of a frame that holds `Frame.touch`, as 0 or 1."""

type PhaseKind = Literal["none", "telic", "atelic"]
type Hand = Literal["unknown", "left", "right", "both"]
type LocationSource = Literal["body_size", "depth"]


@dataclass(frozen=True)
class Frame:
    """One picture, as height x width x 3 in BGR order.

    Attributes:
        camera_matrix: Shape (3, 3). Positions in metres need it.
        depth: Aligned with the picture, at any resolution: unsigned millimetres or float metres.
        distortion: Of a raw picture, if its lens has any.
        touch: Whether the robot's hand has felt contact since the last frame, if it can tell.
    """

    stamp: float
    image: Pixels
    camera_matrix: Floats | None = None
    depth: NDArray[Any] | None = None
    distortion: Distortion | None = None
    touch: bool | None = None


@dataclass(frozen=True)
class Location:
    """A point (3,) in metres in the camera's optical frame, with its covariance (3, 3)."""

    point: Floats
    covariance: Floats
    source: LocationSource


@dataclass(frozen=True)
class Observation:
    """What the tube stage knows of one person in one frame.

    Attributes:
        actor_id: Positive, and never given to a second person by the same stage.
        box: Shape (4,).
        keypoints: Shape (17, 3), COCO order: x and y in pixels, confidence from 0 to 1.
        pose_3d: Shape (17, 3), metres from the middle of the hips along the camera's optical
            axes. All zero when the source has no 3D pose.
        pose_age: Seconds since the pose was measured; 0 when it comes from this frame.
        features: Further named vectors, such as `appearance`.
        position: The middle of the hips, if the frame had a camera matrix.
        palms: The left and the right one, under the same condition.
    """

    actor_id: int
    box: Floats
    keypoints: Floats
    pose_3d: Floats
    pose_age: float = 0.0
    features: Mapping[str, Floats] = field(default_factory=dict)
    position: Location | None = None
    palms: tuple[Location, Location] | None = None


@dataclass(frozen=True)
class Tubes:
    """Everyone who is tracked in one frame.

    `epoch` changes when the clock jumps or the tube stage restarts. No state outlives its epoch,
    and stamps rise strictly within one. `features` are named vectors of the whole picture.
    """

    stamp: float
    width: int
    height: int
    actors: tuple[Observation, ...]
    epoch: int = 0
    features: Mapping[str, Floats] = field(default_factory=dict)

    def breaks_with(self, earlier: Tubes | None) -> bool:
        """Tell whether all that was known at `earlier` is void.

        A looped bag of tubes goes back in time without a new epoch.
        """
        return earlier is not None and (self.epoch != earlier.epoch or self.stamp < earlier.stamp)

    def touched(self, touch: bool | None) -> Tubes:
        """Return these tubes with what the robot's hand felt, if that is known."""
        if touch is None:
            return self
        return replace(self, features={**self.features, TOUCH: np.array([touch], np.float32)})

    def repeats(self, earlier: Tubes | None) -> bool:
        """Tell whether this is the frame of `earlier` once more."""
        return earlier is not None and (self.epoch, self.stamp) == (earlier.epoch, earlier.stamp)


@dataclass(frozen=True)
class Forecast:
    """When an event will come. `earliest` to `latest` is meant to hold 80% of outcomes."""

    event: str
    expected: float
    earliest: float
    latest: float


@dataclass(frozen=True)
class Candidate:
    """An action that someone may have begun. The fields are as in `ActorProgress`."""

    action: str
    probability: float
    upcoming: tuple[Forecast, ...]
    target_id: int = 0
    at_robot: bool = False


@dataclass(frozen=True)
class ActorProgress:
    """What one person is doing. The defaults describe someone who is idle.

    Attributes:
        action_id: From 1, new for each action performed; 0 when idle.
        confidence: The probability of `action`, calibrated if the model's decoder was fitted.
        progress: From 0 to 1; it never falls within one `action_id`.
        progress_spread: The standard deviation of the error in `progress`.
        passed: The events fired so far, from `start` on.
        upcoming: The events still to come, in order, up to `end`.
        target_id: The actor at whom the action is aimed; 0 when none is known.
        at_robot: Whether the action is aimed at the camera's bearer.
        hand: The acting hand, as the person would name it.
        position: The middle of the hips. Like the next two, it needs a camera matrix.
        hand_position: The acting palm.
        contact_position: Where that palm is expected at `contact`, while that is to come.
        candidates: While they are idle, the likely actions, the likeliest first. If that one has a
            `contact`, the hand and its places are given for it.
    """

    actor_id: int
    box: Floats
    confidence: float
    action: str = IDLE
    action_id: int = 0
    progress: float = 0.0
    progress_spread: float = 0.0
    phase: str = ""
    phase_kind: PhaseKind = "none"
    passed: tuple[str, ...] = ()
    upcoming: tuple[Forecast, ...] = ()
    target_id: int = 0
    at_robot: bool = False
    hand: Hand = "unknown"
    position: Location | None = None
    hand_position: Location | None = None
    contact_position: Location | None = None
    candidates: tuple[Candidate, ...] = ()

    @property
    def waiting(self) -> bool:
        """Whether their hand is offered, and has not been met."""
        return self.passed[-1:] == (OFFERED,)


@dataclass(frozen=True)
class Event:
    """A moment in an action: `start`, one of the action's own events, `end` or `aborted`.

    `stamp` is when it happened, which may be before the frame that showed it.
    """

    stamp: float
    actor_id: int
    action_id: int
    action: str
    name: str


@dataclass(frozen=True)
class Progress:
    """The progress stage's answer for one frame, with the events that fired in it."""

    stamp: float
    actors: tuple[ActorProgress, ...]
    events: tuple[Event, ...]


@dataclass(frozen=True)
class ActorIntent:
    """One person's intent. The three probabilities sum to 1; ignore them unless `valid`.

    `engaging` is a steady yes or no on `hidden` plus `overt`. `embedding` is the network's feature
    F, for retrieval; it is not published.
    """

    actor_id: int
    valid: bool
    normal: float
    hidden: float
    overt: float
    cue_weights: Mapping[str, float]
    engaging: bool = False
    embedding: Floats | None = field(default=None, compare=False, repr=False)


@dataclass(frozen=True)
class Intent:
    """The intent stage's answer for one frame. `act` is what the model looks out for."""

    stamp: float
    act: str
    actors: tuple[ActorIntent, ...]


@dataclass(frozen=True)
class Result:
    """All three stages' answers for one frame."""

    tubes: Tubes
    progress: Progress
    intent: Intent
