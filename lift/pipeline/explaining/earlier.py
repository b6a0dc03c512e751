"""Compare an obligation that fails with the proof that an earlier lift has for it."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from functools import cached_property
from pathlib import Path

from lift import limits
from lift.chain.steps import Premise
from lift.chain.storage import Stored, loads
from lift.chain.uses import Use
from lift.diagnosis.goals import Questions
from lift.diagnosis.replay import Replay
from lift.errors import VcotError
from lift.files import read_bytes
from lift.lifter.bind.reasons import statement_name
from lift.lifter.printer.citations import QUOTED, Citation, cite
from lift.pipeline.lifting.manifest import LiftedProgram, chains_path, lift_output_at, read_lifted
from lift.pipeline.lifting.rows import innermost_first
from lift.smt.terms import subterms
from lift.tables import Row
from lift.verus.contents import Contents
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.symbols import decode
from lift.verus.logs import Log
from lift.verus.obligations import Obligation, Unit, read_unit
from lift.verus.scopes.sources import Sources
from lift.verus.source import parsed


class Earlier:
    """One program of a lift."""

    def __init__(self, lift: Path, name: str) -> None:
        """Take the program with a name, or the lift's only one."""
        if (folder := lift_output_at(lift)) is None:
            raise VcotError(
                "is not the output of `vcot lift`", str(lift), "Give the folder that its --out named"
            )
        found: list[LiftedProgram] = []
        for program in read_lifted(folder, may_be_edited=True):
            found = [program] if program.name == name else [*found[:1], program]
            if program.name == name:
                break
        if len(found) != 1:
            raise VcotError(f"has no program `{name}`", str(lift), "Lift the version of it that verified")
        self._program, self._chains = found[0], folder / chains_path(found[0].name)

    @cached_property
    def _stored(self) -> Stored:
        if not self._chains.exists():
            return Stored({}, (), {})
        return loads(read_bytes(self._chains, limits.CHAINS_BYTES), str(self._chains))

    def compare(
        self, failed: Row, now: Obligation, sources: Sources, questions: Questions, axioms: Axioms
    ) -> Row | None:
        """Return the first step that no longer holds, if one does not, and the premises that are lost.

        Return None if the lift has no such obligation. In an edited copy of the lift, it may be a step.
        """
        present = {each[:2] for each in cite((Premise(h.term, h) for h in now.hypotheses), {}, sources)}
        steps = {step["step"]: step for step in self._program.steps}
        if (row := self._counterpart(failed, sources)) is None:
            own = (
                s for s in steps.values() if _path(s) == _path(failed) and f"({failed['text']})" in s["text"]
            )
            step = next(own, None)
            return step and _loss(step["obligation"], step, _absent(step["premises"], present))
        exact, vague = list[tuple[Row | None, list[Row]]](), list[tuple[Row | None, list[Row]]]()
        for name, lost in self._replayed(row, failed, now, questions, axioms):
            cited = steps.get(name, row)["premises"]
            changed = [_changed(each.source) for each in lost if isinstance(each.source, Use)]
            exact.append((steps.get(name), _absent(cited, present) + changed))
            vague.append((steps.get(name), _absent(cited, set())))
        # A premise that still follows may have been needed for its terms, to set off a quantifier.
        moves = [*((steps[name], steps[name]["premises"]) for name in row["steps"]), (None, row["premises"])]
        absent = [(step, _absent(cited, present)) for step, cited in moves]
        return _loss(
            row["obligation"], *next((pair for pair in exact + absent + vague if pair[1]), (None, []))
        )

    def _counterpart(self, failed: Row, sources: Sources) -> Row | None:
        """Return the earlier obligation with the same text and message that has moved least."""
        original = self._program.original

        def text_of(row: Row) -> str:
            source = parsed(original.files[row["file"]], row["file"])
            start, end = (
                source.offset(row["line"], row["column"]),
                source.offset(row["end_line"], row["end_column"]),
            )
            return " ".join(source.text[start:end].split())[:QUOTED]

        key = _path(failed), failed["message"]
        rows = (
            r
            for r in self._program.obligations
            if (_path(r), r["message"]) == key and r["file"] in original.files
        )
        if not (same := [row for row in rows if text_of(row) == failed["text"]]):
            return None
        old, new = (
            text.splitlines() for text in (original.files[same[0]["file"]], sources[failed["file"]].text)
        )
        blocks = SequenceMatcher(
            None, [x.strip() for x in old], [x.strip() for x in new], False
        ).get_matching_blocks()

        def distance(row: Row, column: str) -> int:
            shift = next((b - a for a, b, _ in reversed(blocks) if a < (row[column] or 0)), 0)
            return int(abs((row[column] or 0) + shift - (failed[column] or 0)))

        return min(same, key=lambda row: distance(row, "line") + distance(row, "exit_line"))

    def _replayed(
        self, row: Row, failed: Row, now: Obligation, questions: Questions, axioms: Axioms
    ) -> Iterator[tuple[str, list[Premise]]]:
        """Yield each step that has lost premises, with those; and then the goal, whose name is empty."""
        if row["log"] not in self._stored.logs:
            return
        contents = Contents(Log(row["log"], self._stored.logs[row["log"]], None, None))
        unit = read_unit(contents, contents.entries[row["query"]], None)
        earlier = next(each for each in unit.obligations if each.label == row["label"])
        crates = row["function"].partition("::")[0], failed["function"].partition("::")[0]
        replay = Replay(earlier, now, crates, questions, axioms)
        chains = [
            each for each in self._stored.chains if (each.log, each.query) == (row["log"], row["query"])
        ]
        steps = (
            step for each in chains for step in innermost_first(each.chain.steps) if step.id in row["steps"]
        )
        yield from ((step.id, lost) for step in steps if (lost := replay.lost(step.premises)))
        closing = next((each.chain.closing for each in chains if each.label == row["label"]), None)
        if closing is None:
            closing = _contracts(earlier, row, unit)
        if lost := replay.lost(closing):
            yield "", lost


def _contracts(earlier: Obligation, row: Row, unit: Unit) -> tuple[Premise, ...]:
    """Return the definition of each function that a goal with no chain, or one of its premises, calls."""
    axioms, quoted = Axioms(), " ".join(each["text"] for each in row["premises"])
    axioms.extend(unit.query)
    called = [h.term for h in earlier.hypotheses if decode(h.term.op).name in quoted]
    definitions = (axioms.definition(term.op) for term in subterms(earlier.goal, *called))
    return tuple(
        Premise(q, Use(q, q.variables, None, is_axiom=True)) for q in dict.fromkeys(definitions) if q
    )


def _path(row: Row) -> str:
    """Return that of a row's function within its crate, which is named after a file."""
    return str(row["function"]).partition("::")[2]


def _absent(cited: Sequence[Row], present: set[tuple[str, str]]) -> list[Row]:
    return [each for each in cited if each["file"] and (each["kind"], each["text"]) not in present]


def _changed(use: Use) -> Row:
    return Citation(use.role.value, statement_name(use))._asdict()


def _loss(obligation: str, step: Row | None, lost: Sequence[Row]) -> Row:
    shown = step and {
        "step": step["step"],
        "text": step["text"],
        "file": step["file"],
        "line": step["source_line"],
    }
    return {"obligation": obligation, "step": shown, "lost": list(lost)}
