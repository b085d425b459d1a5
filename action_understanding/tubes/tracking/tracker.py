"""Follows people by their pose, and lets the detector start, confirm and recover tracks."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Mapping, Sequence

import numpy as np
from numpy.typing import NDArray

from action_understanding.boxes import area, extent, iou
from action_understanding.networks.network import Network
from action_understanding.networks.picture import Picture
from action_understanding.records import Floats
from action_understanding.settings import TubeSettings
from action_understanding.tubes.measuring.pose import PRESENT, Pose, find_pose, measure_poses
from action_understanding.tubes.tracking.detection import Detections
from action_understanding.tubes.tracking.linking import assign
from action_understanding.tubes.tracking.occlusion import (
    LEVEL,
    hides,
    overlaps,
    stand_clear,
    touches,
)
from action_understanding.tubes.tracking.rest import LONGEST_REST, is_unchanged
from action_understanding.tubes.tracking.track import GATE, State, Track

CONFIRMING_IOU, SAME_BOX_IOU, NEAR_BOX_IOU = 0.65, 0.5, 0.3
"""A pose that fits its detection less than the first is measured afresh, as it may have drifted."""

UNCONFIRMED_LIMIT = 3
"""Detections in a row that may miss someone in plain view, before the pose is disbelieved."""

MISSED_SECONDS = 0.2
"""How long someone in plain view is still reported and looked for, after their pose fails."""

AWAITED_SECONDS = 0.7
"""How long the detector looks out for someone who is lost."""


class Tracker:
    """Holds the tracks of one camera."""

    def __init__(self, network: Network, actor_ids: Iterator[int] | None = None) -> None:
        self._network = network
        self._ids = actor_ids or itertools.count(1)
        self.tracks: list[Track] = []
        self.unfollowed = 0
        self.crowded = False

    @property
    def followed(self) -> list[Track]:
        """Those whose pose is being measured."""
        return [track for track in self.tracks if track.state is State.FOLLOWED]

    @property
    def reported(self) -> list[Track]:
        """Those who are followed, were until just now, or are hidden behind another."""
        return [t for t in self.tracks if t.state not in (State.PASSING, State.LOST)]

    @property
    def is_sure(self) -> bool:
        """Whether everyone is followed, confirmed and clear of the others."""
        return not self.crowded and all(
            track.state is State.FOLLOWED and not track.unconfirmed for track in self.tracks
        )

    def is_urgent(self, stamp: float) -> bool:
        """Tell whether the detector is needed now: someone has just gone, or walks among others."""
        return any(
            self.crowded and t.walks
            if t.state is State.FOLLOWED
            else t.state is State.PASSING or stamp - t.seen < AWAITED_SECONDS
            for t in self.tracks
        )

    def pause(self, seconds: float) -> None:
        """Take it that nothing moved for so long, as in a simulator that stood still."""
        for track in self.tracks:
            track.seen += seconds

    def follow(self, frame: Picture, settings: TubeSettings) -> None:
        """Measure everyone's pose where they are expected."""
        stamp, followed = frame.stamp, self.followed
        resting = [
            t
            for t in (followed if settings.pose_interval else ())
            if stamp - t.seen < LONGEST_REST and is_unchanged(frame, t.pose, t.look)
        ]
        due = [t for t in self.tracks if t.state is not State.LOST and t not in resting]
        crops = [
            t.next_crop(stamp, [other.pose for other in followed if other is not t])
            for t in due
            # Where someone is behind another, the network would make up a pose on that other.
            if t in followed or not any(hides(other.pose, t.expected(stamp)) for other in followed)
        ]
        poses = measure_poses(self._network, frame, crops)
        present = [pose for pose in poses if pose.presence >= PRESENT and area(pose.box) > 0]
        unseen = self._give_out(frame, present, due, [track.pose for track in resting])[1]
        in_view = [track.pose for track in self.followed if track not in unseen]
        for track in unseen:
            track.state = _state_while_unseen(track, in_view, stamp)
        # Someone who may be behind another is waited for twice as long.
        self.tracks = [
            t
            for t in self.tracks
            if t.state is State.FOLLOWED
            or stamp - t.seen <= settings.occlusion_time * (1 + (t.state is not State.LOST))
        ]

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
        before = len(self.followed)
        checked = [track for track in self.followed if track.actor_id in then]
        boxes = np.reshape([then[track.actor_id] for track in checked], (-1, 1, 4))
        pairs = assign(1 - iou(boxes, found.boxes), 1 - CONFIRMING_IOU)
        doubted = [track for row, track in enumerate(checked) if row not in pairs]
        known = [track for track in self.followed if track not in doubted]
        awaited = [track for track in self.tracks if track not in known]

        # Someone who is half hidden scores low, so a box counts wherever somebody is expected.
        sure = (found.scores >= settings.detection_threshold) & ~_holds_two(
            found.boxes, boxes[:, 0]
        )
        places = np.reshape([track.expected(frame.stamp).box for track in awaited], (-1, 1, 4))
        wanted = sure | (iou(places, found.boxes) > NEAR_BOX_IOU).any(axis=0)
        wanted[list(pairs.values())] = False
        taken = [track.pose for track in known]
        poses: list[Pose] = []
        for box in self._nearest(list(found.boxes[wanted]), taken, settings.max_actors):
            others = [pose for pose in taken if iou(pose.box, box) < SAME_BOX_IOU]
            poses += filter(None, [find_pose(self._network, frame, box, others)])
        strangers, unfound = self._give_out(frame, poses, awaited, taken)

        for track in self.followed:
            track.unconfirmed = track.unconfirmed + 1 if track in unfound else 0
            if track.unconfirmed >= UNCONFIRMED_LIMIT * (1 + self.crowded):
                track.state = State.LOST
        for pose in strangers:
            if (iou(found.boxes[sure], pose.box) > SAME_BOX_IOU).any():
                self._start(pose, frame, unfound)
        ranked = sorted(
            self.tracks, key=lambda t: (t.state is State.LOST, -extent(t.pose.box).max())
        )
        self.tracks = sorted(ranked[: settings.max_actors], key=lambda track: track.actor_id)
        return len(self.followed) > before

    def _start(self, pose: Pose, frame: Picture, unfound: Sequence[Track]) -> None:
        """Start a track, unless the pose may be of people who are known."""
        stamp = frame.stamp
        for track in self.followed:
            if iou(track.pose.box, pose.box) > NEAR_BOX_IOU and track.has_slid_off(pose):
                track.accept(pose, frame, clear=False)
                track.velocity = np.zeros(2)
                return
        there = [track for track in unfound if _same_box(track.expected(stamp), pose)]
        awaited = any(track.state is not State.LOST and track.is_known for track in there)
        for track in self.followed:
            # Two people in a hug give poses that are neither's.
            mixed = track.is_entangled(stamp) and touches(track.pose, pose)
            # Someone who is half hidden seems to wear another's clothes.
            disguised = awaited and track not in there and overlaps(pose, track.pose)
            if mixed or disguised or hides(pose, track.pose):
                return
        for track in there:  # The detector sees one person there, and it is this one.
            track.state = State.LOST
        self.tracks.append(Track(next(self._ids), pose, stamp, pose.crop.side, pose.colours))

    def _give_out(
        self, frame: Picture, poses: Sequence[Pose], tracks: Sequence[Track], taken: Sequence[Pose]
    ) -> tuple[list[Pose], list[Track]]:
        """Give the poses to the tracks at the least cost, and return what is left of both.

        A pose is dropped if one in front, or one that is `taken`, hides it.
        """
        costs = np.reshape(
            [track.cost(pose, frame.stamp) for pose in poses for track in tracks],
            (len(poses), len(tracks)),
        )
        # From the front back. Where two stand level, the one that suits its track better is first.
        order = [
            (best >= GATE, best / GATE * LEVEL * pose.crop.side - pose.box[3])
            for pose, best in zip(poses, costs.min(axis=1, initial=GATE), strict=True)
        ]
        rows, shown = [], list(taken)
        for row in sorted(range(len(poses)), key=order.__getitem__):
            if not any(hides(other, poses[row]) for other in shown):
                rows.append(row)
                shown.append(poses[row])
        pairs, clear = assign(costs[rows], GATE), stand_clear(shown)
        self.crowded = not all(clear)
        for index, column in pairs.items():
            track, pose = tracks[column], poses[rows[index]]
            track.accept(pose, frame, clear=clear[len(taken) + index])
            if self.crowded and any(other is not pose and touches(other, pose) for other in shown):
                track.touched = frame.stamp
        return (
            [poses[row] for index, row in enumerate(rows) if index not in pairs],
            [track for column, track in enumerate(tracks) if column not in pairs.values()],
        )

    def _nearest(self, boxes: list[Floats], followed: list[Pose], most: int) -> list[Floats]:
        """Keep the boxes that would be among the `most` largest, with those already followed."""
        sizes = sorted(
            (extent(box).max() for box in [*(p.box for p in followed), *boxes]), reverse=True
        )
        self.unfollowed = max(len(sizes) - most, 0)
        return [box for box in boxes if extent(box).max() >= sizes[:most][-1]]


def _state_while_unseen(track: Track, in_view: Sequence[Pose], stamp: float) -> State:
    expected = track.pose.moved(track.shift(stamp))
    in_the_way = any(overlaps(expected, other) for other in in_view)
    if in_the_way:
        track.covered = stamp
    if any(touches(other, track.pose) for other in in_view):
        track.touched = stamp
    if stamp - track.seen <= MISSED_SECONDS:
        return State.MISSED
    if track.is_known and ((in_the_way and not track.walks) or track.is_entangled(stamp)):
        return State.HIDDEN
    return State.PASSING if stamp - track.covered <= MISSED_SECONDS else State.LOST


def _same_box(first: Pose, second: Pose) -> bool:
    return bool(iou(first.box, second.box) > SAME_BOX_IOU)


def _holds_two(found: Floats, known: Floats) -> NDArray[np.bool_]:
    """Tell which boxes are drawn around two known people at once, as where their hands meet."""
    first, second = known[np.array(np.triu_indices(len(known), 1))]
    both = np.hstack([np.minimum(first, second)[:, :2], np.maximum(first, second)[:, 2:]])
    together = iou(both[:, None], found).max(axis=0, initial=0)
    alone = iou(known[:, None], found).max(axis=0, initial=0)
    return np.asarray(together > np.maximum(alone, CONFIRMING_IOU))
