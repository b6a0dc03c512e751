"""Spec functions, views, datatypes and closures."""

from dataclasses import replace
from typing import TYPE_CHECKING

from lift.render.syntax import Expr, Level, Unsayable, atom, coerced, infix, receiver, value
from lift.smt.terms import Binder, Term, substitute, subterms
from lift.verus.encoding import (
    SEQ_INDEX,
    SEQ_LEN,
    SLICE_LEN,
    VEC_LEN,
    VIEW,
    function_path,
    source_name,
    unwrapped,
)
from lift.verus.sst import Signature, Variant
from lift.verus.types import BOOL, INT, NAT, SEQ, UNKNOWN, VEC, Type, rust_path, smt_types

if TYPE_CHECKING:
    from lift.render.expressions import Printer

# Spec functions that stand for a method of the same meaning.
METHODS = {
    "vstd::std_specs::vec::spec_vec_len": "len",
    "vstd::slice::spec_slice_len": "len",
    "vstd::slice::len%returns_clause_autospec": "len",
    "vstd::std_specs::option::is_some": "is_some",
    "vstd::std_specs::option::is_none": "is_none",
    "vstd::std_specs::option::spec_unwrap": "unwrap",
    "vstd::std_specs::result::spec_unwrap": "unwrap",
}
_INDEXED = (VEC, "slice", "array")


def spell(printer: "Printer", term: Term, wanted: Type) -> Expr | None:
    op = term.op
    if op.endswith(".?"):
        return _collection(printer, term) or call(printer, function_path(op), term.args)
    if op.startswith("%%lambda%%"):
        return _closure(printer, term, wanted.bare)
    if op.startswith("%%apply%%"):
        return _application(printer, term)
    if op.startswith("%%choose%%"):
        exists = _definition(printer, term, term).args[0]
        return printer.quantifier(exists, "choose") if isinstance(exists, Binder) else None
    if op in printer.sorts.constructors:
        return _construction(printer, term, wanted.bare)
    if op.startswith("is-") and op[3:] in printer.sorts.constructors:
        subject = printer.expr(term.args[0])
        if _variant(printer, op[3:], subject.type.bare)[1]:
            return atom("true", BOOL)
        return Expr(f"{value(subject).at(Level.ATOM)} is {op.rpartition('/')[2]}", Level.COMPARE, BOOL)
    if "/?" in op:
        return _field(printer, term)
    if op == "array_index":
        index = printer.argument(term.args[5], INT)
        # What code reads from an array. `a[i]` in a specification goes through the view, a fact away.
        return atom(f"array_index({printer.text(term.args[4])}, {index.text})", smt_types(term.args[:2])[0])
    if op == "const_int":
        return atom(printer.paths.type(smt_types([term, term.args[0]])[0]), Type("usize"))
    return None


def _collection(printer: "Printer", term: Term) -> Expr | None:
    """The forms that Verus has a shorter spelling for."""
    op, args = term.op, term.args
    if op == VIEW:
        subject = printer.place(args[-1], view=True)
        if subject is not None:
            return subject
        result = Type("projection", smt_types(args[:2]), "vstd::view::View::V")
        return atom(
            f"{receiver(printer.expr(args[-1]))}@", printer.sst.resolve(result) if printer.sst else result
        )
    if op in (VEC_LEN, SLICE_LEN) and (snapshot := printer.place(args[-1], view=True)):
        return atom(f"{snapshot.text}.len()", NAT)
    if op == SEQ_INDEX:
        return atom(
            f"{_container(printer, args[2])[0]}[{printer.argument(args[3], INT).text}]",
            smt_types(args[:2])[0],
        )
    if op == "vstd!slice.spec_slice_index.?":
        subject = printer.place(args[2], view=True) or printer.expr(args[2])
        return atom(f"{receiver(subject)}[{printer.argument(args[3], INT).text}]", smt_types(args[:2])[0])
    if op == SEQ_LEN:
        container, kind = _container(printer, args[2])
        # `v.len()` is another function than `v@.len()`, so it would not match under a quantifier.
        if kind == VEC and not term.free and not printer.verbatim and not _mentions_name(printer, args[2]):
            return atom(f"{container}.len()", Type("usize"))
        return atom(f"{container}{'@' * bool(kind)}.len()", NAT)
    if op == "vstd!seq.Seq.add.?":
        left, right = (value(printer.expr(arg)) for arg in args[2:])
        return infix(left, "+", right, Level.SUM, Type(SEQ, smt_types(args[:2])))
    if op == "vstd!iset.ISet.contains.?" and (inner := unwrapped(args[2])).op.endswith(".to_iset.?"):
        element = printer.argument(args[3], smt_types(args[:2])[0])
        return atom(f"{receiver(printer.expr(inner.args[-1]))}.contains({element.text})", BOOL)
    if op.startswith("vstd!map.") and op.endswith(".index.?"):
        key, held = smt_types(args[:4])
        return atom(f"{receiver(printer.expr(args[4]))}[{printer.argument(args[5], key).text}]", held)
    return None


def _mentions_name(printer: "Printer", term: Term) -> bool:
    while term.args and term not in printer.names:
        if any(unwrapped(arg) in printer.names for arg in term.args[:-1]):
            return True
        term = term.args[-1]
    return term in printer.names


def _container(printer: "Printer", sequence: Term) -> tuple[str, str]:
    """A sequence as a receiver: the vector itself if it is a vector's view, and then the vector's kind."""
    written, inner = printer.expr(sequence), unwrapped(sequence)
    kind = smt_types(inner.args[:2])[0].bare.name if inner.op == VIEW else ""
    if kind in _INDEXED and written.text.endswith("@") and written.level is Level.ATOM:
        return written.text[:-1], kind
    return receiver(written), ""


def call(printer: "Printer", path: str, args: tuple[Term, ...]) -> Expr:
    count = next((n for n, arg in enumerate(args) if printer.sorts.of(arg) not in ("Dcr", "Type")), len(args))
    signature = printer.sst.signature(path) if printer.sst else _guess(path, count // 2, len(args) - count)
    if signature is None or is_model_of_std(path) or len(signature.parameters) != len(args) - count:
        raise Unsayable(path)
    types = dict(zip(signature.type_parameters, smt_types(args[:count]), strict=False))

    def concrete(type_: Type) -> Type:
        return printer.sst.resolve(type_.with_parameters(types)) if printer.sst else type_

    given = [
        (arg, concrete(t))
        for arg, (n, t) in zip(args[count:], signature.parameters, strict=True)
        if n != "no%param"
    ]
    result, name = concrete(signature.result), METHODS.get(path) or path.rpartition("::")[2]
    if "%" in name:
        raise Unsayable(path)
    if given and (signature.is_method or path in METHODS):
        subject = printer.expr(*given[0])
        subject = coerced(subject, given[0][1].bare) if given[0][1].bare.is_integer else subject
        callee, given = f"{receiver(subject)}.{name}", given[1:]
    else:
        callee = printer.paths.callee(signature, types, result)
    listed = ", ".join(printer.argument(*pair).text for pair in given)
    return atom(callee if signature.is_constant else f"{callee}({listed})", result)


def is_model_of_std(path: str) -> bool:
    """How vstd models the standard library, such as the iterator of a `for` loop, is not for users."""
    return path.startswith("vstd::std_specs::") and path not in METHODS


def _guess(path: str, generics: int, arity: int) -> Signature:
    """A signature for a log that came without its SST."""
    owner = path.split("::")[-2] if "::" in path else ""
    is_method = (owner.startswith("impl&%") or owner[:1].isupper()) and not path.endswith("::new")
    parameters = (("", UNKNOWN),) * arity
    return Signature(
        path if is_method or "%" not in path else path.rpartition("::")[2],
        None,
        "spec",
        (),
        parameters,
        UNKNOWN,
        is_method,
        False,
        "Static",
    )


def _variant(printer: "Printer", constructor: str, type_: Type) -> tuple[Variant | None, bool, Type]:
    """A constructor's variant at a type's arguments, whether it is the only one, and the type."""
    sort, _, name = constructor.partition("/")
    if sort.startswith("tuple%"):
        arity = len(printer.sorts.constructors[constructor].selectors)
        args = type_.args if type_.name == "tuple" else (UNKNOWN,) * arity
        return Variant(tuple((str(n), arg) for n, arg in enumerate(args)), "Tuple"), True, Type("tuple", args)
    path = rust_path(sort)
    datatype = printer.sst.datatype(path) if printer.sst else None
    if datatype is None or name not in datatype.variants:
        return None, path.endswith(f"::{name}"), Type(path)
    args = type_.args if type_.name == path else (UNKNOWN,) * len(datatype.type_parameters)
    values, variant = dict(zip(datatype.type_parameters, args, strict=False)), datatype.variants[name]
    assert printer.sst is not None
    fields = tuple((field, printer.sst.resolve(t.with_parameters(values))) for field, t in variant.fields)
    return replace(variant, fields=fields), datatype.is_struct, Type(path, args)


def _field(printer: "Printer", term: Term) -> Expr:
    constructor, _, name = term.op.partition("/?")
    subject = printer.expr(term.args[0])
    variant, is_struct, _ = _variant(printer, constructor, subject.type.bare)
    type_ = dict(variant.fields).get(name, UNKNOWN) if variant else UNKNOWN
    if is_struct:
        return atom(f"{receiver(subject)}.{name}", type_)
    return atom(f"{receiver(subject)}->{constructor.rpartition('/')[2]}_{name}", type_)


def _construction(printer: "Printer", term: Term, wanted: Type) -> Expr:
    variant, is_struct, type_ = _variant(printer, term.op, wanted)
    fields = variant.fields if variant else (("", UNKNOWN),) * len(term.args)
    parts = [printer.argument(arg, field) for arg, (_, field) in zip(term.args, fields, strict=True)]
    listed = ", ".join(part.text for part in parts)
    if type_.name == "tuple":
        return atom(f"({listed}{',' * (len(parts) == 1)})", Type("tuple", tuple(part.type for part in parts)))
    name = term.op.rpartition("/")[2]
    if not type_.name.startswith(("core::option::", "core::result::")):
        name = printer.paths.item(type_.name) + ("" if is_struct else f"::{name}")
    if variant and variant.style == "Braces":
        named = ", ".join(f"{field}: {part.text}" for (field, _), part in zip(fields, parts, strict=True))
        return Expr(f"({name} {{ {named} }})", Level.ATOM, type_)
    return atom(f"{name}({listed})" if parts or (variant and variant.style == "Parens") else name, type_)


def _definition(printer: "Printer", closure: Term, application: Term) -> Term:
    """The axiom of a closure or a `choose`, at an application of it."""
    axiom = printer.axioms.closure(closure.op)
    if not isinstance(axiom, Binder):
        raise Unsayable(closure.op)
    given = closure.args if application is closure else (*closure.args, *application.args[1:])
    return substitute(axiom.body, dict(zip(axiom.variables, given, strict=False)))


def is_writable_closure(printer: "Printer", symbol: str) -> bool:
    """Verus tells closures apart by their shape. None that we write has that of one with a `let`,
    or of one that generic code builds around another."""
    axiom = printer.axioms.closure(symbol)
    if not isinstance(axiom, Binder) or printer.axioms.binds_locals(symbol):
        return False
    return not any(term.op.startswith("%%apply%%") for term in subterms(axiom.body.args[1]))


def _closure(printer: "Printer", term: Term, wanted: Type) -> Expr:
    axiom = printer.axioms.closure(term.op)
    if not isinstance(axiom, Binder) or (printer.sst and wanted.name != "fn"):
        raise Unsayable("a closure whose type is not known")
    parameters = axiom.variables[len(term.args) :]
    *types, result = wanted.args if wanted.name == "fn" else (UNKNOWN,) * (len(parameters) + 1)
    inner = printer.with_names({})
    inner.verbatim = True
    declared = inner.bind(parameters, [source_name(parameter.op) for parameter in parameters], types)
    body = inner.argument(_definition(printer, term, term).args[1], result)
    suffix = result.name if body.type.name == "literal" and result.is_integer else ""
    return Expr(f"|{declared}| {body.text}{suffix}", Level.OPEN, wanted)


def _application(printer: "Printer", term: Term) -> Expr:
    function = unwrapped(term.args[0])
    if function.op.startswith("%%lambda%%") and function not in printer.names:
        return printer.expr(_definition(printer, function, term).args[1])
    callee = value(printer.expr(function))
    *types, result = callee.type.args if callee.type.name == "fn" else (UNKNOWN,) * len(term.args)
    listed = ", ".join(printer.argument(*pair).text for pair in zip(term.args[1:], types, strict=True))
    return atom(f"{callee.text if callee.text.isidentifier() else f'({callee.text})'}({listed})", result)
