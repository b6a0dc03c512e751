"""State the value of a product ahead of the first step that needs it. See `plan/products.py`."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from lift.chain.expressions import Expr
from lift.chain.steps import Assert, Chain, Choose, Cited, Forall, Kind, Premise, Step, new_id
from lift.lifter.passes.situation import Situation
from lift.lifter.plan.context import Context
from lift.smt.terms import Term, subterms
from lift.verus.encoding.laws import distributed, shown_product


def add_products(chain: Chain, situation: Situation) -> Chain:
    if not situation.request.products:
        return chain
    context, laws = situation.after(()), situation.request.products
    steps, closing = _block(chain.steps, chain.closing or (), context, laws)
    return replace(chain, steps=steps, closing=closing, direct=None if steps else chain.direct)


def _block(
    steps: Sequence[Step], last: Sequence[Premise], context: Context, laws: dict[Term, Term]
) -> tuple[tuple[Step, ...], tuple[Premise, ...]]:
    """Some steps and the premises of the move that ends them, with each law ahead of what rests on it."""
    found: list[Step] = []
    for step in steps:
        if is_block := bool(step.body) or isinstance(step, Forall):
            inner = context.naming(step.uses) if isinstance(step, Forall) else context
            body, premises = _block(step.body, step.premises, inner, laws)
            found.append(replace(step, body=body, premises=premises))
        else:
            made = list(_stated(step.premises, context, laws))
            found += [*made, replace(step, premises=(*step.premises, *_citing(made)))]
        laws = {
            law: identity for law, identity in laws.items() if is_block or not _cites(step.premises, identity)
        }
        context = context.naming(step.uses) if isinstance(step, Choose) else context
    made = list(_stated(last, context, laws))
    return (*found, *made), (*last, *_citing(made))


def _cites(premises: Sequence[Premise], identity: Term) -> bool:
    return any(premise.formula is identity for premise in premises)


def _citing(steps: Sequence[Step]) -> Iterator[Premise]:
    return (Premise(step.claim, Cited(step.id)) for step in steps)


def _stated(premises: Sequence[Premise], context: Context, laws: dict[Term, Term]) -> Iterator[Step]:
    told = set[Expr]()
    for law, identity in laws.items():
        products = [term for term in subterms(law) if shown_product(term)]
        is_small = law is identity and law.op == "=>"
        claim = context.say(law, keep=products, shorten=not is_small) if _cites(premises, identity) else None
        if claim and context.scope.value(claim) not in told and (own := context.support(claim)) is not None:
            told.add(context.scope.value(claim))
            yield Assert(
                id=new_id(),
                kind=Kind.ARITHMETIC,
                claim=claim,
                premises=own,
                reason=(_reason(law, identity),),
                prover="nonlinear_arith",
            )


def _reason(law: Term, identity: Term) -> str:
    if law is not identity:
        return "one side has a known value"
    if law.op == "=>":
        return "the divisor is the larger"
    return "multiplied out" if law is distributed(law.args[0]) else "the same factors"
