"""The tube stage: detects rarely, follows by pose, and reports everyone in every frame."""

from __future__ import annotations

import logging
import math
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, replace
from functools import partial

import cv2
import numpy as np

from action_understanding.body import LIFELESS
from action_understanding.networks.catalogue import HAND, POSE, NetworkName
from action_understanding.networks.picture import Picture
from action_understanding.networks.runtime import Networks, load_networks
from action_understanding.records import Floats, Frame, Observation, Tubes
from action_understanding.settings import TubeSettings
from action_understanding.tubes.clock import STAMP_JITTER, StreamClock
from action_understanding.tubes.measuring.cues import CueReader, networks_for
from action_understanding.tubes.measuring.hands import HandReader
from action_understanding.tubes.measuring.life import LifeWatch
from action_understanding.tubes.measuring.location import locate
from action_understanding.tubes.stillness import FreezeWatch
from action_understanding.tubes.tracking.detection import Detections, detect_people
from action_understanding.tubes.tracking.schedule import DetectionSchedule
from action_understanding.tubes.tracking.tracker import Tracker

logger = logging.getLogger(__name__)


def network_names(settings: TubeSettings) -> list[NetworkName]:
    """Return the networks that a stage runs."""
    return [
        NetworkName("detector", settings.detector),
        POSE,
        HAND,
        *networks_for(settings.features),
    ]


@dataclass(frozen=True)
class _PendingDetection:
    stamp: float
    boxes_then: dict[int, Floats]
    result: Future[Detections]


class TubeStage:
    """Turns frames into observations.

    Args:
        settings: Assign new ones to `settings` to change those that are `live`.
        live: Never wait for the detector. Otherwise it is waited for when its delay is over, so
            that the results do not depend on the machine's speed.
        first_epoch: The epoch of the first frame.
        actor_ids: The ids to give, through every `reset`. By default each source starts from 1.
        detector: In place of the network. It is called on another thread, and may wait.
        networks: Already loaded, in place of those that the settings name.
    """

    _shape: tuple[int, ...] | None
    _posed_at: float

    def __init__(
        self,
        settings: TubeSettings = TubeSettings(),
        *,
        live: bool = False,
        first_epoch: int = 0,
        actor_ids: Iterator[int] | None = None,
        detector: Callable[[Picture], Detections] | None = None,
        networks: Networks | None = None,
    ) -> None:
        cv2.setNumThreads(1)  # Its pool spins between the small jobs that it gets here.
        self.settings = settings
        self._live = live
        self._epoch = first_epoch - 1
        self._actor_ids = actor_ids
        names = [n for n in network_names(settings) if n.role != "detector" or not detector]
        networks = networks or load_networks(names, settings.device)
        self.device = networks.device
        self._detect = detector or partial(detect_people, networks.by_role["detector"])
        self.pose_network = networks.by_role["pose"]
        self._hand_network = networks.by_role["hand"]
        self.cues = CueReader(settings.features, networks.by_role)
        self._worker = ThreadPoolExecutor(1, thread_name_prefix="detector")
        self.reset()

    @property
    def unfollowed(self) -> int:
        """How many people `max_actors` left out at the last detection."""
        return self._tracker.unfollowed

    @property
    def frozen(self) -> bool:
        """Whether the camera has been repeating one picture, in which nobody is reported."""
        return self._freeze.frozen

    def reset(self) -> None:
        """Forget everything, ready for another source."""
        self._clock = StreamClock()
        self._tracker = Tracker(self.pose_network, self._actor_ids)
        self._begin_run()

    def close(self) -> None:
        """Stop the detector's thread."""
        self._worker.shutdown(cancel_futures=True)

    def update(self, frame: Frame) -> Tubes | None:
        """Return everyone in the frame, or None if the frame is repeated or out of order."""
        verdict = self._clock.admit(frame.stamp)
        if verdict == "drop":
            return None
        if verdict == "break" or self._shape not in (None, frame.image.shape):
            self._begin_run()
        stamp = frame.stamp
        if self._shape is None:
            self._shape, self._origin = frame.image.shape, stamp
        # Following amplifies the last bits of a large stamp into whole pixels, and the same frames
        # must give the same tubes whatever the date.
        picture = Picture(frame.image, round(stamp - self._origin, 5))

        height, width = self._shape[:2]
        was_frozen, is_new = self.frozen, self._freeze.is_new(picture)
        if self.frozen:
            if not (was_frozen or self._live):  # A node says so in its diagnostics.
                logger.warning(
                    "The picture is frozen at %.1f s, so nobody is reported", picture.stamp
                )
            return Tubes(stamp, width, height, (), self._epoch)
        if was_frozen:
            self._tracker.pause(picture.stamp - self._posed_at)

        merging = self._detection_is_ready(picture.stamp)
        due = picture.stamp - self._posed_at >= self.settings.pose_interval - STAMP_JITTER
        if merging or (due and is_new):
            self._posed_at = picture.stamp
            self._tracker.follow(picture, self.settings)
            if merging:
                self._merge(picture)
            self._schedule_detection(picture, stamp)
            self._observed = self._observe(picture, frame)
        since_pose = picture.stamp - self._posed_at
        actors = tuple(
            replace(a, pose_age=a.pose_age + since_pose) if since_pose else a
            for a in self._observed
        )
        return Tubes(stamp, width, height, actors, self._epoch, self.cues.of_scene).touched(
            frame.touch
        )

    def _observe(self, picture: Picture, frame: Frame) -> list[Observation]:
        tracks = self._tracker.reported
        poses = [(track.actor_id, track.expected(picture.stamp)) for track in tracks]
        size = np.array(picture.image.shape[1::-1] * 2, np.float32)
        hands = self._hands.describe(picture, poses)
        # A pose is as old as its picture, however often that is shown.
        repeated = picture.stamp - self._freeze.since
        ages = [max(picture.stamp - track.seen, repeated) for track in tracks]
        actors = [
            Observation(i, p.box.clip(0, size), p.keypoints, p.pose_3d, age, {"hands": own})
            for (i, p), age, own in zip(poses, ages, hands, strict=True)
        ]
        cues, lifeless = self.cues.describe(picture, actors), self._life.lifeless(picture, actors)
        for actor, vectors in zip(actors, cues, strict=True):
            vectors |= {LIFELESS: np.ones(1, np.float32)} if actor.actor_id in lifeless else {}
        actors = [
            replace(actor, features={**actor.features, **vectors})
            for actor, vectors in zip(actors, cues, strict=True)
        ]
        if frame.camera_matrix is None:
            return actors
        return [locate(actor, frame.camera_matrix, frame) for actor in actors]

    def _begin_run(self) -> None:
        self._tracker.tracks = []
        self._freeze = FreezeWatch()
        self._schedule = DetectionSchedule()
        self._hands = HandReader(self._hand_network)
        self._life = LifeWatch()
        self.cues.reset()
        self._pending: _PendingDetection | None = None
        self._shape = None
        self._posed_at = -math.inf
        self._epoch += 1

    def _detection_is_ready(self, stamp: float) -> bool:
        return (
            self._pending is not None
            and stamp - self._pending.stamp >= self.settings.detection_delay - STAMP_JITTER
            and (not self._live or self._pending.result.done())
        )

    def _merge(self, frame: Picture) -> None:
        pending, self._pending = self._pending, None
        if pending and self._tracker.merge(
            frame, pending.result.result(), pending.boxes_then, self.settings
        ):
            boxes = np.array([track.pose.box for track in self._tracker.followed])
            self._schedule.found_someone(boxes / (frame.image.shape[1::-1] * 2))

    def _schedule_detection(self, frame: Picture, own_stamp: float) -> None:
        if self._pending:
            return
        followed = {track.actor_id: track.pose.box for track in self._tracker.followed}
        if self._schedule.due(
            frame,
            np.array(list(followed.values())).reshape(-1, 4),
            self.settings.detection_interval,
            urgent=self._tracker.is_urgent(frame.stamp),
            sure=self._tracker.is_sure,
        ):
            # The copy lets the caller reuse its buffer while the detector reads.
            copy = Picture(frame.image.copy(), own_stamp, frame.uploads)
            result = self._worker.submit(self._detect, copy)
            self._pending = _PendingDetection(frame.stamp, followed, result)
