"""Seeded chance that keeps the two splits apart."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from recipes.scenes.geometry import Array, Colour

_BANDS = {"train": (0, 1, 3, 4, 6, 7, 9, 10), "test": (2, 5, 8)}
SPLITS = tuple(_BANDS)


class Dice:
    """Random draws that depend only on a split and a key."""

    def __init__(self, split: str, *key: int) -> None:
        self.split = split
        self.generator = np.random.default_rng([SPLITS.index(split), *key])

    def between(self, low: float, high: float) -> float:
        """Draw evenly from a range."""
        return float(self.generator.uniform(low, high))

    def around(self, spread: float) -> float:
        """Draw evenly from `-spread` to `spread`."""
        return self.between(-spread, spread)

    def style(self, low: float, high: float) -> float:
        """Draw from those elevenths of a range that the other split never gets."""
        return low + (high - low) * (self.pick(_BANDS[self.split]) + self.between(0, 1)) / 11

    def chance(self, probability: float) -> bool:
        """Return true that often."""
        return self.between(0, 1) < probability

    def pick[T](self, options: Sequence[T]) -> T:
        """Draw one of the options."""
        return options[int(self.generator.integers(len(options)))]

    def colour(self, darkest: float, lightest: float, tint: float) -> Colour:
        """Draw a grey, and move each channel by up to `tint`."""
        grey = self.between(darkest, lightest)
        red, green, blue = (min(max(grey + self.around(tint), 8), 250) for _ in range(3))
        return red, green, blue

    def drift(self, times: Array, size: float, hertz: float) -> Array:
        """Draw a smooth wander, mostly within `size` of zero and no faster than `hertz`."""
        rates, phases = 2 * np.pi * self.generator.uniform([[0.3], [0.0]], 1, (2, 3))
        return np.asarray(size / 2 * np.sin(np.outer(times, hertz * rates) + phases).sum(axis=1))
