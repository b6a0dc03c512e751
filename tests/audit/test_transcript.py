"""Conversations with Z3 that are had again."""

from contextlib import closing

import pytest

from lift import cache
from lift.audit.transcript import Transcript
from lift.smt.solver import own_z3

pytestmark = pytest.mark.usefixtures("empty_cache")

START, ASK = "(declare-const x Int)", "(check-sat)"


def answers(*scripts):
    with closing(Transcript(own_z3())) as transcript:
        return [transcript.ask(script).strip() for script in scripts]


def test_the_same_conversation_needs_no_solver(monkeypatch):
    first = answers(START, ASK, "(assert (< x x))", ASK)
    monkeypatch.setattr("lift.audit.transcript.LazySolver", None)
    assert answers(START, ASK, "(assert (< x x))", ASK) == first == ["", "sat", "", "unsat"]
    with cache.in_use(False), pytest.raises(TypeError):
        answers(START)


def test_a_new_question_is_answered_in_the_light_of_the_kept_ones():
    assert answers(START, "(assert (> x 0))", "(assert (< x 5))", ASK)[-1] == "sat"
    assert answers(START, "(assert (> x 0))", "(assert (< x 1))", ASK)[-1] == "unsat"
