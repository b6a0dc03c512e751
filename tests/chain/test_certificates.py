from contextlib import closing

import pytest
from second_opinion import in_cvc5

from lift.chain.certificates import Certifier, check, checker, standalone
from lift.lifter.driver import lift_queries
from lift.render.writer import Writer
from lift.smt.reader import parse_term
from lift.smt.script import commands
from lift.smt.sorts import Sorts
from lift.smt.terms import app, number, substitute
from lift.verus.runs import load_run

DECLARATIONS = """(declare-fun at (Int) Int) (declare-const i Int) (declare-const n Int)
(declare-datatypes ((Option 0)) (((None) (Some (value Int)))))
(declare-const a Option) (declare-const b Option)"""
ALL = "(forall ((k Int)) (! (=> (< k n) (> (at k) 0)) :qid all))"
INSTANCE = f"(=> {ALL} (=> (< i n) (> (at i) 0)))"


@pytest.fixture(scope="module")
def solver():
    with closing(checker()) as started:
        yield started


@pytest.mark.parametrize(
    ("premises", "claim", "verdict"),
    [
        pytest.param([ALL, INSTANCE, "(< i n)"], "(> (at i) 0)", "passed", id="an instance"),
        pytest.param([ALL, INSTANCE, "(< i n)"], "(< (at i) 0)", "failed", id="a flipped comparison"),
        pytest.param([ALL, INSTANCE, "(< i n)"], "(> (at (- i 1)) 0)", "failed", id="a shifted index"),
        pytest.param([ALL, INSTANCE], "(> (at i) 0)", "failed", id="a missing side condition"),
        pytest.param([INSTANCE, "(< i n)"], "(> (at i) 0)", "failed", id="a missing quantifier"),
        pytest.param([ALL, "(< i n)"], "(> (at i) 0)", "failed", id="a missing instance"),
        pytest.param([ALL, "(= i n)"], ALL.replace("k n", "k i"), "passed", id="a quantifier over equals"),
        pytest.param([ALL], ALL.replace("k n", "k i"), "failed", id="a quantifier over others"),
        pytest.param(["(= (mod i 2) 1)"], "(= (mod (+ i 1) 2) 0)", "passed", id="a remainder"),
        pytest.param(["(= i (- 3))"], "(= (div i 2) (- 1))", "failed", id="division rounds down"),
        pytest.param(["(not (is-None a))", "(= b (Some (value a)))"], "(= a b)", "passed", id="datatypes"),
        pytest.param(["(= (value a) (value b))"], "(= a b)", "failed", id="another variant"),
    ],
)
def test_a_certificate_passes_only_if_its_claim_follows(solver, premises, claim, verdict):
    sorts = Sorts(commands(DECLARATIONS))
    script = Certifier(sorts).certificate([("", parse_term(p)) for p in premises], parse_term(claim))
    assert "(forall " not in script
    assert check(solver, script) == verdict
    assert (
        in_cvc5(standalone(script, "a\ntitle").replace(":status unsat", ":status unknown"))
        == {"passed": "unsat", "failed": "sat"}[verdict]
    )


def flipped(premises, claim):
    return premises, app(">", *claim.args)


def shifted(premises, claim):
    index = claim.args[0].args[0].args[-1]
    return premises, substitute(claim, {index: app("I", app("+", app("%I", index), number(1)))})


def without_the_precondition(premises, claim):
    return [premise for premise in premises if getattr(premise.source, "kind", "") != "requires"], claim


@pytest.mark.parametrize("damage", [flipped, shifted, without_the_precondition])
def test_a_damaged_step_of_a_real_chain_fails(case_runs, monkeypatch, damage):
    certify, target = Writer.certify, "assert(xs[n as int] < 100);"

    def damaged(self, name, title, premises, claim):
        return certify(
            self, name, title, *(damage(premises, claim) if title == target else (premises, claim))
        )

    monkeypatch.setattr(Writer, "certify", damaged)
    lifting = lift_queries(
        load_run(case_runs / "places"), wanted=lambda unit: unit.function.endswith("::pick")
    )
    verdicts = {note.text: note.certificate for outcome in lifting.outcomes for note in outcome.notes}
    assert verdicts[target] == "failed"


def test_cvc5_accepts_the_certificates_of_a_program(case_runs):
    lifting = lift_queries(load_run(case_runs / "awkward_places"), certificates=True)
    assert len(lifting.certificates) > 10
    assert {in_cvc5(script) for script in lifting.certificates.values()} == {"unsat"}
