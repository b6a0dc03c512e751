"""The evaluator of specifications, against what Verus proves in `programs/values.rs`."""

import pytest

from lift.audit.case import Case, Subject
from lift.audit.evaluation.evaluator import Evaluator
from lift.audit.evaluation.functions import functions_of
from lift.verus.runs import load_run


@pytest.fixture(scope="module")
def outcome_of(audit_runs):
    run = load_run(audit_runs / "values")
    case = Case(Subject(run.program, run), with_verus=False)

    def outcome(name):
        (logged,) = [each for path, each in case.logged.items() if path.endswith(f"::{name}")]
        functions = functions_of(case, logged.sst)
        return Evaluator(functions).outcome(functions.get(logged.path).body, {})

    return outcome


@pytest.mark.parametrize("topic", ["division", "bits", "sequences", "collections", "data", "quantifiers"])
def test_it_agrees_with_verus(outcome_of, topic):
    assert outcome_of(f"holds_{topic}")[:2] == (True, True)


@pytest.mark.parametrize("what", ["index", "quotient", "cast"])
def test_what_verus_leaves_unspecified_has_no_value(outcome_of, what):
    assert outcome_of(f"unspecified_{what}") is None


def test_a_quantifier_that_was_only_sampled_is_marked_as_a_guess(outcome_of):
    assert not outcome_of("guessed_for_all_numbers").is_exact
