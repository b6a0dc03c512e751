"""Write probes: ghost code that puts a reference's steps to an answer, in the answer's own run of Verus.

A probe stands at the start of a hole, under a condition that is never true. Verus translates it and Z3
discards it, so the verdict is the answer's alone. `entailment` then makes the condition true. The probe
repeats the answer's statements, with their `by` blocks opened, and asks each step in a scope of its own:

    if 0int == SITE { { <the answer> }  by { if 0int == STEP { assert(<a step>); } }  ... }
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from itertools import islice, permutations

from lift import limits
from lift.checking.fragments import Assertion, Fragment, assertion, clause_spans, is_call
from lift.checking.verbatim import repeated_spans
from lift.verus.source import Block, Source, Span, Statement, walk

#: Marks are numerals of this many digits that start so. A site's is a multiple of `SITE`.
MARK_PREFIX, MARK_DIGITS, SITE = "7310598", 16, 10_000
_FIRST_MARK = int(MARK_PREFIX.ljust(MARK_DIGITS, "0"))
_NESTING = ("if", "match", "block", "proof")
_UNREPEATABLE = frozenset({"tracked", "Tracked", "return", "break", "continue", "hide"})

_Bound = tuple[tuple[str, str], ...]


@dataclass(frozen=True)
class Claim:
    """A claim of the reference."""

    hole: int
    mark: int
    text: str
    is_call: bool = False


@dataclass(frozen=True)
class Probe:
    """One line of ghost code. Its mark plus one asks whether the answer's statements contradict."""

    mark: int
    code: str
    steps: tuple[Claim, ...]
    #: The steps that the answer has word for word. They need no solver, and `code` does not ask them.
    repeated: tuple[Claim, ...] = ()


def write_probe(hole: int, kind: str, reference: Fragment, answer: Fragment | None, contract: bool) -> Probe:
    """With `contract`, a lemma's clauses were removed too, and what it ensures counts as steps."""
    writer = _Writer(hole, reference, answer)
    if kind == "invariant":
        given = "".join(f"assert({answer.source[s]}); " for s in _invariants(answer)) if answer else ""
        asked = "".join(writer.step(span) for span in _invariants(reference))
    else:
        given = writer.repeat(answer.statements, (), None) if answer else ""
        asked = writer.ask(reference.statements, ())
    if contract and (lemma := reference.function):
        if lemma.return_name is None:
            asked += "".join(writer.step(span) for span in clause_spans(lemma.clauses, "ensures"))
        if answer and answer.function and answer.function.return_name is None:
            ensured = clause_spans(answer.function.clauses, "ensures")
            given += "".join(f"assert({answer.source[span]}); " for span in ensured)
        for span in clause_spans(lemma.clauses, "requires"):
            asked = f"if ({reference.source[span]}) {{ {asked}}} "
    code = _never(writer.site, f"{{ {given}}} {_never(writer.site + 1, 'assert(false); ')}{asked}")
    repeated = tuple(step for step in writer.steps if step in writer.repeated)
    return Probe(writer.site, code, tuple(s for s in writer.steps if s not in writer.repeated), repeated)


def _never(mark: int, code: str) -> str:
    return f"assert(true) by {{ if 0int == {mark}int {{ {code}}} }}; "


def _invariants(loop: Fragment) -> list[Span]:
    return clause_spans(loop.statements[0].clauses if loop.statements else (), "invariant")


@dataclass
class _Writer:
    hole: int
    reference: Fragment
    answer: Fragment | None
    steps: list[Claim] = field(default_factory=list)
    repeated: set[Claim] = field(default_factory=set)

    @cached_property
    def _verbatim(self) -> set[Span]:
        return repeated_spans(self.reference, self.answer) if self.answer else set()

    @property
    def site(self) -> int:
        return _FIRST_MARK + self.hole * SITE

    def step(self, claim: Span, called: bool = False) -> str:
        if len(self.steps) + 2 >= SITE:
            return ""
        text = self.reference.source[claim]
        mark = self.site + 2 + len(self.steps)
        self.steps.append(Claim(self.hole, mark, " ".join(text.split()).rstrip(";"), called))
        if claim in self._verbatim:
            self.repeated.add(self.steps[-1])
            return ""
        return _never(mark, f"{text}; assert(false); " if called else f"assert({text}); ")

    def ask(self, statements: Sequence[Statement], bound: _Bound) -> str:
        """The reference's statements, with each claim asked and none assumed."""
        source, code = self.reference.source, ""
        for statement in statements:
            if statement.kind == "assert" and (found := assertion(statement, source)):
                code += self._ask_assertion(found, bound)
            elif statement.kind in _NESTING:
                code += _nested(statement, source, lambda block: self.ask(block.statements, bound))
            elif statement.kind in ("let", "ghost_let"):
                code += _repeated(statement, source)
            elif statement.kind == "expr" and is_call(statement) and _repeated(statement, source):
                code += self.step(Span(statement.start, statement.end), called=True)
        return code

    def _ask_assertion(self, found: Assertion, bound: _Bound) -> str:
        inner = found.proof.statements if found.proof else ()
        if not found.variables:
            return (f"{{ {self.ask(inner, bound)}}} " if inner else "") + self.step(found.claim)
        own = tuple((f"vcot_{len(bound) + n}", type_) for n, (_, type_) in enumerate(found.variables))
        code = "".join(f"let {a} = {b}; " for (a, _), (b, _) in zip(own, found.variables, strict=True))
        if self.answer and (rivals := self._rivals(found)):
            code += f"{{ {self.repeat(self.answer.statements, own + bound, rivals)}}} "
        code += self.ask(inner, own + bound) + self.step(found.claim)
        return f"assert(true) by {{ {self.reference.source[found.header]} by {{ {code}}} }}; "

    def _rivals(self, wanted: Assertion) -> set[Span]:
        assert self.answer is not None
        source, body = self.answer.source, self.answer.function.body if self.answer.function else None
        statements = [s for block in (body.walk() if body else ()) for s in block.statements]
        found = [a for s in statements if s.kind == "assert" and (a := assertion(s, source)) and a.variables]
        words = _words(self.reference.source, wanted.header)
        ranked = sorted(found, key=lambda rival: len(words ^ _words(source, rival.header)))
        return {rival.header for rival in ranked[: limits.PROBE_RIVALS]}

    def repeat(self, statements: Sequence[Statement], bound: _Bound, only: set[Span] | None) -> str:
        """The answer's statements, all visible afterwards; or `only` these `assert forall`s, at `bound`."""
        assert self.answer is not None
        source, code = self.answer.source, ""
        for statement in statements:
            if statement.kind in ("let", "ghost_let"):
                code += _repeated(statement, source)
            elif only is not None and not any(statement.start <= s.start < statement.end for s in only):
                continue
            elif statement.kind == "assert" and (found := assertion(statement, source)):
                code += self._repeat_assertion(found, bound, only)
            elif statement.kind in _NESTING:
                code += _nested(statement, source, lambda block: self.repeat(block.statements, bound, only))
            elif statement.kind in ("reveal", "macro") or (statement.kind == "expr" and is_call(statement)):
                code += _repeated(statement, source)
        return code

    def _repeat_assertion(self, found: Assertion, bound: _Bound, only: set[Span] | None) -> str:
        assert self.answer is not None
        source, inner = self.answer.source, found.proof.statements if found.proof else ()
        if not found.variables:
            proof = f"{{ {self.repeat(inner, bound, only)}}} " if inner else ""
            return f"{proof}assert({source[found.claim]}); "
        if only is None:
            return f"{source[found.header]} by {{ }}; "
        body = self.repeat(inner, bound, None if found.header in only else only)
        if found.header in only and (
            deeper := {s for s in only if found.proof and s.start > found.proof.start}
        ):
            body += self.repeat(inner, bound, deeper)
        guard = source[found.guard] if found.guard else "true"
        code = ""
        for names in islice(_matchings(found.variables, bound), limits.PROBE_RIVALS):
            lets = "".join(f"let {a} = {b}; " for (a, _), b in zip(found.variables, names, strict=True))
            code += f"{{ {lets}if ({guard}) {{ {body}assert({source[found.claim]}); }} }} "
        return code


def _matchings(variables: _Bound, bound: _Bound) -> Iterable[list[str]]:
    """The ways to give the answer's variables the values of the reference's."""
    for chosen in islice(permutations(bound, len(variables)), limits.PROBE_ORDERS):
        if all(mine == theirs for (_, mine), (_, theirs) in zip(variables, chosen, strict=True)):
            yield [name for name, _ in chosen]


def _words(source: Source, span: Span) -> set[str]:
    return set("".join(c if c.isalnum() or c == "_" else " " for c in source[span]).split())


def _nested(statement: Statement, source: Source, inside: Callable[[Block], str]) -> str:
    """An `if`, `match` or block with other code in its branches."""
    if statement.kind == "proof":
        return "".join(f"{{ {inside(block)}}} " for block in statement.blocks)
    code, done = "", statement.start
    for block in statement.blocks:
        is_branch = block.role in ("then", "else", "arm") or statement.kind == "block"
        if is_branch and block.start >= done:
            code += f"{source.text[done : block.start]}{{ {inside(block)}}}"
            done = block.end
    return f"{code}{source.text[done : statement.end]}; "


def _repeated(statement: Statement, source: Source) -> str:
    """A statement as it can stand inside `by { }`, where nothing linear may move and nothing may jump."""
    if any(node.text in _UNREPEATABLE for node in walk(statement.nodes)):
        return ""
    if statement.kind == "ghost_let":
        ghost = next(node for node in statement.nodes if node.text == "ghost")
        return f"let{source.text[ghost.end : statement.end]}; "
    return f"{source[statement]}; "
