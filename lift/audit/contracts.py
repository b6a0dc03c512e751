"""Each function's contract, clause by clause, with its arguments and its result left free."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

from lift.audit.case import Case, goals
from lift.audit.findings import Place, one_line
from lift.audit.prover import Prover
from lift.audit.values import Value, typed
from lift.checking.trust import Logged
from lift.kernel.symbols import GLOBAL_LABEL
from lift.smt.script import Command, queries
from lift.smt.sexpr import Sexpr
from lift.smt.sorts import Sorts
from lift.smt.terms import FALSE, TRUE, Binder, Term, Variable, app, conjoin, smtlib, subterms
from lift.verus.contents import queries_of
from lift.verus.encoding.building import is_declared_on_use, is_parameter_symbol, parameter_symbols
from lift.verus.encoding.quantifiers import may_define_contract
from lift.verus.encoding.symbols import FUEL_DEFAULTS, FUTURE, Sense, decode, sense
from lift.verus.encoding.types import is_typing, typing
from lift.verus.obligations import Unit
from lift.verus.runs import Log
from lift.verus.settings import Setting, setting_of
from lift.verus.source import Function, Source, clause_spans
from lift.verus.spans import LogSpan
from lift.verus.sst import Signature, span_of

_RESULT = "result%"
_CONTRACTS = (Sense.REQUIRES, Sense.ENSURES)


@dataclass(frozen=True, eq=False)
class Clause:
    term: Term
    place: Place
    #: As the source has it; empty for one that a trait or a macro supplies.
    text: str

    def __str__(self) -> str:
        return f"line {self.place.line}: {one_line(self.text) or '(from a trait or a macro)'}"


@dataclass(frozen=True, eq=False)
class Contract:
    case: Case
    #: The log that it was read from. Each numbers its closures anew.
    log: str
    logged: Logged
    signature: Signature
    #: The query of its body, if Verus checks one.
    unit: Unit | None
    #: It declares the arguments and the result, and says that they have their types.
    setting: Setting
    sorts: Sorts
    arguments: tuple[Value, ...]
    result: Value | None
    requires: tuple[Clause, ...]
    ensures: tuple[Clause, ...]

    @property
    def prover(self) -> Prover:
        return self.case.prover

    @property
    def place(self) -> Place:
        return self.case.place_of_function(self.logged.path)

    @property
    def written(self) -> tuple[Source, Function] | None:
        return written_as(self.case, self.signature)

    @property
    def pre(self) -> list[Term]:
        return [clause.term for clause in self.requires]

    @property
    def post(self) -> Term:
        return conjoin(clause.term for clause in self.ensures)

    @property
    def is_lemma(self) -> bool:
        """Whether it is a `proof fn` that only states something: it makes and changes nothing."""
        return self.signature.mode == "proof" and not self.result and not self.changed

    @property
    def is_trusted(self) -> bool:
        return self.case.is_trusted(self.logged.path)

    @property
    def trust(self) -> set[str]:
        """The kinds of trust in the function itself."""
        return {trust.kind for trust in self.case.trust_in(self.logged.path)}

    @property
    def changed(self) -> list[Value]:
        return [argument for argument in self.arguments if argument.type.name == "&mut"]

    @cached_property
    def is_vacuous(self) -> bool:
        """Whether no call is possible, so that anything at all could be said of it."""
        hints = [typed(element) for element in self.first_elements]
        return bool(self.requires) and self.prover.refutes(self.setting, [*hints, *self.pre])

    @cached_property
    def first_elements(self) -> list[Value]:
        """Those of the sequences that it is given. To name them sets off the quantifiers about them."""
        views = (part.view for argument in self.arguments for part in argument.before.parts)
        return [view[index] for view in views if view and self.can_state(view[0].term) for index in (0, 1)]

    @cached_property
    def is_proved(self) -> bool:
        units = [unit for unit in self.case.units if unit.path == self.logged.path]
        return bool(units) and all(map(self.case.is_proved, units))

    def is_about_outputs(self, clause: Clause) -> bool:
        """Tell whether a postcondition speaks of the result, or of what an argument is left as."""
        return any(term.op in (_RESULT, FUTURE) for term in subterms(clause.term))

    def conflict(self, given: Sequence[Term], suspects: Sequence[Clause]) -> tuple[Clause, ...] | None:
        """The fewest `suspects` that cannot hold together with `given`; None if Z3 finds no conflict."""
        return self.prover.conflict(self.setting, given, {clause: clause.term for clause in suspects})

    def can_state(self, term: Term) -> bool:
        """Verus declares only what a module uses, so it may not know `Seq::len`, say."""
        symbols = (part.op for part in subterms(term) if is_declared_on_use(part.op))
        return all(self.sorts.rank(symbol) for symbol in symbols)


@lru_cache(maxsize=2)
def contracts_of(case: Case) -> tuple[Contract, ...]:
    """Those of the executable and proof functions, in the order of the logs."""
    return tuple(_contracts(case))


def contract_at(case: Case, path: str) -> Contract | None:
    return next((contract for contract in contracts_of(case) if contract.logged.path == path), None)


def _contracts(case: Case) -> Iterator[Contract]:
    bodies = {unit.path: unit for unit in case.units if case.is_body(unit) and unit.prover != "bit_vector"}
    seen = set()
    for log in case.run.logs if case.run else ():
        own = [path for path, unit in bodies.items() if unit.log == log.name]
        if case.is_narrowed and not own:
            continue
        everything = whole_log(log)
        sorts, definitions = Sorts(everything), _definitions(everything)
        bodiless = (path for _, path in definitions if path in case.logged and path not in bodies)
        for path in own if case.is_narrowed else [*own, *bodiless]:
            logged = case.logged[path]
            signature = logged.sst.signature(path)
            if signature and signature.mode != "spec" and path not in seen:
                seen.add(path)
                reader = _Reader(case, logged, signature, bodies.get(path), sorts)
                yield reader.contract(
                    log.name, everything, *(definitions.get((kind, path)) for kind in _CONTRACTS)
                )


@lru_cache(maxsize=1)
def whole_log(log: Log) -> tuple[Command, ...]:
    """All that a log declares and assumes outside its queries."""
    found = queries_of(log)
    if found and found[0].scope is None:
        return setting_of(found[0]).shared
    before = found[-1].commands[: found[-1].scope] if found else ()
    rest = log.smt.rpartition("(check-sat)")[2].partition("(pop)")[2] if found else log.smt
    return (*before, *queries(f"{rest}\n(push)(check-sat)(pop)", log.name)[-1].commands)


def _definitions(commands: Sequence[Command]) -> dict[tuple[Sense, str], Command]:
    """The axiom of each `requires` and `ensures`: the first assertion with its qid after its declaration."""
    found, waiting = {}, ""
    for command in commands:
        if command.head == "declare-fun" and decode(command.subject).sense in _CONTRACTS:
            waiting = command.subject
        elif waiting and may_define_contract(waiting, command):
            found[decode(waiting).sense, decode(waiting).path], waiting = command, ""
    return found


def written_as(case: Case, signature: Signature) -> tuple[Source, Function] | None:
    source, offset = case.locate(signature.span) or (None, 0)
    if source and (assumed := [each for each in source.assumed if each.start <= offset < each.end]):
        return source, assumed[0]
    function = source.function_at(offset) if source else None
    is_it = function and function.name.removeprefix("r#") == signature.path.rpartition("::")[2]
    return (source, function) if source and function and is_it else None


class _Reader:
    def __init__(self, case: Case, logged: Logged, signature: Signature, unit: Unit | None, sorts: Sorts):
        self.case, self.logged, self.signature, self.unit, self.sorts = case, logged, signature, unit, sorts
        self.types = dict(signature.parameters)
        self.declared: dict[str, str] = {}
        self.fresh: list[str] = []
        for command in unit.query.commands if unit else ():
            if command.head == "declare-const" and is_parameter_symbol(command.subject):
                self.declared[command.subject] = str(command.node[2])

    def contract(
        self, log: str, everything: tuple[Command, ...], req: Command | None, ens: Command | None
    ) -> Contract:
        decl = self.logged.sst.declaration(self.logged.path)
        result = self._result(ens) if self.logged.has("ens_has_return") else None
        if self.unit:
            spans = [span_of(node) for node in self.logged.requires]
            stated = self.case.requires(self.unit)
            setting, pre = setting_of(self.unit.query, stated), [command.term for command in stated]
        else:
            spans = [span_of(node) for node in decl["reqs"]]
            setting, body = Setting(everything, f"(assert {FUEL_DEFAULTS})"), self._body(req, None)
            pre = [_unlabelled(part) for part in (body.args if len(spans) > 1 else [body])][: len(spans)]
        ensures, given = self._ensures(self._body(ens, result), decl["enss"][1], len(decl["enss"][2]))
        if ens is None and self.unit and result is None:
            ensures = self._proved_ensures(self.unit, decl["enss"][1]) or ensures
        arguments = tuple(filter(None, map(self._argument, self.types)))
        given += [typed(argument) for argument in arguments if not self.unit]
        setting = setting.declaring("".join([*self.fresh, *(f"(assert {smtlib(term)})" for term in given)]))
        requires = tuple(self._clauses("requires", pre, spans))
        parts = (setting, self.sorts, arguments, result, requires, ensures)
        return Contract(self.case, log, self.logged, self.signature, self.unit, *parts)

    def _result(self, ens: Command | None) -> Value | None:
        if ens is None or not isinstance(ens.term, Binder):
            return None
        last = ens.term.variables[-1]
        self.fresh.append(f"(declare-const {_RESULT} {last.sort})")
        return Value(decode(last.op).name, self.signature.result, app(_RESULT), last.sort)

    def _argument(self, name: str) -> Value | None:
        symbol = next((s for s in parameter_symbols(name) if s in self.declared), None)
        return Value(name, self.types[name], app(symbol), self.declared[symbol]) if symbol else None

    def _body(self, axiom: Command | None, result: Value | None) -> Term:
        """The right side of `forall args. f(args) = body`, at the function's own constants."""
        if axiom is None or not isinstance(axiom.term, Binder):
            return axiom.term.args[1] if axiom else TRUE
        variables = axiom.term.variables[: -1 if result else None]
        values = [*map(self._constant, variables), *([result.term] if result else [])]
        return axiom.term.at(values)[0].args[1]

    def _constant(self, variable: Variable) -> Term:
        """A method of a trait's implementation has boxed arguments in its contract, and not in its body."""
        name = decode(variable.op).name
        if name in self.types and (argument := self._argument(name)):
            return argument.term if argument.sort == variable.sort else argument.boxed
        if variable.op not in self.declared:
            self.declared[variable.op] = variable.sort
            self.fresh.append(f"(declare-const {variable.op} {variable.sort})")
        return app(variable.op)

    def _ensures(
        self, body: Term, nodes: Sequence[Sexpr], defaults: int
    ) -> tuple[tuple[Clause, ...], list[Term]]:
        """Verus joins a trait's contract, the result's type and the clauses, and folds literals away."""
        literals = [_literal(node) for node in nodes]
        count = literals.count(None) + defaults
        is_joined = body.op == "and" and (count != 1 or self._is_preamble(body.args[0]))
        parts = list(body.args) if is_joined else [] if body in (TRUE, FALSE) else [body]
        preamble, rest = parts[: max(len(parts) - count, 0)], iter(parts[max(len(parts) - count, 0) :])
        terms = [literal or next(rest, None) for literal in literals]
        clauses = self._clauses("ensures", terms, [span_of(node) for node in nodes])
        place = self.case.place(self.signature.span)
        inherited = [Clause(term, place, "") for term in preamble if sense(term) is Sense.ENSURES]
        return (*inherited, *clauses), [term for term in preamble if sense(term) is not Sense.ENSURES]

    def _proved_ensures(self, unit: Unit, nodes: Sequence[Sexpr]) -> tuple[Clause, ...]:
        """A broadcast lemma that nothing calls has no axiom of its `ensures`, but its query has them."""
        found, spans = goals(unit), [span_of(node) for node in nodes]
        own = (each for each in unit.obligations if each.kind == "postcondition" and each.label in found)
        terms = {each.origin.span: found[each.label].term for each in own if each.origin}
        return tuple(self._clauses("ensures", [terms.get(span) for span in spans], spans))

    def _is_preamble(self, term: Term) -> bool:
        is_typed = is_typing(term) or typing(term) is not None or self.signature.result.bare.name == "nat"
        return is_typed or sense(term) is Sense.ENSURES

    def _clauses(
        self, keyword: str, terms: Sequence[Term | None], spans: Sequence[LogSpan | None]
    ) -> Iterator[Clause]:
        texts = [""] * len(spans)
        if written := written_as(self.case, self.signature):
            source, function = written
            own = [source[span] for span in clause_spans(function.clauses, keyword)]
            texts = (own + texts)[: len(spans)]
        for term, span, text in zip(terms, spans, texts, strict=False):
            if term is not None:
                place = self.case.place(span, self.signature.span)
                name = place.function or self.case.place_of_function(self.logged.path).function
                yield Clause(term, replace(place, function=name), text)


def _unlabelled(clause: Term) -> Term:
    return clause.args[1] if clause.op == "=>" and clause.args[0].op.startswith(GLOBAL_LABEL) else clause


def _literal(node: Sexpr) -> Term | None:
    match node[2]:
        case ["Exp", "Const", ["Constant", "Bool", str(truth)]]:
            return app(truth)
    return None
