"""The names by which a place can refer to functions and types."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from lift.render.syntax import Unsayable
from lift.verus.encoding import LIBRARIES
from lift.verus.sst import Signature
from lift.verus.types import VEC, Type

_PRELUDE = [
    "alloc::vec::Vec",
    "alloc::string::String",
    "core::option::Option",
    "core::result::Result",
    "vstd::seq::Seq",
    "vstd::set::Set",
    "vstd::map::Map",
    "vstd::pervasive::arbitrary",
]


@dataclass
class Paths:
    """`function` is the path of the function that the text goes into, and `text` is that of its file."""

    function: str = ""
    text: str = ""
    #: The type in whose `impl` a function of the program is written, and how many arguments it takes.
    owner_of: Callable[[Signature], tuple[str, int] | None] = lambda _: None
    _names: dict[str, str] = field(default_factory=dict)

    def item(self, path: str) -> str:
        if path not in self._names:
            self._names[path] = self._shortest(path)
        return self._names[path]

    def _shortest(self, path: str) -> str:
        module, _, name = path.rpartition("::")
        crate, _, rest = path.partition("::")
        if "%" in path:
            raise Unsayable(path)
        here = re.sub(r"(::impl&%\d+)?::[^:]+$", "", self.function)
        if not self.function or module == here or path in _PRELUDE:
            return name
        if re.search(rf"\buse\s[^;]*\b{re.escape(name)}\b(?!\s*(::|as\b))", self.text):
            return name
        if (
            re.search(rf"\buse\s[^;]*\b{re.escape(module.rpartition('::')[2])}::\*", self.text)
            and rest != name
        ):
            return name
        if crate == self.function.partition("::")[0]:
            return f"crate::{rest}"
        return f"std::{rest}" if crate == "alloc" else path

    def type(self, type_: Type) -> str:
        shown = type_.args[:1] if type_.name == VEC else type_.args
        args = [self.type(arg) for arg in shown]
        match type_.name:
            case "?" | "literal":
                raise Unsayable("a type that is not known")
            case "param" | "const":
                if "%" in type_.label.removesuffix("%"):
                    raise Unsayable("the type of an `impl Trait` parameter")
                return type_.label.removesuffix("%")
            case "&":
                return f"&{args[0]}"
            case "&mut":
                return f"&mut {args[0]}"
            case "tuple":
                return f"({', '.join(args)}{',' * (len(args) == 1)})"
            case "slice":
                return f"[{args[0]}]"
            case "array":
                return f"[{args[0]}; {args[1]}]"
            case "fn":
                return f"spec_fn({', '.join(args[:-1])}) -> {args[-1]}"
            case "projection":
                trait, _, name = type_.label.rpartition("::")
                return f"<{args[0]} as {self.item(trait)}{_angled(args[1:])}>::{name}"
        return (self.item(type_.name) if "::" in type_.name else type_.name) + _angled(args)

    def callee(self, signature: Signature, types: dict[str, Type], result: Type) -> str:
        """The path of a function that is not a method, with the type arguments that cannot be inferred."""
        owner, _, name = signature.path.rpartition("::")
        mentioned = repr(signature.parameters)
        # A parameter of the form `impl Fn(int) -> A` is inferred, and so is what it mentions.
        inferred = any("impl%" in parameter for parameter in signature.type_parameters) or all(
            f"label={parameter!r}" in mentioned for parameter in signature.type_parameters
        )
        given = [] if inferred else [self.type(types[p]) for p in signature.type_parameters if p != "Self%"]
        generics = _turbofish(given)
        if "Self%" in types:
            return f"<{self.type(types['Self%'])} as {self.item(owner)}{_angled(given)}>::{name}"
        if "impl&%" in owner:
            if owner.partition("::")[0] in LIBRARIES and "::" in result.name:
                return f"{self.item(result.name)}{generics}::{name}"
            self_type, count = self.owner_of(signature) or ("", 0)
            if not self_type:
                raise Unsayable(signature.path)
            return f"{self_type}{_turbofish(given[:count])}::{name}{_turbofish(given[count:])}"
        if owner.rpartition("::")[2][:1].isupper():
            return f"{self.item(owner)}{generics}::{name}"
        return self.item(signature.path) + generics


def _angled(args: list[str]) -> str:
    return f"<{', '.join(args)}>" if args else ""


def _turbofish(args: list[str]) -> str:
    return f"::{_angled(args)}" if args else ""
