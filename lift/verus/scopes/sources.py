"""The source files of a run, parsed when they are needed, and what its spans point to in them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import lru_cache
from pathlib import PurePosixPath
from typing import Protocol, TypeVar

from lift.errors import ParseError
from lift.verus.encoding.library import owner
from lift.verus.literals import string_code
from lift.verus.obligations import Unit
from lift.verus.programs import Program
from lift.verus.runs import Run
from lift.verus.scopes.layout import Layout
from lift.verus.scopes.modules import Modules
from lift.verus.source import Function, Source, parsed, tokenize, walk
from lift.verus.source.tokens import parameters_in
from lift.verus.spans import LogSpan
from lift.verus.sst import Signature, Sst

_T = TypeVar("_T")


@lru_cache(maxsize=1)
def _parsed_of(_: tuple[tuple[str, str], ...]) -> dict[str, Source]:
    """A worker is given one program again and again, each time for other functions."""
    return {}


class _Located(Protocol):
    @property
    def log(self) -> str: ...
    @property
    def path(self) -> str: ...
    @property
    def span(self) -> LogSpan | None: ...


@dataclass
class Sources:
    run: Run
    _strings: dict[str, dict[int, str]] = field(default_factory=dict)
    _modules: dict[object, Modules] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._parsed = _parsed_of(tuple(self.run.program.files.items()))

    def __getitem__(self, file: str) -> Source:
        if file not in self._parsed:
            self._parsed[file] = parsed(self.run.program.files[file], file)
        return self._parsed[file]

    def get(self, file: str) -> Source | None:
        return self[file] if file in self.run.program.files else None

    def quote(self, span: LogSpan | None) -> tuple[str, int, str] | None:
        """A span's file, line and text, if it is in the program."""
        if span is None or (file := self.run.file_of(span.path)) is None:
            return None
        source = self[file]
        start, end = source.offset(span.line, span.column), source.offset(span.end_line, span.end_column)
        return file, span.line, " ".join(source.text[start:end].split())

    def strings(self, file: str) -> dict[int, str]:
        """The string literals of one line in a file, by the numbers that stand for them in a log."""
        if file not in self._strings:
            found = (token.text for token in walk(self[file].tokens) if token.kind == "string")
            self._strings[file] = {
                string_code(text): text for text in found if text[0] in 'r"' and "\n" not in text
            }
        return self._strings[file]

    def function_at(self, span: LogSpan | None) -> tuple[str | None, Function | None]:
        if span is None or (file := self.run.file_of(span.path)) is None:
            return None, None
        return file, self[file].function_at(self[file].offset(span.line, span.column))

    def layout(self, unit: Unit) -> Layout | str:
        """That of a query, or why it has none."""
        file, function = self.function_at(unit.span)
        if unit.unmapped or file is None:
            return unit.unmapped or "it comes from a macro"
        if function is None or function.body is None:
            return "it is not in the body of a function"
        return Layout(self.run, unit, file, self[file], function)

    def expansions(self, items: Iterable[_T], unit_of: Callable[[_T], _Located]) -> list[list[list[_T]]]:
        """For each function in a macro's definition, the items of each function that is made from it."""
        found: dict[Function, dict[str, list[_T]]] = {}
        for item in items:
            file, function = self.function_at((unit := unit_of(item)).span)
            if file and function and function in self[file].templates:
                found.setdefault(function, {}).setdefault(f"{unit.log} {unit.path}", []).append(item)
        return [list(made.values()) for made in found.values()]

    def modules(self, layout: Layout, sst: Sst) -> tuple[Modules, str]:
        """Those of a function's crate, and the path of its own."""
        module, program = owner(layout.unit.path)[0], self.run.program
        while sst.has(module) and "::" in module:  # past any function or trait
            module = owner(module)[0]
        crate, *names = module.split("::")
        root, depth = layout.file, len(names) - len(layout.function.module)
        if depth > 0:  # each level of modules is a level of folders
            folder = PurePosixPath(root).parents[min(depth - 1 + root.endswith("mod.rs"), root.count("/"))]
            roots = (program.root, str(folder / "lib.rs"), str(folder / "main.rs"))
            root = next((file for file in roots if file.endswith(".rs") and file in program.files), root)
        if (key := (crate, root, id(sst))) not in self._modules:
            self._modules[key] = Modules(crate, root, self.get, sst)
        return self._modules[key], module

    def impl_of(self, signature: Signature) -> tuple[str, int] | None:
        """The name of the type in whose `impl` an item is, and how many type arguments it has there."""
        (file, function), span = self.function_at(signature.span), signature.span
        around = function.owner if function else None
        if file and span and not function:
            offset = self[file].offset(span.line, span.column)
            around = next(
                (item.owner for item in self[file].items[::-1] if item.start <= offset < item.end), None
            )
        if around is None:
            return None
        name, *rest = tokenize(around.self_type)[0]
        if rest and rest[0].text != "<":
            return None
        return name.text, sum(nodes[0].kind != "lifetime" for nodes in parameters_in(rest[1:-1]))


def read_sources(program: Program, unparsed: dict[str, ParseError]) -> dict[str, Source]:
    """Parse the Rust files of a program. Those that do not parse go to `unparsed`."""
    sources = {}
    for file, text in program.files.items():
        try:
            if file.endswith(".rs"):
                sources[file] = parsed(text, file)
        except ParseError as error:
            unparsed[file] = error
    return sources
