"""Tuples, structs and enums: their values, their fields, and which variant one is."""

from lift.chain.expressions import Expr, Form, literal, node
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.typing import Unwritable, path, receiver
from lift.smt.terms import Term
from lift.verus.encoding.symbols import Sense, Symbol, decode, unwrapped
from lift.verus.encoding.types import smt_types
from lift.verus.sst import Datatype, Variant
from lift.verus.types import BOOL, UNKNOWN, Type


def translate(scope: Scope, term: Term, wanted: Type, told: bool) -> Expr | None:
    symbol = decode(term.op)
    if symbol.sense is Sense.CONSTRUCTOR:
        return _construction(scope, term, wanted, told)
    if symbol.sense is Sense.ARRAY:
        element = scope.resolve(
            (*(smt_types(term.args[:2]) if symbol.name else wanted.bare.args), UNKNOWN)[0]
        )
        return _array(scope, unwrapped(term.args[-1]) if symbol.name else term, element)
    if symbol.sense not in (Sense.FIELD, Sense.TEST):
        return None
    subject = unwrapped(term.args[0])
    built = None if scope.verbatim else scope.sorts.constructors.get(subject.op)
    if built and symbol.sense is Sense.TEST:
        return literal(decode(built.name).variant == symbol.variant)
    if built and term.op in built.selectors:
        return scope.expr(subject.args[built.selectors.index(term.op)], wanted, told)
    whole = scope.value(subject)
    datatype = _datatype(scope, symbol, len(whole.type.args))
    if symbol.sense is Sense.TEST:
        return literal(True) if datatype.is_struct else node(Form.IS, BOOL, symbol.variant, whole)
    if whole.type.name not in (symbol.path, UNKNOWN.name):
        raise Unwritable("a field of another type")
    values = dict(zip(datatype.type_parameters, whole.type.args, strict=False))
    declared = dict(datatype.variants[symbol.variant].fields).get(symbol.name, UNKNOWN)
    type_ = scope.resolve(declared.with_parameters(dict.fromkeys(datatype.type_parameters, UNKNOWN) | values))
    access = f".{symbol.name}" if datatype.is_struct else f"->{symbol.variant}_{symbol.name}"
    return node(Form.POSTFIX, type_, access, receiver(whole), origin=term.op)


def other_variant(scope: Scope, test: Term) -> Expr | None:
    """`x is Some` for the negation of `x is None`, and so for any enum of two variants."""
    written, symbol = scope.value(test), decode(test.op)
    datatype = scope.sst.datatype(symbol.path) if scope.sst and written.form is Form.IS else None
    others = [name for name in (datatype.variants if datatype else ()) if name != symbol.variant]
    return node(Form.IS, BOOL, others[0], *written.args) if len(others) == 1 else None


def _array(scope: Scope, term: Term, element: Type) -> Expr:
    if decode(term.op).sense is not Sense.ARRAY or not term.args or (scope.sst and element is UNKNOWN):
        raise Unwritable("an array whose type is not known")
    items = (scope.argument(arg, element, index > 0) for index, arg in enumerate(term.args))
    return node(Form.ARRAY, Type("array", (element, Type("const", label=str(len(term.args))))), "", *items)


def _datatype(scope: Scope, symbol: Symbol, size: int) -> Datatype:
    """A tuple of some size is a generic struct, and a log without its SST tells only the one variant."""
    if symbol.path == "tuple":
        names = tuple(map(str, range(size)))
        variant = Variant(tuple((name, Type("param", label=name)) for name in names), "Tuple")
        return Datatype(symbol.variant, names, {symbol.variant: variant})
    if scope.sst is None:
        variant = Variant((("", UNKNOWN),) * size, "Parens" if size else "Const")
        return Datatype(symbol.path, (), {symbol.variant: variant})
    datatype = scope.sst.datatype(symbol.path)
    if datatype is None or symbol.variant not in datatype.variants:
        raise Unwritable(symbol.path)
    return datatype


def _construction(scope: Scope, term: Term, wanted: Type, told: bool) -> Expr:
    """Unless Rust is told the type, the fields must tell it, or else the path."""
    symbol = decode(term.op)
    datatype = _datatype(scope, symbol, len(term.args))
    variant, parameters = datatype.variants[symbol.variant], datatype.type_parameters
    values = dict(zip(parameters, wanted.args if wanted.name == symbol.path else (), strict=False))
    values = {name: type_ for name, type_ in values.items() if type_ is not UNKNOWN}
    shown = {part.label for _, field in variant.fields for part in field.parts if part.name == "param"}
    is_spelled = not told and not shown.issuperset(parameters) and len(values) == len(parameters)
    fields = []
    for arg, (_, declared) in zip(term.args, variant.fields, strict=True):
        generic = {part.label for part in declared.parts if part.name == "param"}
        type_ = scope.resolve(declared.with_parameters(values)) if generic <= values.keys() else UNKNOWN
        is_told = not generic or (type_ is not UNKNOWN and (told or is_spelled))
        fields.append(scope.argument(arg, type_, is_told))
        declared.match(fields[-1].type, values)
    if datatype.has_invariant or not values.keys() >= set(parameters):
        raise Unwritable("a value whose type is not known, or whose invariant Verus would check")
    type_ = Type(symbol.path, tuple(values[name] for name in parameters))
    if symbol.path == "tuple":
        return node(Form.TUPLE, type_, "", *fields)
    name = scope.paths.variant(type_, "" if datatype.is_struct else symbol.variant, with_arguments=is_spelled)
    if variant.style == "Braces":
        named = (
            node(Form.NAMED, v.type, "", path(f), v) for (f, _), v in zip(variant.fields, fields, strict=True)
        )
        return node(Form.STRUCT, type_, name, *named)
    return path(name, type_) if variant.style == "Const" else node(Form.CALL, type_, "", path(name), *fields)
