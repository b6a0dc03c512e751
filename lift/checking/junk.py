"""The answer that copies all it can from the task and adds no thought. What it achieves earns nothing.

It lets loops see what is known outside them, offers every clause in sight as an invariant, and restates each
goal, a conjunct at a time, wherever a block or a hole ends. Most of that is false, and so gets no use.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace

from lift.checking.checked import Name, loops_in, name_of
from lift.checking.drafts import Draft
from lift.errors import LimitError
from lift.limits import JUNK_RUNS
from lift.tasks.steps import steps_between
from lift.tasks.stubs import Edit, outermost
from lift.verus.faults import VerusCrash
from lift.verus.source import Block, Function, Node, Source, Span, Statement, clause_spans, parsed, walk
from lift.verus.source.bindings import declaration
from lift.verus.source.tokens import find

_LOOSER = frozenset({"||", "|||", "==>", "<==", "<==>", "forall", "exists", "choose", "matches", "if", "let"})
_JUMPS = ("return", "break", "continue")
_FINAL, _OLD = (re.compile(rf"(?<![\w.:]){word}(?=\s*\()") for word in ("final", "old"))
#: An offset, and the lines that go there.
_Insertion = tuple[int, list[str]]


def junk_answer(empty: Draft, names: Collection[Name]) -> Draft | None:
    """Put junk into some functions. Lines that do not compile go, and at last all assertions and clauses."""
    wanted: dict[tuple[str, int], list[str]] = {}
    for file in {file for file, _ in names} - {""}:
        source = parsed(empty.program.files[file], file)
        holes = [run.end() - 1 for run in re.finditer("1+", empty.marks.get(file, ""))]
        for function in (f for f in outermost(source) if name_of(source, f) in names):
            for offset, lines in _Copier(source, function, holes).insertions():
                wanted.setdefault((file, offset), []).extend(lines)
    flags = (*empty.program.flags, '-Zcrate-attr=recursion_limit="512"')  # Our attributes nest macros deeper.
    empty, refused = replace(empty, program=replace(empty.program, flags=flags)), set[str]()
    with suppress(LimitError, VerusCrash):
        for dropped in [*[()] * JUNK_RUNS, ("assert",), ("assert", "(")]:
            edits: dict[str, list[Edit]] = {}
            for (file, offset), lines in wanted.items():
                text = "".join(f"\n{x}" for x in lines if x not in refused and not x.startswith(dropped))
                edits.setdefault(file, []).append((offset, offset, f"{text}\n"))
            if (draft := empty.edited(edits)).verdict.solved:
                return draft
            spans = (span for error in draft.verdict.errors for span in error.spans if span.file)
            refused |= {draft.program.files[str(span.file)].split("\n")[span.line - 1] for span in spans}
    return None


class _Copier:
    def __init__(self, source: Source, function: Function, holes: Sequence[int]) -> None:
        self._source, self._function, self._holes = source, function, holes
        self._ensures = clause_spans(function.clauses, "ensures")

    def insertions(self) -> Iterator[_Insertion]:
        body, loops = self._function.body, loops_in(self._function.body)
        if body is None:
            return
        # Only its queries are of use, so Z3 is to give up at once. `--rlimit` would stop `compute` too.
        is_complex = any(c.keyword in ("invariant_except_break", "ensures") for x in loops for c in x.clauses)
        attributes = ["rlimit(0.001)", "loop_isolation(false)", *["allow_complex_invariants"] * is_complex]
        yield self._function.signature.start, [f"#[verifier::{each}]" for each in attributes]
        clauses = [*clause_spans(self._function.clauses, "requires"), *self._ensures]
        clauses += [span for loop in loops for span in clause_spans(loop.clauses, "invariant")]
        for loop in (loop for loop in loops if all(c.keyword != "invariant" for c in loop.clauses)):
            later = [c.start for c in loop.clauses if c.keyword in ("ensures", "decreases")]
            claims = self._copies(clauses, loop.start + 1, body.statements[-1])
            claims += [_OLD.sub("", claim) for claim in claims]
            yield min([*later, loop.start]), ["invariant true,", *(f"({c})," for c in dict.fromkeys(claims))]
        for block in (block for block in body.walk() if block.braced and block.mode != "spec"):
            if not any(outer.prover for outer, _ in self._source.trail(block.start)):
                yield from self._restated(block, body)

    def _restated(self, block: Block, body: Block) -> Iterator[_Insertion]:
        loops = [b for b, _ in self._source.trail(block.start) if b.role == "loop"]
        around = clause_spans(loops[-1].clauses, "invariant") if loops else self._ensures
        done = block.start
        for statement in block.statements:
            is_last = statement.kind in _JUMPS or (statement.tail and not statement.blocks)
            goals = clause_spans(statement.clauses, "invariant")
            if statement.kind == "assert" and not statement.blocks:
                goals = [step.claim for step in steps_between(self._source, statement.start, statement.end)]
            is_after_hole = any(done <= hole < statement.start for hole in self._holes)
            if is_last or is_after_hole:
                goals += self._ensures if statement.kind == "return" else around
            exit_ = statement if statement.kind == "return" else body.statements[-1]
            claims = self._copies(goals, statement.start, exit_)
            if len(claims) > 1 or is_last or is_after_hole or statement.body:
                yield statement.start, [f"assert({claim});" for claim in claims]
            if is_last and not (block.role == "loop" and statement.kind == "expr"):
                return
            done = statement.end
        has_value = block.statements and block.statements[-1].tail and block.role != "loop"
        if not has_value or self._function.return_type is None:
            claims = self._copies(around, block.end - 1, None)
            yield block.end - 1, [";", *(f"assert({claim});" for claim in claims)]

    def _copies(self, spans: Iterable[Span], offset: int, exit_: Statement | None) -> list[str]:
        """Return the conjuncts of some clauses that can be said at an offset, each on one line."""
        source, result, found = self._source, self._function.return_name, []
        value = [node.text for node in exit_.nodes if node.text not in ("return", ";")] if exit_ else []
        for nodes in (part for span in spans for part in _conjuncts(source.nodes_between(*span))):
            words = list(walk(nodes))
            names = {w.text for n, w in enumerate(words) if w.kind == "name" and words[n - 1].text != "."}
            used = {name for name in names if name == result or declaration(source, name, nodes[0].start)}
            text = " ".join(_FINAL.sub("", source.uncommented(nodes[0].start, nodes[-1].end)).split())
            if result in used and len(value) == 1 and value[0].isidentifier():
                used, text = used - {str(result)} | {value[0]}, f"{{ let {result} = {value[0]}; {text} }}"
            if all(declaration(source, name, offset) for name in used):
                found.append(text)
        return found


def _conjuncts(nodes: Sequence[Node]) -> Iterator[Sequence[Node]]:
    if len(nodes) == 1 and nodes[0].text in "({" and all(n.text not in ",;" for n in nodes[0].children):
        yield from _conjuncts(nodes[0].children)
    elif (split := find(nodes, 0, "&&&")) < len(nodes) or (
        (split := find(nodes, 0, "&&")) < len(nodes) and _LOOSER.isdisjoint(node.text for node in nodes)
    ):
        yield from (part for side in (nodes[:split], nodes[split + 1 :]) for part in _conjuncts(side))
    elif nodes:
        yield nodes
