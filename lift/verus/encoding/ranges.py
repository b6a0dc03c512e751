"""vstd's model of a `for` loop over a range."""

from collections.abc import Iterable, Iterator, Sequence

from lift.smt.sorts import Sorts
from lift.smt.terms import Binder, Term, rebuild, subterms
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.library import mentions_iterator
from lift.verus.encoding.quantifiers import Role, role
from lift.verus.encoding.symbols import Sense, decode, sense, unwrapped

UNNAMED_ITERATOR = "VERUS_ghost_iter"
"""What the `for` macro calls the iterator of a loop whose author gave it no name."""

ITERATOR = "vstd::std_specs::iter::VerusForLoopWrapper"
REMAINING = "vstd::std_specs::iter::IteratorSpec::remaining"
_FORWARD = "::spec_forward_checked_int"
_RANGE = "core::ops::range::Range"


def are_described(sorts: Sorts) -> bool:
    """Whether a log's loops have a range's length and elements as invariants, as before 0.2026.08.02."""
    return sorts.rank("vstd!std_specs.iter.IteratorSpec.initial_value_relation.?") is not None


def counts_a_range(axiom: Binder, values: Sequence[Term], axioms: Axioms) -> bool:
    """Whether an instance is of a fact about the closure that gives the elements of a `for` loop's range."""
    if role(axiom) is not Role.FACT:
        return False
    closures = (term for term in map(unwrapped, values) if sense(term) is Sense.CLOSURE)
    bodies = filter(None, (axioms.closure(closure.op) for closure in closures))
    is_range_ = any(decode(term.op).path.endswith(_FORWARD) for term in subterms(*bodies))
    return is_range_ and any(map(mentions_iterator, values))


def is_range(term: Term) -> bool:
    symbol = decode(term.op)
    return (symbol.sense, symbol.path) == (Sense.CONSTRUCTOR, _RANGE)


def count_of(iterator: Term, models: Iterable[Term]) -> Term | None:
    """`iterator.index@`, if one of some terms shows how that is encoded."""
    fields = (term for term in models if (decode(term.op).path, decode(term.op).name) == (ITERATOR, "index"))
    return next((rebuild(field, [iterator]) for field in fields), None)


def elements(boxes: Iterable[Term], models: Sequence[Term]) -> Iterator[Term]:
    """All that each boxed iterator or range yields, at the types at which some terms ask that."""
    for box in boxes:
        for call in models:
            path = decode(call.op).path
            is_seq = path.startswith("vstd::std_specs::iter::") and path.endswith("::seq")
            if path == REMAINING if is_range(box.args[0]) else is_seq:
                yield rebuild(call, [*call.args[:-1], box])
