"""What the quantifiers of a log are to a reader, told by their qids and their shapes."""

import re
from enum import Enum
from functools import lru_cache

from lift.kernel.symbols import FUEL_ON, closure_defined
from lift.smt.script import Command, Query
from lift.smt.terms import Binder, Term
from lift.verus.encoding.symbols import FUEL_DEFAULTS, Sense, decode

#: Those of the axioms which say that an array literal, or a closure, is the same inside its wrapper.
WRAPPED_ARRAY_QID, WRAPPED_CLOSURE_QID = "prelude_array_new", "prelude_mk_fun"
AS_TYPE_QID = "prelude_as_type"
QID = re.compile(r":qid\s+([^\s()]+)")
#: An axiom that fuel switches on: the fuel's name, and whether a quantifier follows.
FUELLED = re.compile(r"\(assert\s*\(=>\s*\(fuel_bool\s+([^\s()]+)\s*\)\s*(\(forall)?")
_FUEL_DIFFERS = re.compile(r"\(assert\s+\(distinct\s+fuel%")
_FUEL = re.compile(r"[\s(]fuel(%|_nat%|_defaults[\s)])")
_EXTENSIONALITY = re.compile(r"user_vstd__\w*ext_equal")
_RECURSION = re.compile(r"rec%|\._fuel_to_body_definition")
_NOTATION = re.compile(
    r"user_vstd__(\w*(ext_equal|axiom_spec_len|axiom_spec_slice_index)|std_specs__(range|iter)__)"
)
_PLUMBING = (
    "vstd::view::",
    "vstd::std_specs::",
    "core::",
    "alloc::",
    "vstd::pervasive::cloned",
    "vstd::pervasive::strictly_cloned",
)


class Role(Enum):
    FACT = "fact"
    DEFINITION = "definition"
    CONTRACT = "contract"
    ENCODING = "encoding"


def is_fact(qid: str) -> bool:
    """Whether a person wrote the quantifier, and it is more than notation."""
    return qid.startswith("user_") and not _NOTATION.match(qid)


def may_hold_fact(text: str) -> bool:
    """A quick test of a command, before it is parsed."""
    return ":qid user_" in text


def is_about_fuel(text: str) -> bool:
    """Whether a command names one of the constants by which Verus switches axioms on."""
    return _FUEL.search(text) is not None


def may_define(text: str) -> bool:
    """A quick test of whether a command gives the body of a function or an `ensures`, before it is parsed."""
    return ":qid internal_ens__" in text or (":qid internal_" in text and bool(FUELLED.match(text)))


def defines_recursion(text: str) -> bool:
    """Whether a qid, or a command that has one, is that of the body of a recursive function."""
    return _RECURSION.search(text) is not None


@lru_cache(maxsize=16_384)
def is_encoding(axiom: Command) -> bool:
    """Whether an axiom is neither a fact nor the body of a function or of a `requires`. It is not parsed."""
    qid = "" if closure_defined(axiom) else next(reversed(QID.findall(axiom.text)), "")
    is_body = qid.startswith("internal_req__") or (qid.startswith("internal_") and FUELLED.match(axiom.text))
    return not (is_body or is_fact(qid))


def is_vstds(qid: str) -> bool:
    return qid.startswith("user_vstd__")


def is_about_products(qid: str) -> bool:
    """Whether it is one of vstd's lemmas of arithmetic, whose instances trigger each other without end."""
    return qid.startswith("user_vstd__arithmetic__")


def switches_on_arithmetic(hypothesis: Term) -> bool:
    """Whether it is what a `broadcast use` of such lemmas assumes."""
    return hypothesis.op == FUEL_ON and hypothesis.args[0].op.startswith("fuel%vstd!arithmetic.")


def is_about_callable(quantifier: Binder) -> bool:
    """Whether it says what a function ensures when it is passed as a value, as generic code has `clone`."""
    return any(term.op == "closure_ens" for pattern in quantifier.patterns for term in pattern)


def is_extensionality(qid: str) -> bool:
    """Whether it is the quantifier inside the meaning of `=~=`."""
    return _EXTENSIONALITY.match(qid) is not None


def is_iterator_law(qid: str) -> bool:
    return qid.startswith("user_core__iter__")


def is_array_literal(qid: str) -> bool:
    """Whether it gives the elements of those of one length. One that only a query needs is its hypothesis."""
    return qid == "__AIR_ARRAY_QID__"


def is_fuel_default(qid: str) -> bool:
    return qid == "prelude_fuel_defaults"


def written_in(qid: str) -> str:
    """The name of the function or lemma that a quantifier is written in."""
    return re.sub(r"_\d+$", "", qid).rpartition("__")[2]


def contract_qid(op: str) -> str:
    """That of the axiom which defines a function's `requires` or `ensures`."""
    return f"internal_{op.replace('%', '__')}_definition"


def may_define_contract(op: str, command: Command) -> bool:
    """Whether a command defines a contract of the same kind as `op`. Verus shortens long qids."""
    return command.head == "assert" and f":qid internal_{op[:3]}__" in command.text


@lru_cache(maxsize=4096)
def role(quantifier: Binder) -> Role:
    if is_fact(quantifier.qid):
        return Role.FACT
    head = defined_by(quantifier)
    if head is None or not quantifier.qid.startswith("internal_"):
        return Role.ENCODING
    symbol = decode(head.op)
    if symbol.sense is Sense.ENSURES and (
        not symbol.is_library or symbol.name.startswith(("lemma_", "axiom_"))
    ):
        return Role.CONTRACT
    is_definition = symbol.sense is Sense.CALL and not symbol.path.startswith(_PLUMBING)
    return Role.DEFINITION if is_definition else Role.ENCODING


def defined_by(quantifier: Binder) -> Term | None:
    """The application that an axiom of the form `guards ==> f(x) == body` defines."""
    body = quantifier.body
    while body.op == "=>":
        body = body.args[1]
    triggers = [term for pattern in quantifier.patterns for term in pattern]
    return body.args[0] if body.op == "=" and body.args[0] in triggers else None


def is_query_local(op: str) -> bool:
    """Whether a symbol is numbered anew in each log, as those of closures are."""
    return op.startswith("%%")


def without_spare_fuel(query: Query) -> Query:
    """That the fuel constants differ matters only to `hide`, and costs Z3 a sixth of its time."""
    if not any(command.subject == FUEL_DEFAULTS and command.head == "assert" for command in query.commands):
        return query
    return query.without({n for n, command in enumerate(query.commands) if _FUEL_DIFFERS.match(command.text)})
