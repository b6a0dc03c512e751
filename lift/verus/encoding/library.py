"""The functions of vstd that Verus treats as notation, and the names that it makes up inside Rust paths."""

import re
from functools import lru_cache

from lift.smt.terms import Term, subterms
from lift.verus.encoding.symbols import Sense, decode
from lift.verus.types import Type

VIEW = "vstd!view.View.view.?"
SEQ_LEN = "vstd!seq.Seq.len.?"
SEQ_INDEX = "vstd!seq.Seq.index.?"
SEQ_ADD = "vstd!seq.Seq.add.?"
VEC_LEN = "vstd!std_specs.vec.spec_vec_len.?"
SLICE_LEN = "vstd!slice.spec_slice_len.?"
SLICE_INDEX = "vstd!slice.spec_slice_index.?"
ARRAY_VIEW = "vstd!array.array_view.?"
ISET_CONTAINS = "vstd!iset.ISet.contains.?"

SELF = "Self%"
"""The type parameter of a trait."""

NO_PARAMETER = "no%param"
"""What a function with no parameter is given."""

#: Spec functions that stand for a method of the same meaning.
METHODS = {
    "vstd::std_specs::vec::spec_vec_len": "len",
    "vstd::slice::spec_slice_len": "len",
    "vstd::slice::len%returns_clause_autospec": "len",
    "vstd::std_specs::option::is_some": "is_some",
    "vstd::std_specs::option::is_none": "is_none",
    "vstd::std_specs::option::spec_unwrap": "unwrap",
    "vstd::std_specs::result::spec_unwrap": "unwrap",
}
_UPDATES = ("vstd::array::spec_array_update", "vstd::slice::spec_slice_update")
_IMPL = re.compile(r"impl&%\d+")
# What the invariants of `for x in it: xs` may ask of `it`.
_FOR_USERS = re.compile(r"vstd::std_specs::iter::impl&%\d+::(seq|index|history)")
# The `for` macro calls this constructor, whose precondition the author never sees.
_FOR_LOOP_SETUP = re.compile(r"req%vstd!std_specs\.iter\.impl&%\d+\.new\.")


def is_made_up(name: str) -> bool:
    """Whether a name or a path has a part that is not in the source, such as the number of an `impl`."""
    return "%" in name


def source_name(function: str) -> str:
    """The last name of a function, less what Verus adds for a trait's default body or for an `ensures`."""
    return function.partition("%")[0]


def owner(path: str) -> tuple[str, bool]:
    """What holds an item, and whether the item is in an `impl` there."""
    outer = path.rpartition("::")[0]
    module, _, last = outer.rpartition("::")
    return (module, True) if _IMPL.fullmatch(last) else (outer, False)


def constructed(module: str, result: Type) -> str | None:
    """The type in whose `impl` a library has a function that takes no `self`, which the logs do not say.

    It is the module's own type in the result: `Set` for `Option<Set<A>>`, in `vstd::set` or `vstd::set_lib`.
    """
    if "::" in result.name and module.startswith(result.name.rpartition("::")[0]):
        return result.name
    return next(filter(None, (constructed(module, inner) for inner in result.args)), None)


def collection_function(term: Term) -> str:
    """The name of the function of vstd's sequences, sets or maps that a term calls; "" for any other."""
    symbol = decode(term.op)
    crate, module, *_ = (*symbol.path.split("::"), "")
    holders = ("seq", "set", "iset", "map", "imap", "multiset")
    return symbol.name if crate == "vstd" and module.removesuffix("_lib") in holders else ""


def is_array_code(term: Term) -> bool:
    """Whether a term reads or updates an array or a slice as only executable code does."""
    symbol = decode(term.op)
    return symbol.sense is Sense.ARRAY_INDEX or symbol.path in _UPDATES


def is_set_view(term: Term) -> bool:
    """Whether a term is the `to_iset` through which Verus asks a finite set for its members."""
    return collection_function(term) == "to_iset" and term.op.startswith("vstd!set.")


def is_map_index(term: Term) -> bool:
    return collection_function(term) == "index" and term.op.startswith(("vstd!map.", "vstd!imap."))


def is_model_of_std(path: str) -> bool:
    """How vstd models the standard library, such as the iterator of a `for` loop, is not for users."""
    return path.startswith("vstd::std_specs::") and path not in METHODS and not _FOR_USERS.fullmatch(path)


def is_for_loop_setup(op: str) -> bool:
    return _FOR_LOOP_SETUP.match(op) is not None


@lru_cache(maxsize=4096)
def mentions_iterator(term: Term) -> bool:
    return any(part.op.startswith(("vstd!std_specs.iter.", "VERUS_")) for part in subterms(term))
