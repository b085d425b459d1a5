import queue
import threading

from action_understanding.ros.inputs.newest import NewestWorker


def test_a_busy_worker_goes_on_with_the_newest_item():
    taken, go_on = queue.Queue(), threading.Event()
    worker = NewestWorker(lambda item: (taken.put(item), go_on.wait()), "test")
    try:
        worker.offer(1)
        assert taken.get(timeout=30) == 1
        assert [worker.offer(item) for item in (2, 3, 4)] == [False, True, True]
        go_on.set()
        assert taken.get(timeout=30) == 4
    finally:
        go_on.set()
        worker.close()
    assert taken.empty()
