import json
import os
import signal
import subprocess
import sys
from contextlib import ExitStack
from dataclasses import dataclass
from unittest.mock import Mock

import pytest
import toy_stages
from demo_data import contents
from waiting import eventually

from lift import lift_programs
from lift.pipeline.execution import cluster
from lift.pipeline.execution.runner import Runner

distributed = pytest.importorskip("distributed", reason="needs the `dask` extra")

LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@dataclass
class Cluster:
    address: str
    workers: dict[int, subprocess.Popen]


@pytest.fixture(scope="module")
def dask(tmp_path_factory):
    """A scheduler and two workers, each with a folder and a cache of its own."""
    with ExitStack() as stack:

        def start(*arguments):
            home = tmp_path_factory.mktemp("machine")
            own = {"VCOT_CACHE": str(home), "PYTHONPATH": os.pathsep.join(sys.path)}
            command = [sys.executable, "-m", "dask", *arguments, *LOOPBACK]
            process = subprocess.Popen(command, cwd=home, env=os.environ | own, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.kill)
            return process

        card = tmp_path_factory.mktemp("scheduler") / "address.json"
        start("scheduler", "--port", "0", "--scheduler-file", card)
        eventually(lambda: card.exists() and card.read_text().rstrip().endswith("}"))
        address = json.loads(card.read_text())["address"]
        workers = [start("worker", address, "--no-nanny", "--nthreads", "1") for _ in range(2)]
        with distributed.Client(address, set_as_default=False) as client:
            client.wait_for_workers(2, timeout=120)
        yield Cluster(address, {worker.pid: worker for worker in workers})


def test_one_item_uses_every_machine_and_tells_its_progress(dask, tmp_path):
    seen = []
    remote = Runner(scheduler=dask.address, cache=False, progress=lambda *told: seen.append(told))
    items = [("a", (tmp_path / "a", tmp_path / "b")), ("b", ("slow",) * 12)]
    (_, (workers, _)), (_, (slow, _)) = remote.run(toy_stages.shared_out, items, label="test")
    assert (len(set(workers)), slow) == (2, ["a SLOW"] * 12)
    assert "parts" in {label for label, *_ in seen}


def test_a_worker_that_joins_late_gets_work(monkeypatch):
    threads = {"first": 1}
    monkeypatch.setattr(cluster, "_RECOUNT_SECONDS", 0)
    slots = cluster._Slots(Mock(nthreads=lambda: threads))
    before, threads["late"] = slots(), 8
    assert slots() - before >= 8


@pytest.mark.filterwarnings("error:Sending large graph")
def test_a_long_log_travels_compressed(dask):
    log = "(assert true)\n" * 1_000_000
    [(_, result)] = Runner(scheduler=dask.address, cache=False).map(len, [("", log)], label="test")
    assert result == len(log)


def test_a_cluster_that_loses_a_worker_writes_the_same_bytes_as_this_machine(dask, demo_runs, tmp_path):
    killed = []
    with distributed.Client(dask.address, set_as_default=False) as client:
        pids = client.run(os.getpid)

        def kill_a_busy_worker(label, finished, total):
            if 0 < finished < total and not killed:
                busy = [address for address, jobs in client.processing().items() if jobs]
                for address in busy[:1]:
                    killed.append(dask.workers[pids[address]])
                    killed[0].kill()

        remote = Runner(scheduler=dask.address, cache=False, progress=kill_a_busy_worker)
        summary = lift_programs([demo_runs], tmp_path / "remote", verify=False, runner=remote)
    assert [worker.wait() for worker in killed] == [-signal.SIGKILL]
    assert (summary.failures, summary.done) == ((), len(list(demo_runs.iterdir())))
    lift_programs([demo_runs], tmp_path / "local", verify=False, runner=Runner(0))
    assert contents(tmp_path / "remote") == contents(tmp_path / "local")


def test_a_worker_with_other_code_computes_nothing(dask, monkeypatch):
    monkeypatch.setattr(cluster, "code_version", lambda: "another")
    [(_, result)] = Runner(scheduler=dask.address).map(toy_stages.moody, [("a", "a")], label="test")
    assert result.problem == "a worker has other versions than this machine"
