"""What a real camera does to a picture: it dims, smears and blurs it, and adds noise."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from recipes.scenes.dice import Dice
from recipes.scenes.geometry import Array

_GRAINS = 5


def expose(dice: Dice, pictures: Sequence[Array]) -> Iterator[Array]:
    """Yield the pictures as one camera of random quality would take them."""
    blur, smear = dice.between(0, 1.1) ** 2 + 0.01, dice.between(0, 0.4) * dice.chance(0.5)
    gain = dice.between(0.55, 1.1)
    shape = (_GRAINS, *pictures[0].shape)
    grains = dice.generator.standard_normal(shape, np.float32) * dice.between(0.5, 7)
    for index, picture in enumerate(pictures):
        mixed = cv2.addWeighted(
            picture, gain * (1 - smear), pictures[max(index - 1, 0)], gain * smear, 0
        )
        yield cv2.add(
            cv2.GaussianBlur(mixed, (5, 5), blur), grains[index % _GRAINS], dtype=cv2.CV_8U
        )
