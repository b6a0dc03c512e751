"""Describe the obligations that Z3 proves, each with its chain."""

from collections.abc import Sequence

from lift.chain.steps import Kind, Premise, Step
from lift.lifter.lifting import Lifting
from lift.lifter.outcome import LiftedQuery, Outcome
from lift.lifter.printer.citations import QUOTED, cite
from lift.lifter.printer.expressions import text
from lift.lifter.printer.statements import reason_of, text_of
from lift.pipeline.lifting.rows import proof_nodes
from lift.tables import Row


def proved_obligation(lifting: Lifting, name: str, query: LiftedQuery, outcome: Outcome) -> Row:
    quoted, chain = lifting.sources.quote(outcome.origin.span) if outcome.origin else None, outcome.chain
    file, line, source = quoted or (None, None, text(outcome.goal) if outcome.goal else "")
    return {
        "obligation": name,
        "function": query.function,
        "kind": outcome.kind,
        "message": outcome.message,
        "file": file,
        "line": line,
        "text": source[:QUOTED] if quoted else source,
        "outcome": outcome.replay,
        "proof_size": outcome.proof_size,
        "steps": [_step(lifting, step) for step in outcome.written],
        "note": outcome.remark if outcome.remark != query.unmapped else "",
        "certificate": chain and chain.verdict and chain.verdict.outcome,
        "premises": _cited(lifting, chain.closing or ()) if chain else [],
    }


def _step(lifting: Lifting, step: Step) -> Row:
    is_case = step.kind is Kind.CASE
    return {
        "step": step.id,
        "text": text_of(step),
        "reason": None if is_case else reason_of(step),
        "certificate": step.verdict and step.verdict.outcome,
        "premises": [] if is_case else _cited(lifting, step.premises),
        "proof_nodes": [] if is_case else proof_nodes(step),
        "steps": [_step(lifting, inner) for inner in step.body],
    }


def _cited(lifting: Lifting, premises: Sequence[Premise]) -> list[Row]:
    return [each._asdict() for each in cite(premises, lifting.steps, lifting.sources)]
