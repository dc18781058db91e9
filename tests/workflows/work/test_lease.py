from types import SimpleNamespace
from unittest.mock import Mock

import pytest

from copair.board.model import ConnectionLost
from copair.workflows.work import lease


def run_losing_the_connection(monkeypatch, times, seconds_apart):
    clock = SimpleNamespace(losses=0, monotonic=lambda: clock.losses * seconds_apart)
    monkeypatch.setattr(lease, "time", clock)

    def workflow():
        if clock.losses == times:
            return "finished"
        clock.losses += 1
        raise ConnectionLost("unavailable", "The connection was lost.")

    return lease.despite_lost_connections(Mock(), 600, workflow)


def test_connections_lost_now_and_then_never_use_up_the_time_for_retries(monkeypatch):
    assert run_losing_the_connection(monkeypatch, times=100, seconds_apart=300) == "finished"


def test_one_long_outage_does(monkeypatch):
    with pytest.raises(ConnectionLost):
        run_losing_the_connection(monkeypatch, times=100, seconds_apart=1)
