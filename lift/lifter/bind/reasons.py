"""The short comment that says why a step holds."""

from collections.abc import Iterable, Sequence

from lift.chain.expressions import Expr
from lift.chain.steps import Assert, Kind, Premise, Step
from lift.chain.uses import Use
from lift.lifter.bind.lemmas import Passed
from lift.lifter.bind.reading import readable
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.site import Saved
from lift.lifter.passes.linear import ONE, factors
from lift.smt.terms import Term, conjuncts, subterms
from lift.verus.encoding.library import (
    ARRAY_VIEW,
    SEQ_INDEX,
    SEQ_LEN,
    VIEW,
    collection_function,
    is_array_code,
    is_model_of_std,
    is_set_view,
    source_name,
)
from lift.verus.encoding.quantifiers import Role, is_about_callable, is_vstds, written_in
from lift.verus.encoding.symbols import EXT_EQ, FUEL, RESOLVED, TYPE_SORTS, Sense, decode, sense, unwrapped
from lift.verus.encoding.types import is_type_parameter, is_typing, smt_types, typing
from lift.verus.obligations import Hypothesis
from lift.verus.scopes.layout import HYPOTHESES, Layout

Reason = tuple[str | Expr, ...]

_BUILT, _PART = "Seq::new", "a subrange"
#: How to speak of what one of vstd's functions says of a collection.
_ASPECTS = {"len": "length of", "index": "element of", "contains": "membership in", "dom": "domain of"}
_ASPECTS |= {"count": "count in", "view": "contents of", "finite": "finiteness of"}
# vstd renames its lemmas, so they are known by their trigger: which of its functions it applies, and which
# makes its first argument. A pair has one phrase, or one for "the same index or key" and one for the others.
_LAWS: dict[tuple[str, str], str | tuple[str, str]] = {
    ("len", "empty"): "an empty collection has no elements",
    ("len", "push"): "push adds one element",
    ("index", "push"): ("the pushed element is last", "push keeps earlier elements"),
    ("len", "update"): "an update keeps the length",
    ("index", "update"): ("the updated element has the new value", "an update keeps the other elements"),
    ("len", "subrange"): f"length of {_PART}",
    ("index", "subrange"): f"element of {_PART}",
    ("len", "add"): "concatenation adds the lengths",
    ("index", "add"): "element of a concatenation",
    ("len", "new"): f"length of {_BUILT}",
    ("index", "new"): f"element of {_BUILT}",
    ("len", "filter"): "filter adds no elements",
    ("index", "filter"): "filter keeps only elements that pass",
    ("contains", "empty"): "an empty collection contains nothing",
    ("contains", "insert"): ("the inserted element is a member", "insert keeps the other members"),
    ("contains", "remove"): ("the removed element is no member", "remove keeps the other members"),
    ("contains", "union"): "membership in a union",
    ("contains", "intersect"): "membership in an intersection",
    ("contains", "difference"): "membership in a difference",
    ("len", "insert"): "size after insert",
    ("len", "remove"): "size after remove",
    ("index", "insert"): ("the inserted key has the new value", "insert keeps the other keys"),
    ("index", "remove"): "remove keeps the other keys",
    ("dom", "insert"): "insert adds its key to the domain",
    ("dom", "remove"): "remove takes its key from the domain",
    ("dom", "empty"): "the empty map has no keys",
}
#: The most characters of a formula, or of a list of values, that a comment quotes.
_SHORT = 35


def reason(step: Step, scope: Scope, layout: Layout | None) -> Reason:
    use = step.use
    if isinstance(step, Assert) and step.because:
        *first, last = dict.fromkeys(_premise(premise, step, scope, layout) for premise in step.because)
        return ("from ", *_listed(first), " and ", last) if first else ("from ", last)
    if use is None:
        return step.reason or ("case split",)
    shown = [value for value in step.values if scope.sorts.of(value) not in (*TYPE_SORTS, FUEL)]
    values, name = _listed(_quoted(shown, step, scope)), statement_name(use, layout)
    for general in (_BUILT, _PART):
        if name.endswith(general) and (builder := _builder(step.claim) or _dropped(use)):
            name = name.removesuffix(general) + builder
    match step.kind:
        case Kind.FORALL:
            return ("for arbitrary ", *values)
        case Kind.CHOOSE:
            return (f"exists by {name.removeprefix('by ')}",)
        case Kind.WITNESS:
            what = "witness" if use.quantifier.op == "exists" else "counterexample"
            return (*(values or ["this"]), f" is a {what}")
        case Kind.CONCLUSION:
            return ("equal in every part" if use.head and use.head.op == EXT_EQ else name,)
        case Kind.TRIGGER:
            return ("a trigger for the next step",)
    is_short = sum(part.size if isinstance(part, Expr) else len(part) for part in values) < _SHORT
    return (name, " at ", *values) if values and is_short and not use.is_axiom else (name,)


def _builder(claim: Term) -> str:
    """What stands for `Seq::new` or `subrange` in the claim of one of its laws, such as `map_values`."""
    while claim.op == "=>":
        claim = claim.args[1]
    if claim.op != "=" or (read := unwrapped(claim.args[0])).op not in (SEQ_LEN, SEQ_INDEX):
        return ""
    subject = unwrapped(read.args[2])
    if subject.op == ARRAY_VIEW or _is_array(subject):
        return "an array"
    symbol = decode(subject.op)
    is_named = symbol.sense is Sense.CALL and symbol.name not in ("new", "view", "index", "subrange")
    return symbol.name if is_named else ""


def _dropped(use: Use) -> str:
    """The shorter name of the subrange that a law is about, if it lacks just one element."""
    if collection_function(part := _subject(use.triggers[0][0])) != "subrange":
        return ""
    start, end = (factors((bound, 1)) for bound in part.args[-2:])
    lengths = [term for term in end if sense(unwrapped(term)) is Sense.CALL and end[term] == 1]
    if [decode(unwrapped(term).op).name for term in lengths] != ["len"] or len(end) > 1 + (ONE in end):
        return ""
    is_own = unwrapped(unwrapped(lengths[0]).args[-1]) is unwrapped(part.args[-3])
    ways = {(None, -1): "drop_last", (1, None): "drop_first"}
    return ways.get((start.get(ONE), end.get(ONE)), "") if is_own and start.keys() <= {ONE} else ""


def _is_array(sequence: Term) -> bool:
    return sequence.op == VIEW and smt_types(sequence.args[:2])[0].name == "array"


def _listed(parts: Iterable[str | Expr]) -> Reason:
    return tuple(piece for part in parts for piece in (", ", part))[1:]


def _quoted(terms: Sequence[Term], step: Step, scope: Scope) -> list[Expr]:
    """A comment is no reason to take a snapshot, so it may name only those that its step does."""
    found = [expr for term in terms if (expr := readable(term, scope))]
    saved = {part for part in subterms(*found) if isinstance(part.origin, Saved | Passed)}
    return found if len(found) == len(terms) and saved.issubset(subterms(step.expr)) else []


def _premise(premise: Premise, step: Step, scope: Scope, layout: Layout | None) -> str | Expr:
    """Quote a short condition. Invariants and steps are only named: a task may ask for them."""
    source = premise.source
    if not isinstance(source, Hypothesis):
        return "the steps above"
    quoted = _quoted([premise.formula], step, scope) if source.kind in ("requires", "condition") else []
    return quoted[0] if quoted and quoted[0].size <= _SHORT else f"the {hypothesis_name(source, layout)}"


def hypothesis_name(hypothesis: Hypothesis, layout: Layout | None) -> str:
    if layout and hypothesis.origin:
        return layout.describe(hypothesis.origin)
    return HYPOTHESES.get(hypothesis.kind, "hypothesis")


def is_routine(premise: Premise) -> bool:
    """Whether a hypothesis or an assumption is the encoding's, and nothing for a reader to look up."""
    source, formula = premise.source, premise.formula
    if isinstance(source, Hypothesis):
        formula = source.term
        if source.kind in ("typing", "merge", "reveal") or formula.op == RESOLVED or typing(formula):
            return True
    return is_typing(formula)


def statement_name(use: Use, layout: Layout | None = None) -> str:
    """What a reader calls the quantifier that a use is of."""
    if use.chosen:
        return "the chosen value meets its condition"
    if not use.is_axiom:
        if isinstance(use.source, Hypothesis):
            return hypothesis_name(use.source, layout)
        if use.source and use.source.head and sense(use.source.head) is Sense.APPLY:
            return f"definition of {written_in(use.quantifier.qid)}"
        return "the goal's hypothesis" if use.source is None else statement_name(use.source, layout)
    if use.counts_a_range:
        return (
            "length of the range" if use.triggers[0][0].op == SEQ_LEN else "the loop counts through its range"
        )
    if is_about_callable(use.quantifier):
        return f"postcondition of {written_in(use.quantifier.qid)}"
    if use.role is Role.FACT:
        qid = use.quantifier.qid
        return (_law(use) or _topic(use)) if is_vstds(qid) else f"by {written_in(qid)}"
    head = decode(use.head.op if use.head else "")
    if head.sense is Sense.APPLY:
        return "the body of the closure"
    if head.sense is Sense.ENSURES and layout and head.path == layout.unit.path:
        return "induction hypothesis"
    part = {Sense.ENSURES: "postcondition", Sense.REQUIRES: "precondition"}.get(head.sense, "definition")
    return f"{part} of {'=~=' if head.sense is Sense.EXT_EQUAL else source_name(head.name)}"


def _subject(term: Term) -> Term:
    """The first argument of a call that is not a type."""
    inner = next((unwrapped(arg) for arg in term.args if not is_type_parameter(arg)), term)
    return _subject(inner) if inner is not term and is_set_view(inner) else inner


def _law(use: Use) -> str | None:
    """What one of vstd's common lemmas says."""
    for trigger in use.quantifier.patterns:
        subject = _subject(trigger[0])
        if [collection_function(term) for term in (subject, *trigger[1:])] == ["subrange", "subrange"]:
            return "two subranges with one start agree"
        if trigger[0].op == SEQ_LEN and _is_array(subject):
            return "length of an array"
        pair = collection_function(trigger[0]), collection_function(subject)
        if pair == ("index", "new") and trigger[0].op != SEQ_INDEX:
            return "the value at a key"
        phrase = _LAWS.get(pair)
        if isinstance(phrase, tuple):
            equated = any(guard.op == "=" for guard in use.guards)
            return phrase[0] if equated or trigger[0].args[-1] in subject.args else phrase[1]
        if phrase and len(trigger) == len(conjuncts(use.conclusion)) == 1:
            return phrase
    return None


def _topic(use: Use) -> str:
    """What any other lemma of vstd is about, by its trigger. An axiom's name tells a reader less."""
    name, terms = written_in(use.quantifier.qid), [unwrapped(t) for p in use.quantifier.patterns for t in p]
    if not (calls := [term for term in terms if sense(term) is Sense.CALL]):
        return f"by {name}" if name.startswith("lemma_") else "a law of vstd"
    if any(map(is_array_code, subterms(*calls))):
        return "what the assignment does"
    if is_model_of_std(decode(calls[0].op).path):
        return "what the call ensures"
    outer, inner = (source_name(decode(term.op).name) for term in (calls[0], _subject(calls[0])))
    if outer in _ASPECTS and sense(_subject(calls[0])) is Sense.CALL and inner != "view":
        return f"{_ASPECTS[outer]} {inner}"
    if name.startswith(("lemma_", f"{inner}_", f"{outer}_")):
        return f"by {name}"
    return f"{_ASPECTS[outer]} the value" if outer in _ASPECTS else f"a law of {outer}"
