"""Put calls of vstd's arithmetic lemmas in the place of a `by (nonlinear_arith)` that fails."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, permutations

from lift import limits
from lift.trimming.deletion import Edit
from lift.verus.source import Source, Statement
from lift.verus.source.margins import Margins
from lift.verus.source.tokens import Node

#: By their number of arguments. The last argument of each lemma of `div_mod` is a divisor.
_LAWS = {
    (2, "div_mod"): """mod_multiples_basic mod_add_multiples_vanish mod_sub_multiples_vanish mod_bound
        div_by_multiple div_multiples_vanish div_plus_one div_minus_one div_nonincreasing div_pos_is_pos
        basic_div fundamental_div_mod""",
    (2, "mul"): "mul_is_commutative mul_nonnegative mul_strictly_positive",
    (3, "div_mod"): "mod_multiples_vanish add_mod_noop sub_mod_noop mul_mod_noop_general div_is_ordered",
    (3, "mul"): """mul_inequality mul_strict_inequality mul_is_associative mul_is_distributive_add
        mul_is_distributive_sub""",
}
_ARITHMETIC = ("+", "-", "*", "/", "%")


def law_calls(source: Source, assertion: Statement, vstd: str) -> list[str]:
    """Return calls of the lemmas on the operands in an assertion, the simplest first. `vstd` is its path."""
    found = [(sign, f"{x.removesuffix(' as int')} as int") for sign, x in _operands(source, assertion.nodes)]
    operands = dict.fromkeys(text for _, text in found)
    divisors = {text for sign, text in found if sign in ("/", "%")}
    calls = (
        f"{vstd}::arithmetic::{module}::lemma_{name}({', '.join(given)});"
        for (count, module), names in _LAWS.items()
        for name in names.split()
        for given in permutations(operands, count)
        if module == "mul" or given[-1] in divisors
    )
    return list(islice(calls, limits.LAW_CALLS))


def proved_by(source: Source, assertion: Statement, calls: Iterable[str]) -> Edit:
    """Return the edit that makes some calls, each on a line of its own, the whole proof of an assertion."""
    margins = Margins(source)
    line, unit = margins.newline + margins.indent_at(assertion.start), margins.unit_at(assertion.start)
    body = "".join(line + unit + call for call in calls)
    return Edit(assertion.nodes[1].end, assertion.end, f" by {{{body}{line}}}" if body else ";")


def _operands(source: Source, nodes: Sequence[Node]) -> Iterator[tuple[str, str]]:
    """Yield each operand of an arithmetic operator, as one line, with the operator on its left."""
    runs = [list(run) for _, run in groupby(nodes, _is_separator)]
    for left, run, right in zip([[], *runs], runs, [*runs[1:], []], strict=False):
        signs = (left[-1].text if left else "", right[0].text if right else "")
        is_operand = not _is_separator(run[0]) and run[0].text != "::"
        if is_operand and any(sign in _ARITHMETIC for sign in signs):
            yield signs[0], " ".join(source.text[run[0].start : run[-1].end].split())
        for node in run:
            yield from _operands(source, node.children)


def _is_separator(node: Node) -> bool:
    return node.text == "requires" or (node.kind == "punct" and node.text not in (".", "::", "@"))
