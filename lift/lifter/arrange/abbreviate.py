"""Name the terms that cannot stand in a trigger, and the long, repeated ones that have a telling name."""

from collections import Counter
from collections.abc import Container, Iterator, Sequence
from dataclasses import replace
from itertools import chain as one_after_another
from itertools import count

from lift.chain.expressions import Expr, Form, is_closed, node, replaced
from lift.chain.steps import Chain, Choose, Kind, Snapshot, Split, Step, reworded, walk
from lift.lifter.bind.triggers import needs_name
from lift.lifter.bind.typing import integer, path
from lift.smt.terms import app, subterms
from lift.verus.encoding.library import VIEW, collection_function
from lift.verus.encoding.symbols import Sense, decode, sense
from lift.verus.types import BOOL

#: What to call the result of one of vstd's functions.
_PARTICIPLES = {"push": "pushed", "update": "updated", "filter": "filtered", "add": "joined"}
_PARTICIPLES |= {"insert": "inserted", "remove": "removed", "map": "mapped", "map_values": "mapped"}
_PARTICIPLES |= {"drop_last": "prefix", "take": "prefix", "skip": "suffix", "drop_first": "suffix"}
_MIN_LENGTH = 20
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
    needed = set(chosen)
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
        options = one_after_another(_telling(short), _numbered(short) if expr in needed else ())
        if name := next((option for option in options if option not in taken), None):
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
    is_prophecy = path("final") in subterms(expr)  # which `let ghost` does not take
    is_long = expr.size >= _MIN_LENGTH and expr.type.name != "?"
    return is_long and any(_telling(expr)) and not is_prophecy and is_closed(expr)


def _telling(expr: Expr) -> Iterator[str]:
    """Yield the names that say what a term is, such as `xs_prefix`. Most terms have none."""
    if (expr.form, expr.label) == (Form.BINDER, "choose"):
        yield f"chosen_{expr.args[0].args[0].label}"
    if (kind := _comprehension(expr)) and (function := _own_function(expr)):
        yield f"{function}_{kind}"
    subject = expr.args[0] if expr.args else expr
    while subject.form in (Form.POSTFIX, Form.CALL) and subject.label[:1] != ".":
        if subject.form is Form.CALL and subject.args[0].label != "old":
            return
        subject = subject.args[-1]
    is_authors = subject.form is Form.VARIABLE and not isinstance(subject.origin, Expr)
    if (is_authors or subject.form is Form.POSTFIX) and (word := _participle(expr)):
        stem = f"{subject.label.lstrip('.')}_{word}"
        shifts = (p.label for p in subterms(expr) if p.form is Form.INFIX and p.args[1] is integer(1))
        if word == "prefix" and "+" in shifts:
            stem = stem.replace("prefix", "next_prefix")
        yield from [stem] * stem.isidentifier()


def _numbered(expr: Expr) -> Iterator[str]:
    """Yield names for a term that must have one: after what it does, or the function that it calls."""
    function, kind = _own_function(expr), _comprehension(expr)
    if expr.form is Form.BINDER:
        stem = "condition" if expr.args[-1].type == BOOL else f"{function or 'value'}_at"
    else:
        stem = _participle(expr) or (f"new_{kind}" if kind else decode(str(expr.origin)).name + "_result")
    return (f"{stem}{number if number > 1 else ''}" for number in count(1))


def _comprehension(expr: Expr) -> str:
    """Return "set" for `Set::new(|x| ...)`, and the like."""
    is_new = isinstance(expr.origin, str) and collection_function(app(expr.origin)) == "new"
    return decode(str(expr.origin)).path.split("::")[1].removeprefix("i") if is_new else ""


def _own_function(expr: Expr) -> str:
    """Return the outermost function that a closure in a term calls, other than those of collections."""
    bodies = (part.args[-1] for part in subterms(expr) if part.form is Form.BINDER)
    calls = [app(p.origin) for p in subterms(*bodies) if isinstance(p.origin, str) and p.origin != VIEW]
    own = [call for call in calls if sense(call) is Sense.CALL and not collection_function(call)]
    return decode(own[-1].op).name if own else ""


def _participle(expr: Expr) -> str:
    function = collection_function(app(expr.origin)) if isinstance(expr.origin, str) else ""
    if function != "subrange":
        return _PARTICIPLES.get(function, "")
    end = expr.args[-1].args[0] if expr.args[-1].form is Form.CAST else expr.args[-1]
    is_suffix = (end.form, end.label) == (Form.METHOD, "len") and end.args[0] in subterms(expr.args[0])
    return "prefix" if expr.args[1] is integer(0) else "suffix" if is_suffix else ""
