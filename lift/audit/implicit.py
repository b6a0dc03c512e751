"""The implementations of a library's traits that a function may run without calling them.

Rust calls `drop` by itself, and generic code, such as `Vec::clone`, calls those of its type arguments.
The logs show neither call, so this goes by the names of types, and errs on the side of listing too much.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from lift.audit.case import Case, place_at
from lift.audit.findings import Place
from lift.checking.trust import Logged
from lift.smt.sexpr import Sexpr
from lift.verus.source import walk
from lift.verus.sst import Sst, fields
from lift.verus.switches import lists

_DATATYPE = re.compile(r"\(\s*Dt\s+Path\s+([^\s()]+)")
#: A bound on a type parameter that has methods of the program's to call.
_BOUND = re.compile(r"\(\s*TraitId\s+Path\s+(?!core::alloc::Allocator\b|core::marker::)")
_TYPE_ITEMS = ("struct", "enum", "union", "type")


@dataclass(frozen=True)
class Implementation:
    """One method of an `impl Trait for Type`."""

    place: Place
    #: Its path in the logs; None if Verus does not read it.
    path: str | None
    is_drop: bool
    #: The names of the program's types that it is for.
    types: frozenset[str]


class ImplicitCalls:
    def __init__(self, case: Case) -> None:
        self._parts = defaultdict[str, set[str]](set)
        for item in (item for source in case.sources.values() for item in source.items):
            if item.kind in _TYPE_ITEMS:
                self._parts[item.name] |= {node.text for node in walk(item.nodes)}
        self._implementations = list(_implementations(case))

    def of(self, function: Logged) -> list[Implementation]:
        """Return those that a function may run."""
        if not function.is_exec or not self._implementations:
            return []
        held = self._within(_DATATYPE.findall(function.text), function.sst)
        passed = self._within(_passed_to_generic_code(function), function.sst)
        return [
            each
            for each in self._implementations
            if each.types & (held if each.is_drop else passed) and each.path != function.path
        ]

    def _within(self, paths: Iterable[str], sst: Sst) -> set[str]:
        """Name these types and those of their fields. Only the source has the fields of an opaque type."""
        found, waiting = set[str](), list(paths)
        while waiting:
            if (path := waiting.pop()) not in found:
                found.add(path)
                waiting += self._parts.get(_last(path), set()) & self._parts.keys()
                variants = datatype.variants.values() if (datatype := sst.datatype(path)) else ()
                waiting += [part.name for v in variants for _, type_ in v.fields for part in type_.parts]
        return set(map(_last, found))


def _implementations(case: Case) -> Iterator[Implementation]:
    """A call of one of the program's own traits is in the logs, so those are left out."""
    own = {item.name for source in case.sources.values() for item in source.items if item.kind == "trait"}
    written = {
        place_at(source, function.signature.start): function.owner
        for source, function in case.functions()
        if function.mode == "exec" and function.owner and function.owner.kind == "impl"
    }
    unlogged = dict(written)
    for path, logged in case.logged.items():
        place, signature = case.place_of_function(path), logged.sst.signature(path)
        unlogged.pop(place, None)
        trait = (signature and signature.trait) or (written[place].trait if place in written else None)
        if logged.is_exec and trait and _last(trait) not in own:
            types = set(map(_last, _DATATYPE.findall(logged.between("name", "ens_has_return"))))
            yield Implementation(place, path, path.endswith("::drop"), frozenset(types))
    for place, owner in unlogged.items():
        if owner.trait and _last(owner.trait) not in own:
            types = set(re.findall(r"\w+", f"{owner.self_type} {owner.trait}"))
            yield Implementation(place, None, (place.function or "").endswith("::drop"), frozenset(types))


def _passed_to_generic_code(function: Logged) -> Iterator[str]:
    """Yield the types in the type arguments of each call whose target may use their traits."""
    for node in lists(function.sst.check(function.path, "exec_proof_check").get("body", [])):
        call = fields(node) if node[:2] == ["Stm", "Call"] else {}
        if call.get("mode") == "Exec" and _may_use_traits(call["fun"], function.sst):
            yield from (str(part[2]) for part in lists(call["typ_args"]) if part[:2] == ["Dt", "Path"])


def _may_use_traits(target: Sexpr, sst: Sst) -> bool:
    match target:
        case ["CallTarget", "Fun", ["Fun", ":path", str(path)]] if signature := sst.signature(path):
            return signature.kind != "Static" or bool(_BOUND.search(sst.text(path).partition(":pars")[0]))
    return True


def _last(path: str) -> str:
    """`core::convert::From<u8>` gives `From`."""
    return path.partition("<")[0].rpartition("::")[2].strip()
