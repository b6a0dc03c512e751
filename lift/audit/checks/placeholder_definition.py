"""Spec functions whose value does not depend on their arguments, or not where they are used."""

from collections.abc import Collection, Iterator
from itertools import chain

from lift.audit.case import Case, place_at
from lift.audit.constancy import constant_by_induction, constant_under_preconditions
from lift.audit.contracts import Contract, contracts_of
from lift.audit.declared import declared_trust
from lift.audit.definitions import Definition, reached
from lift.audit.findings import Demonstration, Finding, Place, Severity, one_line
from lift.audit.lemmas import beside, parameters_of
from lift.smt.terms import TRUE, Term, Variable, app, conjoin, subterms
from lift.verus.encoding.library import NO_PARAMETER
from lift.verus.encoding.symbols import decode
from lift.verus.source import tokenize, walk

_CONSTANT = "has one value, whatever its arguments"
_UNREACHED = "No contract leads to it, so what it was to say may be missing from one."
_REMEDY = "Write the real definition, or remove the parameter."
#: Bodies that say outright that there is no definition.
_NO_BODY = {"unimplemented", "todo", "arbitrary", "unreachable"}


def placeholder_definition(case: Case) -> Iterator[Finding]:
    """One that is constant only because it calls a placeholder is not reported again."""
    contracts, seen = contracts_of(case), set[Place]()
    promised = {d.call.op for contract in contracts for d in reached(contract, [contract.post])}
    ignored: dict[str, list[str]] = {}
    reported = set[Place]()
    for contract in sorted(contracts, key=lambda each: each.signature.mode != "exec"):
        definitions = reached(contract, [*contract.pre, contract.post])
        new = [definition for definition in definitions if definition.call.op not in ignored]
        ignored |= {definition.call.op: _ignored(contract, definition) for definition in new}
        constant = {d.call.op for d in definitions if _is_all(d, ignored[d.call.op])}
        reported |= {d.place for d in definitions if d.call.op in constant}
        for definition in new:
            seen.add(definition.place)
            calls = {term.op for term in subterms(*definition.bodies)} - {definition.call.op}
            if (names := ignored[definition.call.op]) and not calls & constant:
                yield _finding(contract, definition, names, definition.call.op in promised)
    yield from (finding for finding in _by_text(case) if finding.place not in seen)
    for finding in chain(constant_by_induction(case), constant_under_preconditions(case)):
        if finding.place not in reported:
            reported.add(finding.place)
            yield finding


def _by_text(case: Case) -> Iterator[Finding]:
    """Those that no contract leads to, and those whose body `external_body` hides from Verus."""
    for source, function in case.functions():
        if function.mode != "spec" or not function.body or (function.owner and function.owner.trait):
            continue
        words = {node.text for node in walk(tokenize(source[function.body])[0])}
        names = {text.partition(":")[0].strip("& ") for text in parameters_of(source, function, set())}
        if any(name[0] != "_" for name in names) and not words & (names | _NO_BODY):
            is_hidden = "external_body" in declared_trust(source, function)
            use = "Verus does not read it, and knows nothing of the function." if is_hidden else _UNREACHED
            yield Finding(
                "note" if "pub" in function.modifiers else "warning",
                place_at(source, function.signature.start),
                f"this definition {_CONSTANT}, so it may be a placeholder",
                f"Its body is {one_line(source[function.body])}\n{use}",
                _REMEDY,
            )


def _parameters(definition: Definition) -> dict[str, Variable]:
    """Without those whose name says that they are unused."""
    names = {name for name, _ in definition.signature.parameters if not name.startswith(("_", NO_PARAMETER))}
    return {decode(v.op).name: v for v in definition.axiom.variables if decode(v.op).name in names}


def _is_all(definition: Definition, names: Collection[str]) -> bool:
    return bool(names) and len(names) == len(_parameters(definition))


def _ignored(contract: Contract, definition: Definition) -> list[str]:
    """Under a lemma, a formula that always holds is the theorem, so there only the text counts."""
    parameters, body = _parameters(definition), definition.bodies[-1]
    if parameters and contract.signature.mode == "exec" and _is_constant(contract, definition):
        return list(parameters)
    used = {term.op for term in subterms(body)}
    return [name for name, variable in parameters.items() if variable.op not in used]


def _is_constant(contract: Contract, definition: Definition) -> bool:
    varied = set(_parameters(definition).values())
    declared: dict[Term, str] = {}
    premises, calls = list(filter(contract.can_state, definition.unfolded())), []
    for side in (0, 1):
        values = [app(f"side%{side * (v in varied)}%{n}") for n, v in enumerate(definition.axiom.variables)]
        declared |= {value: v.sort for value, v in zip(values, definition.axiom.variables, strict=True)}
        equation = definition.axiom.at(values)[0]
        while equation.op == "=>":
            premises.append(equation.args[0])
            equation = equation.args[1]
        calls.append(equation.args[0])
    setting = contract.setting.declaring("".join(f"(declare-const {c.op} {s})" for c, s in declared.items()))
    # The setting of a body lacks the definitions that come after it, and those that it hides.
    stated = [conjoin(premises), definition.axiom]
    return contract.can_state(definition.axiom) and contract.prover.proves(setting, stated, app("=", *calls))


def _finding(contract: Contract, definition: Definition, names: list[str], is_promised: bool) -> Finding:
    source, function = definition.written or (None, None)
    is_constant = _is_all(definition, names)
    # A precondition that is just `true` lets every input in, which costs nothing.
    is_open = definition.bodies[0] is TRUE and not is_promised
    severity: Severity = "warning" if is_constant and not is_open else "note"
    what = _CONSTANT if is_constant else f"ignores `{'`, `'.join(names)}`"
    body = f"Its body is {one_line(source[function.body])}\n" if source and function and function.body else ""
    return Finding(
        severity,
        definition.place,
        f"this definition {what}, so it may be a placeholder",
        f"{body}The contract of `{contract.place.function}` rests on it.",
        _REMEDY,
        _proof(definition, names),
    )


def _proof(definition: Definition, names: Collection[str]) -> Demonstration | None:
    source, function = definition.written or (None, None)
    if not source or not function:
        return None
    parameters = parameters_of(source, function, set())
    own = [name for name, _ in definition.signature.parameters if name != NO_PARAMETER]
    if len(own) != len(parameters):
        return None
    types = [text.partition(":")[2].strip() or "&" * text.startswith("&") + "Self" for text in parameters]
    others = [f"other_{name}: {type_}" for name, type_ in zip(own, types, strict=True) if name in names]
    callee = "Self::" * bool(function.owner) + function.name
    sides = (", ".join(prefix * (name in names) + name for name in own) for prefix in ("", "other_"))
    claim = " == ".join(f"{callee}({side})" for side in sides)
    return beside(source, function, "ignores", [*parameters, *others], [], [claim], [definition.reveal()])
