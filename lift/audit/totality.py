"""What a contract says of the arguments on which its function can return."""

import re
from collections.abc import Callable, Container, Sequence
from dataclasses import replace
from itertools import islice, product

from lift.audit.case import Case, goals
from lift.audit.contracts import Contract, contract_at
from lift.audit.values import Value, typed
from lift.checking.trust import Logged
from lift.limits import AUDIT_CANDIDATES
from lift.smt.script import Query
from lift.smt.sorts import COMPARISONS, Sorts
from lift.smt.terms import (
    FALSE,
    TRUE,
    Term,
    Variable,
    app,
    binder,
    conjoin,
    conjuncts,
    disjoin,
    negate,
    number,
    outside_binders,
    smtlib,
    substitute,
    subterms,
    variable,
)
from lift.tasks.model import splice
from lift.verus.contents import last_name
from lift.verus.encoding.building import boxed
from lift.verus.encoding.library import VIEW
from lift.verus.encoding.symbols import BOXED, EXT_EQ, Sense, decode, is_about_closures, unwrapped
from lift.verus.programs import Program
from lift.verus.scopes.sources import read_sources
from lift.verus.source.statements import CLAUSE_KEYWORDS

#: Each log numbers these anew.
_NUMBERED = (Sense.CLOSURE, Sense.CHOOSE, Sense.ARRAY)


def is_total(case: Case, path: str) -> bool:
    """Whether some result provably meets a function's contract, whatever arguments it allows."""
    if _has_no_value(logged := case.logged[path]):
        return False
    signature = logged.sst.signature(path)
    declared = f"{signature.trait}::{last_name(path)}" if signature else path
    if declared != path and declared in case.logged and not is_total(case, declared):
        return False  # It inherits that contract.
    if (contract := contract_at(case, path)) is None:
        return not logged.has("has_ensures")
    return case.prover.proves(contract.setting, contract.pre, _has_result(contract))


def _has_no_value(function: Logged) -> bool:
    """Whether its result has the type `!`, or a type that the caller is free to choose."""
    result = function.between("ret", "ens_has_return")
    is_free = re.search(r":typ\s+\(\s*Typ\s+TypParam", result) and "TypParam" not in function.between(
        "pars", "ret"
    )
    return bool(is_free or re.search(r"TypDecoration\s+Never", result))


def _has_result(contract: Contract) -> Term:
    """A condition on the arguments under which some result meets the postconditions. It may be too strong.

    `r == a + b` gives that `a + b` fits the type of `r`. With no candidate for a result it is `false`.
    """
    outputs = [*([contract.result] if contract.result else []), *(v.after for v in contract.changed)]
    unknown, post = {value.term for value in outputs}, contract.post
    scalars = {term: value for value in outputs if (term := value.scalar or value.code_point)}
    others = {value.term: value for value in outputs if value not in scalars.values()}
    for index in range(len(clauses := conjuncts(post))):
        sides = clauses[index].args[-2:] if clauses[index].op in ("=", EXT_EQ) else ()
        for ours, other in zip(sides, sides[::-1], strict=True):
            output = others.get(unwrapped(ours.args[-1] if ours.op == VIEW else ours))
            is_alike = ours.op != VIEW or (other.op, other.args[:-1]) == (VIEW, ours.args[:-1])
            if (
                output
                and (is_alike or _has_any_view(contract, output))
                and unknown.isdisjoint(subterms(other))
            ):
                clauses = [substitute(clause, {ours: other}) for clause in clauses]
    post = conjoin(clauses)
    choices = product(*(_candidates(term, value, post, unknown) for term, value in scalars.items()))
    ways = []
    for choice in islice(choices, AUDIT_CANDIDATES):
        pairs = zip(scalars.values(), choice, strict=True)
        fits = [
            typed(replace(value, term=term, sort="Int")) for value, term in pairs if value.kind.name != "bool"
        ]
        ways.append(conjoin([*fits, substitute(post, dict(zip(scalars, choice, strict=True)))]))
    return disjoin(way for way in ways if unknown.isdisjoint(subterms(way)))


def _has_any_view(contract: Contract, value: Value) -> bool:
    """Whether its view can be any value, as that of a vector can and that of an array or a struct cannot."""
    datatype = contract.logged.sst.datatype(value.kind.name)
    return value.kind.name != "array" and not (datatype and datatype.is_plain)


def _candidates(term: Term, value: Value, post: Term, unknown: set[Term]) -> list[Term]:
    if value.kind.name == "bool":
        return [TRUE, FALSE]
    compared = (t.args for t in subterms(post, children=outside_binders) if t.op in COMPARISONS)
    others = (side for sides in compared if term in sides for side in sides)
    return [*(side for side in others if unknown.isdisjoint(subterms(side))), number(0), number(1)]


def lacks_result(case: Case, path: str, requirement: Term, query: Query) -> list[Term]:
    """What holds if no result meets the callee's contract, given the goal `req%f(arguments)` of a call."""
    if (contract := contract_at(case, path)) is None or _has_no_value(contract.logged):
        return []
    names = [app(f"{name}{end}") for name in contract.signature.type_parameters for end in ("&.", "&")]
    names += [argument.term for argument in contract.arguments]
    sorts, ensures = Sorts(query.commands), "ens" + requirement.op.removeprefix("req")
    found = []
    if len(names) == len(requirement.args):
        condition = substitute(_has_result(contract), dict(zip(names, requirement.args, strict=True)))
        is_stated = all(_is_known(part, sorts) for part in subterms(condition))
        found += [negate(condition)] * is_stated
    if contract.result and not contract.changed and (rank := sorts.rank(ensures)):
        result = variable("result$", rank.arguments[-1])
        met = app(ensures, *requirement.args, result)
        found.append(binder("forall", [result], [negate(met), app(":pattern", met)]))
    return found


def has_returned(contract: Contract, query: Query, other: Contract | None = None) -> str:
    """Commands for a query of a function, which say that some other body has returned on its arguments.

    That body has met the postconditions. If it is that of `other`, it has also taken one of its exits.
    """
    declared = {c.subject: str(c.node[2]) for c in query.commands if c.head == "declare-const"}
    if any(argument.term.op not in declared for argument in contract.arguments):
        return ""
    sorts, constants = Sorts(query.commands), dict[str, str]()

    def copy(name: str, sort: str) -> Term:
        constants[own := f"other%{name.rstrip('!')}!"] = sort
        return app(own)

    # A `&mut` argument holds its final value too, so the other body gets its own.
    changed = [replace(value, term=copy(value.term.op, value.sort)) for value in contract.changed]
    pairs = list(zip(contract.changed, changed, strict=True))
    names = {ours.term: theirs.term for ours, theirs in pairs}
    facts = [app("=", ours.before.term, theirs.before.term) for ours, theirs in pairs]
    if result := contract.result:
        names[result.term] = copy(result.term.op, result.sort)
    outputs = [*([result] if result else []), *(value.after for value in contract.changed)]
    facts += [substitute(term, names) for term in (*map(typed, outputs), *conjuncts(contract.post))]
    if other:
        given = zip(other.arguments, contract.arguments, strict=False)
        facts += _exits(other, {a.term: names.get(b.term, b.term) for a, b in given}, sorts, copy)
    kept = (fact for fact in facts if all(_is_known(part, sorts, constants) for part in subterms(fact)))
    lines = [f"(declare-const {name} {sort})" for name, sort in constants.items()]
    return "".join([*lines, *(f"(assert {smtlib(fact)})" for fact in kept)])


def _exits(
    contract: Contract, arguments: dict[Term, Term], sorts: Sorts, copy: Callable[[str, str], Term]
) -> Sequence[Term]:
    """That a body takes some way to an exit, as far as the log with `sorts` can say so.

    What speaks of the program's spec and proof functions is left out, as another program may redefine those.
    """
    case, ways = contract.case, list[Term]()
    ghost = {path for path, logged in case.logged.items() if not logged.is_exec}
    for unit in (unit for unit in case.units if unit.path == contract.logged.path and not unit.prover):
        own = (c for c in unit.query.commands[unit.query.scope or 0 :] if c.head == "declare-const")
        locals_ = {c.subject: str(c.node[2]) for c in own if not c.subject.endswith(("&", "&."))}
        names = {
            app(name): copy(f"{len(ways)}%{name}", sort)
            for name, sort in locals_.items()
            if sort == BOXED or sorts.rank(boxed(app(name), sort).op)
        } | arguments
        for label in (each.label for each in unit.obligations if each.kind == "postcondition"):
            steps = (step.formula for step in goals(unit)[label].path)
            kept = [
                step
                for step in steps
                if all(
                    part in names
                    or (
                        part.op not in locals_
                        and decode(part.op).path not in ghost
                        and _is_known(part, sorts)
                    )
                    for part in subterms(step)
                )
            ]
            ways.append(substitute(conjoin(kept), names))
    return [disjoin(ways)] if ways else []


def _is_known(term: Term, sorts: Sorts, constants: Container[str] = ()) -> bool:
    if decode(term.op).sense in _NUMBERED or is_about_closures(term.op):
        return False
    is_free = isinstance(term, Variable) or decode(term.op).sense is Sense.THEORY or term.op in constants
    return is_free or sorts.rank(term.op) is not None


def with_preconditions(program: Program) -> Program:
    """Give `requires true` to each executable function with no precondition, so that its calls are goals."""
    changed = {}
    for file, source in read_sources(program, {}).items():
        own = (f for f in source.functions if f.mode == "exec" and f.in_verus and f.name != "main")
        free = (f for f in own if not (f.owner and f.owner.kind == "impl" and f.owner.trait))
        places = [f.signature.end for f in free if all(clause.keyword != "requires" for clause in f.clauses)]
        for item in (item for item in source.items if item.kind == "assume_specification"):
            first = next((node for node in item.nodes if node.text in CLAUSE_KEYWORDS), item.nodes[-1])
            places += [first.start] * (first.text != "requires")
        changed[file] = splice(source.text, [(at, at, " requires true, ") for at in sorted(places)])
    return program.with_files(changed)
