"""What a program's page calls each obligation and premise, and the lines that it ties them to."""

import re
from contextlib import suppress

from lift.checking.spelling import qualified
from lift.errors import ParseError
from lift.tables import Row
from lift.verus.programs import Program
from lift.verus.source import Block, Function, Source, parsed

_LOOP = re.compile(r"('\w+\s*:\s*)?(for|while|loop)\b")


class Captions:
    """For rows whose places are in `original`."""

    def __init__(self, original: Program) -> None:
        self._sources: dict[str, Source] = {}
        self._definitions: dict[str, list[tuple[Source, Function]]] = {}
        for file, text in original.files.items():
            with suppress(ParseError):  # Its rows are shown as they are.
                self._sources |= {file: parsed(text, file)} if file.endswith(".rs") else {}
        for source in self._sources.values():
            for function in (each for each in source.functions if each.mode == "spec"):
                self._definitions.setdefault(function.name, []).append((source, function))

    def obligation(self, row: Row) -> Row:
        """Verus's message says how it would fail, so the title is the source's own text."""
        row = self.step(row)
        source = self._sources.get(row.get("file") or "")
        if source is None or not row.get("line"):
            return row | {"title": "in code that has no place in the source"}
        start = source.offset(row["line"], row["column"])
        end = source.offset(row["end_line"], row["end_column"])
        function = source.function_at(start)
        row |= {"title": " ".join(source.text[start:end].split()), "owner": function and qualified(function)}
        loops = (b for b in function.body.walk() if b.role == "loop") if function and function.body else ()
        if loop := next((block for block in loops if _is_its_own(source, block, start, row["kind"])), None):
            head = " ".join(
                source.text[loop.head : loop.condition.end if loop.condition else loop.head + 4].split()
            )
            title = (
                f"`{head}` ends" if row["kind"] == "decreases" else f"what Verus keeps track of in `{head}`"
            )
            return row | {"title": title, "end_line": row["line"]}
        return row

    def step(self, row: Row) -> Row:
        return row | {"premises": [self._premise(premise, row) for premise in row.get("premises") or ()]}

    def _premise(self, premise: Row, row: Row) -> Row:
        if premise["kind"] == "definition" and not premise["line"]:
            named = self._definitions.get(premise["text"].rpartition(" ")[2], [])
            # Among the methods of one name, that of the function's own type, or else the trait's.
            own = [
                (s, f)
                for s, f in named
                if f.owner and f"::{f.owner.self_type}::" in (row.get("function") or "")
            ]
            options = (
                named,
                own,
                [(s, f) for s, f in named if f.body],
                [(s, f) for s, f in named if not f.body],
            )
            return next((premise | _signature(*each[0]) for each in options if len(each) == 1), premise)
        source = self._sources.get(premise["file"] or "")
        if source and not premise["text"].strip("{} "):
            function = source.function_at(source.offset(premise["line"] + 1, 1) - 2)
            return premise | _signature(source, function) | {"kind": "start of"} if function else premise
        return premise


def _is_its_own(source: Source, loop: Block, start: int, kind: str) -> bool:
    """Whether Verus made the obligation up for a loop: it spans the loop, or is an invariant in its head."""
    opening = _LOOP.match(source.text, start)
    if (opening and opening.start(2) == loop.head) or start == loop.head:
        return True
    return kind == "invariant" and loop.condition is not None and loop.head < start < loop.condition.end


def _signature(source: Source, function: Function) -> Row:
    line = source.position(function.signature.start)[0]
    return {"file": source.path, "line": line, "text": " ".join(source[function.signature].split())}
