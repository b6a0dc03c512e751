"""The work of `vcot mask` on one program: cut its tasks, and give each what the audit found."""

from dataclasses import dataclass, replace
from functools import partial

from lift.audit import case
from lift.audit.checks import OF_CONTRACT, OF_SPECIFICATIONS, name_of
from lift.audit.examine import Asked, examination
from lift.audit.findings import Place
from lift.jobs import Flow, as_one_job
from lift.limits import PROMPT_CHARACTERS
from lift.pipeline.needs import AnswerTest
from lift.tasks.masking import LeftOut, Masked, Subject, mask
from lift.tasks.model import Task
from lift.tasks.stubs import function_around
from lift.verus.source import parsed

WEAK = "has a specification that needs no work"
_CHECKS = (*map(name_of, OF_CONTRACT), *map(name_of, OF_SPECIFICATIONS))
_NO_WORK = ("weak-specification", "contradictory-precondition")


@dataclass(frozen=True)
class MaskOptions:
    seed: int = 0
    verify: bool = True
    whole: bool = False
    prompt_limit: int = PROMPT_CHARACTERS
    audit: bool = True
    keep_weak: bool = False
    run: bool = True


def masked(subject: Subject, options: MaskOptions) -> Flow[Masked]:
    tester, whole, limit = AnswerTest if options.verify else None, options.whole, options.prompt_limit
    found = yield from as_one_job(
        partial(mask, subject, seed=options.seed, tester=tester, whole=whole, prompt_limit=limit)
    )
    if not (options.verify and options.audit and found.tasks):
        return found
    examined = yield from examination(
        case.Subject(found.tasks[0].solved), Asked(True, _CHECKS, options.run, with_strength=True)
    )
    result = replace(found, tasks=[], settled=examined.settled)
    for task in found.tasks:
        own = [finding for finding in examined.findings if _concerns(finding.place, task)]
        is_weak = task.bucket == "codeproof" and any(finding.check in _NO_WORK for finding in own)
        if is_weak and not options.keep_weak:
            result.left_out.append(LeftOut(task.program, task.task_id, WEAK))
        else:
            rows = [
                {"check": f.check, "severity": f.severity, "function": f.place.function, "message": f.message}
                for f in own
            ]
            values = (each.value for each in examined.strengths if _concerns(each.function, task))
            strength = min((value for value in values if value is not None), default=None)
            result.tasks.append(
                replace(task, details={**task.details, "findings": rows, "strength": strength})
            )
    return result


def _concerns(place: Place, task: Task) -> bool:
    """Whether a place is in a function with a hole, or is the whole program."""
    file, line = place.file, place.line
    if line is None:
        return True
    source = parsed(task.solved.files[file], file)
    holed = (function_around(source, hole.reference_end - 1) for hole in task.holes if hole.file == file)
    return any(f and source.position(f.start)[0] <= line <= source.position(f.end)[0] for f in holed)
