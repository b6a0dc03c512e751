"""Check that each fill is the kind of thing that its hole takes, and make it stand on its own."""

from lift.checking.assess import empty_fills
from lift.checking.fragments import Fragment, fragment
from lift.checking.spelling import spelling, spelling_of
from lift.grading.fills import Fill
from lift.grading.rejection import Rejection
from lift.tasks.model import Hole
from lift.verus.source import Function, Statement, tokenize, walk

_GHOST = ("assert", "proof", "ghost_let", "reveal", "item")
_LOOP_CLAUSES = ("invariant", "invariant_except_break", "invariant_ensures", "ensures", "decreases")


def shaped(fill: Fill, in_exec: bool, following: str) -> str:
    """The text to put in the hole. `following` is the task's text after it."""
    hole, code = fill.hole, fragment(fill.hole.kind, fill.text)
    if not tokenize(fill.text)[0] or fill.text == hole.placeholder:
        return empty_fills([hole])[0]
    problem = {
        "assertion": lambda: _assertion_problem(code) if in_exec else None,
        "invariant": lambda: _invariant_problem(code),
        "lemma": lambda: _lemma_problem(code, hole),
        "body": lambda: _body_problem(code, hole),
        "helper": lambda: _helper_problem(code),
    }[hole.kind]()
    if problem or (problem := _item_problem(code, hole)):
        raise Rejection(f"{problem} (line {fill.line})")
    if hole.kind == "lemma" and code.function and code.function.return_type and not code.statements:
        return empty_fills([hole])[0]
    # Without its own `;`, a last statement such as `let ghost x =` would swallow the task's next one.
    is_open = hole.kind == "assertion" and not fill.text.endswith(";")
    return fill.text + ";" * (is_open and following.split()[:1] != ["by"])


def _assertion_problem(code: Fragment) -> str | None:
    for statement in code.statements:
        jumps = [node.text for node in walk(statement.nodes) if node.text in ("return", "break", "continue")]
        if jumps:
            return f"`{jumps[0]}` in a proof changes what the function does"
        if statement.kind not in _GHOST and not _wraps_ghost(statement):
            return f"`{code.source[statement][:50]}` is executable code, and the hole takes only proof"
    return None


def _wraps_ghost(statement: Statement) -> bool:
    """`let x = Ghost(...);` is the older way to write `let ghost`."""
    texts = [node.text for node in statement.nodes if node.text != ";"]
    return statement.kind == "let" and texts[-3:] == ["=", "Ghost", "("] and texts.count("=") == 1


def _invariant_problem(code: Fragment) -> str | None:
    loop = code.statements[0].body if len(code.statements) == 1 else None
    is_whole = loop is not None and loop.start == len(code.source.text) - len("{} } }")
    if loop is None or not is_whole or any(clause.keyword not in _LOOP_CLAUSES for clause in loop.clauses):
        return "a loop's hole takes only clauses, such as `invariant a, b,`"
    return None


def _lemma_problem(code: Fragment, hole: Hole) -> str | None:
    given = fragment("lemma", empty_fills([hole])[0])
    if code.function is None or given.function is None or code.function.body is None:
        return f"the lemma `{hole.function}` has no body"
    if spelling_of(code.source[code.function.signature]) != spelling_of(
        given.source[given.function.signature]
    ):
        return f"it changes the signature of `{given.function.name}`"
    if hole.keeps_contract and _contract(code, code.function) != _contract(given, given.function):
        return f"it changes the contract of `{given.function.name}`, which is outside the hole"
    return None


def _contract(code: Fragment, function: Function) -> list[tuple[str, ...]]:
    """How a lemma's recursion ends is part of its proof."""
    return [spelling_of(code.source[clause]) for clause in function.clauses if clause.keyword != "decreases"]


def _body_problem(code: Fragment, hole: Hole) -> str | None:
    """A task may have Verus's termination check off, and then a loop that never ends meets any contract."""
    if spelling(code.source.tokens) == spelling(fragment("body", hole.reference).source.tokens):
        return None
    loops = sum(node.text in ("while", "loop") for node in walk(code.source.tokens))
    blocks = code.function.body.walk() if code.function and code.function.body else ()
    for statement in (block for block in blocks if block.role == "loop"):
        is_for = code.source.text.startswith("for", statement.head)
        loops -= not is_for and any(clause.keyword == "decreases" for clause in statement.clauses)
    return "each `while` and `loop` of a new body needs a `decreases` clause" if loops > 0 else None


def _helper_problem(code: Fragment) -> str | None:
    if code.function and code.function.body is None:
        return f"the new function `{code.function.name}` has no body"
    return None


def _item_problem(code: Fragment, hole: Hole) -> str | None:
    own = {(item.kind, item.name) for item in fragment(hole.kind, hole.reference).source.items}
    ghost = {function.start for function in code.source.functions if function.mode != "exec"}
    for item in code.source.items:
        if (
            item.kind not in ("use", "const")
            and item.start not in ghost
            and (item.kind, item.name) not in own
        ):
            return (
                f"an answer may add only ghost functions, constants and `use`, not `{item.kind} {item.name}`"
            )
    return None
