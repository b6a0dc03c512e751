import pytest

from lift.smt.pruning import pruned
from lift.smt.replay import replay_alone
from lift.smt.script import queries

DECLARED = "".join(f"(declare-fun {name} (Int) Int)" for name in "fgh") + "(declare-const on Bool)"


def axiom(qid, body, *patterns, variable="x"):
    notes = " ".join(f":pattern ({pattern})" for pattern in patterns)
    return f"(forall (({variable} Int)) (! {body} {notes} :qid {qid}))"


F = axiom("f", "(> (f x) 0)", "(f x)")
G = axiom("g", "(> (g x) 0)", "(g x)")

# The axioms, and the qids of those that stay for a goal about `f`.
CASES = {
    "one fires and one cannot": ([F, G], "f"),
    "one wakes another": ([G, axiom("f", "(> (f x) (g x))", "(f x)")], "gf"),
    "behind a guard": ([f"(=> on {F})", f"(=> on {G})"], "f"),
    "a pattern needs all its terms": ([axiom("m", "(> (f x) (g x))", "(f x) (g x)")], ""),
    "any pattern will do": ([axiom("m", "(> (f x) (g x))", "(g x)", "(f x)")], "m"),
    "a ground axiom brings its terms": ([G, "(= (g 1) 2)"], "g"),
    "no pattern": (["(forall ((x Int)) (! (> (h x) 0) :qid h))"], "h"),
    "in a conjunction": ([f"(and on {G})"], "g"),
    "its variable has an unused constant's name": ([axiom("f", "(> (f s) 0)", "(f s)", variable="s")], "f"),
}


@pytest.mark.parametrize(("axioms", "kept"), CASES.values(), ids=CASES)
def test_only_axioms_that_can_fire_stay(axioms, kept):
    context = DECLARED + "".join(f"(assert {formula})" for formula in axioms)
    own = "(declare-const s Int)(declare-const a Int)(assert (< (f a) 0))"
    (query,) = queries(f"(set-option :smt.mbqi false){context}(push){own}(check-sat)")
    lean = pruned(query)
    assert "".join(part[0] for part in lean.text.split(":qid ")[1:]) == kept
    assert lean.commands[lean.scope :] == query.commands[query.scope :]
    assert replay_alone(lean.text, "").outcome != "error"
