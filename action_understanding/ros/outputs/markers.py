"""Everyone's position, hand and expected contact, for RViz."""

from __future__ import annotations

from typing import Any

import numpy as np
from builtin_interfaces.msg import Duration
from geometry_msgs.msg import Point, Pose, Vector3
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from action_understanding.records import IDLE, ActorProgress, Location, Progress

LIFETIME = Duration(nanosec=500_000_000)
"""So that nobody lingers in RViz when the results stop."""

COLOURS = {
    "person": (0.4, 0.75, 0.9, 0.6),
    "hand": (1.0, 0.65, 0.15, 0.8),
    "contact": (0.3, 0.85, 0.5, 0.6),
    "label": (1.0, 1.0, 1.0, 1.0),
}


def markers_message(progress: Progress, header: Any) -> MarkerArray:
    """Return spheres that reach one deviation out, and a label for each person."""
    markers = [Marker(header=header, action=Marker.DELETEALL)]
    for actor in progress.actors:
        places = {
            "person": actor.position,
            "hand": actor.hand_position,
            "contact": actor.contact_position,
            "label": actor.position,
        }
        markers += [_marker(name, actor, place, header) for name, place in places.items() if place]
    return MarkerArray(markers=markers)


def _marker(name: str, actor: ActorProgress, place: Location, header: Any) -> Marker:
    x, y, z = place.point.tolist()
    width, height, depth = np.maximum(2 * np.sqrt(place.covariance.diagonal()), 0.05).tolist()
    marker = Marker(
        header=header,
        ns=name,
        id=actor.actor_id % 2**31,
        type=Marker.SPHERE,
        pose=Pose(position=Point(x=x, y=y, z=z)),
        scale=Vector3(x=width, y=height, z=depth),
        color=ColorRGBA(**dict(zip("rgba", COLOURS[name], strict=True))),
        lifetime=LIFETIME,
    )
    if name == "label":
        marker.type, marker.scale = Marker.TEXT_VIEW_FACING, Vector3(z=0.1)
        doing = "" if actor.action == IDLE else f"\n{actor.action}\n{actor.progress:.0%}"
        marker.text = f"#{actor.actor_id}{doing}"
    return marker
