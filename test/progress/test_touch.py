from action_understanding.progress.touch import Touch

from .scripted import IDLE, TO_PARTNER, Script, performed

NEVER = (1, 99, 100, 101)


def waiting(name="shake", until=2, **options):
    return Script().play(performed(name, NEVER[: 4 if name == "shake" else 3], until, **options))


def felt(touch, *scripts):
    events = touch.apply([script.tracker for script in scripts], 9.0)
    return [(event.name, event.stamp) for event in events]


def test_a_touch_fires_contact_and_release_and_holds_the_action_whatever_is_seen():
    touch, script = Touch(), waiting()
    touch.report(2.0, True)
    touch.report(2.1, True)
    assert felt(touch, script) == [("contact", 2.0)]
    held = script.play(IDLE).reports[-1]
    assert (held.phase, script.names) == ("shaking", ["start", "offered"])
    assert held.upcoming[0].earliest > script.now
    touch.report(3.0, False)
    assert felt(touch, script) == [("release", 3.0)]
    assert script.play(IDLE).names[-1] == "end"


def test_a_tap_between_two_frames_completes_an_offer_that_has_no_release():
    touch, script = Touch(), waiting("give")
    touch.report(2.0, True)
    touch.report(2.01, False)
    assert felt(touch, script) == [("contact", 2.0)]
    assert script.play(IDLE).names[-1] == "end"


def test_one_touch_meets_one_offer_and_a_waiting_hand_before_one_that_rises():
    touch, rising, out = Touch(), waiting(until=0.6), waiting()
    touch.report(2.0, True)
    assert felt(touch, rising, out) + felt(touch, rising, out) == [("contact", 2.0)]
    assert (rising.tracker.run.held, out.tracker.run.held) == (False, True)


def test_a_touch_goes_to_an_offer_that_is_recognised_while_it_lasts_but_not_after():
    touch = Touch()
    touch.report(0.5, True)
    assert felt(touch, Script().play(IDLE)) == []
    assert felt(touch, waiting(until=0.6)) == [("offered", 0.5), ("contact", 0.5)]
    for touching in (False, True, False):
        touch.report(1.0, touching)
    assert felt(touch) + felt(touch, waiting()) == []


def test_the_robots_touch_is_nothing_to_two_people_who_greet_each_other():
    touch = Touch()
    touch.report(2.0, True)
    assert felt(touch, waiting(targets=TO_PARTNER)) == []
