"""Find the calls after which a body has stopped, and Verus believes the callee's impossible promise."""

import re
from collections.abc import Collection, Iterator

from lift.audit.calls import is_unchecked, named_by, reached
from lift.audit.case import Case, goals
from lift.audit.contracts import Contract, contract_at
from lift.audit.totality import has_returned, is_total, lacks_result
from lift.verus.encoding.symbols import Sense, decode
from lift.verus.spans import LogSpan

_AS_VALUE = re.compile(r"ExecFnByName\s+\(\s*Fun\s+:path\s+([^\s()]+)")


def unchecked_stoppers(case: Case, roots: Collection[str]) -> set[str]:
    """Return the unchecked functions in reach whose contract no result may meet, on some arguments."""
    own = (path for path in reached(case, roots) if is_unchecked(case, path) and case.logged[path].is_exec)
    return {path for path in own if not is_total(case, path)}


def stoppers(case: Case, roots: Collection[str]) -> set[str]:
    """Return those, and the functions with such a contract that may stop in a call of one."""
    found, count = unchecked_stoppers(case, roots), 0
    while count < (count := len(found)):
        for path in reached(case, roots):
            if path in case.logged and any(open_calls(case, path, found)) and not is_total(case, path):
                found.add(path)
    return found


def open_calls(
    case: Case, path: str, stopping: Collection[str], reference: Contract | None = None
) -> Iterator[tuple[str, LogSpan | None]]:
    """Yield the callees and places at which a function may stop, although `reference` returns.

    A query shows the way to a call only if that is direct and has a precondition. Any other is open.
    """
    logged = case.logged[path]
    callees = [callee for callee in named_by(case, logged) if callee in stopping]
    values = _AS_VALUE.findall(logged.between("exec_proof_check", "recommends_check"))
    for callee in callees:
        if callee in values or callee not in logged.exec_calls or not case.logged[callee].has("has_requires"):
            yield callee, None
    for unit in (unit for unit in case.units if unit.path == path) if callees else ():
        own = contract_at(case, path) if reference else None
        setting = case.setting(unit).declaring(has_returned(own, unit.query, reference) if own else "")
        places = {each.label: each.origin.at for each in unit.obligations if each.origin}
        for label, goal in goals(unit).items():
            if (symbol := decode(goal.term.op)).sense is Sense.REQUIRES and symbol.path in callees:
                stops = lacks_result(case, symbol.path, goal.term, unit.query)
                if not case.prover.refutes(setting, [*(step.formula for step in goal.path), *stops]):
                    yield symbol.path, places.get(label)
