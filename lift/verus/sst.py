"""The SST log: signatures, datatypes, and function bodies with their spans.

Most of a log is vstd, so an item is parsed only when it is asked for, and only the part that is needed.
"""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from weakref import WeakValueDictionary

from lift.errors import ParseError
from lift.smt.sexpr import Sexpr, end_of, read
from lift.verus.spans import LogSpan, log_span
from lift.verus.types import Type, sst_type, unquote

# Verus breaks a long line at any space, and after any parenthesis.
_ITEM = re.compile(r'\(@\s+(".*?")\s+\(\s*(FunctionSst|Datatype)\s+:name\s+\(\s*\w+\s+\S+\s+([^\s()]+)')
_TRAIT = re.compile(r'\(trait\s+\(@\s+".*?"\s+\(\s*Trait\s+:name\s+([^\s()]+)')
_REMEDY = "The file is cut short or damaged: record the run again"


def fields(node: Sexpr) -> dict[str, Sexpr]:
    """The `:key value` pairs of a node."""
    pairs = itertools.pairwise(node) if isinstance(node, list) else ()
    return {key[1:]: value for key, value in pairs if isinstance(key, str) and key.startswith(":")}


def span_of(node: Sexpr) -> LogSpan | None:
    """The span of a statement `(@ span ...)` or an expression `(@@ span ... type)`."""
    return log_span(node[1]) if isinstance(node, list) and len(node) > 2 else None


def statements_in(stm: Sexpr) -> list[Sexpr]:
    """The statements directly inside one of any kind: as a field, or in a field that is a list or a pair."""
    parts = (inner for part in stm[2][2:] if isinstance(part, list) for inner in (part, *part))
    return [part for part in parts if isinstance(part, list) and part[:1] == ["@"] and part[2][0] == "Stm"]


@dataclass(frozen=True)
class Signature:
    path: str
    span: LogSpan | None
    mode: str
    type_parameters: tuple[str, ...]
    parameters: tuple[tuple[str, Type], ...]
    result: Type
    is_method: bool
    is_constant: bool
    #: "Static", "TraitMethodDecl", "TraitMethodImpl", ...
    kind: str
    #: The path of the trait that declares it, if one does.
    trait: str = ""


@dataclass(frozen=True)
class Variant:
    fields: tuple[tuple[str, Type], ...]
    #: "Const", "Parens", "Braces" or "Tuple".
    style: str


@dataclass(frozen=True)
class Datatype:
    path: str
    type_parameters: tuple[str, ...]
    variants: dict[str, Variant]
    #: Whether it surely has no `Drop` of its own, and shows all its fields.
    is_plain: bool = False
    #: Whether it has a `#[verifier::type_invariant]`.
    has_invariant: bool = False

    @property
    def is_struct(self) -> bool:
        return list(self.variants) == [self.path.rpartition("::")[2]]


class Sst:
    def __init__(self, text: str, place: str = "") -> None:
        self.place = place
        self._functions: dict[str, str] = {}
        self._datatypes: dict[str, str] = {}
        self._traits: dict[str, str] = {}
        self._associated: list[str] = []
        self._signatures: dict[str, Signature] = {}
        self._checks: dict[tuple[str, str], dict[str, Sexpr]] = {}
        self._parsed_datatypes: dict[str, Datatype] = {}
        self._resolved: dict[Type, Type] = {}
        items = re.split(r"\n\r?\n(?=\()", text)
        for item in items:
            if match := _ITEM.match(item):
                (self._functions if match[2] == "FunctionSst" else self._datatypes)[match[3]] = item
            elif match := _TRAIT.match(item):
                self._traits[match[1]] = item
            elif item.startswith("(assoc_type_impl"):
                self._associated.append(item)
        self._read(items[-1])

    @property
    def functions(self) -> list[str]:
        return list(self._functions)

    def function(self, path: str) -> dict[str, Sexpr]:
        """All the fields of a function."""
        return fields(self._read(self._functions[path])[2])

    def has(self, path: str) -> bool:
        return path in self._functions or path in self._datatypes or path in self._traits

    def trait_parameters(self, path: str) -> int:
        """How many type parameters a trait has, besides `Self`."""
        return len(fields(self._read(self._traits[path])[1][2])["typ_params"]) if path in self._traits else 0

    def text(self, path: str) -> str:
        return self._functions[path]

    def holding(self, span: str) -> Iterator[str]:
        """The functions in which a span occurs, the one that it names first."""
        quoted = f'"{span}"'
        yield from (path for path, text in self._functions.items() if text.startswith(quoted, 3))
        yield from (path for path, text in self._functions.items() if text.find(quoted, 4) > 0)

    def check(self, path: str, key: str) -> dict[str, Sexpr]:
        """The fields of a function's `exec_proof_check` or `termination_check`; empty if it has none."""
        if (path, key) not in self._checks:
            text = self._functions[path]
            start = text.find(f":{key}")
            end = text.find(":body_exp" if key == "termination_check" else ":recommends_check", start)
            self._checks[path, key] = (
                fields(self._read(text[start + len(key) + 1 : end])) if start > 0 else {}
            )
        return self._checks[path, key]

    def declaration(self, path: str) -> dict[str, Sexpr]:
        """Return the fields of a function's `decl`, which has its parameters and its contract."""
        if (path, "decl") not in self._checks:
            self._checks[path, "decl"] = fields(self._field(path, "decl"))
        return self._checks[path, "decl"]

    def definition(self, path: str) -> dict[str, Sexpr]:
        """Return a spec function's `body_exp` and `decrease_when`; nothing if the log has no body."""
        body = self._field(path, "body_exp")
        return {"body_exp": body, "decrease_when": self._field(path, "decrease_when")} if body else {}

    def _field(self, path: str, key: str) -> Sexpr:
        """Read only the first value of a key in a function: a list or `None`, or nothing."""
        text = self._functions.get(path, "")
        if (found := re.search(rf":{key}\s+(\(|None)", text)) is None:
            return []
        rest = text[found.start(1) :].replace("\\", "/")
        return "None" if found[1] == "None" else self._read(rest[: end_of(rest, 0)])

    def signature(self, path: str) -> Signature | None:
        if path not in self._signatures and path in self._functions:
            text = self._functions[path]
            head = self._read(text[: re.search(r":has\s|$", text).start()] + "))")  # type: ignore[union-attr]
            found = fields(head[2])
            parameters = [fields(parameter[2]) for parameter in found["pars"]]
            self._signatures[path] = Signature(
                path,
                span_of(head),
                str(found["mode"]).lower(),
                tuple(map(unquote, found["typ_params"])),
                tuple((unquote(p["name"][1]), sst_type(p["typ"])) for p in parameters),
                sst_type(fields(found["ret"][2])["typ"]),
                fields(found["attrs"])["print_as_method"] == "true",
                found["item_kind"][1] != "Function",
                str(found["kind"][1]),
                str(fields(found["kind"]).get("trait_path", "")),
            )
        return self._signatures.get(path)

    def datatype(self, path: str) -> Datatype | None:
        if path not in self._parsed_datatypes and path in self._datatypes:
            found = fields(self._read(self._datatypes[path])[2])
            variants = {
                unquote(variant["name"]): Variant(
                    tuple((str(field[1]), sst_type(field[2][1])) for field in variant["fields"]),
                    str(variant["ctor_style"][1]),
                )
                for variant in map(fields, found["variants"])
            }
            parameters = tuple(unquote(parameter[1]) for parameter in found["typ_params"])
            is_plain = found.get("destructor") == "false" and found["transparency"][1] != "Never"
            has_invariant = found.get("user_defined_invariant_fn", "None") != "None"
            self._parsed_datatypes[path] = Datatype(path, parameters, variants, is_plain, has_invariant)
        return self._parsed_datatypes.get(path)

    def resolve(self, type_: Type) -> Type:
        """A type with the associated types that the implementations fix worked out."""
        if not type_.args:
            return type_
        if type_ not in self._resolved:
            self._resolved[type_] = type_  # in case an implementation leads back to it
            self._resolved[type_] = self._resolve(type_)
        return self._resolved[type_]

    def _resolve(self, type_: Type) -> Type:
        type_ = Type(type_.name, tuple(self.resolve(arg) for arg in type_.args), type_.label)
        if type_.name == "projection":
            for pattern, value in self._projections:
                values: dict[str, Type] = {}
                if pattern.match(type_, values):
                    return self.resolve(value.with_parameters(values))
        return type_

    @cached_property
    def _projections(self) -> list[tuple[Type, Type]]:
        found = [fields(self._read(text)[1][2]) for text in self._associated]
        return [
            (
                Type(
                    "projection",
                    tuple(map(sst_type, item["trait_typ_args"])),
                    f"{item['trait_path']}::{unquote(item['name'])}",
                ),
                sst_type(item["typ"]),
            )
            for item in found
        ]

    def _read(self, text: str) -> Sexpr:
        try:
            nodes = read(text.replace("\\", "/"))  # a backslash in a string of the SST escapes nothing
        except ParseError as error:
            raise ParseError(error.problem, self.place, _REMEDY) from None
        if not nodes:
            raise ParseError("the log is empty", self.place, _REMEDY)
        return nodes[0]


_in_use: WeakValueDictionary[str, Sst] = WeakValueDictionary()


def shared_sst(text: str, place: str = "") -> Sst:
    """Read a log, unless it is in use already: then what has been parsed of it is not parsed again."""
    return _in_use.get(text) or _in_use.setdefault(text, Sst(text, place))
