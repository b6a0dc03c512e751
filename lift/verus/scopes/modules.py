"""What a name means in a module of the program, by its items and its imports."""

import posixpath
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from lift.verus.source import Item, Source
from lift.verus.source.imports import Import, imports, is_public
from lift.verus.source.items import state_machine
from lift.verus.sst import Signature, Sst

_STD = ("std", "core", "alloc")
#: Those of the traits that are always in scope, and that most types have.
_PRELUDE_METHODS = ("eq", "ne", "lt", "le", "gt", "ge", "cmp", "partial_cmp", "min", "max", "clamp", "into")
_PRELUDES = {
    "std": ["alloc::vec::Vec", "alloc::string::String", "core::option::Option", "core::result::Result"],
    "vstd::prelude": [
        *(f"vstd::{name.lower()}::{name}" for name in ("Seq", "Set", "Map", "ISet", "IMap")),
        *(
            "vstd::view::View",
            "vstd::view::DeepView",
            "vstd::pervasive::arbitrary",
            "vstd::pervasive::cloned",
        ),
        *("vstd::array::ArrayAdditionalSpecFns", "vstd::slice::SliceAdditionalSpecFns"),
    ],
}


@dataclass
class Modules:
    """The modules of one crate. A path is as the SST has it, with the crate's name first."""

    crate: str
    #: The file that holds the crate's root.
    root: str
    #: A file of the program, if it has one of that name.
    source: Callable[[str], Source | None]
    #: It also has the items that a macro made.
    sst: Sst
    _items: dict[str, list[Item]] = field(default_factory=dict)
    _meanings: dict[tuple[str, str], str | None] = field(default_factory=dict)
    _imported: dict[str, list[Import]] = field(default_factory=dict)

    def items(self, module: str) -> list[Item]:
        """Those that stand directly in a module, and in no function or `impl` of it."""
        if module not in self._items:
            self._items[module] = found = list[Item]()
            for item in self._all_items(module):
                if item.kind != "macro" and not (found and item.start < found[-1].end):
                    found.append(item)
        return self._items[module]

    def _all_items(self, module: str) -> Iterator[Item]:
        for source, inline in self._file_of(module):
            yield from (item for item in source.items if list(item.module) == inline)

    def _file_of(self, module: str) -> Iterator[tuple[Source, list[str]]]:
        """The file that holds a module, if the program has it, and the inline modules that lead to it."""
        crate, *names = module.split("::")
        for split in range(len(names), -1, -1) if crate == self.crate else ():
            stem = posixpath.join(posixpath.dirname(self.root), *names[:split])
            for file in (f"{stem}.rs", f"{stem}/mod.rs") if split else (self.root,):
                if source := self.source(file):
                    yield source, names[split:]
                    return

    def meaning(self, module: str, name: str) -> str | None:
        if (module, name) not in self._meanings:
            self._meanings[module, name] = self._meaning(module, name, ())
        return self._meanings[module, name]

    def _meaning(
        self, module: str, name: str, seen: tuple[tuple[str, str], ...], *, is_globbed: bool = False
    ) -> str | None:
        """The path of what a name is in a module. Its own items come first, then imports, then globs."""
        own, seen = f"{module}::{name}", (*seen, (module, name))
        if seen[-1] in seen[:-1]:
            return None
        if module in _PRELUDES:
            return next((path for path in _PRELUDES[module] if path.endswith(f"::{name}")), None)
        declared = (item for item in self.items(module) if item.kind not in ("use", "impl", "macro_rules"))
        if self.sst.has(own) or any(item.name == name for item in declared):
            return own
        # A glob brings in a module's private imports only for the modules inside it.
        outer = seen[-2][0] if is_globbed else module
        listed = [
            found
            for found in self._imports(module)
            if found.is_public or f"{outer}::".startswith(f"{module}::")
        ]
        if named := next((found for found in listed if found.name == name), None):
            return self._resolve(module, named, seen)
        globs = (
            self._resolve(module, found, (*seen, (module, "*"))) for found in listed if found.name == "*"
        )
        meanings = {
            self._meaning(glob, name, seen, is_globbed=True) for glob in globs if (module, "*") not in seen
        } - {None}
        if not meanings and len(seen) == 1:
            return self.meaning("std", name)
        return meanings.pop() if len(meanings) == 1 else None  # two globs that disagree make it ambiguous

    def _imports(self, module: str) -> list[Import]:
        if module not in self._imported:
            self._imported[module] = self._read_imports(module)
        return self._imported[module]

    def _read_imports(self, module: str) -> list[Import]:
        """The module that a state machine makes starts with `use super::*`."""
        parent, _, name = module.rpartition("::")
        if parent and not self.items(module) and name in map(state_machine, self._all_items(parent)):
            return [Import(("super",), "*", is_public=False)]
        return [found for item in self.items(module) for found in imports(item)]

    def _resolve(self, module: str, found: Import, seen: tuple[tuple[str, str], ...]) -> str:
        first, *rest = found.path
        starts = {"crate": self.crate, "self": module, "super": module.rpartition("::")[0]}
        path = starts.get(first) or self._meaning(module, first, seen) or first
        for name in rest:
            is_ours = path.partition("::")[0] == self.crate
            inner = self._meaning(path, name, seen) if is_ours or path in _PRELUDES.keys() - {"std"} else None
            path = path.rpartition("::")[0] if name == "super" else inner or f"{path}::{name}"
        return path

    def is_own(self, module: str) -> bool:
        """Whether a path is that of a module of the crate, other than its root."""
        parent, _, name = module.rpartition("::")
        return any((item.kind, item.name) == ("mod", name) for item in self.items(parent))

    def names(self, module: str, path: str) -> Iterator[str]:
        """The single words that mean an item in a module."""
        aliases = (found.name for item in self.items(module) for found in imports(item))
        for name in dict.fromkeys([path.rpartition("::")[2], *aliases]):
            if name not in ("*", "_") and _is_same(self.meaning(module, name) or "", path):
                yield name

    def finds(self, module: str, method: Signature) -> bool:
        """Whether `x.name()` means a trait's method: the trait is in scope, and no other has the name."""
        name, is_ours = method.path.rpartition("::")[2], method.trait.startswith(f"{self.crate}::")
        functions = (f for source, _ in self._file_of(module) for f in source.functions if f.name == name)
        traits = {
            re.findall(r"\w+", f.owner.trait.partition("<")[0])[-1]
            for f in functions
            if f.owner and f.owner.trait
        }
        is_shared = is_ours and (name in _PRELUDE_METHODS or len(traits) > 1)
        return not is_shared and any(self.names(module, method.trait))

    def outside_path(self, module: str, path: str) -> str | None:
        """How a module reaches an item from the root of a crate: where it is, or where it is re-exported."""
        crate, *holders, name = path.split("::")
        if crate in _STD:  # Its types are public one module down, wherever they are defined.
            return f"std::{holders[0]}::{name}" if len(holders) == 1 or name in _EXPORTED else None
        if crate != self.crate:
            return path
        for depth in range(len(holders), -1, -1):
            holder = "::".join([crate, *holders[:depth]])
            is_there = depth == len(holders) or self.meaning(holder, name) == path
            if is_there and all(self._may_enter(module, holders[: n + 1]) for n in range(depth)):
                return "::".join(["crate", *holders[:depth], name])
        return None

    def _may_enter(self, module: str, names: list[str]) -> bool:
        parent = "::".join([self.crate, *names[:-1]])
        private = (item for item in self.items(parent) if item.kind == "mod" and not is_public(item))
        return f"{module}::".startswith(f"{parent}::") or all(item.name != names[-1] for item in private)


_EXPORTED = (
    "Range",
    "RangeInclusive",
    "HashMap",
    "HashSet",
    "BTreeMap",
    "BTreeSet",
    "VecDeque",
    "RandomState",
)


def _is_same(meaning: str, path: str) -> bool:
    """Tell whether an import is of a logged item. A library's is logged under its private modules too."""
    one, other = meaning.split("::"), path.split("::")
    if one[0] == "vstd" and len(one) > 3:  # as `resource::sum::Sum` is for `resource::combinators::sum::Sum`
        return (one[:2], one[-2:]) == (other[:2], other[-2:])
    is_standard = one[0] in _STD and other[0] in _STD and len(one) > 2
    return meaning == path or (is_standard and (one[1], one[-1]) == (other[1], other[-1]))
