import threading
from queue import SimpleQueue

from riceleaf.core.threads import map_ahead


def test_a_map_can_be_closed_on_its_own_thread_as_the_garbage_collector_may_do():
    has_first, outcome = threading.Event(), SimpleQueue()

    def work(number):
        if number == 1:
            has_first.wait()
            try:
                outcome.put(results.close())
            except RuntimeError as error:
                outcome.put(error)

    results = map_ahead(work, range(2))
    next(results)
    has_first.set()
    assert outcome.get(timeout=60) is None
