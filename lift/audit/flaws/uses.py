"""Find the constructs that the known soundness flaws of Verus and vstd need.

`contradictions` finds a proof of `false`. But a flaw can also prove `goal || false`, which is none.
"""

import re
from collections.abc import Iterator, Sequence

from lift.audit.flaws.extensional import equated_closures
from lift.audit.flaws.interpreted import Claim
from lift.checking.spelling import spelling
from lift.checking.trust import own_functions
from lift.smt.sexpr import Sexpr, read, write
from lift.verus.contents import last_name
from lift.verus.runs import Run
from lift.verus.source import Node, Source, parsed, walk
from lift.verus.source.tokens import at
from lift.verus.sst import Sst, fields, span_of
from lift.verus.sst_search import calls_in, node_at, nodes_with, searchable
from lift.verus.switches import lists
from lift.verus.types import Type, sst_type

#: Where a construct is, what is wrong with it, and what makes it the same use in another run.
_Use = tuple[Sexpr, str, Sexpr]

# Spans, and the numbers that keep variables, closures and assertions apart.
_INCIDENTAL = re.compile(r'"[^"]*\(#\d+\)"|(?<=VarIdentDisambiguate)[^()]*|(?<=[%$])\d+|(?<=\()[\d ]+(?=\))')
_COMPUTED = re.compile(r'"[^"]*"(?=\s+(?:\(\s*Stm\s+Block\s+\(\s*\)|:note\s+"simplified to ))')
_FLAWED = re.compile(r"::(then|all|any|find|position|sh[lr](_assign)?|end_bound|new_assuming_finite)\b")
#: Two tokens after which the next brackets hold ghost code, and two after which the rest of the statement is.
_OPENS_GHOST = re.compile(r"proof \{|(r#)?(Ghost|Tracked) \(")
_GHOST_STATEMENT = re.compile(r"let (ghost|tracked)|(r#)?(Ghost|Tracked) ::")
_BYTE = re.compile(r"Constant\s+Int\s+\d{3}")
_JUMP = re.compile(r"\b(break|continue)\b")


def unsound_uses(answer: Run, reference: Run) -> Iterator[tuple[str, int, str]]:
    """Yield the file, line and reason of each use of such a construct that the reference does not have."""
    if found := list(_uses(answer)):
        given = {(message, key) for _, _, message, key in _uses(reference)}
        yield from dict.fromkeys(use[:3] for use in found if use[2:] not in given)


def _uses(run: Run) -> Iterator[tuple[str, int, str, str]]:
    texts = {function: searchable(function.text) for function in own_functions(run).values()}
    finders = (_interpreted, _nonlinear, _termination, _library, _datatypes)
    uses = [(f, *use) for f, text in texts.items() for find in finders for use in find(text, f.sst)]
    uses += [(f, *use) for f, text in texts.items() for use in _casts(text, run)]
    for function, node, message, key in (*uses, *equated_closures(texts, run)):
        span = span_of(node)
        file = run.file_of(span.path) if span else None
        line = span.line if span and file else function.line
        yield file or function.file, line, message, _INCIDENTAL.sub("", write(key))
    for file in dict.fromkeys(function.file for function in texts):
        if _JUMP.search(run.program.files[file]):
            yield from ((file, *jump) for jump in _jumps(parsed(run.program.files[file], file)))


def _statements(root: Sexpr, *kinds: str) -> list[Sexpr]:
    return [node for node in lists(root) if node[:1] == ["@"] and node[2][0] == "Stm" and node[2][1] in kinds]


def _with_span(text: str, span: Sexpr, kind: str) -> list[Sexpr]:
    matches = re.finditer(rf"{re.escape(str(span))}[\s(]+Stm\s+{kind}\b", text)
    return [node_at(text, match.start()) for match in matches]


def _interpreted(text: str, sst: Sst) -> Iterator[_Use]:
    for prover, premises, conclusions in _claims(text):
        claim, stated = Claim(premises, conclusions, sst), [*conclusions, *premises]
        for flaw in claim.flaws(prover == "bit_vector"):
            message = f"`by ({prover})` is unsound for a claim that {flaw}"
            yield stated[0], message, [*stated, *claim.bodies.values()]


def _claims(text: str) -> Iterator[tuple[str, Sequence[Sexpr], Sequence[Sexpr]]]:
    """Yield each claim as written: Verus assumes that next to what the interpreter left of it."""
    if "simplified to" in text or re.search(r"Block\s+\(\s*\)", text):
        for span in dict.fromkeys(_COMPUTED.findall(text)):
            assumed = [statement[2][2] for statement in _with_span(text, span, "Assume")]
            yield from (("compute", [], [exp]) for exp in assumed if exp[1] == span)
    for span in dict.fromkeys(statement[1] for statement in nodes_with(text, "Stm AssertBitVector")):
        for block in _with_span(text, span, "Block"):
            if any(statement[2][1] == "AssertBitVector" for statement in block[2][2]):
                asserted, assumed = ([s[2][-1] for s in _statements(block, k)] for k in ("Assert", "Assume"))
                yield "bit_vector", asserted, assumed
    if re.search(r":bit_vector\s+true", text):
        contract = fields(read(text.partition(":decl")[2].partition(":axioms")[0])[0])
        yield "bit_vector", contract["reqs"], contract["enss"][1]


def _nonlinear(text: str, _: Sst) -> Iterator[_Use]:
    for query in nodes_with(text, "Stm AssertQuery"):
        stores = [fields(node) for node in lists(query) if node[:1] == ["Dest"]]
        own = [store["dest"][2] for store in stores if store["is_init"] == "true"]
        changes = any(node[:2] == ["Exp", "VarLoc"] and node not in own for node in lists(query))
        if changes or _statements(query, "Return", "BreakOrContinue"):
            yield query, "Verus forgets an assignment or a jump in the block of `by (nonlinear_arith)`", query


def _termination(text: str, sst: Sst) -> Iterator[_Use]:
    """Verus evaluates a callee's `decreases` with the caller's type parameters."""
    message = "Verus checks a generic `decreases` wrongly if a recursive call has other type arguments"
    head = "Exp Call CallFun InternalFun InternalFun CheckDecreaseHeight"
    for check in nodes_with(text, head) if "TypParam" in text else ():
        measure = check[2][4][0]
        if "TypParam" not in write(measure[2][3] if measure[2][1] == "Bind" else measure):
            continue
        for call in _with_span(text, check[1], "Call"):
            found = fields(call[2])
            resolved = found["resolved_method"]
            name, types = (found["fun"][2], found["typ_args"]) if resolved == "None" else list(resolved[1:])
            callee = sst.signature(str(name[2]))
            own = [Type("param", label=label) for label in callee.type_parameters] if callee else []
            if list(map(sst_type, types)) != own:
                yield call, message, [call, measure]


def _library(text: str, _: Sst) -> Iterator[_Use]:
    for span, path, types in calls_in(text) if _FLAWED.search(text) else ():
        if not _FLAWED.search(path):
            continue
        call, name = node_at(text, span), path.rpartition("::")[2]
        if path.startswith("vstd::set::") and name == "new_assuming_finite":
            yield call, "`Set::new_assuming_finite` takes an infinite set for finite", call
        elif path == "core::ops::range::RangeBounds::end_bound":
            if types[0].bare.name in ("core::ops::range::RangeInclusive", "param"):
                yield call, "vstd specifies `end_bound` wrongly for an inclusive range", call
        elif path.startswith("core::ops::bit::") and types[-1].bare.bounds[0] != 0:
            yield call, f"vstd lets `{name}` shift by a negative amount, which panics", call
        elif path.startswith(("core::bool::", "core::iter::")) and (needs := _precondition(types[-1], text)):
            yield call, f"vstd does not check the `requires` of what `{name}` calls", [call, needs]


def _precondition(function: Type, text: str) -> Sexpr:
    """Return what a function of some type may require: nothing only for a closure without `requires`."""
    for binder in nodes_with(text, r'Exp Bind @ "[^"]*" Bnd Quant Forall\s*\) -> closure%\$'):
        match binder[2][2][2][4], binder[2][3][2]:
            case [[[_, _, [_, "Call", [*_, [_, "ClosureReq"]], [closure, _], _], _]]], [*_, condition, _]:
                if sst_type(closure) == function.bare:
                    return [] if condition[2][2:] == [["Constant", "Bool", "true"]] else condition
    return "anything"


def _casts(text: str, run: Run) -> Iterator[_Use]:
    """The cast of an enum is a chain of `if`s, from each variant to its number."""
    for cast in nodes_with(text, "Exp If") if "IsVariant" in text and _BYTE.search(text) else ():
        match cast[2][2][2][2], [side[2][2:] for side in cast[2][3:]]:
            case [*_, ["Dt", "Path", str(path)], ":variant", _], numbers if _BYTE.search(write(numbers)):
                sources = (
                    parsed(each, file) for file, each in run.program.files.items() if file.endswith(".rs")
                )
                enums = (i for s in sources for i in s.items if (i.kind, i.name) == ("enum", last_name(path)))
                if path == "core::cmp::Ordering" or any(n.text == "-" for i in enums for n in walk(i.nodes)):
                    yield cast, "Verus casts a negative variant, such as `Ordering::Less`, wrongly", cast


def _datatypes(text: str, _: Sst) -> Iterator[_Use]:
    for value in nodes_with(text, "Exp Ctor") if re.search(r"Infallible|Typ\s+Never", text) else ():
        parts = write([value[3], *(field[2][3] for field in value[2][4])])
        if re.search(r"Infallible|Typ Never", parts) and not str(value[2][2][-1]).startswith("core::"):
            yield value, "Verus lets a pattern skip a variant that has a ghost field of an empty type", value


def _jumps(source: Source) -> Iterator[tuple[int, str, str]]:
    """The SST tells neither ghost code from executable code, nor a loop's condition from its body."""
    for jump, brackets in _ghost_jumps(source.tokens):
        message = f"Verus follows a `{jump.text}` in ghost code, and the compiled code does not"
        yield source.position(jump.start)[0], message, " ".join(spelling([brackets]))
    for block in (block for function in source.functions if function.body for block in function.body.walk()):
        nodes = source.nodes_between(*block.condition) if block.role == "loop" and block.condition else ()
        for jump in (node for node in walk(nodes) if _JUMP.fullmatch(node.text)):
            message = f"Verus overlooks a `{jump.text}` in the condition of a loop"
            yield source.position(jump.start)[0], message, " ".join(spelling(nodes))


def _ghost_jumps(tokens: Sequence[Node]) -> Iterator[tuple[Node, Node]]:
    """Yield each `break` and `continue` in ghost code or a macro's argument, with the brackets around it."""
    todo: list[tuple[Sequence[Node], Node | None]] = [(tokens, None)]
    while todo:
        nodes, outer = todo.pop()
        in_ghost = opens_ghost = False
        for index, node in enumerate(nodes):
            pair = f"{node.text} {at(nodes, index + 1).text}"
            if node.text in ("break", "continue") and (outer or in_ghost):
                yield node, outer or node
            elif node.kind == "group":
                todo.append((node.children, outer or (node if in_ghost or opens_ghost else None)))
                opens_ghost = False
            elif node.text == ";" or _GHOST_STATEMENT.fullmatch(pair):
                in_ghost = node.text != ";"
            elif pair.endswith(" !") and node.kind == "name" and at(nodes, index + 2).kind == "group":
                opens_ghost = node.text not in ("verus", "verus_impl", "verus_trait_impl")
            elif _OPENS_GHOST.fullmatch(pair):
                opens_ghost = True
