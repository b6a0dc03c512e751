"""The decoder: what a symbol of Verus's SMT encoding stands for. Nothing else reads one's spelling."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import lru_cache

from lift.kernel.symbols import FUEL_ON, HIDDEN
from lift.smt.terms import Term, subterms

CURRENT, FUTURE, UPDATE_CURRENT = "mut_ref_current%", "mut_ref_future%", "mut_ref_update_current%"
EXT_EQ, HAS_TYPE, RESOLVED = "ext_eq", "has_type", "has_resolved"
FUEL_DEFAULTS = "fuel_defaults"
#: How the name of a tuple's type or variant starts, and that of a variable which Verus adds.
TUPLE, TEMPORARY = "tuple%", "tmp%%"
BOXED, FUEL, TYPE_SORTS = "Poly", "Fuel", ("Dcr", "Type")
LIBRARIES = ("vstd", "core", "alloc", "std", "verus_builtin")


class Sense(Enum):
    """The variants of a term, by its head. The comments say which other fields of a `Symbol` are set."""

    THEORY = auto()  # an operator or a numeral of SMT-LIB itself
    VARIABLE = auto()  # `name`, `version` and `generated`; also any constant that is nothing else
    SKOLEM = auto()  # `name` of the variable, and the `path` is its quantifier's qid
    CALL = auto()  # `path` and `name` of a spec function
    REQUIRES = auto()  # the same, of the function whose contract it is
    ENSURES = auto()
    CONSTRUCTOR = auto()  # `path` of the datatype, which is "tuple" for any tuple, and `variant`
    TEST = auto()  # the same
    FIELD = auto()  # the same, and the `name` of the field
    BOX = auto()
    UNBOX = auto()
    COERCION = auto()
    CAST = auto()  # `name` is "nat", "char", or the "u" or "i" of a type whose width is the first argument
    RANGE = auto()  # that an integer fits such a type
    LOWEST = auto()  # the least value of such a type
    BEYOND = auto()  # one more than its greatest
    WORD_SIZE = auto()
    ARITHMETIC = auto()  # `name` is the operator of SMT-LIB that it hides from the solver
    BITS = auto()  # `name` is Rust's operator
    ARRAY = auto()  # a literal, or with a `name` the same around its type and length
    ARRAY_INDEX = auto()
    STRING = auto()  # a literal, by its number
    CONST_PARAMETER = auto()
    CLOSURE = auto()
    APPLY = auto()
    CHOOSE = auto()
    CALLABLE = auto()  # the contract of a function as a value; `name` is "requires" or "ensures"
    REFERENCE = auto()  # `CURRENT`, `FUTURE` and their like
    EXT_EQUAL = auto()
    DECREASES = auto()
    TYPING = auto()  # that a value has its type, that a type meets its bounds, or that an axiom is on
    PLUMBING = auto()  # known, and with no counterpart in the source
    UNKNOWN = auto()


@dataclass(frozen=True)
class Symbol:
    sense: Sense
    name: str = ""
    path: str = ""
    variant: str = ""
    version: int = 0
    #: Whether Verus or one of its macros made the variable up.
    generated: bool = False

    @property
    def is_library(self) -> bool:
        return self.path.partition("::")[0] in LIBRARIES


_NAMED = {
    Sense.BOX: dict.fromkeys(["I", "B", "R", "F"], ""),
    Sense.UNBOX: dict.fromkeys(["%I", "%B", "%R", "%F"], ""),
    Sense.COERCION: dict.fromkeys(["as_type", "mk_fun"], ""),
    Sense.CAST: {"nClip": "nat", "charClip": "char", "uClip": "u", "iClip": "i"},
    Sense.RANGE: {"uInv": "u", "iInv": "i"},
    Sense.LOWEST: {"iLo": "i"},
    Sense.BEYOND: {"uHi": "u", "iHi": "i"},
    Sense.WORD_SIZE: {"SZ": ""},
    Sense.ARITHMETIC: HIDDEN,
    Sense.BITS: {"bitand": "&", "bitor": "|", "bitxor": "^", "bitshl": "<<", "bitshr": ">>", "bitnot": "!"},
    Sense.ARRAY: {"array_new": "typed"},
    Sense.ARRAY_INDEX: {"array_index": ""},
    Sense.STRING: {"str%new_strlit": ""},
    Sense.CONST_PARAMETER: {"const_int": ""},
    Sense.REFERENCE: dict.fromkeys([CURRENT, FUTURE, UPDATE_CURRENT, RESOLVED], ""),
    Sense.CALLABLE: {"closure_req": "requires", "closure_ens": "ensures"},
    Sense.EXT_EQUAL: {EXT_EQ: ""},
    Sense.DECREASES: {"check_decrease_height": ""},
    Sense.TYPING: dict.fromkeys([HAS_TYPE, "sized", "charInv", FUEL_ON, FUEL_DEFAULTS], ""),
}
_FIXED = {op: Symbol(sense, name) for sense, names in _NAMED.items() for op, name in names.items()}
_PREFIXES = {
    "Poly%": Sense.BOX,
    "%Poly%": Sense.UNBOX,
    "tr_bound%": Sense.TYPING,
    "%%lambda%%": Sense.CLOSURE,
    "%%array%%": Sense.ARRAY,
    "%%apply%%": Sense.APPLY,
    "%%choose%%": Sense.CHOOSE,
}
_THEORY = re.compile(
    r"""true|false|and|or|not|xor|=>|=|distinct|ite|[<>]=?|[-+*/]|div|mod|forall|exists|:pattern
    |to_real|to_int|is_int|[\d.]+|\(_\ .*""",
    re.X,
)
_PLUMBING = re.compile(
    r"""singular_mod|succ|fuel_bool_default|const_bool|default_ens|height(_lt)?
    |check_decrease_\w+|fun_from_recursive_field|[A-Z_]+
    |(TYPE|DYN|DCR|FNDEF|proj|to_dyn|pointee_metadata|str|openinv|no_unwind_when)%.*""",
    re.X,
)
# `path./Variant`, then `/?field` for the selector or `/field` for a function that only wraps it.
_DATATYPE = re.compile(r"(is-)?([^/]+\.)/([^/]+)(?:/\??([^/]+))?")


@lru_cache(maxsize=65_536)
def decode(op: str) -> Symbol:
    if op in _FIXED:
        return _FIXED[op]
    if _THEORY.fullmatch(op):
        return Symbol(Sense.THEORY, op)
    name, is_skolem, rest = op.strip("|").partition("!skolem_")
    if is_skolem:
        return Symbol(Sense.SKOLEM, name, rest.rpartition("!")[0])
    if sense := next((sense for prefix, sense in _PREFIXES.items() if op.startswith(prefix)), None):
        return Symbol(sense)
    if _PLUMBING.fullmatch(op):
        return Symbol(Sense.PLUMBING)
    if op.startswith(("req%", "ens%")) or op.endswith(".?"):
        sense = {"req%": Sense.REQUIRES, "ens%": Sense.ENSURES}.get(op[:4], Sense.CALL)
        path = rust_path(op if sense is Sense.CALL else op[4:])
        return Symbol(sense, path.rpartition("::")[2], path)
    if match := _DATATYPE.fullmatch(op):
        sense = Sense.TEST if match[1] else Sense.FIELD if match[4] else Sense.CONSTRUCTOR
        path = "tuple" if match[2].startswith(TUPLE) else rust_path(match[2])
        return Symbol(sense, match[4] or "", path, match[3])
    if not re.search(r"[!@$~%&]", op):
        return Symbol(Sense.UNKNOWN, op)
    name, version = re.split(r"[!@$~]", op, maxsplit=1)[0] or op, re.search(r"@(\d+)$", op)
    generated = "%" in name or "$$$" in op or name.startswith(("VERUS_", "verus_tmp"))
    return Symbol(Sense.VARIABLE, name.replace("%", ""), "", "", int(version[1]) if version else 0, generated)


def sense(term: Term) -> Sense:
    return decode(term.op).sense


@lru_cache(maxsize=65_536)
def _wraps(op: str) -> bool:
    return decode(op).sense in (Sense.BOX, Sense.UNBOX, Sense.COERCION)


def unwrapped(term: Term) -> Term:
    """A term without the boxes and coercions around it."""
    while term.args and _wraps(term.op):
        term = term.args[0]
    return term


def skolems(*terms: Term) -> list[Term]:
    return [part for part in subterms(*terms) if decode(part.op).sense is Sense.SKOLEM]


def skolem_symbol(variable: str, qid: str, number: int) -> str:
    """A symbol like Z3's own, for a variable that its proof gives none."""
    return f"{variable}!skolem_{qid}!own{number}"


def skolem_note(qid: str) -> str:
    """Z3 names Skolem terms after this annotation of a quantifier."""
    return f":skolemid skolem_{qid}"


def version_symbol(variable: str, version: int) -> str:
    return f"{variable}{version}" if variable.endswith("@") else f"{variable}@{version}"


def is_about_closures(op: str) -> bool:
    """Whether a symbol is the contract, or has the type, of an executable closure."""
    return decode(op).sense is Sense.CALLABLE or "closure%" in op or "closure&%" in op


def is_next_version(earlier: Term, later: Term) -> bool:
    """Whether two constants are versions of one variable."""
    return not (earlier.args or later.args) and earlier.op.rstrip("0123456789") == later.op.rstrip(
        "0123456789"
    )


def rust_path(symbol: str) -> str:
    """From `vstd!seq.Seq.len.?` to `vstd::seq::Seq::len`."""
    return symbol.removesuffix("?").removesuffix(".").replace("!", "::").replace(".", "::")


def unknown_terms(formulas: Iterable[Term]) -> list[Term]:
    """One application of each function that is no part of the encoding as we know it."""
    applications = {term.op: term for term in subterms(*formulas) if term.args}
    return [term for term in applications.values() if sense(term) in (Sense.UNKNOWN, Sense.VARIABLE)]
