"""Write a lemma: its parameters, its contract and a name that says what it states."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from lift.chain.steps import Lemma, Step, walk
from lift.render.expressions import Printer
from lift.render.names import Names
from lift.render.notes import Note
from lift.render.places import Layout
from lift.render.syntax import Expr, Unsayable, atom, is_natural, receiver, value
from lift.smt.terms import Binder, Term, subterms
from lift.verus.encoding import function_path
from lift.verus.source import Function, Source
from lift.verus.types import SEQ, VEC, Type

_WORDS = {
    "==": "equals",
    "=~=": "equals",
    "!=": "differs_from",
    "<=": "at_most",
    "<": "below",
    ">=": "at_least",
    ">": "above",
    "||": "or",
    "<==>": "iff",
    "!": "not",
}
_NOISE = frozenset(["as", "int", "nat", "usize", "if", "else", "trigger", "Seq", "Set", "Map"])
_CHANGES = ("push", "update", "insert", "remove", "add")
_NAME_WORDS = 6
_WIDTH = 100


@dataclass
class Parameters:
    """The vocabulary inside a lemma: each variable that it mentions becomes a parameter."""

    outer: Names
    #: By name: the type, and the argument at the call.
    found: dict[str, tuple[Type, str]] = field(default_factory=dict)

    def variable(self, symbol: str, form: str) -> Expr | None:
        written = self.outer.variable(symbol, form)
        if form == "view" and written is None:
            local = self.outer.locals.get(symbol)
            inner = local and (local.type.args[0] if local.type.name == "&mut" else local.type).bare
            if not local or not inner or inner.name not in (VEC, "slice", "array"):
                return None
            whole = self.outer.variable(symbol, "current" if local.type.name == "&mut" else "value")
            written = atom(f"{receiver(whole)}@", Type(SEQ, inner.args[:1])) if whole else None
        if written is None:
            return None
        written = value(written)
        name = "_".join(re.findall(r"\w+", written.text)).replace("self", "this")
        if self.found.setdefault(name, (written.type, written.text)) != (written.type, written.text):
            raise Unsayable(f"both {name} and its view")
        return atom(name, written.type)

    def flag(self, condition: Term) -> Expr | None:
        return None

    def is_taken(self, name: str) -> bool:
        return self.outer.is_taken(name) or name in self.found

    def is_written(self, name: str) -> bool:
        return self.outer.is_written(name) or name in self.found


@dataclass
class WrittenLemma:
    name: str
    #: Everything after the name, up to the brace of the body.
    contract: list[str]
    body: list[Note]
    parameters: list[str]
    arguments: str


def write_lemma(step: Step, names: Names, write_body: Callable[[Lemma, Printer], list[Note]]) -> WrittenLemma:
    assert step.lemma is not None and names.declarations is not None
    parameters = Parameters(names)
    outer = names.printer
    printer = Printer(parameters, outer.paths, outer.sorts, outer.axioms, outer.sst)
    ensures = printer.text(step.claim)
    requires = [
        printer.text(formula) for formula in step.lemma.requires if not _is_unsigned(formula, printer)
    ]
    body = write_body(step.lemma, printer)
    found = dict(sorted(parameters.found.items(), key=lambda item: item[1][0].is_integer))
    declared = [f"{name}: {printer.paths.type(type_)}" for name, (type_, _) in found.items()]
    generics, where, given = _generics(names.declarations.layout, "".join(declared))
    name, contract = _name(step, printer), [f"{generics}({', '.join(declared)}){where}"]
    if len(f"proof fn {name}{contract[0]}") > _WIDTH:
        contract = [f"{generics}(", *(f"\t{parameter}," for parameter in declared), f"){where}"]
    contract += ["\trequires", *(f"\t\t{text}," for text in requires)] if requires else []
    contract += ["\tensures", f"\t\t{ensures},"]
    arguments = f"{given}({', '.join(argument for _, argument in found.values())})"
    return WrittenLemma(name, contract, body, list(found), arguments)


def _is_unsigned(formula: Term, printer: Printer) -> bool:
    """Whether a formula is `0 <= x`, and the type of `x` says so."""
    return (
        formula.op == "<=" and formula.args[0].op == "0" and is_natural(value(printer.expr(formula.args[1])))
    )


def _generics(layout: Layout, declared: str) -> tuple[str, str, str]:
    """The generics and bounds of the function and its `impl`, and the type arguments for a call."""
    source, function, owner = layout.source, layout.function, layout.function.owner
    listed = [
        source[span][1:-1].strip(" ,\r\n") for span in (owner and owner.generics, function.generics) if span
    ]
    bounds = [
        source[span].removeprefix("where").strip(" ,\r\n")
        for span in (owner and owner.where, function.where)
        if span
    ]
    text = " ".join(", ".join(listed).split())
    if "Self" in declared or re.search(r"'|\bconst\b|\bSelf\b|//", text + "".join(bounds)):
        raise Unsayable("generics that a free function cannot repeat")
    flat = text
    while (shorter := re.sub(r"<[^<>]*>|\([^()]*\)", "", flat.replace("->", ""))) != flat:
        flat = shorter
    names = [part.partition(":")[0].strip() for part in flat.split(",") if part.strip()]
    where = f" where {' '.join(', '.join(bounds).split())}" if bounds else ""
    return (f"<{text}>", where, f"::<{', '.join(names)}>") if names else ("", "", "")


def _name(step: Step, printer: Printer) -> str:
    """From the words of the claim: `lemma_out_equals_xs_subrange_after_push`."""
    assert step.lemma is not None
    inner, claim = printer.with_names({}), step.claim
    bound: set[str] = set()
    if isinstance(claim, Binder):
        inner.bind_like(claim, claim.variables)
        bound = {inner.names[variable].text for variable in claim.variables}
        claim = claim.body
        while claim.op == "=>":
            claim = claim.args[1]
    text = re.sub(r"\[[^\[\]]*\]|\|[^|]+\|.*", "", inner.text(claim).replace("||", "\0")).replace("\0", "||")
    tokens = re.findall(r"\w+|<==>|=~=|[=!<>]=|\|\||[<>!]", text)
    integers = {
        name for name, (type_, _) in getattr(printer.variables, "found", {}).items() if type_.is_integer
    }
    if not (bound and text[-1:].isdecimal()):  # a numeral says something only as in `a[k] == 0`
        tokens = [token for token in tokens if not token[0].isdecimal()]
    words = [_WORDS.get(token, token) for token in tokens if token not in _NOISE | bound | integers]
    if bound and len(words) == 3 and words[0] == words[2]:
        words = [words[0], "is", "distinct" if words[1] == "differs_from" else "sorted"]
    elif bound:
        words.insert(0, "each")
    stated = (*step.lemma.requires, *(inner.claim for inner in walk(step.lemma.steps)))
    functions = [function_path(term.op).rpartition("::")[2] for term in subterms(*stated)]
    change = next((name for name in _CHANGES if name in functions and name not in words), None)
    words = list(dict.fromkeys(words))[:_NAME_WORDS]
    while words[-1:] and words[-1] in _WORDS.values():
        words.pop()
    return "_".join(["lemma", *words, *(["after", change] if change else [])]).lower()


def item_start(source: Source, function: Function) -> int:
    """Where the outermost item around a function starts, within its module."""
    outer = next(f for f in source.functions if f.start <= function.start < f.end)
    return outer.owner.start if outer.owner else outer.start


@dataclass
class Shelf:
    """The lemmas of a program. Two that differ only in their parameters' names are one."""

    #: The shapes of chains that are known to repeat.
    repeated: frozenset[tuple[str, ...]] = frozenset()
    #: The shape of every chain so far that might, with the query that it is in.
    seen: list[tuple[tuple[str, ...], str]] = field(default_factory=list)
    _by_text: dict[tuple[str, ...], Note] = field(default_factory=dict)

    def definition(self, lemma: WrittenLemma, layout: Layout, note: Note) -> Note:
        """The note that defines a lemma: an earlier one, or `note`, filled in."""
        numbers = {name: f"${index}" for index, name in enumerate(lemma.parameters)}
        words = re.findall(r"\.?\w+|[^\s,]", " ".join(lemma.contract))
        key = (layout.file, *layout.function.module, *(numbers.get(word, word) for word in words))
        if key not in self._by_text:
            used = {other.declares for other in self._by_text.values()} | set(
                re.findall(r"\w+", layout.source.text)
            )
            name = next(name for n in range(1, 1000) if (name := lemma.name + f"_{n}" * (n > 1)) not in used)
            note.code, note.children = (
                (f"proof fn {name}{lemma.contract[0]}", *lemma.contract[1:]),
                lemma.body,
            )
            self._by_text[key] = note
        return self._by_text[key]
