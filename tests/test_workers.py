import threading
import time

import pytest
from threadpoolctl import threadpool_info

from homeworth import progress, workers


@pytest.fixture
def six_cores(monkeypatch):
    monkeypatch.setattr(workers.os, "sched_getaffinity", lambda _: range(6), raising=False)


def test_work_side_by_side_keeps_its_order_and_divides_the_cores(six_cores):
    meeting, before = threading.Barrier(3, timeout=30), threadpool_info()

    def work(item):
        meeting.wait()
        return item, workers.cores()

    assert list(workers.side_by_side(work, "abc")) == [("a", 2), ("b", 2), ("c", 2)]
    assert workers.cores() == 6
    assert threadpool_info() == before


def test_a_failure_stops_the_other_threads_at_their_next_report(six_cores):
    started, finished = threading.Event(), []

    def work(item):
        if item == "fails":
            started.wait(30)
            raise ValueError(item)
        started.set()
        for _ in range(3000):
            progress.report("Working")
            time.sleep(0.01)
        finished.append(item)

    with pytest.raises(ValueError, match="fails"):
        list(workers.side_by_side(work, ["fails", "long"]))
    assert finished == []
