"""The Hidden Intention Discovery Network: the paper's equations 1 to 4.

It is written once over an array namespace, which is NumPy online and torch in training. Every
weight has a leading axis of ensemble members, and so has every result.
"""

from __future__ import annotations

from collections.abc import Collection, Mapping
from types import ModuleType
from typing import Any, NamedTuple

import numpy as np

from action_understanding.intent.cues import TOKEN_STEPS
from action_understanding.records import Floats
from action_understanding.settings import MOTION

Array = Any
"""An array of whichever namespace is in use."""

CLASSES = ("normal", "hidden", "overt")
NORMAL, HIDDEN, OVERT = range(3)
MODULES = ("graph", "reasoning")
WIDTH = 24
MASKED = -1e4
"""Added to a score to give it exactly no weight in a softmax."""


class Reasoning(NamedTuple):
    """The network's answer.

    Attributes:
        logits: Shape (members, n, 3), in the order of `CLASSES`.
        relationships: The matrix Ma, (members, n, cues, cues). It sums to 1 over the cues seen.
        feature: F, (members, n, WIDTH).
    """

    logits: Array
    relationships: Array
    feature: Array


def layer_sizes(cue_sizes: Mapping[str, int]) -> dict[str, tuple[int, int]]:
    """Return the number of inputs and outputs of each linear layer."""
    sizes = {
        "graph.message": (WIDTH, WIDTH),
        "graph.update": (WIDTH, WIDTH),
        "action.query": (WIDTH, WIDTH),
        "action.key_value": (WIDTH, 2 * WIDTH),
        "edge.query": (WIDTH, WIDTH),
        "edge.key_value": (WIDTH, 2 * WIDTH),
        "relationship": (WIDTH, 1),
        "classes": (WIDTH, len(CLASSES)),
    }
    tokens = len(TOKEN_STEPS)
    for name, size in cue_sizes.items():
        sizes[f"cue.{name}.token"] = (size, WIDTH)
        sizes[f"cue.{name}.node"] = (tokens * WIDTH, WIDTH)
    return sizes


def initial_weights(
    cue_sizes: Mapping[str, int], members: int, random: np.random.Generator
) -> dict[str, Floats]:
    """Return the weights from which training starts."""
    weights: dict[str, Floats] = {}
    for name, (inputs, outputs) in layer_sizes(cue_sizes).items():
        drawn = random.normal(0, 0.7 * inputs**-0.5, (members, inputs, outputs))
        weights[f"{name}.weight"] = drawn.astype(np.float32)
        weights[f"{name}.bias"] = np.zeros((members, 1, outputs), dtype=np.float32)
    return weights


def softmax(xp: ModuleType, scores: Array) -> Array:
    """Normalise over the last axis."""
    if xp is not np:
        # Torch's fused form is several times faster to differentiate.
        return xp.softmax(scores, -1)
    raised = np.exp(scores - scores.max(-1, keepdims=True))
    return raised / raised.sum(-1, keepdims=True)


def nearest_neighbours(xp: ModuleType, nodes: Array, present: Array) -> Array:
    """Join each node (..., cues, width) to the more similar half of the others that are present.

    Returns the adjacency (..., cues, cues) as booleans.
    """
    count = nodes.shape[-2]
    allowed = present[..., None] * present[..., None, :] * (1 - xp.eye(count, dtype=nodes.dtype))
    similarity = nodes @ nodes.swapaxes(-1, -2) + MASKED * (1 - allowed)
    closer = (similarity[..., None, :] > similarity[..., None]).sum(-1)
    return (2 * closer + 1 < present.sum(-1)[..., None, None]) & (allowed > 0)


def reason(
    xp: ModuleType,
    weights: Mapping[str, Array],
    cues: Mapping[str, tuple[Array, Array]],
    modules: Collection[str] = MODULES,
) -> Reasoning:
    """Run the network on n windows.

    Args:
        xp: `numpy` or `torch`.
        weights: As laid out by `initial_weights`.
        cues: Each cue's tokens (n, tokens, size) and how much of each was seen (n, tokens).
            A cue of which nothing was seen has no effect on the result.
        modules: Without `graph` there are no edges, and without `reasoning` F is a plain mean.
    """

    def linear(name: str, values: Array) -> Array:
        flat = values.reshape(values.shape[0], -1, values.shape[-1])
        result = flat @ weights[f"{name}.weight"] + weights[f"{name}.bias"]
        return result.reshape(result.shape[0], *values.shape[1:-1], -1)

    def relu(values: Array) -> Array:
        return values.clip(0, None)

    def cross_attend(name: str, queries: Array, context: Array, seen: Array) -> Array:
        keys_values = linear(f"{name}.key_value", context)
        scores = linear(f"{name}.query", queries) @ keys_values[..., :WIDTH].swapaxes(-1, -2)
        attention = softmax(xp, scores * WIDTH**-0.5 + MASKED * (1 - xp.sign(seen))[..., None, :])
        return attention @ keys_values[..., WIDTH:]

    tokens = {
        name: relu(linear(f"cue.{name}.token", values[None])) * seen[..., None]
        for name, (values, seen) in cues.items()
    }
    members, n, length, _ = tokens[MOTION].shape
    count = len(cues)
    nodes = xp.stack(
        [linear(f"cue.{name}.node", each.reshape(members, n, -1)) for name, each in tokens.items()],
        2,
    )
    seen = xp.stack([seen for _, seen in cues.values()], 1)
    present = xp.sign(seen.sum(-1))
    pairs = present[:, None] * present[..., None]

    edges = 0 * pairs[..., None]
    if "graph" in modules:
        # Equation 1: one graph convolution over each node's nearest neighbours.
        adjacency = nearest_neighbours(xp, nodes, present) * present[..., None, :]
        messages = adjacency @ linear("graph.message", nodes)
        nodes = relu(nodes + linear("graph.update", relu(nodes + messages)))

        # Equation 2: each cue's tokens ask what the body was doing.
        queries = xp.stack(list(tokens.values()), 2) + nodes[..., None, :]
        queries = queries.reshape(members, n, count * length, WIDTH)
        related = queries + cross_attend("action", queries, tokens[MOTION], cues[MOTION][1])

        # Equation 3: every cue's tokens attend to every cue's, averaged into one vector an edge.
        context = related.reshape(members, n, count, length, WIDTH)
        attended = cross_attend("edge", related[:, :, None], context, seen)
        attended = attended.reshape(members, n, count, count, length, WIDTH)
        share = seen / (seen.sum(-1)[..., None] + 1e-6)
        edges = (attended * share[:, None, :, :, None]).sum(-2).swapaxes(2, 3)
    nodes = relu(nodes)
    joined = edges + nodes[..., None, :]

    scores = linear("relationship", xp.tanh(joined))[..., 0] * ("reasoning" in modules)
    flat = softmax(xp, (scores + MASKED * (1 - pairs)).reshape(members, n, -1))
    relationships = flat.reshape(members, n, count, count) * pairs
    if "reasoning" in modules:
        # Equation 4: F = I Ma I^T, for each channel of the nodes. With a constant part in each
        # node, F has terms for single cues as well as for pairs.
        nodes = 1 + nodes
        feature = xp.sqrt((nodes * (relationships @ nodes)).sum(2) + 1e-6) - 1
    else:
        feature = (relationships[..., None] * joined).sum((2, 3))
    return Reasoning(linear("classes", feature), relationships, feature)
