"""Find the ghost code of an executable function.

A statement counts only if it has the very form of a ghost one: `assert(x) == (i = 0);` assigns.
"""

import re

from lift.verus.source.essence import essence
from lift.verus.source.model import Block, Source, Span, Statement
from lift.verus.source.tokens import Node, find, levels, skip_attributes, walk

#: Of the outermost tokens of a statement, where a group is its opening bracket.
_GHOST = re.compile(
    r"""(?!.*\ by\ .*\{\ [.?])assert\ (\(|forall\ .*)(\ by(\ \()?(\ requires\ .*|\ \{)?)?(\ ;)?
    |((assume|reveal|reveal_with_fuel|reveal_strlit|hide)\ \(|proof\ \{|proof(_decl)?\ !\ \{)(\ ;)?
    |let\ (ghost|tracked)\ [\w(\[].*|broadcast\ use\ .*|use\ vstd\ ::.*""",
    re.VERBOSE,
)
#: Those that are ghost unless executable code uses the name that they declare.
_DECLARING = re.compile(
    r"let (mut )?\w+ (: [^=]* )?>*= Ghost \( ;|const \w+ : .*|(\w+ )*(spec|proof) fn \w+ .*"
)


def ghost_spans(source: Source, body: Block) -> list[Span]:
    """Return a body's ghost statements, its clauses, and the insides of `Ghost(..)` and `Tracked(..)`."""
    nodes = source.nodes_between(body.start, body.end)
    blocks = [block for block in body.walk() if not block.ghost]
    forms = {statement: _form(statement) for block in blocks for statement in block.statements}
    found = [clause.span for block in blocks for clause in block.clauses]
    found += [Span(each.start, each.end) for each, form in forms.items() if _GHOST.fullmatch(form)]
    for level in levels(nodes):
        for index, group in enumerate(level):
            *path, wrapper = ["", *(node.text for node in level[max(index - 2, 0) : index])]
            if group.text == "(" and wrapper in ("Ghost", "Tracked") and path[-1] not in ("::", "."):
                found.append(Span(group.start + 1, group.end - 1))
    if names := {_name(each): each for each, form in forms.items() if _DECLARING.fullmatch(form)}:
        used = {node.text.removeprefix("r#") for node in walk(essence(nodes, found)) if node not in names}
        found += [Span(each.start, each.end) for name, each in names.items() if name.text not in used]
    return found


def _form(statement: Statement) -> str:
    return " ".join(node.text for node in statement.nodes[skip_attributes(statement.nodes, 0) :])


def _name(statement: Statement) -> Node:
    first = find(statement.nodes, 0, "let", "const", "fn") + 1
    return statement.nodes[first + (statement.nodes[first].text == "mut")]
