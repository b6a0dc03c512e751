import subprocess
import sys

import psutil
import pytest
from waiting import ended, eventually

from lift.smt.replay import Replay, replay, replay_alone, retry
from lift.smt.script import queries
from lift.smt.session import CORE, WITH_CORES, WITH_PROOFS, Refusal, Session, Status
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
    result = replay_alone(SCRIPT, TRUE_GOAL)
    proof = result.proof
    assert proof.root.conclusion is FALSE
    in_dag = sorted(smtlib(node.bindings[0]) for node in nodes(proof.root) if node.rule == "quant-inst")
    found = list(proof.instantiations())
    assert in_dag == sorted(smtlib(instance.bindings["x"]) for instance in found) == ["(f a)", "a"]
    assert {instance.qid for instance in found} == {"grows"}
    assert len(proof.assertions()) == 2


def outcomes(*goals, **limit):
    with Session(WITH_PROOFS + SCRIPT) as session:
        return [replay(session, goal, **limit).outcome for goal in goals]


def test_a_goal_that_is_not_proved_does_not_stop_the_others():
    assert outcomes(FALSE_GOAL, "(assert (nonsense))", TRUE_GOAL) == ["unknown", "error", "proved"]


def test_the_resource_limit_counts_each_goal_afresh():
    assert outcomes(*[TRUE_GOAL] * 40, rlimit=3000) == ["proved"] * 40


@pytest.mark.parametrize(
    ("script", "goal", "rlimit", "status"),
    [
        (SCRIPT, TRUE_GOAL, 3000, Status.UNSAT),
        (SCRIPT, FALSE_GOAL, 3000, Status.UNKNOWN),
        (SCRIPT, TRUE_GOAL, 1, Status.EXHAUSTED),
        ("(declare-const a Int)", "(assert (> a 0))", 3000, Status.SAT),
    ],
)
def test_a_check_says_why_it_ended(script, goal, rlimit, status):
    with Session(script) as session:
        assert session.check(goal, rlimit=rlimit).status is status


def test_a_core_names_the_assumptions_that_were_needed_and_a_refusal_is_no_verdict():
    with Session(f"{WITH_CORES}(declare-const p Bool)(declare-const q Bool)") as session:
        assert session.check("(assert (not q))", rlimit=0, assuming="pq", then=CORE).core == ["q"]
        with pytest.raises(Refusal, match="unknown constant"):
            session.check("(assert false)(assert unsat)", rlimit=0)
        assert session.check(rlimit=0, assuming="pq").status is Status.SAT


@pytest.mark.parametrize(("behaviour", "outcome"), [("exec sleep 60", "timeout"), ("true", "crash")])
def test_a_solver_that_fails_is_replaced(monkeypatch, behaviour, outcome):
    commands, start, ask = iter([["/bin/sh", "-c", behaviour], None]), Solver.__init__, Solver.ask
    monkeypatch.setattr(Solver, "__init__", lambda self, **_: start(self, next(commands)))
    monkeypatch.setattr(Solver, "ask", lambda self, script: ask(self, script, 3))
    assert outcomes(TRUE_GOAL, TRUE_GOAL) == [outcome, "proved"]


def test_a_retry_proves_from_the_core_alone():
    (query,) = queries(SCRIPT + "(push)(check-sat)")
    failure = Replay("unknown")
    assert "grows" in retry(query, TRUE_GOAL, failure).proof.text
    assert retry(query, FALSE_GOAL, failure) is failure


@pytest.mark.parametrize("is_exhausted", [False, True])
def test_nonlinear_arithmetic_is_tried_unless_the_first_try_ran_out_of_resources(monkeypatch, is_exhausted):
    (query,) = queries(f"(set-option :smt.arith.nl false){SCRIPT}(push)(check-sat)")
    scripts = []
    monkeypatch.setattr("lift.smt.replay.replay_alone", lambda s, *_: scripts.append(s) or Replay("unknown"))
    retry(query, TRUE_GOAL, Replay("unknown", is_exhausted=is_exhausted))
    assert any("smt.arith.nl true" in script for script in scripts) is not is_exhausted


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
