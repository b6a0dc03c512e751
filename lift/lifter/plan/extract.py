"""Read the uses of quantifiers off a proof.

Z3 rewrites a formula before it instantiates it, past recognition. So only the bindings are taken from the
proof, and they are put into the quantifiers as Verus wrote them.
"""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from lift import limits
from lift.chain.uses import Use
from lift.kernel.normal import normalized_at
from lift.kernel.symbols import is_switch
from lift.lifter.passes.linear import ONE, factors
from lift.smt.proof import Instantiation, Proof
from lift.smt.sorts import Rank, Sorts, rank_of
from lift.smt.terms import (
    PATTERN,
    Binder,
    Term,
    Variable,
    app,
    conjoin,
    conjuncts,
    fold,
    number,
    substitute,
    subterms,
    value_of,
)
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.building import chosen_values
from lift.verus.encoding.laws import as_verus_has_it
from lift.verus.encoding.quantifiers import is_array_literal, is_fuel_default
from lift.verus.encoding.ranges import counts_a_range
from lift.verus.encoding.symbols import Sense, decode, sense, skolem_symbol, unwrapped
from lift.verus.encoding.types import named_type
from lift.verus.obligations import Hypothesis, Obligation
from lift.verus.switches import LIVE, SWITCH_SORT

#: A distance, the index of an occurrence, an `sk` node, and its constants by their variables.
_Offer = tuple[int, int, str, dict[str, Term]]


@dataclass(frozen=True)
class Extract:
    uses: list[Use]
    #: Unquantified axioms.
    axioms: list[Term]
    #: Skolem symbols.
    symbols: dict[str, Rank]
    #: Whether the proof has more uses than are read.
    is_cut_short: bool


@dataclass(frozen=True)
class Occurrence:
    quantifier: Binder
    #: Whether it can be instantiated there, rather than Skolemized.
    universal: bool
    source: Use | Hypothesis | None


def extract(proof: Proof, obligation: Obligation, axioms: Axioms, sorts: Sorts) -> Extract:
    return _Extraction(proof, axioms, sorts).run(obligation)


def occurrences(formula: Term, positive: bool, source: Use | Hypothesis | None) -> Iterator[Occurrence]:
    """Yield the outermost quantifiers of a formula that is known to hold or, unless `positive`, to fail."""
    todo, seen = [(formula, positive)], set()
    while todo:
        term, sign = item = todo.pop()
        if not term.quantified or item in seen:
            continue
        seen.add(item)
        if isinstance(term, Binder):
            yield Occurrence(term, sign == (term.op == "forall"), source)
        elif term.op in ("and", "or"):
            todo += [(arg, sign) for arg in term.args[::-1]]
        elif term.op in ("not", "=>"):
            todo += [(term.args[0], not sign), *((arg, sign) for arg in term.args[1:])]
        else:
            todo += [(arg, either) for arg in term.args for either in (True, False)]


class _Extraction:
    def __init__(self, proof: Proof, axioms: Axioms, sorts: Sorts) -> None:
        self.proof = proof
        self.axioms = axioms
        self.sorts = sorts
        self.memo: dict[Term, Term] = {}
        self.uses: dict[tuple[Binder, tuple[Term, ...], bool], Use] = {}
        self.fresh: list[Occurrence] = []
        self.seen: dict[tuple[Binder, bool], Occurrence] = {}
        #: Instantiations of quantifiers that are not axioms, with the patterns that Z3's copy has.
        self.inner: dict[str, list[tuple[Instantiation, tuple[Term, ...]]]] = {}
        self.matched: set[int] = set()
        self.taken: set[Term] = set()
        self.symbols = {str(node[1]): rank for node in proof.declarations() if (rank := rank_of(node))}
        self.symbols = {symbol: rank for symbol, rank in self.symbols.items() if rank.result != SWITCH_SORT}
        self.skolems: dict[tuple[str, str], list[str]] = {}
        for symbol in sorted(self.symbols, key=lambda symbol: (len(symbol), symbol)):
            if (found := decode(symbol)).sense is Sense.SKOLEM:
                self.skolems.setdefault((found.name, found.path), []).append(symbol)
        self.templates: dict[str, Binder] = {}
        self.instantiations = [found for found in proof.instantiations() if not is_fuel_default(found.qid)]

    def run(self, obligation: Obligation) -> Extract:
        ground = self.axioms.ground(self.proof.text)
        self.fresh += occurrences(obligation.goal, False, None)
        for hypothesis in obligation.hypotheses:
            self.fresh += occurrences(hypothesis.formula, True, hypothesis)
        for axiom in ground:
            self.fresh += occurrences(axiom, True, None)
        for found in self.instantiations:
            self.take(found)
        while self.fresh and len(self.uses) < limits.PROOF_USES:
            self.visit()
            if not self.fresh:
                self.match_loosely()
        uses = _at_witnesses(_at_choices(list(self.uses.values())))
        uses = _in_their_branches(uses, obligation, self.axioms)
        return Extract(uses, ground, self.symbols, bool(self.fresh))

    def normal(self, term: Term) -> Term:
        return fold(term, self.plain, self.memo)

    def plain(self, term: Term, args: list[Term]) -> Term:
        """Normalize one operator, and take a fact's switch out of its pattern."""
        if term.op == PATTERN:
            return app(PATTERN, *(arg for arg in args if not arg.op.startswith(LIVE)))
        return self.whole(normalized_at(term, args))

    def whole(self, term: Term) -> Term:
        """Z3 takes a struct `p` apart, and may then know it only as `Point { x: p.x, y: p.y }`."""
        constructor, args = self.sorts.constructors.get(term.op), term.args
        if constructor and args and args[0].args and len(self.sorts.variants(constructor.sort)) == 1:
            subject = args[0].args[0]
            fields = zip(args, constructor.selectors, strict=True)
            if all(arg.op == selector and arg.args[0] is subject for arg, selector in fields):
                return subject
        return term if term.op == "*" and self.sorts.of(term) != "Int" else as_verus_has_it(_reckoned(term))

    def take(self, found: Instantiation) -> None:
        axioms = self.axioms.named(found.qid)
        if len(axioms) > 1 or is_array_literal(found.qid):  # the impls of a trait share a qid too
            patterns = self.normal(self.proof.quantifier(found)).args[1:]
            alike = [axiom for axiom in axioms if axiom.args[1:] == patterns]
            axioms = alike if alike or is_array_literal(found.qid) else axioms
        if not axioms:
            rewritten = self.normal(self.proof.quantifier(found))
            if isinstance(rewritten, Binder) and rewritten.patterns:
                axioms = self.axioms.unnamed(rewritten.patterns[0])
            if not axioms:
                self.inner.setdefault(found.qid, []).append((found, rewritten.args[1:]))
        for axiom in axioms:
            self.instantiate(axiom, found, None, is_axiom=True)

    def instantiate(
        self, quantifier: Binder, found: Instantiation, source: Use | Hypothesis | None, *, is_axiom: bool
    ) -> None:
        if all(bound.op in found.bindings for bound in quantifier.variables):
            values = tuple(self.normal(found.bindings[bound.op]) for bound in quantifier.variables)
            nodes = (f"{found.node} quant-inst {found.qid}",)
            counts = is_axiom and counts_a_range(quantifier, values, self.axioms)
            self.add(Use(quantifier, values, source, is_axiom, nodes=nodes, counts_a_range=counts))

    def add(self, use: Use) -> None:
        key = (use.quantifier, use.values, use.is_witness)
        if key not in self.uses:
            self.uses[key] = use
            if use.quantifier.body.quantified:
                self.fresh += occurrences(use.clause, not use.is_witness, use)

    def visit(self) -> None:
        batch, self.fresh = self.fresh, []
        existential = []
        for occurrence in batch:
            quantifier = occurrence.quantifier
            if self.seen.setdefault((quantifier, occurrence.universal), occurrence) is not occurrence:
                continue
            if not occurrence.universal:
                existential.append(occurrence)
                continue
            for found, patterns in self.inner.get(quantifier.qid, ()):
                if patterns == quantifier.args[1:]:
                    self.matched.add(id(found))
                    self.instantiate(quantifier, found, occurrence.source, is_axiom=False)
        if existential:
            self.skolemize(existential)

    def match_loosely(self) -> None:
        """Try an instantiation whose patterns Z3 changed on every quantifier of its qid."""
        for occurrence in list(self.seen.values()):
            for found, _ in self.inner.get(occurrence.quantifier.qid, ()):
                if occurrence.universal and id(found) not in self.matched:
                    self.instantiate(occurrence.quantifier, found, occurrence.source, is_axiom=False)

    def skolemize(self, found: Sequence[Occurrence]) -> None:
        """Give each quantifier Z3's Skolem terms for it. No term may serve two quantifiers."""
        offers: list[_Offer] = []
        for qid in dict.fromkeys(occurrence.quantifier.qid for occurrence in found):
            takers = {n: o.quantifier for n, o in enumerate(found) if o.quantifier.qid == qid}
            offers += self.offers(qid, takers)
        chosen: dict[int, tuple[str, dict[str, Term]]] = {}
        # One formula may stand on several paths, with other constants on each. The proof uses one path's.
        used = set(subterms(*(v for own in self.instantiations for v in own.bindings.values())))
        for _, index, name, terms in sorted(
            offers, key=lambda o: (o[0], used.isdisjoint(o[3].values()), o[1])
        ):
            if index not in chosen and self.taken.isdisjoint(terms.values()):
                chosen[index] = (name, terms)
                self.taken.update(terms.values())
        for index, occurrence in enumerate(found):
            name, terms = chosen.get(index, ("", {}))
            for values in [terms] if terms else self.applied_skolems(occurrence):
                self.witness(occurrence, values, name)

    def offers(self, qid: str, takers: dict[int, Binder]) -> Iterator[_Offer]:
        """Each `sk` node's constants for each quantifier, with how far that is from the node's own."""
        nodes = [node for node in self.proof.skolemizations if node.qid == qid]
        constants = {
            symbol: name
            for (name, origin), symbols in self.skolems.items()
            for symbol in symbols
            if origin == qid and not self.symbols[symbol].arguments
        }
        # Mostly there is nothing to choose, and the node need not be parsed.
        if len(nodes) == len(takers) == 1 and 0 < len(constants) == len(set(constants.values())):
            yield 0, next(iter(takers)), nodes[0].node, {name: app(op) for op, name in constants.items()}
            return
        for node in nodes:
            quantifier, body = self.proof.sides(node)
            if terms := {constants[term.op]: term for term in subterms(body) if term.op in constants}:
                own = _constants(quantifier)
                yield from ((len(own ^ _constants(its)), n, node.node, terms) for n, its in takers.items())

    def applied_skolems(self, occurrence: Occurrence) -> list[dict[str, Term]]:
        """Under other quantifiers, a Skolem term is a function of the outer values, innermost first.

        It takes only those that its quantifier mentions, and so may be a constant.
        """
        template, outer = _template(occurrence.quantifier, occurrence.source)
        sorts, is_inner = tuple(bound.sort for bound in outer), isinstance(occurrence.source, Use)
        columns = [
            [
                (bound.op, app(symbol, *outer.values()))
                for symbol in self.skolems.get((bound.op, template.qid), ())
                if is_inner and self.symbols[symbol].arguments == sorts and app(symbol) not in self.taken
                if self.templates.setdefault(symbol, template) is template
            ]
            for bound in template.variables
        ]
        return [dict(row) for row in zip(*filter(None, columns), strict=False)] or [{}]

    def witness(self, occurrence: Occurrence, terms: dict[str, Term], node: str) -> None:
        quantifier, values = occurrence.quantifier, []
        for bound in quantifier.variables:
            if bound.op not in terms:  # the proof never instantiates anything with it
                terms[bound.op] = app(skolem_symbol(bound.op, quantifier.qid, len(self.symbols)))
                self.symbols[terms[bound.op].op] = Rank((), bound.sort)
            values.append(terms[bound.op])
        nodes = (f"{node or 'under'} sk {quantifier.qid}",)
        self.add(Use(quantifier, tuple(values), occurrence.source, is_witness=True, nodes=nodes))


def _reckoned(term: Term) -> Term:
    """Z3 may know 255 as `if 255 - 0 >= 0 { 255 } else { 0 }`, or as that with a cast."""
    if term.op == "ite" and (test := term.args[0]).op == ">=":
        difference = factors((test.args[0], 1), (test.args[1], -1))
        return term if difference.keys() - {ONE} else term.args[1 if difference.get(ONE, 0) >= 0 else 2]
    value = value_of(unwrapped(term.args[-1])) if sense(term) is Sense.CAST else None
    return number(value) if value is not None and named_type(term).holds(value) else term


def _in_their_branches(uses: list[Use], obligation: Obligation, axioms: Axioms) -> list[Use]:
    """After a branch that has a `broadcast use` or a `reveal`, its axioms hold only if it was taken."""
    reveals = [h for h in obligation.hypotheses if is_switch(h.term)]
    if not any(h.conditions for h in reveals):
        return uses
    always = axioms.switched_on(h.term.args[0].op for h in reveals if not h.conditions)
    branches = dict[str | None, tuple[Term, ...]]()
    for hypothesis in reveals:
        for switch in axioms.switched_on([hypothesis.term.args[0].op]) - always:
            branches[switch] = () if switch in branches else tuple(conjuncts(conjoin(hypothesis.conditions)))
    own = (branches.get(axioms.switch(use.quantifier.qid), ()) if use.is_axiom else () for use in uses)
    return [replace(use, branch=branch) if branch else use for use, branch in zip(uses, own, strict=True)]


def _at_choices(uses: list[Use]) -> list[Use]:
    """Z3 has a name of its own for what a `choose` picks, from the `exists` in its axiom."""
    picks = defaultdict[str, dict[frozenset[Term], Term]](dict)
    for use in uses:
        if use.chosen and isinstance(exists := use.guards[0], Binder):
            pairs = zip(exists.variables, chosen_values(use.chosen, exists.variables), strict=True)
            for bound, value in pairs:
                picks[bound.op][frozenset(use.values)] = value
    names = dict[Term, Term]()
    for term in subterms(*(value for use in uses for value in use.values)) if picks else ():
        # Its arguments may only be equal to those of the instance.
        if term.args and (own := picks.get(term.op.rpartition("!")[0])):
            names[term] = own[min(own, key=lambda values: len(values.symmetric_difference(term.args)))]
    moved = (use for use in uses if not (use.is_witness or names.keys().isdisjoint(subterms(*use.values))))
    again = {use: replace(use, values=tuple(substitute(v, names) for v in use.values)) for use in moved}
    return [again.get(use, use) for use in uses]


def _at_witnesses(uses: list[Use]) -> list[Use]:
    """Put `sk(a)` for `sk(b)` where that stands inside another Skolem term and has no witness.

    The proof can know nothing of `sk(b)` but that `a == b`, and only `sk(a)` will get a name.
    """
    while True:
        named = dict.fromkeys(value for use in uses if use.is_witness for value in use.values)
        symbols = {value.op for value in named}
        inner = subterms(*(arg for value in named for arg in value.args))
        strays = (term for term in inner if term.op in symbols and term not in named)
        if (stray := next(strays, None)) is None or (twin := _most_alike(stray, named)) is None:
            return uses
        uses = [_substituted(use, {stray: twin}) for use in uses]


def _most_alike(term: Term, others: Iterable[Term]) -> Term | None:
    """Return the application of the same function that shares most of its parts, and does not hold it."""
    parts, twins = set(subterms(term)), (other for other in others if other.op == term.op)
    options = {twin: set(subterms(twin)) for twin in twins if term not in subterms(twin)}
    return min(options, key=lambda twin: len(parts ^ options[twin]), default=None)


def _substituted(use: Use, terms: dict[Term, Term]) -> Use:
    quantifier = use.quantifier if use.is_axiom else substitute(use.quantifier, terms)
    assert isinstance(quantifier, Binder)
    source = _substituted(use.source, terms) if isinstance(use.source, Use) else use.source
    values = tuple(substitute(value, terms) for value in use.values)
    return replace(use, quantifier=quantifier, values=values, source=source)


def _constants(term: Term) -> set[str]:
    return {part.op for part in subterms(term) if not part.args and not part.free}


def _template(quantifier: Binder, source: Use | Hypothesis | None) -> tuple[Binder, dict[Variable, Term]]:
    """A quantifier as Verus wrote it, and the values of the instantiated variables that it depends on."""
    around: list[Use] = []
    while isinstance(source, Use):
        around.insert(0, source)
        source = source.source
    templates = [around[0].quantifier if around else quantifier]
    for inner in [*(use.quantifier for use in around), quantifier][1:]:
        inside = (t for t in subterms(templates[-1].body) if isinstance(t, Binder) and t.qid == inner.qid)
        templates.append(next(inside, inner))
    needed = set(templates[-1].free)
    values: dict[Variable, Term] = {}
    for use, template in zip(around[::-1], templates[-2::-1], strict=True):
        if not use.is_witness:
            pairs = list(zip(template.variables, use.values, strict=True))
            values |= {bound: value for bound, value in pairs[::-1] if bound in needed}
        elif needed.intersection(template.variables):
            needed |= template.free
    return templates[-1], values
