"""The checks, a module each, by what they need. A check has its function's name, with hyphens.

A check takes a `Contract` if it is about one function's specification, and a `Case` otherwise. It may
conclude nothing from a question that `Prover` fails to settle. `examples.example` gives it arguments that
meet the preconditions, and `lemmas.lemma` a proof for Verus to check. A baseline knows a finding by the
function, item or task around its place; set `about` if it is about other text. To add a check:

1. List it below. The command, `--check`, the cache and the report follow from that.
2. Add functions that have the defect, and some that only look so, to `tests/audit/programs/`, and rows to
   the table of cases. Then run `python tests/record_runs.py tests/audit`.
3. Add a way to plant the defect to `benchmarks/defects.py`, and a row to `docs/audit.md`.
"""

import sys
from collections.abc import Callable, Iterable, Iterator

from lift.audit.case import Case, Subject
from lift.audit.checks.broken_specification import broken_specification
from lift.audit.checks.broken_task import broken_task
from lift.audit.checks.broken_trust import broken_trust
from lift.audit.checks.changed_code import changed_code
from lift.audit.checks.changed_specification import changed_specification
from lift.audit.checks.contradictory_axioms import contradictory_axioms
from lift.audit.checks.contradictory_invariants import contradictory_invariants
from lift.audit.checks.contradictory_precondition import contradictory_precondition
from lift.audit.checks.dead_guard import dead_guard
from lift.audit.checks.does_not_compile import does_not_compile
from lift.audit.checks.does_not_verify import does_not_verify
from lift.audit.checks.duplicate_task import duplicate_task
from lift.audit.checks.empty_lemma import empty_lemma
from lift.audit.checks.failed_certificate import failed_certificate
from lift.audit.checks.leaked_answer import leaked_answer
from lift.audit.checks.leap import leap
from lift.audit.checks.loose_specification import loose_specification
from lift.audit.checks.narrow_precondition import narrow_precondition
from lift.audit.checks.needless_hole import needless_hole
from lift.audit.checks.never_returns import never_returns
from lift.audit.checks.no_hole import no_hole
from lift.audit.checks.placeholder_definition import placeholder_definition
from lift.audit.checks.proves_false import proves_false
from lift.audit.checks.rests_on_trust import rests_on_trust
from lift.audit.checks.stray_hole import stray_hole
from lift.audit.checks.surviving_block import surviving_block
from lift.audit.checks.trivial_postcondition import trivial_postcondition
from lift.audit.checks.uncalled_lemma import uncalled_lemma
from lift.audit.checks.unproved_assumption import unproved_assumption
from lift.audit.checks.unproved_termination import unproved_termination
from lift.audit.checks.unsatisfiable import unsatisfiable
from lift.audit.checks.unstable_proof import unstable_proof
from lift.audit.checks.unused_step import unused_step
from lift.audit.checks.vacuous_exists import vacuous_exists
from lift.audit.checks.vacuous_lemma import vacuous_lemma
from lift.audit.checks.verifies_empty import verifies_empty
from lift.audit.checks.weak_specification import weak_specification
from lift.audit.contracts import Contract
from lift.audit.findings import Finding

Check = Callable[[Case], Iterator[Finding]]
ContractCheck = Callable[[Contract], Iterator[Finding]]

OF_SOURCE: tuple[Check, ...] = (
    does_not_compile,
    unproved_assumption,
    unproved_termination,
    empty_lemma,
    uncalled_lemma,
    changed_code,
    changed_specification,
    failed_certificate,
)
"""These need nothing but the input, and see more with Verus or logs."""

OF_CONTRACT: tuple[ContractCheck, ...] = (
    contradictory_precondition,
    unsatisfiable,
    trivial_postcondition,
    dead_guard,
    narrow_precondition,
    weak_specification,
    broken_specification,
    vacuous_lemma,
)
"""These are asked of each function, and need logs: those of a run, or Verus to write them."""

OF_LOGS: tuple[Check, ...] = (does_not_verify, leap, unstable_proof)
"""These need the SMT log."""

OF_SPECIFICATIONS: tuple[Check, ...] = (vacuous_exists, placeholder_definition, loose_specification)
"""These look at all contracts together."""

OF_RUNS: tuple[Check, ...] = (broken_trust, never_returns)
"""These find something only where functions may be run."""

OF_PLACED_LOGS: tuple[Check, ...] = (
    *OF_SPECIFICATIONS,
    *OF_RUNS,
    contradictory_axioms,
    contradictory_invariants,
    proves_false,
    rests_on_trust,
    unused_step,
)
"""These need the AIR and SST logs too, which tie a query to the source."""

OF_QUERIES: tuple[Check, ...] = (leap, unstable_proof, contradictory_invariants, proves_false)
"""Those of the above that take each function's queries by themselves."""

OF_TASKS: tuple[Check, ...] = (
    no_hole,
    duplicate_task,
    stray_hole,
    surviving_block,
    leaked_answer,
    broken_task,
)
"""These read a dataset's tasks."""

OF_EMPTY_ANSWERS: tuple[Check, ...] = (needless_hole, verifies_empty)
"""These need Verus."""

OF_VERDICT: tuple[Check, ...] = (does_not_compile, does_not_verify)
"""These give Verus's verdict, which the others take for granted. If there is one, they always run."""

OF_PROOFS: tuple[Check, ...] = (leap, unstable_proof, proves_false, unused_step)
"""These pass over a query that does not hold."""

OF_ORIGINAL: tuple[Check, ...] = (changed_code, changed_specification)
"""These need the program's original."""

OF_ANSWERS: tuple[Check, ...] = (leaked_answer, *OF_EMPTY_ANSWERS)
"""These pass over a task whose holes do not lead to its ground truth."""

ABOUT_CONTRACTS: tuple[Check | ContractCheck, ...] = (
    *(check for check in OF_CONTRACT if check is not broken_specification),
    loose_specification,
    uncalled_lemma,
)
"""What these find stays the same finding when the function's body changes."""


def name_of(check: Check | ContractCheck) -> str:
    return check.__name__.replace("_", "-")


def names_of(checks: Iterable[Check | ContractCheck]) -> list[str]:
    return list(map(name_of, checks))


def applicable(subject: Subject) -> list[str]:
    """Name the checks that have something to examine: some need tasks, an original or lifted steps."""
    idle = [
        *(() if subject.tasks else (*OF_TASKS, *OF_EMPTY_ANSWERS)),
        *(() if subject.original or subject.lacks_original else OF_ORIGINAL),
        *(() if subject.steps or subject.obligations else (failed_certificate,)),
    ]
    return [name for name in NAMES if name not in names_of(idle)]


SUMMARIES = {
    name_of(check): (sys.modules[check.__module__].__doc__ or "").partition("\n")[0]
    for group in (OF_SOURCE, OF_CONTRACT, OF_LOGS, OF_PLACED_LOGS, OF_TASKS, OF_EMPTY_ANSWERS)
    for check in group
}
NAMES = tuple(SUMMARIES)
USUAL = tuple(name for name in NAMES if name != name_of(unused_step))
"""Those that run unless others are asked for. To find unused steps takes many times as long as all these."""
