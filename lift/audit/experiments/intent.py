"""Tell from what a function returns on many inputs whether its specification is meant to allow a change."""

import re
from collections import defaultdict
from collections.abc import Sequence

from lift.audit.contracts import contracts_of
from lift.audit.evaluation.expressions import Expr, parts
from lift.audit.evaluation.samples import inside, leaves
from lift.audit.experiments.changes import LENGTH, OTHER_ELEMENTS, VALUE
from lift.audit.experiments.freedoms import Freedom, judged_changes
from lift.audit.experiments.judging import Ruling
from lift.audit.experiments.studies import Study, Trial

#: What a function returns in place of a number when there is no answer.
_NO_ANSWER = -1
#: On how many inputs a body must give the least of several results, or the greatest, for that to be its aim.
_ENOUGH_INPUTS = 3
_NAMES_AN_END = re.compile("first|last|leftmost|rightmost")
_NAMES_AN_OPTIMUM = re.compile(r"(?:^|::)(?:min|max)(?:imum)?_\w+$")


def is_meant(study: Study, freedom: Freedom) -> bool:
    """Tell whether an accepted change is likely one of several right answers, or to a part that is unused."""
    change = freedom.change
    if _replaces_no_answer(study, freedom):
        return False
    if change.is_meant or _is_left_alone(study, freedom.output):
        return True
    if change.freedom == OTHER_ELEMENTS:
        return not all(_only_moves_elements(trial, freedom.output) for trial in study.trials)
    if change.freedom == VALUE and change.part.endswith("]") and _is_a_helper(study):
        return True  # Its callers verify without that cell of its table.
    is_one_of_several = bool(change.part) or len(freedom.trial.outputs) > 1
    return change.freedom in (VALUE, LENGTH) and is_one_of_several and not _is_always_free(study, freedom)


def optimum_that_it_gives(study: Study, accepted: Sequence[Freedom]) -> str:
    """Return "least" or "greatest" if a body picks that among the accepted numbers; else nothing."""
    sides = set[bool]()
    for freedom in accepted:
        match freedom.trial.outputs, freedom.variants[0]:
            case (int(own),), (int(other),) if freedom.trial.is_returned and not isinstance(own, bool):
                sides.add(own < other)
            case _:
                return ""
    if len(sides) != 1 or len({freedom.trial for freedom in accepted}) < _ENOUGH_INPUTS:
        return ""
    if _is_only_an_index(study) and not _NAMES_AN_END.search(study.contract.place.function or ""):
        return ""
    return "least" if True in sides else "greatest"


def misses_the_optimum_of_its_name(study: Study, accepted: Sequence[Freedom]) -> bool:
    """Tell whether a function called `min_...` or `max_...` may return two numbers, and not for a tie."""
    is_a_number = [shape.kind.is_integer for _, shape in study.judge.trials.outputs] == [True]
    is_named = _NAMES_AN_OPTIMUM.search(study.contract.place.function or "") is not None
    return is_a_number and is_named and not _is_only_an_index(study) and not _only_picks(study, accepted)


def _only_picks(study: Study, accepted: Sequence[Freedom]) -> bool:
    """Tell whether every result, given or accepted, is found in the input."""
    results = [(trial, trial.outputs) for trial in study.trials]
    results += [(freedom.trial, freedom.variants[0]) for freedom in accepted]
    return all(outputs[0] in leaves(trial.inputs) for trial, outputs in results)


def _replaces_no_answer(study: Study, freedom: Freedom) -> bool:
    """Tell whether a change puts another number for a body's only negative one, -1, or that for another."""
    trial, output = freedom.trial, freedom.output
    old, new = (list(leaves(own[output])) for own in (trial.outputs, freedom.variants[0]))
    pairs = [(a, b) for a, b in zip(old, new, strict=False) if type(a) is int and a != b]
    if not trial.is_returned or len(old) != len(new) or len(pairs) != 1 or _NO_ANSWER not in pairs[0]:
        return False
    given = (part for each in study.trials for part in leaves(each.outputs[output]))
    is_only = {part for part in given if type(part) is int and part < 0} == {_NO_ANSWER}
    return is_only and _NO_ANSWER not in leaves(trial.inputs)


def _is_left_alone(study: Study, output: int) -> bool:
    """Tell whether an output is a `&mut` argument, beside other outputs, that the body never changes."""
    contract = study.contract
    number = output - bool(contract.result)
    if number < 0 or len(study.judge.trials.outputs) == 1:
        return False
    position = contract.arguments.index(contract.changed[number])
    return all(each.is_returned and each.outputs[output] == each.inputs[position] for each in study.trials)


def _is_a_helper(study: Study) -> bool:
    """Tell whether another function with a postcondition calls this one."""
    own = study.contract.logged.path
    others = (each for each in contracts_of(study.contract.case) if each.logged.path != own)
    return any(each.ensures and own in each.logged.exec_calls for each in others)


def _only_moves_elements(trial: Trial, output: int) -> bool:
    """Tell whether all the numbers in an output are found in the inputs."""
    given = set(leaves(trial.inputs))
    return all(inside(part) or part in given for part in list(leaves(trial.outputs[output]))[1:])


def _is_always_free(study: Study, freedom: Freedom) -> bool:
    """Tell whether a part may change on every input. Else it is an index beside `found`, say, or a choice."""
    rulings = defaultdict[Trial, set[Ruling]](set)
    for other, ruling in judged_changes(study):
        if other.change.freedom == freedom.change.freedom and _part(other) == _part(freedom):
            rulings[other.trial].add(ruling)
    return {Ruling.REJECTED} not in rulings.values()


def _part(freedom: Freedom) -> tuple[int, str]:
    """Name the part that changes, with one name for the last element of a sequence of any length."""
    return freedom.output, re.sub(r"\[[1-9]\d*\]", "[last]", freedom.change.part)


def _is_only_an_index(study: Study) -> bool:
    """Tell whether the postconditions use the result only to index. Any search gives its first match."""
    formulas = study.judge.formulas
    if formulas is None:
        return True
    result, inner = formulas.variables[-1], list(parts(*formulas.ensures))

    def is_result(expr: Expr) -> bool:
        is_near = expr.op in ("cast", "Add", "Sub") and all(arg.op == "const" for arg in expr.args[1:])
        return expr is result or (is_near and is_result(expr.args[0]))

    calls = [part for part in inner if part.op in ("call", "Index") and any(map(is_result, part.args))]
    return bool(calls) and all(
        part.op == "Index" or "index" in part.detail.rpartition("::")[2] for part in calls
    )
