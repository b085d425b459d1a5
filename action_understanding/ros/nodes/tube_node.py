"""The node that finds and follows people in a camera's images."""

from __future__ import annotations

import itertools
import time
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from sensor_msgs.msg import Image

from action_understanding.intent import IntentStage
from action_understanding.interfaces.origin import Origin
from action_understanding.msg import TubeArray
from action_understanding.progress import ProgressModel
from action_understanding.records import Frame
from action_understanding.ros.inputs.camera import Camera
from action_understanding.ros.inputs.detections import VISION, OutsideDetector, detections_message
from action_understanding.ros.inputs.geometry import Geometry
from action_understanding.ros.inputs.newest import NewestWorker
from action_understanding.ros.outputs.conversion import tubes_message
from action_understanding.ros.outputs.overlay import Overlay
from action_understanding.ros.runtime.clock import clock_now, to_stamp
from action_understanding.ros.runtime.managed_node import ManagedNode
from action_understanding.ros.runtime.settings import (
    CameraSettings,
    DetectionSettings,
    ModelSettings,
)
from action_understanding.settings import IntentSettings, TubeSettings
from action_understanding.sources import decode_image, rotate
from action_understanding.sources.calibration import in_optical_frame
from action_understanding.tubes import TubeStage

IDS_PER_SECOND = 100
"""Faster than people arrive, so that a run never overtakes the clock that numbers the next."""


class TubeNode(ManagedNode):
    """Turns `image` into `action_tubes`, `action_detections` and `action_overlay`.

    The stage runs on its own thread, so that each image's time of receipt is taken on arrival and
    the ones passed over are counted.

    Args:
        first_id: The first person's id. By default it is taken from the clock.
    """

    def __init__(self, first_id: int | None = None, **options: Any) -> None:
        super().__init__("tube_node", **options)
        # Half of the field's range is left to count on into.
        self._actor_ids = itertools.count(first_id or int(time.time() * IDS_PER_SECOND) % 2**31 + 1)

    def load(self, resources: ExitStack) -> None:
        """Load the networks."""
        models = self.settings[ModelSettings]
        self._needs = (
            ProgressModel.load(models.progress_model).features,
            IntentStage(IntentSettings(models.intent_model, models.cues)).features,
        )
        outside = self.settings[DetectionSettings].detections
        self._outside = OutsideDetector(self) if outside else None
        self._stage = TubeStage(
            self._stage_settings(),
            live=True,
            # No earlier run of this node can have reached an epoch that is taken from the clock.
            first_epoch=time.time_ns(),
            actor_ids=self._actor_ids,
            detector=self._outside,
        )
        resources.callback(delattr, self, "_stage")
        resources.callback(self._stage.close)
        self._tubes = self.add_publisher(resources, TubeArray, "action_tubes", 10)
        self._detections = VISION and self.add_publisher(
            resources, VISION.Detection2DArray, "action_detections", 10
        )
        self._overlay = Overlay(self, self.add_publisher(resources, Image, "action_overlay", 2))

    def listen(self, resources: ExitStack) -> None:
        """Subscribe to the camera."""
        resources.callback(self._stage.reset)
        resources.callback(self._overlay.close)
        if self._outside:
            self._outside.listen(resources)
        self._worker = NewestWorker(self._process, "tubes")
        resources.callback(self._worker.close)
        self._geometry = Geometry(self, self.resolve_topic_name("image"), resources)
        reliability = self.settings[CameraSettings].reliability
        self._camera = Camera(self, "image", reliability, self._on_image)
        resources.callback(self._camera.close)

    def watch(self) -> None:
        """Follow the inputs' publishers and the overlay's subscribers."""
        if self._outside:
            self._outside.follow_publishers()
        self._camera.follow_publishers()
        self._geometry.follow_publishers()
        self._overlay.follow_subscribers()

    def describe_silence(self) -> str:
        """Point to the camera, or to the detector that is missing."""
        if self._outside and not self._outside.present:
            return self._outside.describe_absence()
        if self._stage.frozen and self.count_publishers(self._camera.topic):
            return (
                f"the picture on {self._camera.topic} is frozen, though its stamps go on: "
                "restart the camera's driver, or give a simulated camera some noise"
            )
        return self._camera.describe_silence()

    def details(self) -> dict[str, object]:
        """Name the device, the detector and the camera model."""
        return {
            "camera_model": self._geometry.calibration.in_use if self.active else "none",
            "device": self._stage.device,
            "detector": self._outside.topic if self._outside else self._stage.settings.detector,
            "features": ", ".join(self._stage.settings.features),
            "unfollowed": self._stage.unfollowed,
        }

    def warning(self) -> str:
        """Tell of people who are left out, and of positions that are."""
        if self._outside and self._outside.complaint:
            return self._outside.complaint
        count = self._stage.unfollowed
        left_out = f"{count} of the people in view are not followed: raise max_actors"
        return left_out if count else self._geometry.complaint

    def _stage_settings(self) -> TubeSettings:
        return self.settings[TubeSettings].computing(*self._needs)

    def _on_image(self, message: Any) -> None:
        self.health.inputs += 1
        origin = Origin(message.header, to_stamp(clock_now(self)))
        # Without a detector, a result would say that nobody is there.
        if (self._outside and not self._outside.present) or self._worker.offer((message, origin)):
            self.health.dropped += 1

    def _process(self, item: tuple[Any, Origin]) -> None:
        message, origin = item
        rotation = self.settings[CameraSettings].rotation
        try:
            image = rotate(decode_image(message), rotation)
            self._stage.settings = self._stage_settings()
            frame = self._geometry.complete(Frame(origin.seconds, image), origin)
            tubes = self._stage.update(frame)
            if tubes is None or self._stage.frozen:
                self.health.dropped += 1
                return
            origin = replace(origin, epoch=tubes.epoch)
            result = tubes_message(in_optical_frame(tubes, rotation), origin)
            if frame.camera_matrix is not None:
                result.camera_matrix = frame.camera_matrix.ravel()
            result.rotation, result.unfollowed = rotation, self._stage.unfollowed
            self._overlay.hold(image, tubes, origin)
            self._tubes.publish(result)
            self._geometry.review(frame, tubes)
            if self._detections and self._detections.get_subscription_count():
                self._detections.publish(detections_message(tubes, origin.header, rotation))
        except Exception as error:
            self.health.add_error(error)
        else:
            self.health.add_result(origin.age(clock_now(self)))
