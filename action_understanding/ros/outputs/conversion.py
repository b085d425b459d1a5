"""Records and pictures as rclpy's messages. The mapping itself is in `interfaces`."""

from __future__ import annotations

from array import array

import numpy as np
from sensor_msgs.msg import Image
from std_msgs.msg import Header

from action_understanding import msg
from action_understanding.interfaces.building import MessageBuilder
from action_understanding.records import Pixels

_BUILDER = MessageBuilder(msg)
tubes_message = _BUILDER.tubes_message
progress_message = _BUILDER.progress_message
actor_message = _BUILDER.actor_message
event_message = _BUILDER.event_message
intent_message = _BUILDER.intent_message


def image_message(image: Pixels, header: Header) -> Image:
    """Return a BGR picture as a message."""
    height, width = image.shape[:2]
    # Any other kind of buffer is checked byte by byte.
    data = array("B")
    data.frombytes(np.ascontiguousarray(image).data)
    return Image(
        header=header, height=height, width=width, encoding="bgr8", step=3 * width, data=data
    )
