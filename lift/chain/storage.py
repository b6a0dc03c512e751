"""A program's chains on disk, with the queries that they are about: gzipped JSON.

`logs` has the text of each SMT log, and `texts` how each step was printed. `queries` has for each query its
log, its index and a part. There, `terms` and `uses` are each term and each use of a quantifier, and `chains`
each obligation's label and steps. Format 1 is one such part, in which each chain names its own log and query.
"""

import gzip
import json
import re
import zlib
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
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
)
from lift.chain.uses import Use
from lift.errors import ParseError, VcotError
from lift.smt.sorts import Rank
from lift.smt.terms import TRUE, Binder, Term, Variable, app, binder, fold, variable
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


@dataclass(frozen=True)
class Part:
    """The chains of one query, as JSON."""

    text: str

    def reworded(self, change: Callable[[str], str]) -> "Part":
        return Part(change(self.text))


def part_of(chains: Iterable[tuple[str, Chain]]) -> Part:
    """From chains, each with the label of its obligation."""
    writer = _Writer()
    listed = [[label, writer.chain(chain)] for label, chain in chains]
    return Part(_json({"terms": writer.terms, "uses": writer.uses, "chains": listed}))


def joined(
    logs: Mapping[str, str], parts: Iterable[tuple[str, int, Part]], texts: Mapping[str, str]
) -> bytes:
    queries = ",".join(f"[{_json(log)},{index},{part.text}]" for log, index, part in parts)
    text = f'{{"format":{CHAINS_FORMAT},"logs":{_json(logs)},"queries":[{queries}],"texts":{_json(texts)}}}'
    return gzip.compress(text.encode(), 3, mtime=0)


def dumps(stored: Stored) -> bytes:
    by_query = groupby(stored.chains, lambda placed: (placed.log, placed.query))
    parts = ((*query, part_of((placed.label, placed.chain) for placed in own)) for query, own in by_query)
    return joined(stored.logs, parts, stored.texts)


def _json(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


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


class _Writer:
    """Terms and uses are listed once, each after its parts, and referred to by their number."""

    def __init__(self) -> None:
        self.terms: list[list[object]] = []
        self.uses: list[list[object]] = []
        self._terms: dict[Term, int] = {}
        self._uses: dict[tuple[object, ...], int] = {}

    def term(self, term: Term) -> int:
        return fold(term, self._list, self._terms)

    def _list(self, term: Term, args: list[int]) -> int:
        binds = [list(map(self.term, term.variables)), term.qid] if isinstance(term, Binder) else []
        self.terms.append([term.op, term.sort] if isinstance(term, Variable) else [term.op, args, *binds])
        return len(self.terms) - 1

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
        }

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
        self.terms: list[Any] = []
        for op, args, *binds in terms:
            if isinstance(args, str):
                self.terms.append(variable(_word(op), _word(args)))
            elif binds:
                self.terms.append(binder(_word(op), self.each(binds[0]), self.each(args), str(binds[1])))
            else:
                self.terms.append(app(_word(op), *self.each(args)))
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
        return _STEPS[found["is"]](
            id=str(found["id"]),
            kind=Kind(found["kind"]),
            claim=self.terms[found["claim"]],
            implied=self.terms[found["implied"]],
            assumed=self.each(found["assumed"]),
            uses=tuple(self.uses[number] for number in found["uses"]),
            premises=self.premises(found["premises"]),
            body=tuple(map(self.step, found["body"])),
        )

    def chain(self, found: Any) -> Chain:
        ranks = {_word(symbol): list(map(_word, sorts)) for symbol, sorts in found["symbols"].items()}
        return Chain(
            str(found["id"]),
            tuple(map(self.step, found["steps"])),
            None if found["closing"] is None else self.premises(found["closing"]),
            int(found["known"]),
            {symbol: Rank(tuple(sorts[:-1]), sorts[-1]) for symbol, sorts in ranks.items()},
        )


def _word(text: str) -> str:
    if not _WORD.fullmatch(text):
        raise ValueError(text)
    return text
