"""Match an answer with its task token by token, and take out what fills the holes and what is new.

Only these pieces are ever compiled, in a fresh copy of the task. They are runs of whole token trees, so
none can close a bracket that it did not open.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from lift.checking.spelling import significant, spelling
from lift.errors import ParseError, VcotError
from lift.grading.rejection import Rejection
from lift.tasks.model import Hole, Task, splice
from lift.tasks.steps import parsed
from lift.verus.source import Function, Item, Node, Source, parse, tokenize, walk


@dataclass(frozen=True)
class Fill:
    """The text for a hole, with its comments blanked. `line` is where the answer has it.

    A new lemma, spec function or `use` gets a hole of no width, whose kind is "helper".
    """

    hole: Hole
    text: str
    line: int


_Wanted = Node | Hole
#: Where the answer has each hole, and for each of its brace groups the end of the task's.
_Found = tuple[tuple[Hole, int, int] | tuple[None, int, int], ...]


def find_fills(task: Task, answered: Mapping[str, str]) -> list[Fill]:
    """The fills of all files, in order of file and position. A file left out keeps its holes empty."""
    holed, fills = task.holed.files, []
    for file in sorted({hole.file for hole in task.holes} | answered.keys()):
        holes = [hole for hole in task.holes if hole.file == file]
        if file not in answered:
            fills += [Fill(hole, hole.placeholder, hole.line) for hole in holes]
        elif file.endswith(".rs"):
            fills += _file_fills(file, holed[file], task.solved.files[file], holes, answered[file])
        elif answered[file].removeprefix("\ufeff").split() != holed[file].removeprefix("\ufeff").split():
            raise Rejection(f"it changes {file}, which has no hole")
    return fills


def _file_fills(file: str, holed: str, solved: str, holes: Sequence[Hole], text: str) -> list[Fill]:
    try:
        skeleton = tokenize(splice(holed, ((h.start, h.end, " " * (h.end - h.start)) for h in holes)))[0]
    except ParseError as error:
        raise VcotError(f"the task is broken outside its holes: {error.problem}", file) from None
    try:
        answer = parse(text)
    except ParseError as error:
        raise Rejection(f"{error.problem} ({error.place or file})", is_syntax=True) from None
    helpers = list(_new_items(answer, parsed(solved, file)))
    matcher = _Matcher(answer, helpers)
    found = matcher.level(skeleton, answer.tokens, holes, 0, len(holed))
    if found is None:
        raise Rejection(matcher.complaint(file, holed))
    clean = splice(text, ((c.start, c.end, _blank(c.text)) for c in answer.comments))
    fills = [Fill(hole, clean[a:b], answer.position(a)[0]) for hole, a, b in found if hole is not None]
    ends = {start: end for hole, start, end in found if hole is None}
    for helper in helpers:
        around = [n.start for n in walk(answer.tokens) if n.start < helper.start < n.end and n.text == "{"]
        if around and around[-1] not in ends:
            continue  # It lies within a fill, and comes with it.
        at = ends[around[-1]] - 1 if around else len(holed)
        hole = Hole("helper", file, at, at, 0, "", "", 0, helper.name, 0, False)
        fills.append(
            Fill(hole, f"\n{clean[helper.start : helper.end]}\n", answer.position(helper.start)[0] - 1)
        )
    return sorted(fills, key=lambda fill: (fill.hole.start, fill.hole.end))


def _blank(comment: str) -> str:
    return "".join(letter if letter == "\n" else " " for letter in comment)


def _new_items(answer: Source, truth: Source) -> Iterator[Item]:
    """The ghost functions and `use`s that the task lacks. In a trait they would change its meaning."""
    names = {_identity(function) for function in truth.functions}
    uses = {(item.module, *spelling(item.nodes)) for item in truth.items if item.kind == "use"}
    functions = {function.start: function for function in answer.functions}
    done = 0
    for item in answer.items:
        if item.start < done:
            continue
        if item.kind == "fn" and (function := functions.get(item.start)):
            done = item.end
            in_trait = function.owner and function.owner.trait
            if _identity(function) not in names and function.mode != "exec" and not in_trait:
                yield item
        elif item.kind == "use" and (item.module, *spelling(item.nodes)) not in uses:
            yield item


def _identity(function: Function) -> tuple[object, ...]:
    owner = function.owner
    return function.module, owner and "".join(owner.self_type.split()), function.name


@dataclass
class _Matcher:
    answer: Source
    helpers: Sequence[Item]
    #: The furthest places in the answer and the task at which they were seen to differ.
    furthest: tuple[int, int] = (0, 0)
    groups: dict[tuple[int, int], _Found | None] = field(default_factory=dict)

    def level(
        self, task: Sequence[Node], answer: Sequence[Node], holes: Sequence[Hole], start: int, end: int
    ) -> _Found | None:
        """Match the contents of two groups. Each hole takes as little as lets the rest match."""
        want = _with_holes(task, holes)
        got = significant([n for n in answer if not any(h.start <= n.start < h.end for h in self.helpers)])
        stack: list[tuple[int, int, _Found]] = [(0, 0, ())]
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

    def _node(self, wanted: _Wanted, got: Node, holes: Sequence[Hole]) -> _Found | None:
        assert isinstance(wanted, Node)
        if wanted.text != got.text or wanted.kind != "group":
            return () if wanted.text == got.text else None
        if (key := (wanted.start, got.start)) not in self.groups:
            inside = [hole for hole in holes if wanted.start < hole.start < wanted.end]
            found = self.level(wanted.children, got.children, inside, got.start, wanted.end - 1)
            self.groups[key] = None if found is None else (*found, (None, got.start, wanted.end))
        return self.groups[key]

    def _ends(self, hole: Hole, got: Sequence[Node], first: int, is_partial: bool) -> list[int]:
        """Where the fill that starts at `first` may end."""
        ends = range(first, len(got) + 1)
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
