"""A program's chains on disk, with the queries that they are about: gzipped JSON.

`logs` has the text of each SMT log, and `texts` how each step was printed. `queries` has for each query its
log, its index and a part. There, `terms` and `uses` are each term and each use of a quantifier, and `chains`
each obligation's label and steps. Format 1 is one such part, in which each chain names its own log and query.
A `Forall` of either format may lack its `conditions`, which are then read off its cases.
"""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Any

from lift import limits
from lift.chain.steps import (
    Assert,
    Basis,
    Case,
    Chain,
    Choose,
    Cited,
    Forall,
    Kind,
    Lemma,
    LemmaCall,
    Premise,
    Split,
    Step,
    same_condition,
    walk,
)
from lift.chain.uses import Use
from lift.errors import ParseError, VcotError
from lift.smt.sorts import Rank
from lift.smt.terms import TRUE, Binder, Term, Variable, app, binder, fold, variable
from lift.verus.encoding.types import is_typing
from lift.verus.obligations import Hypothesis

CHAINS_FORMAT = 2

_STEPS = {step.__name__: step for step in (Assert, Forall, Split, Case, Choose, Lemma, LemmaCall)}
#: One word of SMT-LIB, or one of its indexed operators. Anything else could smuggle a command to Z3.
_WORD = re.compile(r'[^\s()|";\\]+|\|[^|\\]*\||\(_( [\w-]+)+\)')


@dataclass(frozen=True)
class Placed:
    """A chain, and where in the run its obligation is."""

    log: str
    query: int
    label: str
    chain: Chain


@dataclass(frozen=True)
class Stored:
    #: The text of each SMT log, by its name.
    logs: Mapping[str, str]
    #: In the order in which they were made, since one may cite those before it.
    chains: Sequence[Placed]
    #: How each step was printed, by its id. Those inside a lemma that another chain wrote have no text.
    texts: Mapping[str, str]


def dumps(stored: Stored) -> bytes:
    queries = []
    for query, own in groupby(stored.chains, lambda placed: (placed.log, placed.query)):
        writer = _Writer()
        chains = [[placed.label, writer.chain(placed.chain)] for placed in own]
        queries.append([*query, {"terms": writer.table.rows, "uses": writer.uses, "chains": chains}])
    whole = {"format": CHAINS_FORMAT, "logs": stored.logs, "queries": queries, "texts": stored.texts}
    return gzip.compress(json.dumps(whole, separators=(",", ":")).encode(), 1, mtime=0)


def loads(data: bytes, place: str) -> Stored:
    try:
        text = zlib.decompressobj(wbits=31).decompress(data, limits.CHAINS_BYTES + 1)
        limits.check(len(text), limits.CHAINS_BYTES, "bytes", place)
        found = json.loads(text)
        if found["format"] > CHAINS_FORMAT:
            raise VcotError("has a newer format than this vcot reads", place, "Upgrade vcot.")
        return Stored(dict(found["logs"]), list(_placed(found)), dict(found["texts"]))
    except (zlib.error, ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise ParseError("is damaged", place, "Run `vcot lift` again") from error


def _placed(found: Any) -> Iterator[Placed]:
    if found["format"] == 1:
        reader = _Reader(found["terms"], found["uses"])
        yield from (Placed(log, n, label, reader.chain(chain)) for log, n, label, chain in found["chains"])
        return
    for log, index, part in found["queries"]:
        reader = _Reader(part["terms"], part["uses"])
        yield from (Placed(log, index, label, reader.chain(chain)) for label, chain in part["chains"])


class TermTable:
    """Lists terms as plain data: each once, after its parts, which it refers to by their number."""

    def __init__(self) -> None:
        self.rows: list[list[object]] = []
        self._numbers: dict[Term, int] = {}

    def number(self, term: Term) -> int:
        return fold(term, self._list, self._numbers)

    def _list(self, term: Term, args: list[int]) -> int:
        binds = [list(map(self.number, term.variables)), term.qid] if isinstance(term, Binder) else []
        self.rows.append([term.op, term.sort] if isinstance(term, Variable) else [term.op, args, *binds])
        return len(self.rows) - 1


def terms_of(rows: Iterable[Any], word: Callable[[str], str] = str) -> list[Any]:
    """Return the terms of a `TermTable`. `word` may refuse a symbol."""
    terms: list[Any] = []
    for op, args, *binds in rows:
        if isinstance(args, str):
            terms.append(variable(word(op), word(args)))
        elif binds:
            terms.append(
                binder(word(op), [terms[n] for n in binds[0]], [terms[n] for n in args], str(binds[1]))
            )
        else:
            terms.append(app(word(op), *[terms[n] for n in args]))
    return terms


class _Writer:
    """Uses are listed once too, and referred to by their number."""

    def __init__(self) -> None:
        self.table, self.uses = TermTable(), list[list[object]]()
        self.term = self.table.number
        self._uses: dict[tuple[object, ...], int] = {}

    def use(self, use: Use) -> int:
        key = use.quantifier, use.values, use.is_axiom, use.is_witness
        if key not in self._uses:
            self._uses[key] = len(self.uses)
            self.uses.append([self.term(use.quantifier), list(map(self.term, use.values)), *key[2:]])
        return self._uses[key]

    def premise(self, premise: Premise) -> tuple[str, object]:
        source = premise.source
        if isinstance(source, Cited | Use):
            return ("step", source.id) if isinstance(source, Cited) else ("use", self.use(source))
        return Basis.HYPOTHESIS if isinstance(source, Hypothesis) else source, self.term(premise.formula)

    def step(self, step: Step) -> dict[str, object]:
        return {
            "is": type(step).__name__,
            "id": step.id,
            "kind": step.kind,
            "claim": self.term(step.claim),
            "implied": self.term(step.implied),
            "assumed": list(map(self.term, step.assumed)),
            "uses": list(map(self.use, step.uses)),
            "premises": list(map(self.premise, step.premises)),
            "body": list(map(self.step, step.body)),
        } | ({"conditions": list(map(self.term, step.conditions))} if isinstance(step, Forall) else {})

    def chain(self, chain: Chain) -> dict[str, object]:
        return {
            "id": chain.id,
            "known": chain.known,
            "symbols": {symbol: [*rank.arguments, rank.result] for symbol, rank in chain.symbols.items()},
            "steps": list(map(self.step, chain.steps)),
            "closing": chain.closing and list(map(self.premise, chain.closing)),
        }


class _Reader:
    def __init__(self, terms: list[Any], uses: list[Any]) -> None:
        self.terms = terms_of(terms, _word)
        self.uses = [Use(self.terms[of], self.each(values), None, *flags) for of, values, *flags in uses]

    def each(self, numbers: list[int]) -> tuple[Any, ...]:
        return tuple(self.terms[number] for number in numbers)

    def premises(self, listed: list[Any]) -> tuple[Premise, ...]:
        """What a step or a use gives is not stored, since the checker works it out."""
        return tuple(
            Premise(TRUE, Cited(str(what)) if basis == "step" else self.uses[what])
            if basis in ("step", "use")
            else Premise(self.terms[what], Basis(basis))
            for basis, what in listed
        )

    def step(self, found: Any) -> Step:
        step = _STEPS[found["is"]](
            id=str(found["id"]),
            kind=Kind(found["kind"]),
            claim=self.terms[found["claim"]],
            implied=self.terms[found["implied"]],
            assumed=self.each(found["assumed"]),
            uses=tuple(self.uses[number] for number in found["uses"]),
            premises=self.premises(found["premises"]),
            body=tuple(map(self.step, found["body"])),
        )
        if not isinstance(step, Forall):
            return step
        is_stored = "conditions" in found
        return replace(step, conditions=self.each(found["conditions"]) if is_stored else _from_cases(step))

    def chain(self, found: Any) -> Chain:
        ranks = {_word(symbol): list(map(_word, sorts)) for symbol, sorts in found["symbols"].items()}
        return Chain(
            str(found["id"]),
            tuple(map(self.step, found["steps"])),
            None if found["closing"] is None else self.premises(found["closing"]),
            int(found["known"]),
            {symbol: Rank(tuple(sorts[:-1]), sorts[-1]) for symbol, sorts in ranks.items()},
        )


def _from_cases(step: Forall) -> tuple[Term, ...]:
    """Return the `conditions` of a step that was stored without them. Each part that it unites is a case."""
    own = {guard for use in step.uses for guard in use.guards if is_typing(guard)} - set(step.assumed)
    parts = (case for case in walk(step.body) if isinstance(case, Case) and own.intersection(case.assumed))
    return tuple(same_condition([case.claim], case.assumed) for case in parts)


def _word(text: str) -> str:
    if not _WORD.fullmatch(text):
        raise ValueError(text)
    return text
