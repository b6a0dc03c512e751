"""Find where a run equates closures, which Verus does unsoundly.

`=~=` compares two closures on the values of their type, and then makes them one term, which closures over
other types share. So `(|n: nat| n >= 0) =~= (|n: nat| true)` also holds at -1. Only `int` is safe.
"""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping

from lift.checking.trust import Logged
from lift.smt.sexpr import Sexpr
from lift.verus.runs import Run
from lift.verus.sst import Sst
from lift.verus.sst_search import calls_in, node_at, nodes_with, searchable
from lift.verus.types import BOOL, CHAR, INT, Type, sst_type

_DATATYPE = re.compile(r"Datatype\s+:name\s+\(\s*Dt\s+Path\s+([^\s()]+).*?:ext_equal\s+(\w+)", re.DOTALL)
#: The type of a function that takes anything but one `int`.
_NARROW = re.compile(r"SpecFn\s+\((?!\s*\(\s*Typ\s+Int\s+\(\s*IntRange\s+Int\s*\)\s*\)\s*\))")
_CLOSURE = r'Exp Bind @ "[^"]*" Bnd Lambda'
#: A recursive datatype may have ever larger parts.
_MAX_PARTS = 1000


def equated_closures(texts: Mapping[Logged, str], run: Run) -> Iterator[tuple[Logged, Sexpr, str, Sexpr]]:
    """Yield the function, node and message of each use, with the type that makes two uses the same."""
    if not any(_NARROW.search(text) for text in texts.values()):
        return
    datatypes = dict(pair for log in {log.sst or "" for log in run.logs} for pair in _DATATYPE.findall(log))
    opened = {path for path, is_extensional in datatypes.items() if is_extensional == "true"}
    own = [(f, *found) for f, text in texts.items() for found in _equalities(text, f.sst, opened)]
    is_generic = any(part.name in ("param", "projection") for _, _, parts in own for part in parts)
    calls = [(f, *call) for f, text in texts.items() for call in calls_in(text) if call[2]]
    for f, span, path, types in calls:
        if is_generic or (f.sst.has(path) and "ExtEq" in f.sst.text(path)):
            parts = _compared(types, True, f.sst, opened)
            own += [(f, node_at(texts[f], span), parts)] if _domains(parts) else []
    uses = [(f, node, domain) for f, node, parts in own for domain in _domains(parts)]
    for f, node, domain in uses:
        yield f, node, "Verus's extensional equality is unsound for closures over any type but `int`", domain
    # The task may have a lemma that equates closures. What is refused then is the other type.
    if uses or any(_promises_equality(f, datatypes) for f in texts):
        paths = {f.path for f in texts}
        typed = [(f, span, types) for f, span, path, types in calls if path in paths]
        places = [(f, node_at(texts[f], span), types) for f, span, types in typed if _scalars(types)]
        for f, text in texts.items():
            places += [(f, b, [sst_type(v[2]) for v in b[2][2][2][2]]) for b in nodes_with(text, _CLOSURE)]
        # A program that mixes types already has room for the flaw, so there each use is one of its own.
        is_mixed = len({name for _, _, types in places for name in _scalars(types)}) > 1
        for f, node, types in places:
            for name in _scalars(types):
                message = f"where closures are equated, Verus confuses them with those over `{name}`"
                yield f, node, message, node if is_mixed else ""


def _equalities(text: str, sst: Sst, opened: Collection[str]) -> Iterator[tuple[Sexpr, list[Type]]]:
    for exp in nodes_with(text, "Exp BinaryOpr BinaryOpr ExtEq"):
        yield exp, _compared([sst_type(exp[2][2][3])], exp[2][2][2] == "true", sst, opened)


def _promises_equality(function: Logged, datatypes: Collection[str]) -> bool:
    """Whether an `ensures` equates values that hold closures. A stub shows no more than that."""
    equalities = nodes_with(searchable(function.between("enss", "inv_masks")), "Exp Binary BinaryOp Eq")
    types = [sst_type(exp[2][3][3]) for exp in equalities]
    return bool(_domains(_compared(types, False, function.sst, datatypes)))


def _compared(types: Iterable[Type], is_deep: bool, sst: Sst, opened: Collection[str]) -> list[Type]:
    """Return the parts of some types that `=~=` or `=~~=` looks into. Only the latter opens vstd's."""
    found = list(dict.fromkeys(types))
    for part in found:
        inner, is_vstd = list(part.args[-1:] if part.name == "fn" else part.args), part.name[:6] == "vstd::"
        if "::" in part.name and (part.name not in opened or (is_vstd and not is_deep)):
            continue
        if not is_vstd and (datatype := sst.datatype(part.name)):
            values = dict(zip(datatype.type_parameters, part.args, strict=False))
            inner += [t.with_parameters(values) for v in datatype.variants.values() for _, t in v.fields]
        found += [new for new in inner if new not in found and len(found) < _MAX_PARTS]
    return found


def _domains(parts: Iterable[Type]) -> list[str]:
    """Name what each function among some types takes, unless that is only `int`."""
    narrow = (part.args[:-1] for part in parts if part.name == "fn" and set(part.args[:-1]) - {INT})
    return [" ".join(inner.name for type_ in types for inner in type_.parts) for types in narrow]


def _scalars(types: Iterable[Type]) -> list[str]:
    return [part.name for type_ in types for part in type_.parts if part.is_integer or part in (BOOL, CHAR)]
