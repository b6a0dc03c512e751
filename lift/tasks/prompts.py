"""What a model is asked."""

import re
from dataclasses import dataclass, replace
from functools import partial
from textwrap import dedent

from lift.limits import PROMPT_CHARACTERS
from lift.tasks.context import Context, context_of
from lift.tasks.model import MARKERS, Task, holed_offset, splice
from lift.tasks.rules import REFUSED

_ASKS = {
    "assertion": "write the proof steps: assertions, ghost `let`s, lemma calls and `proof { }` blocks",
    "invariant": "write the `invariant` keyword and the invariants of that loop",
    "lemma": "write the body of the `proof fn` below it, and its `requires` and `ensures` if it shows none",
    "body": "write the code of that function, with its proof. It must return, and its loops need `decreases`",
}
_RULES = (
    "Leave no leaps. A leap is a proof obligation (an assertion, an invariant, a precondition or a "
    "postcondition) that the solver can prove only by using two or more facts at once. A fact is a `forall` "
    "or `exists` of the program, or one of the axioms and broadcast lemmas of vstd that Verus applies by "
    "itself, such as the one for the length of `s.push(x)`. So assert one consequence of one fact at a time. "
    "You may put ghost code anywhere in a function, and add `proof fn`s, `spec fn`s, `const`s, `use`s and "
    "`broadcast group`s. Keep the executable code, the contracts and the assertions that are given. "
    + REFUSED
)
_REPLY = (
    "Reply with one Rust code block: the whole completed {}, or just the functions that you change or add."
)
_REPLY_FUNCTION = "Reply with one Rust code block: the completed function, and any function that you add."
_CONTEXT = (
    "These items of the program are there for you to use, beside vstd. `{ ... }` stands for a body that is "
    "left out. Most of the lemmas may be of no use here."
)
HIDDEN = "/* Proof that is not shown. Leave this as it is. */"


@dataclass(frozen=True)
class Prompt:
    text: str
    #: Names that the reference uses, and that the program defines where the prompt does not show it.
    unseen: tuple[str, ...] = ()


def prompt_of(task: Task) -> str:
    """The one that the dataset has, if it has one."""
    return task.details.get("prompt") or new_prompt(task).text


def new_prompt(task: Task, limit: int = PROMPT_CHARACTERS) -> Prompt:
    """It passes the limit only if what the task cannot do without is longer."""
    if task.part is None:
        return Prompt(_of_files(task))
    code = dedent(_shown(task, *task.part).replace("\r\n", "\n"))

    def text(context: Context) -> str:
        inside = f", inside `{' '.join(context.head.split())}`" * bool(context.head)
        known = [_CONTEXT, _fenced(context.text)] * bool(context.text)
        own = [f"The function is in {task.file}{inside}.", _fenced(code)]
        return "\n\n".join([*_opening(task, "function"), _REPLY_FUNCTION, *known, *own])

    least = context_of(task, 0)
    context = context_of(task, limit - len(text(replace(least, text="-"))))
    return Prompt(text(context), context.unseen)


def reply_to(task: Task) -> str:
    """The reference, in the form that the prompt asks for."""
    if task.dimension == "whole" and task.files:
        files = sorted({hole.file for hole in task.holes})
        return "\n\n".join(f"{file}\n{_fenced(task.solved.files[file])}" for file in files)
    start, end = task.part or (0, len(task.reference))
    code = splice(task.reference[:end], [(0, start, ""), *_hidings(task)]).replace("\r\n", "\n")
    return _fenced(dedent(code))


def _hidings(task: Task) -> list[tuple[int, int, str]]:
    return [(start, end, HIDDEN * (kind != "comment")) for kind, start, end in task.hidden]


def _opening(task: Task, what: str) -> list[str]:
    kinds = {hole.kind for hole in task.holes} or {"assertion", "invariant", "lemma"}
    asks = "\n".join(f"- At `{MARKERS[kind]}`, {ask}." for kind, ask in _ASKS.items() if kind in kinds)
    return [f"Fill the holes in this Verus {what} so that Verus verifies it.", asks, _RULES]


def _shown(task: Task, start: int, end: int) -> str:
    """A span of the reference as the task has it, less what is hidden."""
    at = partial(holed_offset, task.holes)
    edits = [(at(a), at(b), text) for a, b, text in _hidings(task)]
    return splice(task.source[: at(end)], [(0, at(start), ""), *edits])


def _of_files(task: Task) -> str:
    parts, files = _opening(task, "program"), task.holed.files
    if len(files) == 1:
        shown = _shown(task, 0, len(task.reference)) if task.hidden else task.source
        parts += [_REPLY.format("program"), _fenced(shown)]
    elif task.dimension == "whole":
        parts.append(
            "Reply with each file that has holes, completed: its path on a line, then a Rust code block."
        )
        parts += [f"{path}\n{_fenced(text)}" for path, text in sorted(files.items()) if path.endswith(".rs")]
    else:
        place = f"This is {task.file} of the crate {task.program}."
        parts += [f"{place} {_REPLY.format('file')}", _fenced(task.source)]
    return "\n\n".join(parts)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    code = text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip()
    return f"{fence}rust\n{code}\n{fence}"
