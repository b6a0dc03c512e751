"""What the symbols and quantifiers of Verus's SMT encoding mean."""

import re
from collections.abc import Iterable, Iterator, Sequence
from enum import Enum
from functools import lru_cache

from lift.smt.script import Command, Query
from lift.smt.terms import (
    TRUE,
    Binder,
    Term,
    app,
    fold,
    implies,
    outside_binders,
    rebuild,
    subterms,
    value_of,
)
from lift.verus.types import UNKNOWN, Type, integer_type, rust_path, smt_type

LABEL = "%%location_label%%"
GLOBAL_LABEL = "%%global_location_label%%"
VIEW = "vstd!view.View.view.?"
SEQ_LEN = "vstd!seq.Seq.len.?"
SEQ_INDEX = "vstd!seq.Seq.index.?"
VEC_LEN = "vstd!std_specs.vec.spec_vec_len.?"
SLICE_LEN = "vstd!slice.spec_slice_len.?"
CURRENT, FUTURE, UPDATE_CURRENT = "mut_ref_current%", "mut_ref_future%", "mut_ref_update_current%"
CLIPS = ("nClip", "uClip", "iClip", "charClip")
RANGES = ("uInv", "iInv", "charInv")
LIBRARIES = ("vstd", "core", "alloc", "std", "verus_builtin")

OPERATORS = {"Add": "+", "Sub": "-", "Mul": "*", "EucDiv": "div", "EucMod": "mod"}
_CLOSURE_AXIOM = re.compile(r":pattern\s+\(\((?:%%apply%%\d+\s+\(?)?(%%(?:lambda|choose|array)%%\d+)")
_FUEL_DIFFERS = re.compile(r"\(assert\s+\(distinct\s+fuel%")
# A field is read through a function that only wraps the datatype's own selector.
_FIELD = re.compile(r"((?!proj%)[^/<]+\./[^/]+/)([^/?]+)")
_KNOWN = re.compile(
    r"""and|or|not|xor|=>|=|distinct|ite|[<>]=?|[-+*/]|div|mod|forall|exists|:pattern|to_real|to_int|is_int
    |R?(Add|Sub|Mul)|Euc(Div|Mod)|RDiv|singular_mod|[nui]Clip|char(Clip|Inv)|[ui](Inv|Hi|Lo)|bit(and|or|xor|sh[lr]|not)
    |%?[IBRF]|%?Poly%.*|has_type|as_type|mk_fun|sized|ext_eq|has_resolved|mut_ref_\w+%|succ|fuel_bool(_default)?
    |[A-Z_]+|(TYPE|DYN|DCR|FNDEF|proj|tr_bound|to_dyn|pointee_metadata|str|req|ens|openinv|no_unwind_when)%.*
    |const_(int|bool)|closure_(req|ens)|default_ens|height(_lt)?|check_decrease_\w+|fun_from_recursive_field
    |array_(new|index)|%%(lambda|apply|choose|array)%%\d+|.*\.\?|.*\./.*""",
    re.X,
)
_COERCIONS = frozenset(["I", "B", "R", "F", "%I", "%B", "%R", "%F", "as_type", "mk_fun"])
_NOTATION = re.compile(
    r"user_vstd__(\w*(ext_equal|axiom_spec_len|axiom_spec_slice_index)|std_specs__(range|iter)__)"
)


class Role(Enum):
    """What a quantifier is to a reader."""

    FACT = "fact"
    DEFINITION = "definition"
    CONTRACT = "contract"
    ENCODING = "encoding"


def is_fact(qid: str) -> bool:
    """Whether a person wrote the quantifier, and it is more than notation."""
    return qid.startswith("user_") and not _NOTATION.match(qid)


@lru_cache(maxsize=4096)
def role(quantifier: Binder) -> Role:
    if is_fact(quantifier.qid):
        return Role.FACT
    head = defined_by(quantifier)
    if head is None or not quantifier.qid.startswith("internal_"):
        return Role.ENCODING
    if head.op.startswith("ens%"):
        return Role.ENCODING if is_library(head.op.removeprefix("ens%")) else Role.CONTRACT
    plumbing = head.op.startswith(("vstd!view.", "vstd!std_specs.", "core!", "alloc!"))
    return Role.DEFINITION if head.op.endswith(".?") and not plumbing else Role.ENCODING


def defined_by(quantifier: Binder) -> Term | None:
    """The application that an axiom of the form `guards ==> f(x) == body` defines."""
    body = quantifier.body
    while body.op == "=>":
        body = body.args[1]
    triggers = [term for pattern in quantifier.patterns for term in pattern]
    return body.args[0] if body.op == "=" and body.args[0] in triggers else None


def closure_defined(command: Command) -> str | None:
    """The `%%lambda%%N`, `%%choose%%N` or `%%array%%N` that a command is the axiom of."""
    match = _CLOSURE_AXIOM.search(command.text) if "%%" in command.text else None
    is_axiom = match and isinstance(command.term, Binder) and not command.term.qid
    return _CLOSURE_AXIOM.findall(command.text)[-1] if is_axiom else None


def without_spare_fuel(query: Query) -> Query:
    """That the fuel constants differ matters only to `hide`, and costs Z3 a sixth of its time."""
    if not any(command.subject == "fuel_defaults" and command.head == "assert" for command in query.commands):
        return query
    return query.without({n for n, command in enumerate(query.commands) if _FUEL_DIFFERS.match(command.text)})


def is_library(symbol: str) -> bool:
    return symbol.partition("!")[0] in LIBRARIES


def normalize(term: Term, memo: dict[Term, Term]) -> Term:
    """A term without what only steers the solver: fuel, wrappers, labels inside contracts."""
    return fold(term, normalized_at, memo)


def normalized_at(term: Term, args: list[Term]) -> Term:
    """One step of `normalize`, given the arguments that it has already done."""
    op = term.op
    if op in OPERATORS and _is_linear(op, args):
        return app(OPERATORS[op], *args)
    if op.startswith("(_ is "):  # how Z3 prints a tester
        return app(f"is-{op[6:-1]}", *args)
    if op in ("div0", "mod0"):  # Z3's own names for a division whose divisor it has not looked at
        return app(op[:-1], *args)
    if op.startswith(GLOBAL_LABEL):
        return TRUE
    if op == "=>" and len(args) == 2:
        return implies(*args)
    if "rec%" in op and op.endswith(".?"):
        return app(op.replace("rec%", "", 1), *args[:-1])
    if args and (field := _FIELD.fullmatch(op)):
        return app(f"{field[1]}?{field[2]}", args[-1])
    return rebuild(term, args)


def _is_linear(op: str, args: list[Term]) -> bool:
    """Verus hides a product of two unknowns behind `Mul`, where the solver sees only equal arguments."""
    factors = args if op == "Mul" else args[1:]
    return op in ("Add", "Sub") or any(value_of(factor) for factor in factors)


@lru_cache(maxsize=4096)
def hides_products(term: Term) -> bool:
    return any(part.op in OPERATORS for part in subterms(term))


def product_identities(formulas: Sequence[Term]) -> Iterator[Term]:
    """Undo `normalize` for `x / 2`, which is `x / y` if `y == 2`, in formulas that have both kinds."""
    if any(map(hides_products, formulas)):
        names = {native: name for name, native in OPERATORS.items() if native not in "+-"}
        for term in subterms(*formulas):
            if term.op in names and len(term.args) == 2 and not term.free:
                yield app("=", term, app(names[term.op], *term.args))


def is_box(term: Term) -> bool:
    return len(term.args) == 1 and (term.op in ("I", "B", "R", "F") or term.op.startswith("Poly%"))


def is_unbox(term: Term) -> bool:
    return len(term.args) == 1 and (term.op in ("%I", "%B", "%R", "%F") or term.op.startswith("%Poly%"))


def unwrapped(term: Term) -> Term:
    """A term without the boxes and coercions around it."""
    while term.args and (term.op in _COERCIONS or term.op.startswith(("Poly%", "%Poly%"))):
        term = term.args[0]
    return term


def is_typing(term: Term) -> bool:
    """Whether a formula only says that something has its type, or that a type meets its bounds."""
    return term.op in ("has_type", "sized", "charInv", "fuel_bool", "fuel_defaults") or term.op.startswith(
        "tr_bound%"
    )


def typing(term: Term) -> tuple[Term, Type] | None:
    """The subject and the type of a typing formula."""
    if term.op == "has_type":
        return term.args[0], smt_type(term.args[1])
    if term.op in ("uInv", "iInv"):
        return term.args[1], integer_type(term.op == "iInv", term.args[0])
    return None


@lru_cache(maxsize=4096)
def bound_type(quantifier: Binder, bound: Term) -> Type:
    """The type of a quantifier's variable, from its guard."""
    for term in subterms(quantifier.body, children=outside_binders):
        found = typing(term)
        if found and found[0] is bound:
            return found[1]
    return UNKNOWN


def identities(term: Term) -> Iterator[Term]:
    """What the encoding says of a well-typed term: mostly, that it equals a simpler one."""
    args = term.args
    if is_box(term):
        yield app("=", app("%" + term.op, term), args[0])
    elif is_unbox(term):
        yield app("=", app(term.op[1:], term), args[0])
    elif term.op in ("as_type", "mk_fun"):
        yield app("=", term, args[0])
    elif term.op == UPDATE_CURRENT:
        yield app("=", app(CURRENT, term), args[1])
        yield app("=", app(FUTURE, term), app(FUTURE, args[0]))
    elif term.op == "has_resolved" and args[1].op == "MUTREF":
        yield implies(term, app("=", app(FUTURE, args[2]), app(CURRENT, args[2])))
    elif term.op == "ext_eq":
        yield app("=", term, app("=", args[2], args[3]))
    elif term.op in ("uInv", "iInv"):
        yield implies(term, app("=", app(term.op[0] + "Clip", *args), args[1]))
    elif term.op == SEQ_LEN:
        yield app("<=", app("0"), term)
    elif term.op == VEC_LEN:
        yield app("<=", app("0"), term)
        view = app(VIEW, app("$"), app("TYPE%alloc!vec.Vec.", *args[:4]), args[4])
        yield app("=", term, app(SEQ_LEN, args[0], args[1], view))


def source_name(symbol: str) -> str:
    """The name that the program gives a variable, from a symbol such as `x$2@1`."""
    base = re.split(r"[!@$~]", symbol, maxsplit=1)[0]
    return base or symbol


def is_generated(symbol: str) -> bool:
    """Whether Verus or one of its macros made a variable up."""
    name = source_name(symbol)
    return "%" in name or "$$$" in symbol or name.startswith(("VERUS_", "verus_tmp"))


def version_symbol(variable: str, version: int) -> str:
    return f"{variable}{version}" if variable.endswith("@") else f"{variable}@{version}"


def function_path(symbol: str) -> str:
    """The Rust path behind `vstd!seq.Seq.len.?`, `req%...` or `ens%...`."""
    return rust_path(symbol.removeprefix("req%").removeprefix("ens%"))


def skolem_origin(symbol: str) -> tuple[str, str] | None:
    """The variable and the qid that one of Z3's Skolem symbols, `k$!skolem_QID!3`, comes from."""
    name, found, rest = symbol.strip("|").partition("!skolem_")
    return (name, rest.rpartition("!")[0]) if found else None


def unknown_terms(formulas: Iterable[Term]) -> list[Term]:
    """One application of each function that is no part of the encoding as we know it."""
    applications = {term.op: term for term in subterms(*formulas) if term.args}
    return [term for op, term in applications.items() if not _KNOWN.fullmatch(op)]
