"""Observes people whose boxes are already known, as in a benchmark's ground truth."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace

import numpy as np

from action_understanding.boxes import iou
from action_understanding.networks.picture import Picture
from action_understanding.records import Floats, Frame, Observation, Tubes
from action_understanding.tubes.clock import STAMP_JITTER
from action_understanding.tubes.measuring.pose import PRESENT, Pose, find_pose, measure_poses
from action_understanding.tubes.stage import TubeStage

type GivenBoxes = Mapping[int, Mapping[int, tuple[float, float, float, float]]]
"""By frame number from 0, and then by actor id, a box."""

_NO_POSE = np.zeros((17, 3), np.float32)


def observe_boxes(stage: TubeStage, frames: Iterable[Frame], boxes: GivenBoxes) -> Iterator[Tubes]:
    """Yield each frame's given boxes, with the stage's pose and features at its pose rate.

    Where no pose fits a box, the keypoints are zero, and so is their confidence.
    """
    poses: dict[int, Pose | None] = {}
    measured: dict[int, Observation] = {}
    measured_at = -math.inf
    for number, frame in enumerate(frames):
        given = {i: np.array(box, np.float32) for i, box in boxes.get(number, {}).items()}
        due = frame.stamp - measured_at >= stage.settings.pose_interval - STAMP_JITTER
        if due or given.keys() - measured.keys():
            measured_at = frame.stamp
            picture = Picture(frame.image, frame.stamp)
            poses = {i: _pose_in(stage, picture, box, poses.get(i)) for i, box in given.items()}
            posed = [
                Observation(i, given[i], *((p.keypoints, p.pose_3d) if p else (_NO_POSE, _NO_POSE)))
                for i, p in poses.items()
            ]
            measured = {
                actor.actor_id: replace(actor, features=vectors)
                for actor, vectors in zip(posed, stage.cues.describe(picture, posed), strict=True)
            }
        age = frame.stamp - measured_at
        actors = tuple(replace(measured[i], box=box, pose_age=age) for i, box in given.items())
        yield Tubes(frame.stamp, frame.image.shape[1], frame.image.shape[0], actors)


def _pose_in(stage: TubeStage, picture: Picture, box: Floats, last: Pose | None) -> Pose | None:
    if last:
        (pose,) = measure_poses(stage.pose_network, picture, [last.crop])
        if pose.presence >= PRESENT and iou(pose.box, box) > 0.35:
            return pose
    return find_pose(stage.pose_network, picture, box, [])
