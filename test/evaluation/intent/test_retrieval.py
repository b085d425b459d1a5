import numpy as np
import pytest

from action_understanding.evaluation.intent.retrieval import Clip, cut_clips, retrieve


def at_angles(**degrees_by_class):
    return [
        Clip(0, int(name == "hidden"), np.array([np.cos(angle), np.sin(angle)]))
        for name, degrees in degrees_by_class.items()
        for angle in np.radians(degrees)
    ]


def test_a_query_is_not_its_own_hit():
    hits, chance = retrieve(at_angles(hidden=[0, 90], normal=[5, 10, 15, 80]))
    # Both find the other hidden clip in fifth place.
    assert hits.tolist() == [[0, 0, 1, 1]] * 2
    assert chance[0] == pytest.approx([1 / 5, 3 / 5, 1, 1])


def test_hidden_clips_that_lie_together_are_hits_and_a_lone_one_is_no_query():
    assert retrieve(at_angles(hidden=[0, 3], normal=[40, 50]))[0].all()
    assert not len(retrieve(at_angles(hidden=[0], normal=[40, 50]))[0])


def test_a_model_that_says_the_same_of_everything_hits_nothing():
    assert not retrieve(at_angles(hidden=[0, 0], normal=[0] * 12))[0].any()


def test_clips_last_five_seconds_and_never_mix_classes():
    moments = [Clip(step / 2, int(26 <= step < 36), np.zeros(1)) for step in range(39)]
    clips = [(clip.stamp, clip.label) for clip in cut_clips(moments)]
    assert sorted(clips) == [(2.5, 0), (7.5, 0), (12.5, 0), (17.5, 1)]
