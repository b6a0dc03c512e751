"""Match the tokens of an answer with those of its task, where a hole matches any run of them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from lift.checking.spelling import significant
from lift.tasks.model import Hole
from lift.verus.source import Item, Node, Source

_Wanted = Node | Hole
#: Where the answer has each hole, and for each of its brace groups the end of the task's.
Found = tuple[tuple[Hole, int, int] | tuple[None, int, int], ...]
#: The kind of a gap that leaves all the text to the hole beside it.
UNFILLED = "unfilled"
_PROOF = re.compile(r"(assert|proof|reveal|let ghost|broadcast use)\b")


@dataclass
class Matcher:
    answer: Source
    #: The answer's new items, which the task has no place for.
    helpers: Sequence[Item]
    #: The furthest places in the answer and the task at which they were seen to differ.
    furthest: tuple[int, int] = (0, 0)
    groups: dict[tuple[int, int], Found | None] = field(default_factory=dict)
    #: Where the answer has each token of the task, by the last try to match it.
    anchors: dict[int, int] = field(default_factory=dict)

    def level(
        self, task: Sequence[Node], answer: Sequence[Node], holes: Sequence[Hole], start: int, end: int
    ) -> Found | None:
        """Match the contents of two groups. Each hole takes as little as lets the rest match."""
        want = _with_holes(task, holes)
        got = significant([n for n in answer if not any(h.start <= n.start < h.end for h in self.helpers)])
        stack: list[tuple[int, int, Found]] = [(0, 0, ())]
        seen = set()
        while stack:
            i, j, found = stack.pop()
            if (i, j) in seen:
                continue
            seen.add((i, j))
            here = got[j].start if j < len(got) else got[-1].end if got else start
            if i == len(want) and j == len(got):
                return found
            if i < len(want) and isinstance(hole := want[i], Hole):
                resumes = want[i + 1] if i + 1 < len(want) else None
                for k in reversed(
                    self._ends(hole, got, j, isinstance(resumes, Node) and resumes.text == "by")
                ):
                    stack.append((i + 1, k, (*found, (hole, here, got[k - 1].end if k > j else here))))
            elif i < len(want) and j < len(got) and (inner := self._node(want[i], got[j], holes)) is not None:
                stack.append((i + 1, j + 1, found + inner))
            else:
                self.furthest = max(self.furthest, (here, want[i].start if i < len(want) else end))
        return None

    def _node(self, wanted: _Wanted, got: Node, holes: Sequence[Hole]) -> Found | None:
        assert isinstance(wanted, Node)
        if wanted.text != got.text or wanted.kind != "group":
            if wanted.text != got.text:
                return None
            self.anchors[wanted.start] = got.start
            return ()
        if (key := (wanted.start, got.start)) not in self.groups:
            inside = [hole for hole in holes if wanted.start < hole.start < wanted.end]
            found = self.level(wanted.children, got.children, inside, got.start, wanted.end - 1)
            self.groups[key] = None if found is None else (*found, (None, got.start, wanted.end))
        return self.groups[key]

    def _ends(self, hole: Hole, got: Sequence[Node], first: int, is_partial: bool) -> list[int]:
        """Where the fill that starts at `first` may end."""
        ends = range(first, first + 1 if hole.kind == UNFILLED else len(got) + 1)
        if hole.kind == "lemma":
            at = got[first].start if first < len(got) else -1
            lemmas = {f.end for f in self.answer.functions if f.start <= at <= f.signature.start}
            return [k for k in ends[1:] if got[k - 1].end in lemmas]
        if hole.kind == "assertion" and not is_partial:
            return [k for k in ends if k in (first, len(got)) or got[k - 1].text in (";", "{")]
        return list(ends)

    def complaint(self, file: str, holed: str) -> str:
        at, wanted_at = self.furthest
        has, wanted = _excerpt(self.answer.text, at), _excerpt(holed, wanted_at)
        line = self.answer.position(at)[0]
        if _PROOF.match(self.answer.text[at : at + 200].lstrip()) and has[:12] != wanted[:12]:
            return f"line {line} adds {has} outside the holes of {file}; proof may go only where a hole is"
        return f"it changes {file} outside the holes: line {line} has {has} where the task has {wanted}"


def _with_holes(nodes: Sequence[Node], holes: Sequence[Hole]) -> list[_Wanted]:
    """A published hole leaves its block's last `;` in the marker's comment, where no answer sees it."""
    own = [hole for hole in holes if not any(node.start < hole.start < node.end for node in nodes)]
    hidden = {hole.end for hole in own if hole.kind == "assertion"}
    kept = [node for node in significant(nodes) if not (node.text == ";" and node.start in hidden)]
    wanted: list[_Wanted] = [*own, *kept]
    return sorted(wanted, key=lambda item: item.start)


def _excerpt(text: str, offset: int) -> str:
    line = " ".join(text[offset : offset + 200].lstrip().partition("\n")[0].split())[:50]
    return f"`{line}`" if line else "nothing"
