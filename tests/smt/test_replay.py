import subprocess
import sys

import psutil
import pytest
from waiting import ended, eventually

from lift.smt.replay import replay
from lift.smt.retry import insist, retry
from lift.smt.script import queries
from lift.smt.solver import Solver, SolverFailure
from lift.smt.spares import LazySolver
from lift.smt.terms import FALSE, smtlib

SCRIPT = """(set-option :auto_config false) (set-option :smt.mbqi false)
(declare-fun f (Int) Int) (declare-fun unused (Int) Int) (declare-const a Int)
(assert (forall ((x Int)) (! (> (f x) x) :pattern ((f x)) :qid grows)))
(assert (forall ((x Int)) (! (> (unused x) 0) :pattern ((unused x)) :qid spare)))"""
TRUE_GOAL = "(assert (not (> (f (f a)) a)))"
FALSE_GOAL = "(assert (not (> (f a) 7)))"


def nodes(root):
    found = [root]
    for node in found:
        found += [premise for premise in node.premises if premise not in found]
    return found


def test_a_proof_is_a_dag_whose_instances_can_be_read_without_it():
    (result,) = replay(SCRIPT, [TRUE_GOAL])
    proof = result.proof
    assert proof.root.conclusion is FALSE
    in_dag = sorted(smtlib(node.bindings[0]) for node in nodes(proof.root) if node.rule == "quant-inst")
    found = list(proof.instantiations())
    assert in_dag == sorted(smtlib(instance.bindings["x"]) for instance in found) == ["(f a)", "a"]
    assert {instance.qid for instance in found} == {"grows"}
    assert len(proof.assertions()) == 2


def test_a_goal_that_is_not_proved_does_not_stop_the_others():
    results = replay(SCRIPT, [FALSE_GOAL, "(assert (nonsense))", TRUE_GOAL])
    assert [result.outcome for result in results] == ["unknown", "error", "proved"]


def test_the_resource_limit_counts_each_goal_afresh():
    assert [result.outcome for result in replay(SCRIPT, [TRUE_GOAL] * 40, rlimit=3000)] == ["proved"] * 40
    assert next(replay(SCRIPT, [TRUE_GOAL], rlimit=1)).outcome == "unknown"


@pytest.mark.parametrize(("behaviour", "outcome"), [("exec sleep 60", "timeout"), ("true", "crash")])
def test_a_solver_that_fails_is_replaced(behaviour, outcome):
    commands = iter([["/bin/sh", "-c", behaviour], None])
    results = replay(SCRIPT, [TRUE_GOAL] * 2, seconds=3, start=lambda: Solver(next(commands)))
    assert [result.outcome for result in results] == [outcome, "proved"]


def test_a_retry_proves_from_the_core_alone():
    (query,) = queries(SCRIPT + "(push)(check-sat)")
    assert "grows" in retry(query, TRUE_GOAL).proof.text
    assert retry(query, FALSE_GOAL) is None


def test_goals_after_a_hard_one_are_still_proved():
    (query,) = queries(SCRIPT + "(push)(check-sat)")
    results = insist(query, [TRUE_GOAL, FALSE_GOAL, TRUE_GOAL])
    assert [result.outcome for result in results] == ["proved", "unknown", "proved"]


def test_a_standby_solver_starts_again_after_a_crash():
    standby = LazySolver()
    with pytest.raises(SolverFailure):
        standby.ask("(exit)")
    assert standby.ask("(check-sat)") == "sat\n"
    standby.close()


def test_a_busy_solver_dies_with_its_parent():
    busy = [sys.executable, "-c", "import time; time.sleep(600)"]
    code = f"from lift.smt.solver import Solver; solver = Solver({busy}); print(flush=True); solver.ask('')"
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        parent.stdout.readline()
        (solver,) = psutil.Process(parent.pid).children()
        parent.kill()
    eventually(lambda: ended(solver.pid))
