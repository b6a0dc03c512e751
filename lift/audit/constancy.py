"""Spec functions that compute, and still have one value: by induction, or under some preconditions."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from lift.audit.case import Case
from lift.audit.contracts import Contract, contracts_of
from lift.audit.definitions import Definition, reached
from lift.audit.evaluation.constants import only_value
from lift.audit.evaluation.evaluator import Call, Evaluator
from lift.audit.evaluation.expressions import Expr, parts
from lift.audit.evaluation.functions import functions_of
from lift.audit.experiments.studies import Study, studies_of
from lift.audit.findings import Demonstration, Finding
from lift.audit.lemmas import beside, lemma, parameters_of
from lift.smt.terms import FALSE, TRUE, Term, Variable, app, number, subterms
from lift.verus.encoding.building import zero_product_law
from lift.verus.source import clause_spans, tokenize
from lift.verus.source.tokens import levels

#: A call that has one value for this many different arguments is put to Z3.
_ENOUGH_ARGUMENTS = 8
_MOST_FUEL = 24
_ZERO_PRODUCT = "broadcast use vstd::arithmetic::mul::lemma_mul_nonzero;"


def constant_by_induction(case: Case) -> Iterator[Finding]:
    seen = set[str]()
    for contract in contracts_of(case):
        for definition in reached(contract, [*contract.pre, contract.post]):
            if definition.is_recursive and (path := definition.signature.path) not in seen:
                seen.add(path)
                functions = functions_of(case, contract.logged.sst)
                function = functions.get(path)
                if function and (value := only_value(function, Evaluator(functions))) is not None:
                    said = str(value).lower()
                    yield Finding(
                        "warning",
                        definition.place,
                        f"this definition is {said} whatever its arguments, by induction",
                        f"Every branch gives {said} if its own calls do.\n"
                        f"The contract of `{contract.place.function}` rests on it.",
                        "Correct its base case or its step.",
                        _by_induction(definition, said),
                    )


def constant_under_preconditions(case: Case) -> Iterator[Finding]:
    """One that a precondition names may well be fixed by it."""
    for study in (each for each in studies_of(case) if len(each.inputs) >= _ENOUGH_ARGUMENTS):
        contract, formulas = study.contract, study.judge.formulas
        if formulas is None or not contract.requires:
            continue
        given = {definition.signature.path for definition in reached(contract, contract.pre)}
        definitions = {each.signature.path: each for each in study.judge.trials.definitions}
        for call in _calls(study, formulas.ensures, set(formulas.variables[: len(contract.arguments)])):
            if call.detail in definitions.keys() - given and (found := _constant(study, call)):
                yield from _under_preconditions(contract, definitions[call.detail], *found)


def _calls(study: Study, formulas: Sequence[Expr], arguments: set[Expr], depth: int = 2) -> Iterator[Expr]:
    """Yield the calls on nothing but the arguments. Look inside each call that is not itself constant."""
    functions = study.judge.evaluator.functions
    for call in (
        part for part in parts(*formulas) if part.op == "call" and not part.detail.startswith("vstd::")
    ):
        is_of_inputs = all(
            part in arguments or part.op not in ("var", "MutRefFuture") for part in parts(call)
        )
        if is_of_inputs:
            yield call
        if depth and (opened := functions.opened(call)) and not (is_of_inputs and _constant(study, call)):
            yield from _calls(study, [opened], arguments, depth - 1)


def _constant(study: Study, call: Expr) -> tuple[int, int] | None:
    """Return the one value that a call has on all inputs, and how deep the calls in it go."""
    evaluator, values, arguments = study.judge.evaluator, set(), set()
    for inputs in study.inputs:
        given = study.judge.values(inputs)
        if outcome := evaluator.outcome(call, given):
            values.add(outcome.value)
            arguments.add(
                tuple(own and own.value for own in (evaluator.outcome(arg, given) for arg in call.args))
            )
        if len(values) > 1 or not all(isinstance(value, int) for value in values):
            return None
    if len(arguments) < _ENOUGH_ARGUMENTS:
        return None
    traces = (evaluator.trace([call], study.judge.values(inputs)) for inputs in study.inputs)
    return values.pop(), max(
        (each.depth for trace in traces for each in trace if isinstance(each, Call)), default=0
    )


def _under_preconditions(
    contract: Contract, definition: Definition, value: int, depth: int
) -> Iterator[Finding]:
    definitions, fuel = reached(contract, [contract.post]), min(depth + 1, _MOST_FUEL)
    unfolded = [term for each in definitions for term in each.unfolded(fuel) if contract.can_state(term)]
    unfolded += filter(contract.can_state, [zero_product_law()])
    constant = (TRUE if value else FALSE) if isinstance(value, bool) else number(value)
    calls = [term for term in _terms(contract.post, definitions) if term.op == definition.call.op]
    if not any(
        contract.prover.proves(contract.setting, [*unfolded, *contract.pre], app("=", call, constant))
        for call in calls[:2]
    ):
        return
    said, written = str(value).lower(), next(_written_calls(contract, definition.name), "")
    yield Finding(
        "warning",
        definition.place,
        f"this definition is {said} wherever `{contract.place.function}` may be called",
        f"The postcondition uses `{written or definition.name}`, and Z3 proves that from the preconditions.",
        "Correct the definition, or the preconditions.",
        _at(
            definition,
            contract,
            lemma(
                contract,
                "constant_in",
                [clause.text for clause in contract.requires],
                [],
                [written and f"{written} == {said}"],
                body=[*(each.reveal(fuel) for each in definitions), _ZERO_PRODUCT],
            ),
        ),
    )


def _at(definition: Definition, contract: Contract, proof: Demonstration | None) -> Demonstration | None:
    """A finding's lemma stands in the finding's own file."""
    return proof if definition.place.file == contract.place.file else None


def _terms(term: Term, definitions: Sequence[Definition], depth: int = 2) -> Iterator[Term]:
    """Yield the closed parts of a term, and of the bodies of the plain definitions that it calls."""
    plain = {each.call.op: each for each in definitions if not each.is_recursive}
    for part in (part for part in subterms(term) if not any(isinstance(v, Variable) for v in part.free)):
        yield part
        if depth and (definition := plain.get(part.op)) and len(part.args) == len(definition.axiom.variables):
            yield from _terms(definition.axiom.at(part.args)[0], definitions, depth - 1)


def _written_calls(contract: Contract, name: str) -> Iterator[str]:
    for text in (clause.text for clause in contract.ensures):
        for nodes in levels(tokenize(text)[0]):
            for index, (node, group) in enumerate(pairwise(nodes)):
                if node.text == name and group.text == "(":
                    while index > 1 and nodes[index - 1].text in ("::", "."):
                        index -= 2
                    yield text[nodes[index].start : group.end]


def _by_induction(definition: Definition, value: str) -> Demonstration | None:
    source, function = definition.written or (None, None)
    if not source or not function or not function.body or "self" in dict(definition.signature.parameters):
        return None
    parameters = parameters_of(source, function, set())
    measures = [source[span] for span in clause_spans(function.clauses, "decreases")]
    owner, names = "Self::" * bool(function.owner), ", ".join(text.partition(":")[0] for text in parameters)
    call, before = f"{owner}{function.name}({names})", [f"measure_{n}" for n in range(len(measures))]
    is_smaller = f"decreases_to!({', '.join(before)} => {', '.join(measures)})"
    body = [
        definition.reveal(1),
        *(f"let {name} = {measure};" for name, measure in zip(before, measures, strict=True)),
        f"assert forall|{', '.join(parameters)}| {is_smaller} implies #[trigger] {call} == {value} by {{",
        f"    {owner}constant_{function.name}({names});",
        "}",
        f"assert(({source[function.body]}) == {value});",
    ]
    return beside(source, function, "constant", parameters, [], [f"{call} == {value}"], body, measures)
