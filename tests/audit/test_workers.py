import os
import signal
import socket

import pytest

from landsure import audit
from landsure.audit import journal, workers
from landsure.errors import InputError


@pytest.fixture(scope="module")
def cluster():
    distributed = pytest.importorskip("distributed")
    # By default Dask calls a dead worker for 30 s before it gives up.
    patience = pytest.importorskip("dask.config").set({"distributed.comm.timeouts.connect": "5s"})
    with (
        patience,
        distributed.LocalCluster(
            n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
        ) as cluster,
    ):
        yield cluster


def test_a_killed_worker_loses_nothing(cluster, drifting, tmp_path, monkeypatch):
    local = audit.run(drifting, tmp_path / "local", fix=True)
    victim, put, calls = cluster.workers[0].pid, journal.Journal.put, []

    def put_and_kill(*args):
        put(*args)
        calls.append(None)
        if len(calls) == 1:
            os.kill(victim, signal.SIGKILL)

    monkeypatch.setattr(journal.Journal, "put", put_and_kill)
    remote = audit.run(drifting, tmp_path / "dask", fix=True, scheduler=cluster.scheduler_address)
    assert len(calls) > 8, "some chunks must start after the kill"
    for name in ("results", "report", "fixed_labels"):
        assert getattr(remote, name).read_bytes() == getattr(local, name).read_bytes()


def test_workers_must_see_the_images(cluster, tmp_path):
    with (
        pytest.raises(InputError, match="cannot see"),
        workers.on_dask(None, cluster.scheduler_address, str(tmp_path / "absent.jpg")),
    ):
        pass


def test_no_scheduler(drifting, tmp_path, monkeypatch):
    pytest.importorskip("distributed")
    monkeypatch.setattr(workers, "_CONNECT_SECONDS", 0.2)
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match="cannot reach"):
            audit.run(drifting, tmp_path / "out", scheduler=f"127.0.0.1:{silent.getsockname()[1]}")
