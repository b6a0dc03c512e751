"""Find what Verus's interpreter gets wrong in a claim of `by (compute)` or `by (bit_vector)`.

The interpreter unfolds spec functions, so they count as a part of the claim. Most of its flaws need a term
that it cannot evaluate, and are refused only in an open claim: one with a variable, a quantifier or an
uninterpreted function. To exploit them in a closed one, an answer must refute it, which is a contradiction.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from lift.smt.sexpr import Sexpr, write
from lift.verus.sst import Sst, fields
from lift.verus.types import Type, sst_type, unquote

_BUILT_IN = re.compile(
    r"vstd::(seq::Seq::(empty|new|push|update|subrange|add|len|index|last)|.*::array_view)"
)
_LITERAL = re.compile(r"vstd::(seq::Seq::(empty|new)|.*::array_view)")
#: Recursion at ever larger types could unfold without end.
_MAX_UNFOLDINGS, _MAX_TYPE_SIZE = 2000, 100


class _Place(NamedTuple):
    #: 1 where only a wrong `true` could prove the claim, -1 where only a wrong `false`, and 0 for both.
    sign: int
    #: The names that are bound here, and those of them that a quantifier binds.
    bound: frozenset[str] = frozenset()
    quantified: frozenset[str] = frozenset()
    types: tuple[tuple[str, Type], ...] = ()
    in_function: bool = False


class Claim:
    """A claim's SST expressions, with all that the interpreter reaches from them."""

    def __init__(self, premises: Sequence[Sexpr], conclusions: Sequence[Sexpr], sst: Sst) -> None:
        self._sst = sst
        self._functions: dict[str, dict[str, Sexpr]] = {}
        #: The bodies of the functions that it unfolds.
        self.bodies: dict[str, Sexpr] = {}
        self._is_open = self._is_endless = False
        self._reached: list[tuple[Sexpr, _Place]] = []
        self._unfolded: set[tuple[str, _Place]] = set()
        #: The type arguments of each function whose calls the interpreter compares with each other.
        self._instances: dict[str, set[tuple[Type, ...]]] = defaultdict(set)
        todo = [*((exp, _Place(-1)) for exp in premises), *((exp, _Place(1)) for exp in conclusions)]
        while todo:
            self._reached.append(todo.pop())
            todo += self._inside(*self._reached[-1])

    def flaws(self, is_bit_vector: bool) -> Iterator[str]:
        """Yield what the claim does that Verus may get wrong, each as the end of a sentence."""
        terms = [exp[2] for exp, _ in self._reached]
        built = {(x[2][-1], x[3], tuple(field[1] for field in x[4])) for x in terms if x[1] == "Ctor"}
        if len({(datatype, variant, frozenset(names)) for datatype, variant, names in built}) < len(built):
            yield "writes the fields of one datatype in two orders"
        if self._is_endless or any(len(types) > 1 for types in self._instances.values()):
            yield "calls an uninterpreted or memoized function with different type arguments"
        is_open = self._is_open
        has_literal = any(_LITERAL.fullmatch(_callee(exp)[0]) for exp, _ in self._reached)
        for exp, place in self._reached:
            match exp[2][1:]:
                case ["Binary" | "BinaryOpr", [_, "Eq" | "ExtEq" | "Ne" as op, *_], left, right]:
                    if is_open and place.sign != (-1 if op == "Ne" else 1) and self._both_branch(left, right):
                        yield "needs two terms to differ that both hold an `if`, a `match` or a quantifier"
                    if is_bit_vector and all(
                        e[3][1] == "Float" and e[2][1] != "Const" for e in (left, right)
                    ):
                        yield "compares two floats with `==`, under which all NaNs are equal"
                case ["UnaryOpr", [_, "HasResolved" | "ToDyn", *_], _]:
                    yield "uses `has_resolved` or `dyn`"
                case ["Bind", [_, _, [_, "Choose", *_]], _]:
                    yield "has a `choose`"
                case ["Bind", [_, _, [_, kind, *_] as binder], _] if kind != "Lambda" or not is_open:
                    if place.quantified & _names(binder):
                        yield "binds the name of a quantifier's variable again, perhaps inside a function"
                case ["Bind" | "CallLambda", *_] if is_open:
                    yield "has both a variable and a closure"
                case ["NullaryOpr", [_, "ConstGeneric", constant]] if place.in_function:
                    if sst_type(constant).with_parameters(dict(place.types)).name == "param":
                        yield "passes a const parameter to a function"
                case ["Binary", [_, "Bitwise", [_, "Shl" | "Shr", *_] as op, *_], _, amount] if is_open:
                    # A shift that it cannot compute comes back with its operands not even substituted.
                    is_signed = sst_type(amount[3]).bare.bounds[0] != 0
                    may_be_negative = (
                        str(amount[2][2][-1])[0] == "-" if amount[2][1] == "Const" else is_signed
                    )
                    is_plain = not (
                        place.in_function or place.bound - place.quantified or "Exp Call" in write(exp)
                    )
                    if not is_plain and (may_be_negative or "ArchWordSize" in write(op)):
                        yield "shifts a `usize` left, or by a signed amount, with a function or a binder"
                case ["UnaryOpr", [_, "Field", operator], _] if is_open:
                    read = fields(operator)
                    others = (b[2] for b in built if b[0] == read["datatype"][-1] and b[1] != read["variant"])
                    is_unguarded = read["get_variant"] == "true"  # A pattern first tests the variant.
                    if is_unguarded and any(unquote(read["field"]) in names for names in others):
                        yield "has a variable, builds one variant of an enum and reads a field of another"
                case ["Call", _, _, [left, _]] if is_open and _callee(exp)[0] == "vstd::seq::Seq::add":
                    if has_literal and not _is_literal(left):
                        yield "has a variable and a literal sequence, and appends to one that is no literal"

    def _inside(self, exp: Sexpr, place: _Place) -> list[tuple[Sexpr, _Place]]:
        """Return the expressions that the interpreter evaluates next, and note what makes the claim open."""
        either = place._replace(sign=0)
        match exp[2][1:]:
            case ["Var", [_, name, kind]]:
                is_local = kind[1] == "VirParam" or fields(kind).get("is_stmt") == "true"
                self._is_open |= not place.in_function and (is_local or unquote(name) not in place.bound)
            case ["VarAt" | "Old" | "StaticVar" | "NullaryOpr", *_]:
                self._is_open |= not place.in_function or exp[2][1] == "StaticVar"
            case ["Unary", [_, "Not"], inner]:
                return [(inner, place._replace(sign=-place.sign))]
            case ["Unary", [_, "Trigger", *_], inner] | ["WithTriggers", _, inner]:
                return [(inner, place)]
            case ["Binary", [_, "And" | "Or" | "Implies" as op], left, right]:
                return [
                    (left, place._replace(sign=-place.sign) if op == "Implies" else place),
                    (right, place),
                ]
            case ["If", condition, then, otherwise]:
                return [(condition, either), (then, place), (otherwise, place)]
            case ["Bind", [_, _, [_, kind, *rest] as binder], body]:
                self._is_open |= kind in ("Quant", "Choose")
                inner_place = (either if kind == "Lambda" else place)._replace(
                    bound=place.bound | _names(binder),
                    quantified=place.quantified | (_names(binder) if kind == "Quant" else set()),
                )
                values = _expressions(rest) if kind == "Let" else []
                return [*((value, either) for value in values), (body, inner_place)]
            case ["Call", _, _, arguments]:
                return [*((argument, either) for argument in arguments), *self._unfold(exp, place)]
        return [(inner, either) for inner in _expressions(exp[2])]

    def _unfold(self, call: Sexpr, place: _Place) -> Iterator[tuple[Sexpr, _Place]]:
        path, arguments = _callee(call)
        if _BUILT_IN.fullmatch(path):
            return
        if path not in self._functions:
            self._functions[path] = self._sst.function(path) if self._sst.has(path) else {}
        function = self._functions[path]
        body = fields(fields(function.get("axioms", [])).get("spec_axioms", [])).get("body_exp")
        types = tuple(sst_type(argument).with_parameters(dict(place.types)) for argument in arguments)
        if body is None or function["kind"][1] == "TraitMethodDecl":
            self._is_open = True
            self._instances[path].add(types)
            return
        if fields(function["attrs"])["memoize"] == "true":
            self._instances[path].add(types)
        named = tuple(zip(map(unquote, function["typ_params"]), types, strict=False))
        inner = _Place(place.sign, frozenset(), place.quantified, named, True)
        size = sum(1 for type_ in types for _ in type_.parts)
        self._is_endless |= size > _MAX_TYPE_SIZE or len(self._unfolded) > _MAX_UNFOLDINGS
        if (path, inner) not in self._unfolded and not self._is_endless:
            self._unfolded.add((path, inner))
            self.bodies[path] = body
            yield body, inner

    def _both_branch(self, left: Sexpr, right: Sexpr) -> bool:
        """The interpreter takes `if c { 1 } else { 2 }` and `if c { 1 } else { 3 }` for unequal."""
        if "Const" in (left[2][1], right[2][1]):
            return False
        carriers = (exp[2] for exp, _ in self._reached if exp[2][1] in ("Call", "CallLambda", "Bind"))
        values = [v for x in carriers for v in _expressions(x[2] if x[1] == "Bind" else x)]
        in_variables = ("Var",) if self._holds(values, ()) else ()
        return self._holds([left], in_variables) and self._holds([right], in_variables)

    def _holds(self, roots: Sequence[Sexpr], also: tuple[str, ...]) -> bool:
        """Whether an expression or a function that it calls has a branch, a binder or a kind in `also`."""
        todo, seen = list(roots), set()
        while todo:
            if id(exp := todo.pop()) not in seen:
                seen.add(id(exp))
                kind = exp[2][2][2][1] if exp[2][1] == "Bind" else exp[2][1]
                if kind in ("If", "Quant", "Choose", "CallLambda", *also):
                    return True
                todo += _expressions([exp[2], self.bodies.get(_callee(exp)[0], [])])
        return False


def _expressions(nodes: Iterable[Sexpr]) -> list[Sexpr]:
    """Return the outermost expressions in some nodes."""
    found: list[Sexpr] = []
    todo = list(nodes)
    while todo:
        if isinstance(node := todo.pop(), list):
            if node[:1] == ["@@"]:
                found.append(node)
            else:
                todo += node
    return found


def _callee(exp: Sexpr) -> tuple[str, Sequence[Sexpr]]:
    """Return the path and the type arguments of the function that an expression calls, if it calls one."""
    match exp[2][1:]:
        case ["Call", [_, "Fun", _, ["tuple", [_, _, str(path)], types]], *_]:
            return path, types
        case ["Call", [_, "Fun" | "Recursive", [_, _, str(path)], *_], types, _]:
            return path, types
    return "", ()


def _names(binder: Sexpr) -> frozenset[str]:
    variables = binder[3] if binder[1] == "Quant" else binder[2]
    return frozenset(re.split("[$!@~]", str(variable[1]))[0] for variable in variables)


def _is_literal(exp: Sexpr) -> bool:
    while _callee(exp)[0] == "vstd::seq::Seq::push":
        exp = exp[2][4][0]
    is_view = re.fullmatch(r"vstd::array::.*view", _callee(exp)[0]) is not None
    return _callee(exp)[0] == "vstd::seq::Seq::empty" or (is_view and exp[2][4][0][2][1] == "ArrayLiteral")
