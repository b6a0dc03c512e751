"""Names for the long terms that a chain repeats."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, count

from lift.chain.steps import Kind, Step, walk
from lift.render.expressions import Printer
from lift.render.syntax import Expr, Unsayable, atom
from lift.smt.terms import Term, subterms
from lift.verus.encoding import VIEW, function_path, skolem_origin, unwrapped

# Reading an element or a length is short to say and reads best in place.
_PLAIN = ("index", "len", "spec_vec_len", "spec_slice_len", "to_iset", "dom")
_PARTICIPLES = {
    "push": "pushed",
    "update": "updated",
    "filter": "filtered",
    "add": "joined",
    "insert": "extended",
    "remove": "reduced",
    "map": "mapped",
    "new": "built",
    "drop_last": "shortened",
}
_MIN_LENGTH = 20
#: The characters that a name must save to be worth its line.
_MIN_SAVING = 75


def abbreviate(steps: Sequence[Step], printer: Printer) -> list[tuple[str, str]]:
    """Add names to the printer, and return each with its value, in the order in which to declare them.

    Terms are told apart by their text, since two that differ only in their boxes read the same.
    """
    visible = (
        step for step in walk(steps) if step.kind not in (Kind.CALL, Kind.LEMMA) and not step.first_side
    )
    shown = [term for step in visible for term in dict.fromkeys((step.claim, *step.guards))]
    plain = printer.with_names({})
    plain.names = {}
    written = {term: expr for term in subterms(*shown) if (expr := _candidate(term, plain))}
    # What an earlier chain named at this place keeps its name.
    earlier = {plain.expr(term).text: name for term, name in printer.names.items()}
    printer.names |= {term: earlier[expr.text] for term, expr in written.items() if expr.text in earlier}
    chosen: dict[str, Term] = {}
    while True:
        named = {term for term, expr in written.items() if expr.text in chosen or expr.text in earlier}
        roots = (*shown, *(arg for term in chosen.values() for arg in term.args))
        counts = Counter(
            written[part].text for root in roots for part in _parts(root, named) if part in written
        )
        text = max(counts, key=lambda text: (counts[text] - 1) * len(text), default="")
        if (counts[text] - 1) * len(text) < _MIN_SAVING:
            break
        chosen[text] = next(term for term, expr in written.items() if expr.text == text)
    declared = []
    for text, term in sorted(chosen.items(), key=lambda item: len(item[0])):
        value = printer.expr(term).text
        name = atom(_name(term, value, printer), written[term].type)
        printer.names |= {twin: name for twin, expr in written.items() if expr.text == text}
        declared.append((name.text, value))
    return declared


def _parts(root: Term, named: set[Term]) -> Iterator[Term]:
    todo = [root]
    while todo:
        if (term := todo.pop()) not in named:
            yield term
            todo += term.args


def _function(term: Term) -> str:
    return function_path(term.op).rpartition("::")[2]


def _candidate(term: Term, printer: Printer) -> Expr | None:
    if not term.op.endswith(".?") or term.op == VIEW or term.free or _function(term) in _PLAIN:
        return None
    if printer.sorts.of(term) == "Bool" or any(skolem_origin(part.op) for part in subterms(term)):
        return None
    try:
        expr = printer.expr(term)
    except Unsayable:
        return None
    if 2 * len(_function(term)) > len(expr.text):
        return None  # A name is made from the function's, and would be no shorter.
    return expr if len(expr.text) >= _MIN_LENGTH and expr.type.name not in ("?", "bool") else None


def _name(term: Term, text: str, printer: Printer) -> str:
    function = _function(term)
    if function == "subrange":
        function = "prefix" if unwrapped(term.args[-2]).op == "0" else "part"
    word = _PARTICIPLES.get(function, function)
    subject = re.match(r"[a-z_]\w*(?=[@.\[])", text)
    options = [word] if word != function or word in ("prefix", "part") else []
    options += [f"{subject[0]}_{word}" if subject else f"{word}_value"]
    if word in ("prefix", "part", "filtered") and (shift := re.search(r"([+-]) 1\)", text)):
        options.insert(0, f"{'next' if shift[1] == '+' else 'previous'}_{word}")
    names = chain(options, (f"{options[0]}{n}" for n in count(2)))
    used = {expr.text for expr in printer.names.values()}
    return next(name for name in names if name not in used and not printer.variables.is_written(name))
