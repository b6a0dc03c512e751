"""Declare and name the ghost snapshots and flags that the chains of a query use."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count

from lift.chain.expressions import Expr, Form, node, replaced
from lift.chain.steps import Chain, Kind, Snapshot, reworded, walk
from lift.lifter.bind.lemmas import Passed
from lift.lifter.bind.site import Saved
from lift.smt.terms import subterms
from lift.verus.encoding.library import VIEW
from lift.verus.encoding.symbols import decode


def take_snapshots(
    chains: Sequence[Chain], words: frozenset[str]
) -> tuple[list[Chain], dict[Saved, Snapshot]]:
    """Each belongs to the first chain that needs it, and serves for a later one while it is in scope."""
    wanted: dict[Saved, tuple[Expr, str]] = {}
    for chain in chains:
        for variable in _variables(chain):
            if isinstance(variable.origin, Saved):
                wanted.setdefault(variable.origin, (variable, chain.id))
    taken: dict[Saved, Snapshot] = {}
    names: dict[Expr, Expr] = {}
    for saved in sorted(wanted, key=lambda saved: (saved.statement.start, decode(saved.symbol).name)):
        variable, owner = wanted[saved]
        visible = [other for other in taken if other.block.start <= saved.statement.start < other.block.end]
        same = saved.symbol, saved.value, saved.branch
        twin = next((other for other in visible if (other.symbol, other.value, other.branch) == same), None)
        if twin is None:
            has_view = saved.value.origin != VIEW and any(
                o.symbol == saved.symbol and o.value is not saved.value for o in wanted
            )
            rivals = [s for other, s in taken.items() if other in visible or s.id.startswith(f"{owner}.")]
            used = words.union(step.variable.label for step in (taken.values() if saved.branch else rivals))
            name = next(name for name in _options(saved, variable, has_view) if name not in used)
            why = f"{decode(saved.symbol).name} as it is at this point"
            header = "the loop's iterator" if saved.statement.body else "the atomic's old value"
            why = "records a branch" if saved.is_flag else header if saved.is_header else why
            why = "the result of a call" if saved.is_result else why
            named, own = node(Form.VARIABLE, variable.type, name, origin=saved), f"{owner}.{name}"
            taken[saved] = Snapshot(
                id=own, kind=Kind.SNAPSHOT, variable=named, expr=saved.value, reason=(why,)
            )
        names[variable] = taken[twin or saved].variable
    for parameter in (part for chain in chains for part in _variables(chain)):
        if isinstance(parameter.origin, Passed):
            argument = replaced(parameter.origin.argument, names)
            names[parameter] = node(Form.VARIABLE, parameter.type, "", origin=Passed(argument))
    return [replace(chain, steps=reworded(chain.steps, names)) if names else chain for chain in chains], taken


def needs_snapshot(chain: Chain) -> bool:
    return any(isinstance(variable.origin, Saved) for variable in _variables(chain))


def _variables(chain: Chain) -> list[Expr]:
    """Those in a chain's statements, and those that its lemma is passed."""
    exprs = [expr for step in walk(chain.steps) for expr in (step.expr, *getattr(step, "parameters", ()))]
    passed = [part.origin.argument for part in subterms(*exprs) if isinstance(part.origin, Passed)]
    return [part for part in subterms(*exprs, *passed) if part.form is Form.VARIABLE]


def _options(saved: Saved, variable: Expr, has_view: bool) -> Iterator[str]:
    if saved.is_result or saved.is_header:
        yield from (f"{variable.label}{n if n > 1 else ''}" for n in count(1))
    stem = decode(saved.symbol).name + "_value" * has_view
    yield from ["took_branch"] if saved.is_flag else [f"{stem}_before", f"{stem}_between"]
    yield from (f"took_branch{n}" if saved.is_flag else f"{stem}_between{n}" for n in count(2))
