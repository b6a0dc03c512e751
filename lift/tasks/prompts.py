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
    "Make each step explicit, so that none needs more than one lemma or quantified fact at a time. "
    "You may add new `proof fn`s. Change nothing else, and do not use `assume`, `admit`, `external_body` "
    "or any other way around the verifier."
)


def prompt_of(task: Task) -> str:
    kinds = {hole.kind for hole in task.holes} or {"assertion", "invariant", "lemma"}
    asks = "\n".join(f"- At `{MARKERS[kind]}`, {ask}." for kind, ask in _ASKS.items() if kind in kinds)
    parts = ["Fill the holes in this Verus program so that Verus verifies it.", asks, _RULES]
    files = task.holed.files
    if len(files) == 1:
        parts += ["Reply with the whole completed program in one Rust code block.", _fenced(task.source)]
    elif task.dimension == "whole":
        parts.append(
            "Reply with each file that has holes, completed: its path on a line, then a Rust code block."
        )
        parts += [f"{path}\n{_fenced(text)}" for path, text in sorted(files.items()) if path.endswith(".rs")]
    else:
        reply = "Reply with the whole completed file in one Rust code block."
        parts += [f"This is {task.file} of the crate {task.program}. {reply}", _fenced(task.source)]
    return "\n\n".join(parts)


def _fenced(text: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    code = text.removeprefix("\ufeff").replace("\r\n", "\n").rstrip()
    return f"{fence}rust\n{code}\n{fence}"
