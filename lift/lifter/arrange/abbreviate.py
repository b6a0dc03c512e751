"""Name the long terms that a chain repeats, and those that cannot stand in its triggers."""

import re
from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain as one_after_another
from itertools import count

from lift.chain.expressions import BOUND, Expr, Form, is_closed, node, replaced
from lift.chain.steps import Chain, Choose, Kind, Snapshot, Split, Step, reworded, walk
from lift.lifter.bind.triggers import needs_name
from lift.lifter.bind.typing import integer, path
from lift.smt.terms import app, subterms
from lift.verus.encoding.library import SLICE_LEN, VEC_LEN, VIEW, collection_function
from lift.verus.encoding.symbols import Sense, decode

# What to call the result of one of vstd's functions. Reading an element or a length reads best in place.
_IN_PLACE = ("index", "len", "to_iset", "dom")
_PARTICIPLES = {"push": "pushed", "update": "updated", "filter": "filtered", "add": "joined", "new": "built"}
_PARTICIPLES |= {"insert": "extended", "remove": "reduced", "map": "mapped", "map_values": "mapped"}
_PARTICIPLES |= {"drop_last": "shortened", "subrange": "part", "union": "united"}
_MIN_LENGTH = 20
_NAME_WORDS = 4
#: The characters that a name must save to be worth its line.
_MIN_SAVING = 55


def abbreviate(chain: Chain, earlier: dict[Expr, Expr], words: frozenset[str]) -> Chain:
    """`earlier` has the names that chains at the same place have given, and takes the new ones."""
    steps = list(chain.steps)
    for index, call in enumerate(steps):
        if call.kind is Kind.LEMMA and not call.body:
            return chain
        if call.kind is Kind.LEMMA:
            body = _named(call.body[0].body, f"{chain.id}.lemma", {}, words)
            steps[index] = replace(call, body=(replace(call.body[0], body=body),))
            return replace(chain, steps=tuple(steps))
    return replace(chain, steps=_named(chain.steps, chain.id, earlier, words)) if steps else chain


def _named(
    steps: Sequence[Step], owner: str, names: dict[Expr, Expr], words: frozenset[str]
) -> tuple[Step, ...]:
    seconds = {case for step in walk(steps) if isinstance(step, Split) for case in step.body[1:]}
    shown = [step.expr for step in walk(steps) if step.kind is not Kind.CALL and step not in seconds]
    parts = list(subterms(*shown))
    triggers = subterms(*(part for part in parts if part.form in (Form.MARKED, Form.TRIGGER)))
    chosen = [part for part in triggers if needs_name(part) and part not in names]
    called = (part.args[0] for part in parts if part.form is Form.CALL and part.args[0].form is Form.BINDER)
    chosen += (closure for closure in dict.fromkeys(called) if is_closed(closure) and closure not in names)
    candidates = set(filter(_is_candidate, parts)) - {s.expr for s in walk(steps) if isinstance(s, Choose)}
    while candidates:
        roots = (*shown, *(arg for expr in chosen for arg in expr.args))
        found = (part for root in roots for part in _occurrences(root, {*names, *chosen}))
        counts = Counter(filter(candidates.__contains__, found))
        best = max(counts, key=lambda expr: (counts[expr] - 1) * expr.size, default=None)
        if best is None or (counts[best] - 1) * best.size < _MIN_SAVING:
            break
        chosen.append(best)
    used, declared = words.union(part.label for part in parts if part.form is Form.VARIABLE), []
    for expr in sorted(chosen, key=lambda expr: expr.size):
        short, taken = replaced(expr, names), used.union(other.label for other in names.values())
        name = next(option for option in _options(short) if option not in taken)
        names[expr] = variable = node(Form.VARIABLE, expr.type, name, origin=expr)
        why, own = ("a name for a repeated term",), f"{owner}.{name}"
        declared.append(Snapshot(id=own, kind=Kind.NAME, variable=variable, expr=short, reason=why))
    return (*declared, *(reworded(steps, names) if names else steps))


def _occurrences(root: Expr, named: Container[Expr]) -> Iterator[Expr]:
    todo = [root]
    while todo:
        if (expr := todo.pop()) not in named:
            yield expr
            todo += expr.args


def _is_candidate(expr: Expr) -> bool:
    if expr.form is Form.BINDER and expr.label == "choose":
        return is_closed(expr) and path("final") not in subterms(expr)
    if (
        expr.size < _MIN_LENGTH
        or not isinstance(expr.origin, str)
        or decode(expr.origin).sense is not Sense.CALL
    ):
        return False
    if expr.origin in (VIEW, VEC_LEN, SLICE_LEN) or collection_function(app(expr.origin)) in _IN_PLACE:
        return False
    # A name is made from the function's, and would be no shorter than a call that is mostly that.
    is_shorter = 2 * len(decode(expr.origin).name) <= expr.size
    is_prophecy = path("final") in subterms(expr)  # which `let ghost` does not take
    return is_shorter and not is_prophecy and is_closed(expr) and expr.type.name not in ("?", "bool")


def _options(expr: Expr) -> Iterator[str]:
    """What the call makes, then with what it is made from: `prefix`, `xs_prefix`, `joined_prefix`."""
    if expr.form is Form.BINDER and not expr.label:
        return (f"condition{number if number > 1 else ''}" for number in count(1))
    if expr.form is Form.BINDER:
        return (f"chosen_{expr.args[0].args[0].label}{number if number > 1 else ''}" for number in count(1))
    function, word = decode(str(expr.origin)).name, _participle(expr)
    variables = [part for part in subterms(expr) if part.form is Form.VARIABLE and part.origin != BOUND]
    subject = expr
    while subject.args and subject.form is not Form.CALL:
        subject = subject.args[0]
    # What is made from a named term is not called after it, or the names would grow as the terms do.
    is_own = (
        subject.form is Form.VARIABLE and not isinstance(subject.origin, Expr) and subject.label != "self"
    )
    options = [word] if word else []
    options += [f"{subject.label}_{word or function}"] if is_own and subject.label != word else []
    shifts = (p.label for p in subterms(expr) if p.form is Form.INFIX and p.args[1] is integer(1))
    if word in ("prefix", "part", "filtered") and (shift := next((s for s in shifts if s in "+-"), None)):
        options.insert(0, f"{'next' if shift == '+' else 'previous'}_{word}")
    others = [
        part.label for part in variables if part.label != "self" and (part is not subject or not is_own)
    ]
    for last in (others[-2:], others[-1:]):
        words = "_".join([word or function, *last]).split("_")
        options += ["_".join(words)] if last and len(set(words)) == len(words) <= _NAME_WORDS else []
    options = options or [f"{function}_value"]
    return one_after_another(options, (f"{options[0]}{number}" for number in count(2)))


def _participle(expr: Expr) -> str:
    word = _PARTICIPLES.get(collection_function(app(str(expr.origin))), "")
    if not word and decode(str(expr.origin)).name == "new":  # `new_work_list` for `WorkList::new(n)`
        return "_".join(["new", *re.findall(r"[A-Z][a-z\d]*", expr.type.name.rpartition("::")[2])]).lower()
    if word == "part" and expr.args[1] is integer(0):
        return "prefix"
    end = expr.args[-1].args[0] if word == "part" and expr.args[-1].form is Form.CAST else expr
    return (
        "suffix"
        if (end.form, end.label) == (Form.METHOD, "len")
        and word == "part"
        and end.args[0] in subterms(expr.args[0])
        else word
    )
