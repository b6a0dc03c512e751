"""Find the ghost code of an executable function.

A statement counts only if it has the very form of a ghost one: `assert(x) == (i = 0);` assigns.
"""

import re

from lift.verus.source.essence import essence
from lift.verus.source.model import Block, Source, Span, Statement
from lift.verus.source.statements import takes_proof
from lift.verus.source.tokens import Node, find, levels, skip_attributes, walk

# These match the outermost tokens of a statement, where a group is its opening bracket.
_WRAPPED = r"(Ghost|Tracked) (:: < .* )?\( ;"
_WRAPPING_LET = rf"let (mut )?\w+ (: [^=]* )?>*= {_WRAPPED}"
_GHOST = re.compile(
    r"(?!.* by .*\{ [?.])assert (\(|forall .*)( by( \()?( requires .*| \{)?)?( ;)?"
    r"|((assume|reveal|reveal_with_fuel|reveal_strlit|hide) \(|proof \{|proof(_decl)? ! \{)( ;)?"
    rf"|let (ghost|tracked) [\w(\[].*|broadcast use .*|\w+ = {_WRAPPED}|{_WRAPPING_LET}"
)
_MACRO = re.compile(r"(?:\w* ?:: )*(\w+) ! [({\[]( ;)?")
#: Those that are ghost unless executable code uses the name that they declare.
_DECLARING = re.compile(rf"{_WRAPPING_LET}|const \w+ : .*|(\w+ )*(spec|proof) fn \w+ .*")


def is_ghost(statement: Statement) -> bool:
    """Tell whether a statement of executable code does nothing when the program runs."""
    macro = _MACRO.fullmatch(form := _form(statement))
    return takes_proof(macro[1]) if macro and statement.kind == "macro" else bool(_GHOST.fullmatch(form))


def ghost_spans(source: Source, body: Block) -> list[Span]:
    """Return a body's ghost statements, its clauses, and the insides of `Ghost(..)` and `Tracked(..)`."""
    nodes = source.nodes_between(body.start, body.end)
    inner = (
        f.body for f in source.functions if f.body and f.mode == "exec" and body.start < f.start < body.end
    )
    blocks = [block for each in (body, *inner) for block in each.walk() if not block.ghost]
    forms = {statement: _form(statement) for block in blocks for statement in block.statements}
    found = [clause.span for block in blocks for clause in block.clauses]
    names = {_name(each): each for each, form in forms.items() if _DECLARING.fullmatch(form)}
    ghosts = (each for each, form in forms.items() if is_ghost(each) or form.startswith("use vstd ::"))
    found += [Span(each.start, each.end) for each in ghosts if each not in names.values()]
    for level in levels(nodes):
        for index, group in enumerate(level):
            *path, wrapper = ["", *(node.text for node in level[max(index - 2, 0) : index])]
            if group.text == "(" and wrapper in ("Ghost", "Tracked") and path[-1] not in ("::", "."):
                found.append(Span(group.start + 1, group.end - 1))
    if names:
        used = {node.text.removeprefix("r#") for node in walk(essence(nodes, found)) if node not in names}
        found += [Span(each.start, each.end) for name, each in names.items() if name.text not in used]
    return found


def type_annotations(body: Block) -> list[Span]:
    """Return the `: T` of each executable `let`, which is an empty span if it has none."""
    blocks = (block for block in body.walk() if not block.ghost)
    lets = (each.nodes for block in blocks for each in block.statements if each.kind == "let")
    heads = (nodes[: find(nodes, 0, "=", ">=", ">>=", ";")] for nodes in lets)
    return [Span(head[find(head, 0, ":") - 1].end, head[-1].end) for head in heads]


def _form(statement: Statement) -> str:
    return " ".join(node.text for node in statement.nodes[skip_attributes(statement.nodes, 0) :])


def _name(statement: Statement) -> Node:
    first = find(statement.nodes, 0, "let", "const", "fn") + 1
    return statement.nodes[first + (statement.nodes[first].text == "mut")]
