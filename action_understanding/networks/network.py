"""What the tube stage asks of a network, on any device."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Protocol

from action_understanding.networks.picture import Cut, Picture
from action_understanding.records import Floats


class Network(Protocol):
    """A network of `definitions`, on some device. Call it from one thread at a time."""

    size: tuple[int, int]
    """The height and width of the pictures that it takes."""

    def on_cuts(self, picture: Picture, cuts: Sequence[Cut]) -> list[Floats]:
        """Return the outputs for one or more cut-outs, which are their first dimension."""

    def on_whole(self, picture: Picture, fitted: tuple[int, int]) -> list[Floats]:
        """Return the outputs for the picture at the height and width `fitted`, padded black."""
