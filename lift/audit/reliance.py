"""What each function's proof rests on, through every call.

Each broadcast lemma, each callee's contract and each `assume` gets a name, and Z3's unsat core says which
of them its proof uses.
"""

from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache, lru_cache

from lift.audit.case import Case, denial, readable, rlimit_of
from lift.audit.findings import Place, one_line
from lift.audit.implicit import ImplicitCalls
from lift.checking.trust import Logged, Trust
from lift.kernel.paths import paths
from lift.kernel.symbols import LABEL
from lift.smt.script import Command, commands
from lift.smt.terms import Term, app, fold, implies, rebuild
from lift.verus.encoding.owners import broadcast_by
from lift.verus.encoding.symbols import Sense, decode
from lift.verus.obligations import Unit
from lift.verus.settings import Setting
from lift.verus.sst import Sst

UNKNOWN = "unknown"


@dataclass(frozen=True)
class Ground:
    """One thing that is taken on trust."""

    kind: str
    #: The function, or the text of the assumption.
    item: str
    #: None for what a library trusts or proves.
    place: Place | None
    #: The program's functions that lead to it, after the one that rests on it.
    through: tuple[str, ...] = ()

    def __str__(self) -> str:
        place = f" at {self.place.file}:{self.place.line}" if self.place else ""
        return f"{self.kind}: {self.item}{place}" + f", through {' > '.join(self.through)}" * bool(
            self.through
        )


@dataclass(frozen=True)
class Reliance:
    function: Place
    grounds: tuple[Ground, ...]


def reliances(case: Case, wanted: Iterable[str] | None = None) -> Iterator[Reliance]:
    """For the functions at these paths, or for all that have a query."""
    reader = _reader_of(case)
    for path in dict.fromkeys(unit.path for unit in case.units) if wanted is None else wanted:
        if path in case.logged:
            yield Reliance(case.place_of_function(path), tuple(reader.grounds(path)))


class _Reader:
    def __init__(self, case: Case) -> None:
        self.case = case
        self._implicit = ImplicitCalls(case)
        self._direct = cache(self._read)
        self._named = cache(self._name)
        self._lemmas: dict[str, str] = {}

    def grounds(self, start: str) -> Iterator[Ground]:
        """Breadth first, so that each comes by its shortest way."""
        ways: dict[str, tuple[str, ...]] = {start: ()}
        waiting, seen = deque([start]), set[Ground]()
        while waiting:
            own, callees = self._direct(path := waiting.popleft())
            for ground in (ground for ground in own if ground not in seen):
                yield replace(ground, through=tuple(name for name in ways[path] if name != ground.item))
            seen.update(own)
            for callee in (callee for callee in callees if callee not in ways):
                ways[callee] = (*ways[path], self.case.place_of_function(callee).function or callee)
                waiting.append(callee)

    def _read(self, path: str) -> tuple[list[Ground], list[str]]:
        """What a function trusts itself, and the program's functions that it uses or implicitly runs."""
        case, logged = self.case, self.case.logged[path]
        place, trusts = case.place_of_function(path), case.trust_in(path)
        own = [Ground("no_decreases", place.function or path, place)] * logged.may_not_end
        own += [Ground("does_not_verify", place.function or path, place)] * case.fails(path)
        used, spare = dict.fromkeys(self._implementations(logged)), set[int]()
        needed = set[int]()
        for each in self._implicit.of(logged):
            if each.path:
                used[each.path] = None
            else:
                own.append(Ground("external", each.place.function or "", each.place))
        for unit in (unit for unit in case.units_of(path) if unit.obligations):
            if (core := self._core(unit)) is None:
                own.append(Ground(UNKNOWN, "Z3 did not prove it again, so the list may lack some", place))
            else:
                used |= dict.fromkeys(core[0])
                needed |= core[1]
                spare |= core[2]
        own += [self._trusted(trust, logged) for trust in trusts if trust.line not in spare - needed]
        own += [_of_library(logged.sst, name) for name in used if name not in case.logged]
        return list(dict.fromkeys(own)), [name for name in used if name in case.logged]

    def _implementations(self, logged: Logged) -> Iterator[str]:
        """A call of a trait's method may reach any of them."""
        signature, name = logged.sst.signature(logged.path), "::" + logged.path.rpartition("::")[2]
        for path, other in (
            self.case.logged.items() if signature and signature.kind == "TraitMethodDecl" else ()
        ):
            theirs = other.sst.signature(path) if path.endswith(name) else None
            if theirs and theirs.kind != "TraitMethodDecl" and theirs.trait + name == logged.path:
                yield path

    def _trusted(self, trust: Trust, logged: Logged) -> Ground:
        place = self.case.place_of_function(trust.function)
        if trust.kind in ("assume", "admit", "undeclared_external"):
            line = self.case.program.files[trust.file].split("\n")[trust.line - 1]
            return Ground(trust.kind, one_line(line), Place(trust.file, place.function, trust.line))
        return Ground(_kind(logged.sst, logged.path, trust.kind), place.function or trust.function, place)

    def _core(self, unit: Unit) -> tuple[list[str], set[int], set[int]] | None:
        """The functions that a query's proof uses, and the lines of assumptions that it does and does not."""
        if unit.prover == "bit_vector":
            return [], set(), set()
        stated: dict[Term, list[str | int]] = {}
        for index, term in enumerate(paths(denial(unit).args[0]).assumed):
            origin = unit.assumed[index].origin if unit.assumed else None
            if (symbol := decode(term.op)).sense is Sense.ENSURES:
                stated.setdefault(term, []).append(symbol.path)
            elif origin and origin.kind == "assume" and origin.span:
                stated.setdefault(term, []).append(origin.span.line)
        switches = {f"stated%{number}": term for number, term in enumerate(stated)}
        formula = _with_assumptions(unit, {term: implies(app(name), term) for name, term in switches.items()})
        plain = self.case.own_setting(unit)
        own = plain.own + "".join(f"(declare-const {name} Bool)" for name in switches)
        setting = Setting(tuple(map(self._named, plain.shared)), own)
        core = self.case.prover.core(setting, [formula], list(switches), rlimit_of(unit), also=self._lemmas)
        if core is None:
            return None
        used = [
            each
            for name in core
            for each in ([self._lemmas[name]] if name in self._lemmas else stated[switches[name]])
        ]
        lines = {each for own in stated.values() for each in own if isinstance(each, int)}
        return sorted({each for each in used if isinstance(each, str)}), lines.intersection(used), lines

    def _name(self, command: Command) -> Command:
        if (lemma := broadcast_by(command)) is None:
            return command
        name = f"lemma%{len(self._lemmas)}"
        self._lemmas[name] = lemma
        return next(commands(f"(assert (! {command.text.removeprefix('(assert')[:-1]} :named {name}))"))


_reader_of = lru_cache(maxsize=1)(_Reader)


def _of_library(sst: Sst, path: str) -> Ground:
    """Its proofs are not in the logs, so the list ends at what it proves."""
    if sst.has(path) and Logged(path, "", 0, "", sst).has("is_external_body"):
        return Ground(_kind(sst, path, "external_body"), readable(path), None)
    return Ground(
        "assume_specification" if path.startswith(("core::", "alloc::", "std::")) else "library",
        readable(path),
        None,
    )


def _kind(sst: Sst, path: str, kind: str) -> str:
    signature = sst.signature(path)
    return "axiom" if kind == "external_body" and signature and signature.mode == "proof" else kind


def _with_assumptions(unit: Unit, assumptions: dict[Term, Term]) -> Term:
    """Return a query's formula with other assumptions in place of some."""

    def statements(term: Term) -> Sequence[Term]:
        if term.op == "=>":
            return () if term.args[0].op.startswith(LABEL) else term.args[1:]
        return term.args if term.op in ("not", "and", "or") else ()

    def combine(term: Term, args: list[Term]) -> Term:
        if term.op != "=>":
            return rebuild(term, args)
        return implies(assumptions.get(term.args[0], term.args[0]), args[0]) if args else term

    return fold(denial(unit), combine, children=statements)
