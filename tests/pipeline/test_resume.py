"""The real command, stopped in each way that a machine stops one."""

import os
import resource
import signal
import subprocess
import sys

import psutil
import pytest
from demo_data import contents
from waiting import ended, eventually

from lift import Runner, lift_programs

NAMES = ("running_max", "seating", "triangle")


@pytest.fixture(scope="module")
def expected(demo_runs, tmp_path_factory):
    out = tmp_path_factory.mktemp("expected")
    lift_programs([demo_runs / name for name in NAMES], out, verify=False, runner=Runner(0))
    return contents(out)


def start(demo_runs, out, **options):
    inputs = [demo_runs / name for name in NAMES]
    command = [sys.executable, "-m", "lift", "lift", *inputs, "--no-verify", "--jobs", "1", "--out", out]
    return psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **options)


def published(out):
    return [name for name in contents(out) if not name.startswith(".vcot")]


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -signal.SIGKILL)])
def test_a_stopped_run_leaves_no_file_or_solver_and_a_rerun_the_same_bytes(
    demo_runs, expected, tmp_path, empty_cache, stop, status
):
    family = []

    def is_solving():
        family[:] = driver.children(recursive=True)
        return len(family) > 1 and any(empty_cache.glob("results/*/[!.]*"))

    # A shell that starts the tests in the background has them ignore Ctrl-C.
    with start(
        demo_runs, tmp_path, preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    ) as driver:
        eventually(is_solving)
        os.kill(driver.pid, stop)
        assert "Traceback" not in driver.stderr.read()
        assert driver.wait() == status
    eventually(lambda: all(ended(process.pid) for process in family))
    assert not published(tmp_path)
    lift_programs([demo_runs / name for name in NAMES], tmp_path, verify=False, runner=Runner(0))
    assert contents(tmp_path) == expected


def test_a_write_that_fails_is_one_message_and_publishes_nothing(demo_runs, expected, tmp_path):
    with start(
        demo_runs, tmp_path, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (3000, 3000))
    ) as driver:
        said = driver.stderr.read()
        assert driver.wait() == 2
    assert said.count("error:") == 1 and "Free some space" in said and "Traceback" not in said
    assert not published(tmp_path)


def test_two_runs_share_a_cache(demo_runs, expected, tmp_path, empty_cache):
    with start(demo_runs, tmp_path / "a") as first, start(demo_runs, tmp_path / "b") as second:
        assert first.wait() == second.wait() == 0
    assert contents(tmp_path / "a") == contents(tmp_path / "b") == expected
