"""The rows of the tables of steps and obligations. Workers make them, and so need not load Arrow."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from lift.chain.steps import Kind, Premise, Step, walk
from lift.lifter.lifting import Lifting, Where
from lift.lifter.outcome import Outcome
from lift.lifter.printer.citations import Citation, cite, premises_of
from lift.lifter.printer.statements import reason_of, text_of
from lift.verus.encoding.quantifiers import written_in

Row = dict[str, Any]

_AUTHORS = ("requires", "invariant", "assertion", "assume", "call")


@dataclass(frozen=True)
class Rows:
    lifting: Lifting
    where: Where
    withdrawn: Collection[str]
    #: The steps that an outline leaves out. They get no row.
    omitted: Collection[str]

    @cached_property
    def _premises(self) -> dict[str, list[Citation]]:
        steps = self.lifting.steps
        return {name: cite(premises_of(step), steps, self.lifting.sources) for name, step in steps.items()}

    def last_move(self, outcome: Outcome) -> list[Citation]:
        """Return what an obligation's goal follows from."""
        closing = outcome.chain.closing if outcome.chain else None
        premises = (Premise(h.term, h) for h in outcome.hypotheses) if closing is None else closing
        return cite(premises, self.lifting.steps, self.lifting.sources)

    def steps(self) -> Iterator[Row]:
        lifting, depths, anchors = self.lifting, dict[str, int](), dict[str, int]()
        for passage in lifting.passages:
            start = passage.item or (passage.statement.start if passage.statement else passage.block.end - 1)
            anchors |= {
                step.id: lifting.sources[passage.file].position(start)[0] for step in walk(passage.steps)
            }
        for name, query, outcome in lifting.outcomes():
            # A step with a body cites the steps inside it, so those come first.
            for step in innermost_first(outcome.written):
                cited = (depths.get(premise.step or "", 0) for premise in self._premises[step.id])
                depths[step.id] = max(cited, default=0) + (
                    step.verdict is not None and step.kind is not Kind.CASE
                )
            parents = {inner.id: step.id for step in walk(outcome.written) for inner in step.body}
            for step in (step for step in walk(outcome.written) if step.id not in self.omitted):
                file, line, end_line = self.where.get(step.id, (None, None, None))
                yield {
                    "program": lifting.sources.run.program.name,
                    "function": query.function,
                    "obligation": name,
                    "step": step.id,
                    "parent": parents.get(step.id),
                    "place": f"{file}:{line}" if file else None,
                    "file": file,
                    "line": line,
                    "end_line": end_line,
                    "source_line": anchors.get(lifting.twins.get(step.id, step.id)),
                    "kind": step.kind.value,
                    "text": text_of(step),
                    "reason": reason_of(step),
                    "fact": fact_of(step),
                    "depth": depths[step.id],
                    "premises": [premise._asdict() for premise in self._premises[step.id]],
                    "proof_nodes": proof_nodes(step),
                    "certificate": step.verdict and step.verdict.outcome,
                    "status": "withdrawn"
                    if step.id in self.withdrawn
                    else "inserted"
                    if file
                    else "unplaced",
                }

    def obligations(self) -> Iterator[Row]:
        """Their leaps are yet to be counted."""
        run, gone = self.lifting.sources.run, {*self.withdrawn, *self.omitted}
        for name, query, outcome in self.lifting.outcomes():
            origin, closing = outcome.origin, self.last_move(outcome)
            span = origin and origin.span
            own = [step.id for step in walk(outcome.written)]
            cited, uses = _behind(closing, own, self._premises)
            steps = [step for step in (*cited, *own) if step not in gone]
            verdict = outcome.chain and outcome.chain.verdict
            yield {
                "program": run.program.name,
                "function": query.function,
                "obligation": name,
                "log": query.log,
                "query": query.index,
                "label": outcome.label,
                "kind": outcome.kind,
                "message": outcome.message,
                "file": span and (run.file_of(span.path) or span.path),
                "line": span and span.line,
                "column": span and span.column,
                "end_line": span and span.end_line,
                "end_column": span and span.end_column,
                "exit_line": origin and origin.exit_line,
                "outcome": outcome.replay,
                "proof_size": outcome.proof_size,
                "steps": steps,
                "why_none": None
                if steps
                else "its steps were withdrawn or left out"
                if own
                else outcome.remark,
                "gap": (outcome.remark or None) if not (gone.issuperset(own) or query.prover) else None,
                "premises": [premise._asdict() for premise in closing],
                "uses": [use._asdict() for use in uses],
                "certificate": verdict and verdict.outcome,
                "leap": None,
                "limits": list(outcome.limits),
                "leaps": None,
                "restating": None,
                "inline": outcome.is_inline,
                "leap_as_written": outcome.is_leap,
            }


def fact_of(step: Step) -> str | None:
    """Return the function in which a step's fact is written, if the step states one."""
    return written_in(step.uses[0].quantifier.qid) if step.kind is Kind.FACT else None


def proof_nodes(step: Step) -> list[str]:
    """Return the nodes of Z3's proof that a step comes from. A case has those of the steps inside it."""
    steps = walk([step]) if step.kind is Kind.CASE else [step]
    return list(dict.fromkeys(node for each in steps for use in each.uses for node in use.nodes))


def innermost_first(steps: Iterable[Step]) -> Iterator[Step]:
    """Yield steps in the order in which they are proved: each after those inside it."""
    for step in steps:
        yield from innermost_first(step.body)
        yield step


def _behind(
    closing: list[Citation], own: list[str], premises: Mapping[str, list[Citation]]
) -> tuple[list[str], list[Citation]]:
    """Return the steps of earlier obligations that an obligation rests on, and the author's clauses."""
    seen = dict.fromkeys(own)
    citations = [*closing, *(premise for step in own for premise in premises[step])]
    for citation in citations:
        if citation.step and citation.step not in seen:
            seen[citation.step] = None
            citations += premises[citation.step]
    uses = dict.fromkeys(citation for citation in citations if citation.kind in _AUTHORS and citation.file)
    return list(seen)[len(own) :], sorted(uses, key=lambda use: (use.file or "", use.line or 0))
