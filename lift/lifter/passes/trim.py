"""Keep the steps that an author would: those that remove a leap, or tell what the code around does not.

What a call ensures stands a line above, and a definition without recursion is one look away. Neither gets a
step, and nor does a claim that the next line makes. An obligation that is no leap gets steps only if it
unfolds a recursion, finds a witness, or feeds one instance of the program's quantifier into another.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

from lift.chain.steps import Chain, Forall, Kind, Step, walk
from lift.lifter.leaps import count_leaps
from lift.lifter.passes.absorb import given_up, leaving
from lift.lifter.passes.join import join
from lift.lifter.passes.restatement import reads_like, states_goal
from lift.lifter.passes.situation import Situation
from lift.smt.terms import Term, conjuncts, subterms
from lift.verus.encoding.library import collection_function
from lift.verus.encoding.quantifiers import defines_recursion


def trim(chain: Chain, situation: Situation) -> Chain:
    request = situation.request
    if not chain.steps or chain.closing is None:
        return chain
    if not request.is_concise:
        alone = (s for s in walk(chain.steps) if isinstance(s, Forall) and len(s.body) == 1)
        return leaving(chain, [step for s in alone for step in s.body if reads_like(step.claim, s.claim)])
    if not request.is_leap and (any(count_leaps(chain)) or not _is_worth_telling(chain, situation)):
        return given_up(chain, situation)
    instances = {step.id for step in walk(chain.steps) if step.kind is Kind.FACT}
    at_hand = (step for step in walk(chain.steps) if _is_at_hand(step) and not _spells_out(step, instances))
    chain = leaving(chain, [*at_hand, *filter(_is_about_nothing, walk(chain.steps))])
    chain = leaving(chain, list(_repetitions(chain.steps, partial(states_goal, situation=situation))))
    empty = [step for step in walk(chain.steps) if isinstance(step, Forall) and not step.body]
    return join(leaving(chain, empty), situation)


def _is_worth_telling(chain: Chain, situation: Situation) -> bool:
    """An author who wrote an assertion has chosen how much to say, and took one such step for granted."""
    steps, request = list(walk(chain.steps)), situation.request
    context = situation.after(())
    known = {context.say(part) for h in context.setting.hypotheses for part in conjuncts(h.term)}
    # Cases would only spell the definition out again, and Z3 takes products of unknowns on luck.
    is_plain = not (request.products or any(step.kind is Kind.CASE for step in steps))
    weight = sum(step.kind is Kind.DEFINITION and is_plain and not _is_at_hand(step) for step in steps)
    weight += sum(step.kind is Kind.WITNESS and step.claim not in known for step in steps)
    instances = {step.id: step for step in steps if step.kind is Kind.FACT and not step.uses[0].is_axiom}
    is_chained = any(name in instances for step in instances.values() for name in step.cited)
    return is_chained or weight > (request.obligation.kind == "assertion")


def _is_at_hand(step: Step) -> bool:
    is_plain = step.kind is Kind.DEFINITION and not defines_recursion(step.uses[0].quantifier.qid)
    return is_plain or step.kind is Kind.CONTRACT


def _is_about_nothing(step: Step) -> bool:
    """Whether a step is an instance of a law about an empty collection, such as that it has no member."""
    if step.kind is not Kind.FACT or not step.uses[0].is_axiom:
        return False
    return "empty" in map(collection_function, subterms(*step.uses[0].quantifier.args[1:]))


def _spells_out(step: Step, instances: set[str]) -> bool:
    """Whether a step gives the comparison behind a predicate that an instance has brought in."""
    is_unfolding = step.kind is Kind.DEFINITION and not instances.isdisjoint(step.cited)
    return is_unfolding and step.claim.op in ("<", "<=", ">", ">=")


def _repetitions(steps: Sequence[Step], is_goal: Callable[[Step], bool]) -> Iterator[Step]:
    """Yield the steps that say what their block is to show, or what a step ahead of them in it has said."""
    said = list[Term]()
    for step in steps:
        if step.body:
            yield from _repetitions(
                step.body, partial(_says, step.claim) if isinstance(step, Forall) else is_goal
            )
        elif is_goal(step) or any(_says(other, step) for other in said):
            yield step
        else:
            said.append(step.claim)


def _says(claim: Term, step: Step) -> bool:
    return reads_like(step.claim, claim)
