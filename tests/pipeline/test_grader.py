"""`lift.Grader` as a trainer uses it: forked, copied, set up wrongly, and given whatever a model wrote."""

import copy
import multiprocessing
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ProcessPoolExecutor
from textwrap import dedent

import cloudpickle
import pytest
import toy_stages
from waiting import ended, eventually

import lift
from lift import Grader, Runner, VcotError
from lift.pipeline.execution import executors

PROGRAM = """use vstd::prelude::*;
verus! {
spec fn sum(n: nat) -> nat decreases n { if n == 0 { 0 } else { 2 + sum((n - 1) as nat) } }
proof fn doubles(n: nat)
    ensures sum(n) == 2 * n,
    decreases n,
{
    if n > 0 { doubles((n - 1) as nat); }
}
}
fn main() {}
"""
TASK = "type/lemma/p_lemma"


@pytest.fixture(scope="module")
def dataset(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trainer")
    (folder / "p.rs").write_text(PROGRAM)
    lift.mask_programs([folder / "p.rs"], folder / "out", verify=False, runner=Runner(0))
    return folder / "out"


@pytest.fixture(scope="module")
def grader(dataset):
    with Grader(dataset, runner=Runner(1)) as shared:
        yield shared


_PRELUDE = """
import gc, os, signal, sys, threading, time
from pathlib import Path
import lift

dataset, task, text = sys.argv[1:]
grader = lift.Grader(dataset, runner=lift.Runner(1))

def good(mark=""):
    return grader.reward([text + "//" + mark], [task]) == [1]

def folders():
    return set(Path(os.environ["TMPDIR"]).glob("vcot-*"))

def in_child(work):
    if not (child := os.fork()):
        signal.alarm(60)
        sys.exit(0 if work() else 1)  # not `os._exit`, so that all finalizers run
    assert os.waitpid(child, 0)[1] == 0
"""


def trainer(script, dataset, scratch, **options):
    """Start a script that has a `grader`, in a process of its own."""
    command = [sys.executable, "-c", _PRELUDE + dedent(script), dataset, TASK, PROGRAM]
    return subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, text=True, **options)


FORKS = {
    "the child grades": "assert good(); in_child(good)",
    "before first use": "in_child(good)",
    "while a thread grades": """
        found = []
        thread = threading.Thread(target=lambda: found.append(good("new")))
        thread.start()
        while not folders():
            time.sleep(0.001)
        in_child(good)
        thread.join()
        assert found == [True]
    """,
    "the child leaves the parent's workers alone": """
        assert good()
        before = folders()
        in_child(lambda: True)
        in_child(lambda: grader.close() is None)
        in_child(lambda: globals().pop("grader") and gc.collect() >= 0)
        assert good() and folders() == before != set()
    """,
}


@pytest.mark.verus
@pytest.mark.parametrize("script", FORKS.values(), ids=FORKS)
def test_both_sides_of_a_fork_can_grade(dataset, tmp_path, script):
    with trainer(dedent(script) + "\nassert good()", dataset, tmp_path, stderr=subprocess.PIPE) as process:
        assert (process.communicate()[1], process.returncode) == ("", 0)
    eventually(lambda: not list(tmp_path.iterdir()))


@pytest.mark.verus
def test_a_forked_child_does_not_keep_a_dead_parents_workers(dataset, tmp_path):
    script = """
        assert good() and folders()
        if os.fork():
            os.kill(os.getpid(), signal.SIGKILL)
        sys.stdin.read()
    """
    with trainer(script, dataset, tmp_path, stdin=subprocess.PIPE) as process:
        assert process.wait() == -signal.SIGKILL
        eventually(lambda: not list(tmp_path.iterdir()))


@pytest.mark.verus
def test_copies_grade_on_their_own_wherever_they_are(dataset, tmp_path, monkeypatch):
    monkeypatch.chdir(dataset.parent)
    told, lock = [], threading.Lock()
    runner = Runner(0, progress=lambda *counts: told.append((lock, counts)), effort=lambda *_: None)
    with Grader(dataset.name, runner=runner) as first:
        monkeypatch.chdir(tmp_path)
        unused = [pickler.dumps(first.reward) for pickler in (pickle, cloudpickle)]
        assert first.reward([PROGRAM], [TASK]) == [1]
        # `datasets` tells by a hash of the pickle whether it has mapped a function before.
        assert [pickler.dumps(first.reward) for pickler in (pickle, cloudpickle)] == unused
        told.clear()
        assert pickle.loads(unused[0])([PROGRAM], [TASK]) == [1] and not told
        assert copy.deepcopy(first.reward)([PROGRAM], [TASK]) == [1] and told


@pytest.mark.verus
@pytest.mark.parametrize("method", ["fork", "spawn"])
def test_a_reward_goes_to_other_processes(grader, method):
    assert grader.reward([PROGRAM], [TASK]) == [1]
    with ProcessPoolExecutor(1, multiprocessing.get_context(method)) as pool:
        assert pool.submit(grader.reward, [PROGRAM, "No."], [TASK] * 2).result(120) == [1, 0]


@pytest.mark.parametrize("is_noticed", [True, False])
def test_workers_that_died_while_idle_cost_no_attempt(tmp_path, monkeypatch, is_noticed):
    (together := tmp_path / "4").mkdir()
    with Runner(4, cache=False).session() as runner:
        workers = {pid for _, pid in runner.map(toy_stages.gathered, [("", together)] * 4, label="")}
        for pid in workers:
            os.kill(pid, signal.SIGKILL)
        eventually(lambda: all(map(ended, workers)))
        if is_noticed:  # Then the job may even kill a worker of its own.
            stage, item = toy_stages.dies_once, tmp_path / "died"
        else:  # as when they are still dying
            stage, item = toy_stages.gathered, together
            monkeypatch.setattr(executors._Worker, "has_died", lambda _: False)
        [(_, pid)] = runner.map(stage, [("", item)], label="")
    assert len(workers) == 4 and isinstance(pid, int) and pid not in workers


@pytest.mark.parametrize(
    "setting",
    [
        *({"jobs": jobs} for jobs in (-1, "2", 1.5, True)),
        *({name: 8786} for name in ("scheduler", "progress", "effort")),
        {"cache": "no"},
    ],
    ids=str,
)
def test_a_runner_refuses_a_bad_setting(setting):
    with pytest.raises(VcotError, match=f"`{next(iter(setting))}`") as caught:
        Runner(**setting)
    assert caught.value.remedy


@pytest.mark.verus
@pytest.mark.parametrize(
    ("variable", "value"), [("VCOT_CACHE_MB", "2G"), ("VCOT_CACHE", __file__), ("VCOT_UNCONFINED", "yes")]
)
def test_a_bad_variable_raises_at_once(dataset, monkeypatch, variable, value):
    monkeypatch.setenv(variable, value)
    with pytest.raises(VcotError, match=variable) as caught:
        Grader(dataset)
    assert caught.value.remedy


@pytest.mark.verus
def test_a_dataset_without_tasks_raises_at_once(tmp_path):
    for name in ("org", "type"):
        (tmp_path / name).mkdir()
    with pytest.raises(VcotError, match="has no tasks"):
        Grader(tmp_path)


MISUSES = {
    "`runner` is 4": lambda _, dataset: Grader(dataset, runner=4),
    "`dataset` is None": lambda *_: Grader(None),
    "has no split 'train'.*'test'": lambda grader, _: grader.prompts("train"),
    "2 completions and 1 task": lambda grader, _: grader.reward(["a", "b"], [TASK]),
    "no list of task ids": lambda grader, _: grader.reward(completions=["a"], prompts=["b"]),
    "task ids": lambda grader, _: grader.reward(["a"] * len(TASK), TASK),
    "no list of completions": lambda grader, _: grader.reward("a", [TASK]),
    "has no task 'nowhere'": lambda grader, _: grader.reward([""], ["nowhere"]),
    "has no task \\[": lambda grader, _: grader.grade([TASK], "a"),
    "neither text nor a chat": lambda grader, _: grader.reward([[17, 4]], [TASK]),
    "is not text": lambda grader, _: grader.grade(TASK, {"p.rs": b"a"}),
}


@pytest.mark.verus
@pytest.mark.parametrize(("problem", "call"), MISUSES.items(), ids=MISUSES)
def test_a_misuse_raises_with_a_remedy(grader, dataset, problem, call):
    with pytest.raises(VcotError, match=problem) as caught:
        call(grader, dataset)
    assert caught.value.remedy


def said(content, role="assistant"):
    return {"role": role, "content": content}


@pytest.mark.verus
def test_an_empty_completion_gets_nothing_even_if_no_worker_can_start(dataset, monkeypatch):
    empty = ["", " \n", None, [], [{}], [said(None)], [said("")], [said([])], [said([{"type": "image"}])]]
    empty += [[{"role": "assistant", "tool_calls": []}], [said(PROGRAM, "tool")], [said(PROGRAM), said("")]]
    monkeypatch.setattr(executors, "_SERVE", "")
    with Grader(dataset, runner=Runner(1)) as broken:
        assert broken.reward([*empty, PROGRAM], [TASK] * (len(empty) + 1)) == [0] * len(empty) + [None]


@pytest.mark.verus
def test_the_answer_of_a_chat_is_the_text_of_the_models_last_message(grader):
    parts = [
        {"type": "text", "text": PROGRAM[:50]},
        {"type": "image"},
        {"type": "text", "text": PROGRAM[50:]},
    ]
    chats = [[said(parts)], [said("No."), said(PROGRAM), said("ok", "tool")], said(PROGRAM)]
    assert grader.reward(completions=chats, task_id=[TASK] * 3, trainer_state=None) == [1] * 3
    assert grader.grade(TASK, None).reward == 0
