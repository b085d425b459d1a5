"""Meets an offered hand with a simulated arm. Start the nodes, then: python handshake.py"""

import argparse
import time

from action_understanding.ros.client import Client

REACH_TIME = 0.5  # Seconds that the arm needs from its ready pose to the hand.


def move_arm(motion: str) -> None:
    """Stands for your arm's controller."""
    print(f"{time.time():.3f} arm: {motion}", flush=True)


def shake_hands(people: Client, any_target: bool) -> None:
    """Ready the arm when someone means to engage, and meet their hand if they offer it."""
    while not (
        any(person.engaging for person in people.intents)
        or any(person.action == "handshake" for person in people.actors)
    ):
        time.sleep(0.02)
    move_arm("ready")

    offer = people.wait_for_event(
        "handshake", "contact", lead_time=REACH_TIME, timeout=10.0, any_target=any_target
    )
    if not (offer.due and offer.actor):
        move_arm(f"rest ({offer.outcome.name})")
        return
    place = offer.actor.contact_position  # In the camera's optical frame; None without camera_info.
    where = f" at {place.point.round(2)} m" if place else ""
    move_arm(f"reach, to arrive in {max(offer.time_left, 0.0):.2f} s{where}")

    # This returns at once if the hand is withdrawn, the person is lost or the camera stops.
    release = people.wait_for_event(
        "handshake", "release", timeout=10.0, action_id=offer.actor.action_id, any_target=True
    )
    move_arm("let go" if release.due else f"withdraw ({release.outcome.name})")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--any-target", action="store_true", help="join in others' handshakes")
    options, _ = parser.parse_known_args()
    with Client() as client:
        shake_hands(client, options.any_target)
