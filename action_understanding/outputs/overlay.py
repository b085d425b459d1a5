"""Draw the stages' results on a picture, for people to read."""

from __future__ import annotations

from dataclasses import dataclass

import cv2
import numpy as np

from action_understanding.body import ATTENTION_MAP, EYES, POOLED_WIDTH, TURNED_AWAY
from action_understanding.records import (
    IDLE,
    ActorProgress,
    Floats,
    Intent,
    Observation,
    Pixels,
    Progress,
    Tubes,
)

type Colour = tuple[int, int, int]

# Bright enough for text on a dark card, in BGR.
PALETTE: tuple[Colour, ...] = (
    (233, 190, 96),
    (40, 170, 255),
    (140, 220, 70),
    (210, 150, 240),
    (80, 230, 240),
    (130, 130, 255),
)
WHITE, GREY, DARK = (255, 255, 255), (95, 95, 95), (24, 24, 24)
FONT = cv2.FONT_HERSHEY_SIMPLEX
MIN_CONFIDENCE = 0.5

# Pairs of COCO keypoints: face, arms, torso, legs.
BONES = (
    *((0, 1), (0, 2), (1, 3), (2, 4)),
    *((5, 7), (7, 9), (6, 8), (8, 10)),
    *((5, 6), (5, 11), (6, 12), (11, 12)),
    *((11, 13), (13, 15), (12, 14), (14, 16)),
)


@dataclass(frozen=True)
class _Line:
    """One line of a card: text or, if `fill` is given, a progress bar."""

    text: str = ""
    colour: Colour = WHITE
    fill: float | None = None


def draw_overlay(
    image: Pixels,
    tubes: Tubes,
    progress: Progress | None = None,
    intent: Intent | None = None,
    seconds: float | None = None,
) -> Pixels:
    """Return a copy of a BGR picture with each actor's box, skeleton and card.

    `seconds` is shown in the corner. Give the time since the source's first frame, which is what
    a label table holds.
    """
    canvas = _Canvas(image, tubes)
    actions = {actor.actor_id: actor for actor in progress.actors} if progress else {}
    intents = (
        {
            actor.actor_id: _Line(f"{intent.act} {actor.hidden + actor.overt:.0%}")
            for actor in intent.actors
            if actor.valid
        }
        if intent
        else {}
    )
    for actor in tubes.actors:
        canvas.draw_attention(actor)
        canvas.draw_body(actor)
    if seconds is not None:
        canvas.draw_card([_Line(f"{seconds:.2f} s")], 0, image.shape[0])
    for actor in sorted(tubes.actors, key=lambda actor: actor.actor_id):
        lines = _action_lines(actor.actor_id, actions.get(actor.actor_id), tubes.stamp)
        if actor.actor_id in intents:
            lines.append(intents[actor.actor_id])
        canvas.draw_card(lines, *canvas.point(actor.box[:2]))
    return canvas.image


def _colour(actor_id: int) -> Colour:
    return PALETTE[(actor_id - 1) % len(PALETTE)]


def _action_lines(actor_id: int, state: ActorProgress | None, stamp: float) -> list[_Line]:
    colour = _colour(actor_id)
    if state is None or state.action == IDLE:
        return [_Line(f"#{actor_id}", colour)]
    lines = [
        _Line(f"#{actor_id} {state.action}{' with robot' * state.at_robot}", colour),
        _Line(colour=colour, fill=state.progress),
        _Line(f"{state.progress:.0%} {state.phase}".strip()),
    ]
    if state.upcoming and not state.waiting:
        coming = state.upcoming[0]
        lines.append(_Line(f"{coming.event} in {max(coming.expected - stamp, 0):.1f} s"))
    return lines


class _Canvas:
    """A picture with sizes to suit it, and the places that cards have taken."""

    def __init__(self, image: Pixels, tubes: Tubes) -> None:
        self.image = image.copy()
        self._height, self._width = image.shape[:2]
        self._zoom = np.array([self._width / tubes.width, self._height / tubes.height])
        side = min(self._width, self._height)
        self._scale = max(0.33, side / 1000)
        self._weight = max(1, round(side / 600))
        self._stroke = max(1, round(side / 300))
        self._margin = max(1, round(side / 160))
        (_, self._ascent), descent = cv2.getTextSize("Hg", FONT, self._scale, self._weight)
        self._line_height = self._ascent + descent + self._margin // 2
        self._cards: list[tuple[int, int, int, int]] = []

    def point(self, position: Floats) -> tuple[int, int]:
        """Return the pixel for a position in the tubes' frame."""
        x, y = np.clip(np.nan_to_num(position * self._zoom), -30_000, 30_000)
        return round(float(x)), round(float(y))

    def draw_body(self, actor: Observation) -> None:
        colour = _colour(actor.actor_id)
        corners = self.point(actor.box[:2]), self.point(actor.box[2:])
        cv2.rectangle(self.image, *corners, colour, self._stroke)
        seen = (actor.keypoints[:, 2] >= MIN_CONFIDENCE) & np.isfinite(actor.keypoints).all(axis=1)
        points = [self.point(keypoint[:2]) for keypoint in actor.keypoints]
        for one, other in BONES:
            if seen[one] and seen[other]:
                cv2.line(self.image, points[one], points[other], colour, self._stroke, cv2.LINE_AA)

    def draw_attention(self, actor: Observation) -> None:
        """Draw the gaze as a line, and tint where it lands, if the tubes carry those."""
        colour = _colour(actor.actor_id)
        heat = np.nan_to_num(actor.features.get("attention", np.zeros(0))[POOLED_WIDTH:])
        if heat.size == np.prod(ATTENTION_MAP):
            cells = (heat.reshape(*ATTENTION_MAP, 1).clip(0, 0.4) * colour).astype(np.uint8)
            cv2.add(self.image, cv2.resize(cells, (self._width, self._height)), self.image)
        gaze = np.asarray(actor.features.get("gaze", ()), float)
        if len(gaze) >= 3 and gaze[2] > TURNED_AWAY:
            eyes = actor.keypoints[EYES, :2].mean(axis=0)
            ends = self.point(eyes), self.point(eyes + gaze[:2] * 0.15 * np.ptp(actor.box[1::2]))
            cv2.arrowedLine(self.image, *ends, WHITE, self._weight, cv2.LINE_AA, tipLength=0.25)

    def draw_card(self, lines: list[_Line], x: int, bottom: int) -> None:
        """Draw lines of text as near as there is room to a bottom left corner."""
        margin = self._margin
        heights = [self._line_height // (1 if line.fill is None else 2) for line in lines]
        inner = max(
            cv2.getTextSize(line.text, FONT, self._scale, self._weight)[0][0] for line in lines
        )
        width, height = inner + 2 * margin, sum(heights) + 2 * margin
        x, y = self._place(x, bottom - height, width, height)
        card = self.image[y : y + height, x : x + width]
        card[:] = card // 5 + np.array(DARK, np.uint8)
        x, y = x + margin, y + margin
        for line, step in zip(lines, heights, strict=True):
            if line.fill is None:
                style = (FONT, self._scale, line.colour, self._weight, cv2.LINE_AA)
                cv2.putText(self.image, line.text, (x, y + self._ascent), *style)
            else:
                bar = self.image[y : y + step - margin, x : x + inner]
                bar[:] = GREY
                bar[:, : round(inner * float(np.clip(np.nan_to_num(line.fill), 0, 1)))] = (
                    line.colour
                )
            y += step

    def _place(self, x: int, y: int, width: int, height: int) -> tuple[int, int]:
        """Take the place in the picture that covers least of other cards, then the nearest."""
        lefts, tops = [x], [y]
        for left, top, right, bottom in self._cards:
            lefts += [right + 1, left - width - 1]
            tops += [bottom + 1, top - height - 1]
        xs, ys = np.meshgrid(
            np.clip(lefts, 0, max(self._width - width, 0)),
            np.clip(tops, 0, max(self._height - height, 0)),
        )
        # Moving down would cover the actor, so moving aside is cheaper.
        cost = np.hypot(xs - x, 3 * (ys - y))
        for left, top, right, bottom in self._cards:
            across = np.minimum(xs + width, right) - np.maximum(xs, left)
            down = np.minimum(ys + height, bottom) - np.maximum(ys, top)
            cost += 1000 * across.clip(0) * down.clip(0)
        x, y = int(xs.flat[cost.argmin()]), int(ys.flat[cost.argmin()])
        self._cards.append((x, y, x + width, y + height))
        return x, y
