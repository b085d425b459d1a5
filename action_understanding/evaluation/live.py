"""Scores what a robot published, as a subscriber had it at each moment: late, or not at all."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from itertools import count
from typing import Any

import numpy as np

from action_understanding.errors import SourceError
from action_understanding.evaluation.examination import (
    Delivery,
    Examination,
    Findings,
    findings,
    label_tubes,
    reduce_replay,
)
from action_understanding.evaluation.progress.replay import (
    Replay,
    Take,
    announcements_in,
    frames_of,
)
from action_understanding.evaluation.progress.rows import blank_take
from action_understanding.interfaces.bag_types import PREFIX
from action_understanding.interfaces.origin import Origin, to_nanoseconds
from action_understanding.interfaces.reading import intent_record, progress_record
from action_understanding.records import (
    IDLE,
    NOBODY,
    Event,
    Forecast,
    Intent,
    Observation,
    Progress,
    Tubes,
)
from action_understanding.sources.bag_files import is_bag
from action_understanding.sources.bag_source import PROGRESS, BagSource
from action_understanding.sources.recovery import Topic

RATE = 30
"""Moments a second at which the subscriber's knowledge is scored."""

STALE_SECONDS = 0.5
"""A message is not relied on for longer than this after it came, as in the client."""

MOST_HOURS = 12
NO_POSE = np.zeros((17, 3), np.float32)


def examine_live(job: Examination) -> Findings:
    """Score the recorded topics. The model only says what the actions' events and lengths are."""
    if not is_bag(job.source):
        raise SourceError(f"{job.source} is not a bag: give --live only bags with /action_progress")
    with closing(BagSource(job.source, job.topic)) as source:
        topic = _progress_topic(source, job.live or "")
        recorded = _Recorded(source)
        published = list(recorded.progress(topic))
        intents = list(recorded.intents(topic, job.intent.act))
        frames, end = recorded.frames()
    end = max(end, published[-1][0])
    if end > MOST_HOURS * 3600:
        raise SourceError(f"{job.source} spans over {MOST_HOURS} hours: split it")
    moments = (np.arange(math.ceil(max(end, 0) * RATE) + 1) / RATE).tolist()
    results = list(_with_events(_as_known(published, moments, Progress(0, (), ()))))
    recording = label_tubes(job, list(map(_as_tubes, results)))
    [candidate] = job.candidates
    takes = []
    for row in recording.instances:
        if action := candidate.actions.get(row.label.action):
            during = results[frames_of(row.label, recording.tubes)]
            stamps = [result.stamp for result in during]
            takes += [
                _fill(blank_take(row.label, action, actor_id, stamps, given=math.nan), during)
                for actor_id in row.actor_ids or (NOBODY,)
            ]
    replay = Replay(recording, results, takes, announcements_in(results))
    known = list(_as_known(intents, moments, Intent(0, job.intent.act, ()))) if intents else []
    delivery = Delivery(
        np.array([received - result.stamp for received, result in published]),
        len(frames),
        len(frames - recorded.answered),
    )
    found = findings(recording, [reduce_replay(replay, candidate)], known, job.intent.act)
    return replace(found, delivery=delivery)


def _progress_topic(source: BagSource, name: str) -> Topic:
    topics = source.topics_of(PROGRESS)
    named = [topic for topic in topics if not name or topic == source.bag.find(name)]
    if len(named) == 1:
        return named[0]
    if not topics:
        raise SourceError(f"{source.name} has no action_progress: record it, or leave out --live")
    names = ", ".join(sorted(topic.name for topic in topics))
    raise SourceError(f"{source.name}: give --live the topic to score, from {names}")


class _Recorded:
    """Reads results with times from the first frame, and with ids that no two epochs share."""

    def __init__(self, source: BagSource) -> None:
        self._source = source
        self._camera_zero, self._recorder_zero = source.beginning()
        self._actor_ids: dict[tuple[int, int], int] = defaultdict(count(1).__next__)
        self._action_ids: dict[tuple[int, int], int] = defaultdict(count(1).__next__)
        self.answered: set[int] = set()

    def _messages(self, topic: Topic) -> Iterator[tuple[float, Any]]:
        for received, message in self._source.bag.messages(topic, self._source.drops.add):
            yield received - self._recorder_zero, message

    def frames(self) -> tuple[set[int], float]:
        """Return the stamps of the recorded images or tubes, and when the last one came."""
        stamps, end = set(), 0.0
        if self._source.topic.message_type not in PROGRESS:
            for received, message in self._messages(self._source.topic):
                stamps.add(to_nanoseconds(message.header.stamp))
                end = max(end, received)
        return stamps - {0}, end

    def progress(self, topic: Topic) -> Iterator[tuple[float, Progress]]:
        zero = self._camera_zero
        for received, message in self._messages(topic):
            result, epoch = progress_record(message), message.epoch
            self.answered.add(Origin.of(message).nanoseconds)
            actors = tuple(
                replace(
                    actor,
                    actor_id=self._actor_ids[epoch, actor.actor_id],
                    action_id=actor.action_id and self._action_ids[epoch, actor.action_id],
                    upcoming=tuple(
                        Forecast(f.event, f.expected - zero, f.earliest - zero, f.latest - zero)
                        for f in actor.upcoming
                    ),
                )
                for actor in result.actors
            )
            yield received, Progress(result.stamp - zero, actors, ())

    def intents(self, beside: Topic, act: str) -> Iterator[tuple[float, Intent]]:
        topic = self._source.bag.find(f"{beside.name.rpartition('/')[0]}/hidden_intent")
        if topic is None or topic.message_type != f"{PREFIX}HiddenIntentArray":
            return
        for received, message in self._messages(topic):
            intent = intent_record(message)
            if intent.act != act:
                raise SourceError(
                    f"{self._source.name} holds intent to {intent.act}, not to {act}: "
                    "give --intent-model the robot's model"
                )
            actors = tuple(
                replace(actor, actor_id=self._actor_ids[message.epoch, actor.actor_id])
                for actor in intent.actors
            )
            yield received, replace(intent, actors=actors)


def _as_known[Answer: (Progress, Intent)](
    messages: Sequence[tuple[float, Answer]], moments: Sequence[float], silence: Answer
) -> Iterator[Answer]:
    """Yield the newest answer that had come by each moment, unless it was stale."""
    arrivals = np.maximum.accumulate([received for received, _ in messages])
    # Times of receipt are floats near 1e9, and so only good to a microsecond.
    newest = np.searchsorted(arrivals, np.add(moments, 1e-5), side="right") - 1
    for moment, index in zip(moments, newest.tolist(), strict=True):
        fresh = index >= 0 and moment - arrivals[index] <= STALE_SECONDS
        yield replace(messages[index][1] if fresh else silence, stamp=moment)


def _with_events(results: Iterable[Progress]) -> Iterator[Progress]:
    """Fire each event when it first shows in `passed`, and `end` when the action goes."""
    fired: set[tuple[int, str]] = set()
    running: dict[int, Event] = {}
    for result in results:
        now = {
            actor.action_id: Event(result.stamp, actor.actor_id, actor.action_id, actor.action, "")
            for actor in result.actors
            if actor.action != IDLE
        }
        events = [
            replace(event, stamp=result.stamp, name="end")
            for action_id, event in running.items()
            if action_id not in now
        ]
        for actor in result.actors:
            for name in ("start", *actor.passed) if actor.action != IDLE else ():
                if (actor.action_id, name) not in fired:
                    fired.add((actor.action_id, name))
                    events.append(replace(now[actor.action_id], name=name))
        running = now
        yield replace(result, events=tuple(events))


def _as_tubes(result: Progress) -> Tubes:
    actors = tuple(Observation(a.actor_id, a.box, NO_POSE, NO_POSE) for a in result.actors)
    return Tubes(result.stamp, 0, 0, actors)


def _fill(take: Take, results: Sequence[Progress]) -> Take:
    """Write what was published of the take's actor into it."""
    for index, result in enumerate(results):
        for actor in result.actors:
            if actor.actor_id != take.actor_id:
                continue
            if index == (len(results) - 1) // 2:
                take.halfway[actor.action] = actor.confidence
            if actor.action == take.action.name:
                take.reported[index] = actor.progress
                for f in actor.upcoming:
                    if f.event in take.action.events[1:]:
                        times = np.array([f.earliest, f.expected, f.latest]) - result.stamp
                        take.forecasts[index, take.action.events.index(f.event) - 1] = times
    return take
