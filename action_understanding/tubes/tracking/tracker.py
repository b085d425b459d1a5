"""Follows people by their pose, and lets the detector start, confirm and recover tracks."""

from __future__ import annotations

import itertools
import math
from collections.abc import Iterator, Mapping
from typing import TYPE_CHECKING

import numpy as np

from action_understanding.boxes import area, extent, iou, share_inside
from action_understanding.records import Floats
from action_understanding.tubes.measuring.pose import PRESENT, Crop, Pose, find_pose, measure_poses
from action_understanding.tubes.tracking.linking import LINK_LIMIT, BoxMotion, assign, link_cost
from action_understanding.tubes.tracking.track import PARTING_SECONDS, Track, plainly_less

if TYPE_CHECKING:
    from action_understanding.networks.network import Network
    from action_understanding.networks.picture import Picture
    from action_understanding.settings import TubeSettings
    from action_understanding.tubes.tracking.detection import Detections

TRUNK = [0, 5, 6, 11, 12]
SAME_TRUNK = 0.055
"""Two trunks closer than this share of the crop's side are one person's."""

CONFIRMING_IOU = 0.5
UNCONFIRMED_LIMIT = 3
"""Detections in a row that may miss someone in plain view, before the pose is disbelieved."""

COLOUR_SECONDS = 1.5

SIDE_SECONDS = 0.12
CROWDED_SIDE_SECONDS = 0.8
"""Lags of the crop's size. Beside others it would otherwise swell to take in two people."""

HOLD_SECONDS = 0.4
"""How long someone who is lost, and not behind another, is still reported."""


class Tracker:
    """Holds the tracks of one camera."""

    def __init__(self, network: Network, actor_ids: Iterator[int] | None = None) -> None:
        self._network = network
        self._ids = actor_ids or itertools.count(1)
        self.tracks: list[Track] = []
        self.unfollowed = 0

    def follow(self, frame: Picture, settings: TubeSettings) -> None:
        """Measure everyone's pose where they are expected."""
        stamp = frame.stamp
        self.tracks = [t for t in self.tracks if not t.is_gone(stamp, settings.occlusion_time)]
        sought = [t for t in self.reported(stamp) if t.unconfirmed < UNCONFIRMED_LIMIT]
        in_view = [t for t in sought if not t.lost]
        resting = [t for t in in_view if t.may_rest(frame, settings.pose_interval)]
        sought = [t for t in sought if t not in resting]
        crops = [t.next_crop(stamp, [o.pose for o in in_view if o is not t]) for t in sought]
        poses = measure_poses(self._network, frame, crops)
        doubts = list(map(_doubt, sought, crops, poses))
        taken = [t.pose for t in resting]
        # When two crops land on one person, the track that it suits better keeps them.
        for i in np.argsort(doubts):
            if math.isinf(doubts[i]) or any(_same_person(poses[i], other) for other in taken):
                sought[i].lost = True
            else:
                lag = CROWDED_SIDE_SECONDS if crops[i].neighbours else SIDE_SECONDS
                sought[i].accept(poses[i], stamp, lag)
                taken.append(poses[i])
        self._check_clothes(stamp, settings.pose_interval)

    def merge(
        self, frame: Picture, found: Detections, then: Mapping[int, Floats], settings: TubeSettings
    ) -> bool:
        """Take in an earlier frame's detections, and return whether they added or recovered anyone.

        Args:
            frame: The current frame.
            found: The detections.
            then: By id, the boxes of those who were followed in the detector's frame.
            settings: For the threshold and the limit on actors.
        """
        checked = [t for t in self.tracks if t.actor_id in then and not t.lost]
        boxes = np.array([then[t.actor_id] for t in checked]).reshape(-1, 4)
        pairs = assign(1 - iou(boxes[:, None], found.boxes[None]), 1 - CONFIRMING_IOU)
        confirmed = {checked[row].actor_id for row in pairs}
        unexplained = [
            box
            for index, box in enumerate(found.boxes)
            if index not in pairs.values() and found.scores[index] >= settings.detection_threshold
        ]
        candidates = self._nearest(unexplained, settings.max_actors)
        strangers, confirmed = self._look_into(frame, candidates, checked, confirmed)
        for track in self.tracks:
            if track.actor_id in confirmed:
                track.unconfirmed = 0
            elif track in checked:
                track.unconfirmed += 0.5 if self._covered(track, frame.stamp) else 1
                track.lost = track.unconfirmed >= UNCONFIRMED_LIMIT
        followed = sum(not t.lost for t in self.tracks)
        missing = [
            t
            for t in self.tracks
            if t.actor_id not in confirmed or t.walked_off_as(strangers, frame.stamp)
        ]
        self._place(strangers, missing, frame.stamp)
        ranked = sorted(self.tracks, key=lambda t: (t.lost, -extent(t.pose.box).max()))
        self.tracks = sorted(ranked[: settings.max_actors], key=lambda t: t.actor_id)
        return sum(not t.lost for t in self.tracks) > followed

    def reported(self, stamp: float) -> list[Track]:
        """Return those who are followed, were until just now, or are hidden behind another."""
        return [
            t
            for t in self.tracks
            if not t.lost or stamp - t.motion.stamp <= HOLD_SECONDS or self._covered(t, stamp)
        ]

    def is_sure(self, stamp: float) -> bool:
        """Tell whether everyone is followed, confirmed and clear of the others."""
        return not any(t.lost or t.unconfirmed or t.crowded_at == stamp for t in self.tracks)

    def _look_into(
        self, frame: Picture, boxes: list[Floats], checked: list[Track], confirmed: set[int]
    ) -> tuple[list[Pose], set[int]]:
        """Return the poses of the strangers in these boxes, and all ids that are now confirmed."""
        strangers: list[Pose] = []
        for box in boxes:
            known = [t.pose for t in checked if t.actor_id in confirmed]
            others = [pose for pose in known if iou(pose.box, box) < CONFIRMING_IOU]
            pose = find_pose(self._network, frame, box, others)
            if pose is None or any(_same_person(pose, other) for other in strangers):
                continue
            twins = {t.actor_id for t in self.tracks if not t.lost and _same_person(pose, t.pose)}
            confirmed = confirmed | twins
            if not twins:
                strangers.append(pose)
        return strangers, confirmed

    def _nearest(self, boxes: list[Floats], most: int) -> list[Floats]:
        """Keep the boxes that would be among the `most` largest, with those already followed."""
        followed = [t.pose.box for t in self.tracks if not t.lost]
        sizes = sorted((extent(box).max() for box in followed + boxes), reverse=True)
        self.unfollowed = max(len(sizes) - most, 0)
        return [box for box in boxes if extent(box).max() >= sizes[:most][-1]]

    def _place(self, strangers: list[Pose], missing: list[Track], stamp: float) -> None:
        """Give each pose to a track that is lost or astray, or else to a new one."""
        expected = np.array([t.motion.predict(stamp) for t in missing]).reshape(-1, 4)
        cost = link_cost(expected, np.array([pose.box for pose in strangers]).reshape(-1, 4))
        for row, track in enumerate(missing):
            unseen = stamp - track.motion.stamp
            clothes = np.array([track.unlikeness(pose) for pose in strangers])
            # The longer someone is out of sight, the less their place says and the more clothes do.
            cost[row] = cost[row] / (1 + unseen) + 0.6 * clothes
        pairs = assign(cost.T, LINK_LIMIT + 0.2)
        established = [t for t in self.tracks if not t.lost]
        for index, pose in enumerate(strangers):
            if index in pairs:
                track = missing[pairs[index]]
                track.accept(pose, stamp, SIDE_SECONDS)
                track.side, track.unconfirmed = pose.crop.side, 0
            elif pose.presence > 0.5 and not any(_is_part_of(pose, t) for t in established):
                motion = BoxMotion(pose.box, stamp)
                self.tracks.append(
                    Track(next(self._ids), pose, motion, pose.colours, pose.crop.side)
                )

    def _covered(self, track: Track, stamp: float) -> bool:
        return any(
            other is not track
            and stamp - other.motion.stamp <= HOLD_SECONDS
            and share_inside(track.pose.box, other.pose.box) > 0.35
            for other in self.tracks
        )

    def _check_clothes(self, stamp: float, interval: float) -> None:
        """Learn the colours of those who stand clear, and undo swaps between those who did not."""
        for track in self.tracks:
            if self._covered(track, stamp):
                track.crowded_at = stamp
            elif not track.lost and stamp - track.crowded_at > PARTING_SECONDS:
                gain = max(interval, 1 / 30) / COLOUR_SECONDS
                track.usual_colours = (1 - gain) * track.usual_colours + gain * track.pose.colours
        for first, second in itertools.combinations(self.tracks, 2):
            if first.lost and second.lost:
                continue
            if iou(first.pose.box, second.pose.box) == 0 and (
                stamp - min(first.crowded_at, second.crowded_at) > PARTING_SECONDS
            ):
                continue
            kept = first.unlikeness(first.pose) + second.unlikeness(second.pose)
            swapped = first.unlikeness(second.pose) + second.unlikeness(first.pose)
            if plainly_less(swapped, kept):
                first.actor_id, second.actor_id = second.actor_id, first.actor_id
                first.usual_colours, second.usual_colours = (
                    second.usual_colours,
                    first.usual_colours,
                )


def _doubt(track: Track, crop: Crop, pose: Pose) -> float:
    """Return how badly a pose suits a track, which is infinite if it cannot be theirs."""
    growth = abs(math.log(pose.crop.side / crop.side))
    unlikeness = track.unlikeness(pose)
    if pose.presence < PRESENT or growth > 0.5 or area(pose.box) <= 0:
        return math.inf
    if track.lost and unlikeness > 1:
        return math.inf
    jump = _trunk_distance(pose, track.pose)
    if crop.neighbours and (growth > 0.25 or unlikeness > 1.3 or jump > 0.09):
        return math.inf
    return unlikeness + 10 * jump + 0.3 * track.lost


def _is_part_of(pose: Pose, track: Track) -> bool:
    """Tell a second box on someone who is followed, such as on a raised leg, from a newcomer."""
    inside = share_inside(pose.box, track.pose.box)
    return bool(inside > 0.3 and track.unlikeness(pose) < 1 + 2 * inside)


def _trunk_distance(first: Pose, second: Pose) -> float:
    # Means, because left and right are often mixed up from the side.
    offsets = first.keypoints[TRUNK, :2] - second.keypoints[TRUNK, :2]
    parts = np.array([offsets[0], offsets[1:3].mean(axis=0), offsets[3:].mean(axis=0)])
    return float(np.linalg.norm(parts, axis=1).mean()) / max(first.crop.side, second.crop.side)


def _same_person(first: Pose, second: Pose) -> bool:
    return _trunk_distance(first, second) < SAME_TRUNK
