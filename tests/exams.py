"""Tasks cut from a program of our own, and answers to them, for the tests of checking and grading."""

from collections.abc import Sequence
from pathlib import Path

from lift.checking.spelling import spelling_of
from lift.grading.grade import screened
from lift.grading.pieces import program_of
from lift.tasks.blocks import find_blocks
from lift.tasks.model import Cut, Task, punch
from lift.verus.source import parse

TEXT = (Path(__file__).parent / "grading" / "exam.rs").read_text(encoding="utf-8")
BLOCKS = find_blocks(parse(TEXT), "exam.rs")


def task_of(cuts: Sequence[Cut], name: str = "type/assertion/exam_assertion", text: str = TEXT) -> Task:
    dimension, bucket, _ = name.split("/")
    source, holes = punch(text, cuts)
    return Task(name, "exam", dimension, bucket, "exam.rs", source, text, holes, "exam.rs")


def lemma(name: str, keeps_contract: bool = True) -> Task:
    found = next(each for each in BLOCKS.lemmas if each.body.function == name)
    return task_of([found.body if keeps_contract else found.whole], f"type/lemma/exam_{name}")


INVARIANT = task_of(
    [cut for cut in BLOCKS.inline if cut.kind == "invariant"], "type/invariant/exam_invariant"
)
#: Its hole opens a leap.
STEPS = task_of([cut for cut in BLOCKS.inline if cut.kind == "assertion"])
LEMMA = lemma("lemma_prefix_grows")
#: The empty answer verifies without a leap, so only its steps tell.
EASY = lemma("first_is_small")
BODY = task_of([cut for cut in BLOCKS.bodies if cut.function == "clamp"], "whole/codeproof/exam_codeproof")
WHOLE = task_of([*BLOCKS.bodies, *(each.body for each in BLOCKS.lemmas)], "whole/codeproof/exam_codeproof")


def answer(task: Task, *fills: str, helpers: str = "") -> str:
    text = task.filled([fill + "\n" for fill in fills]).files[task.file]
    return text.replace("} // verus!", f"{helpers}\n}} // verus!")


def with_proof(task: Task, proof: str, attributes: str = "") -> str:
    """A lemma's fill: its placeholder with a body."""
    return attributes + task.holes[0].placeholder.removesuffix("}") + proof + "}"


def task_in(text: str, kind: str, function: str) -> Task:
    """The task of another program that lacks the blocks of one kind in one function."""
    blocks = find_blocks(parse(text), "exam.rs")
    cuts = [*blocks.inline, *blocks.bodies, *(each.body for each in blocks.lemmas)]
    name = "whole/codeproof/exam_codeproof" if kind == "body" else f"type/{kind}/exam_{kind}"
    return task_of([cut for cut in cuts if (cut.kind, cut.function) == (kind, function)], name, text)


def assembled(task: Task, reply) -> dict[str, str]:
    """The files that Verus would be given for a reply, if nothing were cut away."""
    return dict(program_of(task, screened(task, reply), {}).files)


def is_the_reference(task: Task, reply) -> bool:
    truth = task.solved.files
    files = assembled(task, reply).items()
    return all(spelling_of(text) == spelling_of(truth[file]) for file, text in files if file.endswith(".rs"))
