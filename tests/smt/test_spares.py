from contextlib import closing

import pytest

from lift.smt import spares
from lift.smt.replay import replay_alone
from lift.smt.solver import SolverFailure
from lift.smt.spares import LazySolver

SEEDED = "(set-option :smt.random_seed 7)"
SEED = "(get-option :smt.random_seed)"


@pytest.fixture(autouse=True)
def kept(monkeypatch):
    monkeypatch.setattr(spares, "_spares", kept := [])
    yield kept
    spares.end_spares()


def talk(*scripts):
    with closing(LazySolver()) as solver:
        return [solver.ask(script).strip() for script in scripts][-1]


def test_a_spare_gives_the_proof_that_a_new_solver_does(kept):
    script = "(declare-fun f (Int) Int)(assert (forall ((x Int)) (! (> (f x) x) :pattern ((f x)))))"
    goal = "(assert (exists ((y Int)) (< (f (f y)) y)))"
    first, second = (replay_alone(script, goal).proof.text for _ in range(2))
    assert (first, len(kept)) == (second, 1)


def test_a_spare_words_an_error_as_a_new_solver_does():
    assert talk("(assert x)") == talk("(assert x)") == '(error "unknown constant x")'


@pytest.mark.parametrize("earlier", [[SEEDED], ["(push)", SEEDED], ["(push)" + SEEDED]])
def test_no_option_reaches_the_next_conversation(earlier):
    assert talk(*earlier, SEED) == "7"
    assert talk(SEED) == "0"


def test_no_limit_reaches_the_next_conversation(kept):
    talk("(push)(set-option :rlimit 50)")
    assert (talk("(get-option :rlimit)"), len(kept)) == ("0", 1)


def test_a_solver_that_failed_or_worked_hard_is_not_kept(kept, monkeypatch):
    with pytest.raises(SolverFailure):
        talk("(exit)")
    monkeypatch.setattr(spares, "_LIGHT_WORK", 0)
    talk("(check-sat)")
    assert kept == []
