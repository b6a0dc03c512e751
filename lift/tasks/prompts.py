"""What a model is asked."""

import re

from lift.tasks.model import MARKERS, Task

_ASKS = {
    "assertion": "write the proof steps: assertions, ghost `let`s, lemma calls and `proof { }` blocks",
    "invariant": "write the `invariant` keyword and the invariants of that loop",
    "lemma": "write the body of the `proof fn` below it, and its `requires` and `ensures` if it shows none",
    "body": "write the code of that function, with its proof",
}
_RULES = (
    "Leave no leaps. A leap is a proof obligation (an assertion, an invariant, a precondition or a "
    "postcondition) that the solver can prove only by using two or more facts at once. A fact is a `forall` "
    "or `exists` of the program, or one of the axioms and broadcast lemmas of vstd that Verus applies by "
    "itself, such as the one for the length of `s.push(x)`. So assert one consequence of one fact at a time. "
    "You may add new `proof fn`s and `spec fn`s. Change nothing else, and do not use `assume`, "
    "`admit`, `external_body` or any other way around the verifier."
)
_REPLY = (
    "Reply with one Rust code block: the whole completed {}, or just the functions that you change or add."
)


def prompt_of(task: Task) -> str:
    kinds = {hole.kind for hole in task.holes} or {"assertion", "invariant", "lemma"}
    asks = "\n".join(f"- At `{MARKERS[kind]}`, {ask}." for kind, ask in _ASKS.items() if kind in kinds)
    parts = ["Fill the holes in this Verus program so that Verus verifies it.", asks, _RULES]
    files = task.holed.files
    if len(files) == 1:
        parts += [_REPLY.format("program"), _fenced(task.source)]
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
