"""The paper's retrieval test: does a hidden clip find others like it among five-second clips?"""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.special import comb

from action_understanding.intent.network import HIDDEN
from action_understanding.intent.windows import WINDOW_SECONDS
from action_understanding.records import Floats

RANKS = (1, 3, 5, 10)


class Clip(NamedTuple):
    """A stretch of one class, with the network's feature F at its last moment."""

    stamp: float
    label: int
    embedding: Floats


def cut_clips(moments: Sequence[Clip]) -> Iterator[Clip]:
    """Cut each run of one class into windows from its end, dropping a rest of under half of one."""
    for _, same in itertools.groupby(moments, key=lambda moment: moment.label):
        run, before = list(same), np.inf
        for moment in reversed(run):
            if moment.stamp <= before and moment.stamp - run[0].stamp >= WINDOW_SECONDS / 2:
                before = moment.stamp - WINDOW_SECONDS
                yield moment


def retrieve(clips: Sequence[Clip]) -> tuple[Floats, Floats]:
    """Return, for each hidden clip and each of `RANKS`, whether it is a hit and the chance of one.

    A hit is another hidden clip among that many nearest by cosine. The query is not in its gallery.
    """
    hidden = np.array([clip.label == HIDDEN for clip in clips], bool)
    if hidden.sum() < 2:
        return np.zeros((0, len(RANKS))), np.zeros((0, len(RANKS)))
    vectors = np.array([clip.embedding for clip in clips], float)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-9
    first_hits = []
    for query in np.flatnonzero(hidden):
        gallery = np.delete(np.arange(len(clips)), query)
        # A tie counts against the query.
        order = np.lexsort((hidden[gallery], -vectors[gallery] @ vectors[query]))
        first_hits.append(hidden[gallery][order].argmax())
    hits = np.array(first_hits)[:, None] < RANKS
    drawn = np.minimum(RANKS, len(clips) - 1)
    chance = 1 - comb((~hidden).sum(), drawn) / comb(len(clips) - 1, drawn)
    return hits.astype(float), np.broadcast_to(chance, hits.shape)
