"""Z3's proofs: a shared DAG of rules, premises and conclusions."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby

from lift.errors import ParseError
from lift.packing import Data
from lift.smt.reader import parse_term, to_term
from lift.smt.sexpr import TOKEN, Sexpr, end_of, read
from lift.smt.terms import Binder, Term, fold

_RULES = [
    "and-elim",
    "apply-def",
    "asserted",
    "commutativity",
    "def-axiom",
    "der",
    "distributivity",
    "elim-unused",
    "goal",
    "hypothesis",
    "iff-false",
    "iff-true",
    "iff~",
    "intro-def",
    "lemma",
    "monotonicity",
    "mp",
    "mp~",
    "nnf-neg",
    "nnf-pos",
    "not-or-elim",
    "proof-bind",
    "pull-quant",
    "push-quant",
    "quant-inst",
    "quant-intro",
    "refl",
    "rewrite",
    "rewrite*",
    "sk",
    "symm",
    "th-lemma",
    "trans",
    "trans*",
    "true-axiom",
    "unit-resolution",
]
# Grouped by their first letters, the alternatives are searched in half the time.
_NODE = re.compile(
    r"\((?:_ (?:quant-inst|th-lemma)|"
    + "|".join(
        f"{first}(?:{'|'.join(re.escape(rule[1:]) for rule in rules)})"
        for first, rules in groupby(_RULES, key=lambda rule: rule[0])
    )
    + ") "
)
_LET = re.compile(r"\(let \(\(([?$@]x\d+) ")
_TERM_LET = re.compile(r"let \(\(([?$]x[0-9]+) ")
_NUMBERED = re.compile(r"(?<![^\s(|])[^\s()|]+![0-9]+(?=[\s()|])")
_SHARED = re.compile(r"[?$@]x\d+")
_BINDER_EDGE = re.compile(r"\((?:forall|exists) \(|:qid ([^\s()|]+|\|[^|]*\|)")
_VARIABLE = re.compile(r"\s*\(([^\s()|]+|\|[^|]*\|) (?:[^()]|\([^()]*\))*\)")
_QUANTIFIER = re.compile(r"\s*(?:\((?:or|not|~) )*(?:(\$x\d+)|\((?:forall|exists) \()")


@dataclass(frozen=True, eq=False, repr=False)
class Node:
    rule: str
    premises: tuple["Node", ...]
    conclusion: Term
    #: The terms that a `quant-inst` puts in place of the variables.
    bindings: tuple[Term, ...]
    #: Z3's name for the node, if it gave one.
    name: str


@dataclass(frozen=True)
class Instantiation:
    """A `quant-inst` node."""

    #: The named node that it is, or is written inside.
    node: str
    qid: str
    bindings: dict[str, Term]
    #: Where its quantifier stands in the text.
    position: int


@dataclass(frozen=True)
class Skolemization:
    """An `sk` node."""

    node: str
    qid: str
    #: Where its conclusion stands in the text.
    position: int


class Proof(Data):
    """What Z3 printed for `(get-proof)`.

    `root` parses all of it. Lifting needs only the leaves that involve quantifiers, a small part of the
    text, so `instantiations` and `skolemizations` find those and parse just what they refer to.
    """

    def __init__(self, text: str, place: str = "") -> None:
        self.text = text
        self.place = place
        self._terms: dict[str, Term] = {}

    def tagged(self, tag: str) -> "Proof":
        """Return the proof with a tag after each symbol that Z3 made up."""
        own = {str(node[1]).strip("|") for node in self.declarations()} if tag else ()
        text = _NUMBERED.sub(lambda word: word[0] + tag * (word[0] in own), self.text) if own else self.text
        return Proof(text, self.place)

    @cached_property
    def size(self) -> int:
        """The number of rule applications."""
        return len(_NODE.findall(self.text))

    @cached_property
    def root(self) -> Node:
        names: dict[Term, str] = {}

        def remember(name: str, term: Term) -> None:
            names.setdefault(term, name)

        def build(term: Term, premises: list[Node]) -> Node:
            if not term.args:
                raise ParseError(f"`{term.op}` is not a proof", self.place)
            rule = term.op.removeprefix("(_ ").removesuffix(")")
            last = term.args[-1]
            if isinstance(last, Binder) and last.op == "lambda":
                last = premises[0].conclusion
            bindings = term.args[:-1] if rule == "quant-inst" else ()
            return Node(rule, tuple(premises), last, bindings, names.get(term, ""))

        for answer in read(self.text, self.place):
            for item in [answer, *answer]:
                if isinstance(item, list) and len(item) == 2 and item[0] == "proof":
                    return fold(to_term(item[1], self.place, on_let=remember), build, None, _premises)
        raise ParseError("there is no `(proof ...)` in it", self.place, "Save what `(get-proof)` prints")

    def assertions(self) -> list[Term]:
        """The formulas of the query that the proof uses."""
        nodes, seen = [self.root], {self.root}
        for node in nodes:
            nodes += [premise for premise in dict.fromkeys(node.premises) if premise not in seen]
            seen.update(node.premises)
        return [node.conclusion for node in nodes if node.rule == "asserted"]

    def instantiations(self) -> Iterator[Instantiation]:
        for match in re.finditer(r"\(_ quant-inst ", self.text):
            rule = self._expression(match.start())
            position = self._quantifier_position(match.start() + len(rule))
            if position is None:
                continue
            values = self._term(rule.replace("_ ", "", 1)).args
            names, at = [], self.text.index("(", position + 1) + 1
            while found := _VARIABLE.match(self.text, at):
                names.append(found[1])
                at = found.end()
            bindings = dict(zip(names, values, strict=False))
            yield Instantiation(self._node_at(match.start()), self._qid(position), bindings, position)

    @cached_property
    def skolemizations(self) -> list[Skolemization]:
        return [
            Skolemization(self._node_at(match.start()), self._qid(start), match.end())
            for match in re.finditer(r"\(sk ", self.text)
            if (start := self._quantifier_position(match.end())) is not None
        ]

    def sides(self, skolemization: Skolemization) -> tuple[Term, ...]:
        """The quantifier of an `sk` node, or its negation, and then the same at the Skolem terms."""
        return self._term(self._expression(skolemization.position)).args

    def quantifier(self, instantiation: Instantiation) -> Term:
        """The quantifier of an instantiation, as Z3 had rewritten it."""
        return self._term(self._expression(instantiation.position))

    def declarations(self) -> list[Sexpr]:
        """The `declare-fun`s of the symbols that Z3 made up."""
        starts = re.finditer(r"\(declare-fun ", self.text[: self.text.find("(proof")])
        return [read(self._expression(start.start()), self.place)[0] for start in starts]

    @cached_property
    def _definitions(self) -> dict[str, int]:
        """Where each shared subexpression is written. Z3 names them by their identity."""
        return {match[1]: match.end() for match in _TERM_LET.finditer(self.text)}

    def _node_at(self, position: int) -> str:
        match = _LET.match(self.text, max(0, self.text.rfind("(let ((@x", 0, position)))
        return match[1] if match and "\n" not in self.text[match.end() : position] else "root"

    def _quantifier_position(self, position: int) -> int | None:
        """From `(or (not Q) ...)` to Q, through any names."""
        while True:  # each name is defined ahead of its uses, so this ends
            match = _QUANTIFIER.match(self.text, position)
            if match is None or (match[1] and self._definitions.get(match[1], position) >= position):
                return None
            if not match[1]:
                return self.text.rindex("(", 0, match.end() - 1)
            position = self._definitions[match[1]]

    def _qid(self, position: int) -> str:
        depth = 0
        for match in _BINDER_EDGE.finditer(self.text, position):
            depth += -1 if match[1] else 1
            if not depth:
                return match[1].strip("|")
        return ""

    def _expression(self, position: int) -> str:
        """The text of the first expression from a position on."""
        token = TOKEN.search(self.text, position)
        end = token and (end_of(self.text, token.start()) if token[0] == "(" else token.end())
        if not token or not end:
            raise ParseError("the proof ends inside an expression", self.place)
        return self.text[token.start() : end]

    def _term(self, text: str) -> Term:
        """The term of an expression, once the names that it uses are defined."""
        opened: dict[str, str] = {}
        todo = [] if text in self._terms else _outer_names(text)
        while todo:
            name = todo[-1]
            if name in self._terms or name not in self._definitions:
                todo.pop()
            elif name in opened:
                self._terms[todo.pop()] = parse_term(opened[name], self.place, self._terms)
            else:
                opened[name] = self._expression(self._definitions[name])
                todo += [inner for inner in _outer_names(opened[name]) if inner not in opened]
        if text not in self._terms:
            self._terms[text] = parse_term(text, self.place, self._terms)
        return self._terms[text]


def _outer_names(text: str) -> list[str]:
    """The shared names that an expression uses and does not bind itself."""
    bound = set(_LET.findall(text))
    return [name for name in _SHARED.findall(text) if name not in bound]


def _premises(term: Term) -> tuple[Term, ...]:
    if term.op == "proof-bind":  # its one argument is a lambda around a proof
        return term.args[0].args[:1] if term.args else ()
    return () if term.op == "quant-inst" else term.args[:-1]
