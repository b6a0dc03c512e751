"""The paths by which a function can refer to other functions and to types."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise

from lift.lifter.bind.typing import Unwritable
from lift.verus.encoding.library import SELF, constructed, is_made_up, is_model_of_std, owner
from lift.verus.encoding.symbols import LIBRARIES
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.modules import Modules
from lift.verus.scopes.sources import Sources
from lift.verus.source.imports import imports
from lift.verus.source.tokens import levels
from lift.verus.sst import Signature, Sst
from lift.verus.types import Type

#: The types whose last argument is an allocator, which stable Rust cannot name.
_ALLOCATING = ("alloc::vec::Vec", "alloc::collections::", "std::collections::")


@dataclass
class Paths:
    """Without `modules`, as for a log that came alone, everything goes by its last name."""

    modules: Modules | None = None
    module: str = ""
    #: What the function calls its own variables, items and imports. They hide the module's.
    hidden: frozenset[str] = frozenset()
    #: The `impl` around a function of the program, as written.
    impl_of: Callable[[Signature], tuple[str, int] | None] = lambda _: None
    #: The string literals of the function's file, by their numbers.
    strings: Callable[[], Mapping[int, str]] = dict
    #: The type of the `impl` around the function, as written but without spaces.
    own_type: str = ""
    #: The macros that the function calls, which are therefore in scope.
    macros: frozenset[str] = frozenset()
    #: Whether its file says `m.contains_key(k)`.
    asks_by_key: bool = False
    _paths: dict[str, str | None] = field(default_factory=dict)

    def item(self, path: str) -> str:
        if path not in self._paths:
            self._paths[path] = self._shortest(path)
        if (found := self._paths[path]) is None:
            raise Unwritable(path)
        return found

    def _shortest(self, path: str) -> str | None:
        if self.modules is None:
            return path.rpartition("::")[2]
        if is_made_up(path):
            return None
        holder, _, last = path.rpartition("::")
        inside = (f"{name}::{last}" for name in self._names(holder) if self.modules.is_own(holder))
        return next(chain(self._names(path), inside), None) or self.modules.outside_path(self.module, path)

    def _names(self, path: str) -> Iterator[str]:
        assert self.modules is not None
        return (name for name in self.modules.names(self.module, path) if name not in self.hidden)

    def is_item(self, name: str) -> bool:
        """Whether a new variable of this name would hide a function, or be taken for a constant."""
        return bool(self.modules and self.modules.meaning(self.module, name))

    def sees(self, method: Signature) -> bool:
        """Whether a method can be called as one."""
        return not (method.trait and self.modules) or self.modules.finds(self.module, method)

    def type(self, type_: Type) -> str:
        is_allocating = type_.name.startswith(_ALLOCATING) and type_.args and _is_allocator(type_.args[-1])
        args = [self.type(arg) for arg in type_.args[: -1 if is_allocating else None]]
        match type_.name:
            case "?" | "literal":
                raise Unwritable("a type that is not known")
            case "param" | "const":
                if is_made_up(type_.label) and type_.label != SELF:
                    raise Unwritable("the type of an `impl Trait` parameter")
                return "Self" if type_.label == SELF else type_.label
            case "&" | "&mut":
                return f"{type_.name}{' ' * (type_.name != '&')}{args[0]}"
            case "tuple":
                return f"({', '.join(args)}{',' * (len(args) == 1)})"
            case "slice" | "array":
                return f"[{'; '.join(args)}]"
            case "fn":
                return f"spec_fn({', '.join(args[:-1])}) -> {args[-1]}"
            case "projection":
                trait, _, name = type_.label.rpartition("::")
                return f"<{args[0]} as {self.item(trait)}{_angled(args[1:])}>::{name}"
            case "Rc" | "Arc":
                module = "rc" if type_.name == "Rc" else "sync"
                return self.item(f"alloc::{module}::{type_.name}") + _angled(args)
        return (self.item(type_.name) if "::" in type_.name else type_.name) + _angled(args)

    def turbofish(self, types: Sequence[Type]) -> str:
        return f"::{_angled([self.type(type_) for type_ in types])}" if types else ""

    def variant(self, type_: Type, name: str, *, with_arguments: bool) -> str:
        """The path of a constructor. A struct's has no `name`."""
        arguments, holder = self.turbofish(type_.args if with_arguments else ()), self.item(type_.name)
        if type_.name in ("core::option::Option", "core::result::Result") and not self.is_item(name):
            return name + arguments
        return holder + arguments + f"::{name}" * bool(name)

    def callee(
        self, signature: Signature, types: Mapping[str, Type], result: Type, *, is_inferred: bool
    ) -> str:
        """The path of a function that is not called as a method."""
        (holder, is_in_impl), name = owner(signature.path), signature.path.rpartition("::")[2]
        given = [type_ for parameter, type_ in types.items() if parameter != SELF]
        if SELF in types:
            trait = self.item(holder if is_model_of_std(holder) else signature.trait or holder)
            if is_inferred and is_model_of_std(holder):  # the types of iterators are mostly private
                return f"{trait}::{name}"
            sst = self.modules.sst if self.modules else None
            count = sst.trait_parameters(signature.trait or holder) if sst else len(given)
            shown = _angled([self.type(type_) for type_ in given[:count]])
            own = "" if is_inferred else self.turbofish(given[count:])
            subject = self._as_self(self.type(types[SELF]))
            is_plain = subject.replace("::", "").isidentifier() and not shown
            if is_plain and self.modules and self.sees(signature) and not self._is_hidden(name, types[SELF]):
                return f"{subject}::{name}{own}"
            return f"<{subject} as {trait}{shown}>::{name}{own}"
        every, given = given, given * (not is_inferred)
        if not is_in_impl and not (self.modules and self.modules.sst.datatype(holder)):
            return self.item(signature.path) + self.turbofish(given)
        if not is_in_impl:  # vstd names some functions as if their type were a module
            return f"{self.item(holder)}{self.turbofish(given)}::{name}"
        if self.modules is None:
            return name
        if holder.partition("::")[0] in LIBRARIES and (made := constructed(holder, result)):
            count = (self.impl_of(signature) or ("", len(given)))[1]  # Only vstd itself has that source.
            return f"{self.item(made)}{self.turbofish(given[:count])}::{name}{self.turbofish(given[count:])}"
        written, count = self.impl_of(signature) or ("", 0)
        if not (self_type := self.modules.meaning(holder, written)):
            raise Unwritable(signature.path)
        if count > len(every):  # Verus has no type arguments for the constant of a generic `impl`.
            raise Unwritable(signature.path)
        subject = self.item(self_type) + self.turbofish(given[:count])
        with suppress(Unwritable):
            whole = self.item(self_type) + _angled([self.type(type_) for type_ in every[:count]])
            subject = "Self" if self._as_self(whole) == "Self" else subject
        return f"{subject}::{name}{self.turbofish(given[count:])}"

    def _as_self(self, type_: str) -> str:
        return "Self" if type_.replace(" ", "") == self.own_type else type_

    def _is_hidden(self, name: str, type_: Type) -> bool:
        """Whether a type may have a function of its own under the name of a trait's."""
        sst = self.modules.sst if self.modules and type_.name != "param" else None
        namesakes = (path for path in (sst.functions if sst else ()) if path.endswith(f"::{name}"))
        return any(sst and (own := sst.signature(path)) and own.kind == "Static" for path in namesakes)


def paths_in(layout: Layout, sources: Sources, sst: Sst) -> Paths:
    inner = [item for item in layout.source.items if layout.function.start < item.start < layout.function.end]
    hidden = {local.name for local in layout.unit.locals.values()}
    hidden |= {item.name for item in inner if item.kind != "use"}
    hidden |= {found.name for item in inner for found in imports(item)}
    nodes = layout.source.nodes_between(layout.function.start, layout.function.end)
    pairs = (pair for own in levels(nodes) for pair in pairwise(own))
    return Paths(
        *sources.modules(layout, sst),
        frozenset(hidden),
        sources.impl_of,
        partial(sources.strings, layout.file),
        "".join(layout.function.owner.self_type.split()) if layout.function.owner else "",
        frozenset(name.text for name, mark in pairs if mark.text == "!"),
        ".contains_key(" in layout.source.text,
    )


def _is_allocator(type_: Type) -> bool:
    return type_.name in ("?", "alloc::alloc::Global")


def _angled(args: Sequence[str]) -> str:
    return f"<{', '.join(args)}>" if args else ""
