"""Spec functions, views and closures."""

from dataclasses import replace

from lift.chain.expressions import BOUND, Expr, Form, node
from lift.lifter.bind.scope import Scope
from lift.lifter.bind.typing import Unwritable, method, path, pinned, receiver, sized, value, view
from lift.smt.terms import Binder, Term, app, substitute, subterms, value_of
from lift.verus.encoding.axioms import Axioms
from lift.verus.encoding.building import is_boxed_truth
from lift.verus.encoding.library import (
    ARRAY_VIEW,
    ISET_CONTAINS,
    METHODS,
    NO_PARAMETER,
    SELF,
    SEQ_ADD,
    SEQ_INDEX,
    SEQ_LEN,
    SLICE_INDEX,
    SLICE_LEN,
    VEC_LEN,
    VIEW,
    collection_function,
    is_array_code,
    is_made_up,
    is_map_index,
    is_model_of_std,
    is_set_view,
    owner,
)
from lift.verus.encoding.ranges import REMAINING
from lift.verus.encoding.symbols import BOXED, TYPE_SORTS, Sense, decode, sense, unwrapped
from lift.verus.encoding.types import smt_type, smt_types
from lift.verus.sst import Signature
from lift.verus.types import BOOL, INT, NAT, SEQ, UNKNOWN, USIZE, VEC, Type

INDEXED = (VEC, "slice", "array")
#: The macros that make a collection of one element, each with the function that it applies to an empty one.
_SINGLETONS = (("seq", "push"), ("set", "insert"), ("iset", "insert"), ("map", "insert"), ("imap", "insert"))


def translate(scope: Scope, term: Term, wanted: Type) -> Expr | None:
    match sense(term):
        case Sense.CALL:
            found = _notation(scope, term) or call(scope, decode(term.op).path, term.args, term.op)
            return _by_key(found) if scope.paths.asks_by_key else found
        case Sense.CLOSURE:
            return _closure(scope, term, wanted)
        case Sense.APPLY:
            return _application(scope, term)
        case Sense.CALLABLE:
            types = scope.resolve(smt_types(term.args[1:3])[0])
            args = scope.argument(term.args[4], types), *(pinned(sized(scope.expr(r))) for r in term.args[5:])
            return method(scope.expr(term.args[3]), decode(term.op).name, BOOL, *args, origin=term.op)
        case Sense.ARRAY_INDEX:
            # Only a bare log shows it, since `a[i]` in a specification goes through the view, a fact away.
            array = _array_type(scope, term)
            args = value(scope.expr(term.args[4], array)), scope.argument(term.args[5], INT)
            at = value_of(unwrapped(term.args[5])) if args[0].form is Form.ARRAY else None
            if at is not None and 0 <= at < len(args[0].args) and not scope.verbatim:
                return args[0].args[at]
            if scope.paths.modules:
                raise Unwritable("a read of an array, as code has it")
            return node(Form.INDEX, _first_type(scope, term), "", receiver(args[0]), args[1])
        case Sense.STRING if written := scope.paths.strings().get(value_of(term.args[0]) or 0):
            return node(Form.LITERAL, Type("&", (Type("str"),)), written)
        case Sense.CONST_PARAMETER:
            return path(scope.paths.type(smt_type(term.args[0])), USIZE)
    return None


def _array_type(scope: Scope, term: Term) -> Type:
    return Type("array", (_first_type(scope, term), _first_type(scope, term, 1)))


def _first_type(scope: Scope, term: Term, skip: int = 0) -> Type:
    return scope.resolve(smt_types(term.args[2 * skip :][:2])[0])


def _notation(scope: Scope, term: Term) -> Expr | None:
    """The forms that Verus has a shorter spelling for."""
    op, args = term.op, term.args
    if op == VIEW:
        result = scope.resolve(Type("projection", smt_types(args[:2]), "vstd::view::View::V"))
        snapshot = scope.variable(args[-1], view=True)
        return snapshot or view(scope.expr(args[-1], _first_type(scope, term)), result)
    if op == ARRAY_VIEW and not scope.verbatim:
        array = _array_type(scope, term)
        return view(scope.expr(args[-1], array), Type(SEQ, array.args[:1]))
    if op in (VEC_LEN, SLICE_LEN) and (snapshot := scope.variable(args[-1], view=True)):
        return method(snapshot, "len", NAT, origin=SEQ_LEN)
    if op in (SEQ_INDEX, SLICE_INDEX):
        subject = _container(scope, args[2]) if op == SEQ_INDEX else scope.variable(args[2], view=True)
        subject = receiver(subject or scope.expr(args[2]))
        return node(Form.INDEX, _first_type(scope, term), "", subject, scope.argument(args[3], INT))
    if op == SEQ_LEN:
        # `v.len()` is another function than `v@.len()`, so it would not match under a quantifier.
        vector = None if scope.verbatim else _container(scope, args[2], VEC)
        if vector and not any(part.origin == BOUND for part in subterms(vector)):
            return method(vector, "len", USIZE, origin=VEC_LEN)
        return method(scope.expr(args[2]), "len", NAT, origin=op)
    if op == SEQ_ADD:
        type_ = Type(SEQ, (_first_type(scope, term),))
        return node(Form.INFIX, type_, "+", *(scope.argument(arg, type_) for arg in args[2:]), origin=op)
    if op == ISET_CONTAINS and is_set_view(inner := unwrapped(args[2])):
        element = scope.argument(args[3], _first_type(scope, term))
        return method(scope.expr(inner.args[-1]), "contains", BOOL, element, origin=op)
    if is_map_index(term):
        key = scope.argument(args[5], _first_type(scope, term))
        return node(Form.INDEX, _first_type(scope, term, 1), "", receiver(scope.expr(args[4])), key)
    return _singleton(scope, term)


def _by_key(expr: Expr) -> Expr:
    """Write `m.dom().contains(k)` as `m.contains_key(k)`, which Verus inlines to just that."""
    if (expr.form, expr.label) != (Form.METHOD, "contains") or not isinstance(expr.args[0].origin, str):
        return expr
    domain, key = expr.args
    is_domain = domain.form is Form.METHOD and collection_function(app(str(domain.origin))) == "dom"
    is_map = is_domain and domain.args[0].type.name.endswith("Map")
    return (
        node(Form.METHOD, BOOL, "contains_key", domain.args[0], key, origin=expr.origin) if is_map else expr
    )


def _singleton(scope: Scope, term: Term) -> Expr | None:
    """`seq![x]`, `map![k => v]` and the like, in a function whose author uses that macro."""
    if not (function := collection_function(term)):
        return None
    macro = decode(term.op).path.split("::")[1]
    if (macro, function) not in _SINGLETONS or macro not in scope.paths.macros:
        return None
    empty, *parts = (arg for arg in term.args if scope.sorts.of(arg) not in TYPE_SORTS)
    if collection_function(unwrapped(empty)) != "empty":
        return None
    type_ = call(scope, decode(term.op).path, term.args, term.op).type
    written = (scope.argument(part, _first_type(scope, term, n), told=False) for n, part in enumerate(parts))
    return node(Form.CALL, type_, "", path(f"{macro}!"), *written, origin=term.op)


def _container(scope: Scope, sequence: Term, *kinds: str) -> Expr | None:
    """The vector, slice or array whose view a sequence is written as."""
    written, inner = scope.expr(sequence), unwrapped(sequence)
    is_view = inner.op == written.origin == VIEW and _first_type(scope, inner).bare.name in (kinds or INDEXED)
    return written.args[0] if is_view else None


def call(scope: Scope, function: str, args: tuple[Term, ...], origin: str) -> Expr:
    generics = next((n for n, arg in enumerate(args) if scope.sorts.of(arg) not in TYPE_SORTS), len(args))
    signature = scope.sst.signature(function) if scope.sst else _guess(function, len(args) - generics)
    name = METHODS.get(function) or function.rpartition("::")[2]
    is_hidden = is_model_of_std(function) and not scope.models and function != REMAINING
    if signature is None or is_hidden or is_made_up(name):
        raise Unwritable(function)
    if len(signature.parameters) != len(args) - generics:
        raise Unwritable(function)
    types = dict(zip(signature.type_parameters, map(scope.resolve, smt_types(args[:generics])), strict=False))
    pairs = zip(args[generics:], signature.parameters, strict=True)
    given = [(arg, type_) for arg, (parameter, type_) in pairs if parameter != NO_PARAMETER]
    is_method = bool(given) and (function in METHODS or (signature.is_method and scope.paths.sees(signature)))
    # Rust infers the type arguments from left to right. An argument that shows a new one must tell its type.
    inferred: set[str] = set()
    written: list[Expr] = []
    for arg, declared in given:
        shown = parameters_fixed_by(declared)
        type_, is_receiver = scope.resolve(declared.with_parameters(types)), is_method and not written
        told = shown <= inferred and not is_receiver
        written.append(scope.argument(arg, type_.bare if is_receiver else type_, told))
        inferred |= shown
    result = scope.resolve(signature.result.with_parameters(types))
    # A parameter of the form `impl Fn(int) -> A` is inferred, and so is what it mentions.
    is_inferred = inferred >= set(types) or any(is_made_up(name) and name != SELF for name in types)
    if is_method and name == "view" and len(written) == 1 and is_inferred:  # `@` is short for any such method
        return node(Form.POSTFIX, result, "@", receiver(written[0]), origin=origin)
    hidden = [
        key for key in types if is_method and not (is_inferred or key in parameters_fixed_by(given[0][1]))
    ]
    # A method takes only its own type arguments. To give those of its trait takes a path.
    of_trait = scope.sst.trait_parameters(signature.trait) + 1 if scope.sst and SELF in types else 0
    if is_method and set(hidden).isdisjoint(list(types)[:of_trait]):
        turbofish = scope.paths.turbofish([types[key] for key in hidden])
        return method(written[0], name + turbofish, result, *written[1:], origin=origin)
    if is_method:
        written[0] = scope.argument(given[0][0], scope.resolve(given[0][1].with_parameters(types)))
    callee = path(scope.paths.callee(signature, types, result, is_inferred=is_inferred), result)
    return callee if signature.is_constant else node(Form.CALL, result, "", callee, *written, origin=origin)


def lemma_call(scope: Scope, qid: str, values: tuple[Term, ...]) -> Expr:
    """A call to the broadcast lemma that a quantifier states."""
    if (lemma := scope.axioms.lemma(qid)) is None:
        raise Unwritable(qid)
    return call(scope, lemma, values, "")


def parameters_fixed_by(declared: Type) -> set[str]:
    """The type parameters that a value of a type fixes."""
    if declared.name == "projection":
        return set()
    return (
        {declared.label}
        if declared.name == "param"
        else set().union(*map(parameters_fixed_by, declared.args))
    )


def _guess(function: str, arity: int) -> Signature:
    """A signature for a log that came without its SST."""
    holder, is_in_impl = owner(function)
    is_method = is_in_impl or (holder.count("::") > 1 and holder.startswith("vstd::"))
    is_method &= not function.endswith("::new")
    parameters = (("", UNKNOWN),) * arity
    return Signature(function, None, "spec", (), parameters, UNKNOWN, is_method, False, "Static")


def definition(scope: Scope, closure: Term, application: Term) -> Term:
    """The axiom of a closure or a `choose`, at an application of it."""
    axiom = scope.axioms.closure(closure.op)
    if not isinstance(axiom, Binder):
        raise Unwritable(closure.op)
    given = closure.args if application is closure else (*closure.args, *application.args[1:])
    return substitute(axiom.body, dict(zip(axiom.variables, given, strict=False)))


def is_writable_closure(axioms: Axioms, symbol: str) -> bool:
    """Verus tells closures apart by their shape. None that we write has that of one with a `let` or
    a quantifier, or that reads an array as code does."""
    axiom = axioms.closure(symbol)
    if not isinstance(axiom, Binder) or axioms.binds_locals(symbol) or axiom.body.quantified:
        return False
    return not any(map(is_array_code, subterms(axiom.body)))


def is_nested_choice(axioms: Axioms, symbol: str) -> bool:
    """Whether a `choose` has a quantifier in its condition. Written again, it may pick another value."""
    axiom = axioms.closure(symbol)
    binders = (term for term in subterms(*axiom.args[:1]) if isinstance(term, Binder)) if axiom else ()
    return any(binder.body.quantified for binder in binders)


def calls_another(axioms: Axioms, closure: str) -> bool:
    """Whether a closure calls one that it has captured. It reads badly outside the code that built it."""
    axiom = axioms.closure(closure)
    return axiom is not None and any(sense(t) is Sense.APPLY for t in subterms(axiom.args[0].args[1]))


def is_quantified_closure(axioms: Axioms, symbol: str) -> bool:
    """Whether it is like the `|y| exists|x| s.contains(x) && y == f(x)` of `s.map(f)`.

    Written again in the same shape it is the same closure, so to apply it names that very quantifier. In
    another shape it only has an equal value, which is why such a closure is written nowhere but in a call.
    """
    axiom = axioms.closure(symbol)
    if not isinstance(axiom, Binder) or not axiom.body.quantified or axiom.body.op != "=":
        return False
    return is_boxed_truth(axiom.body.args[1]) and axioms.chained_operands(symbol) is not None


def _closure(scope: Scope, term: Term, wanted: Type, *, is_called: bool = False) -> Expr:
    axiom = scope.axioms.closure(term.op)
    if not isinstance(axiom, Binder) or (scope.sst and wanted.name != "fn"):
        raise Unwritable("a closure whose type is not known")
    if scope.models and not is_called and is_quantified_closure(scope.axioms, term.op):
        raise Unwritable("a closure with a quantifier")
    parameters = axiom.variables[len(term.args) :]
    *types, result = wanted.args if wanted.name == "fn" else (UNKNOWN,) * (len(parameters) + 1)
    hints = ["x" if (symbol := decode(parameter.op)).generated else symbol.name for parameter in parameters]
    inner = replace(
        scope.binding(parameters, hints, types),
        verbatim=True,
        chains=is_called and scope.axioms.binds_locals(term.op),
    )
    body = inner.argument(definition(scope, term, term).args[1], result, told=False)
    return node(Form.BINDER, wanted, "", *(inner.declaration(inner.names[p]) for p in parameters), body)


def _application(scope: Scope, term: Term) -> Expr:
    function = unwrapped(term.args[0])
    if sense(function) is Sense.CLOSURE and function not in scope.names:
        if scope.models and is_quantified_closure(scope.axioms, function.op):
            return _called(scope, function, term, BOOL)
        if scope.verbatim:
            raise Unwritable("a closure that is called inside another")
        body = scope.expr(definition(scope, function, term).args[1])
        is_kept = scope.models and is_writable_closure(scope.axioms, function.op)
        return _called(scope, function, term, value(body).type) if is_kept else body
    callee = scope.value(function)
    *types, result = callee.type.args if callee.type.name == "fn" else (UNKNOWN,) * len(term.args)
    args = (scope.argument(*pair) for pair in zip(term.args[1:], types, strict=True))
    return node(Form.CALL, result, "", callee, *args, origin=term.op)


def _called(scope: Scope, closure: Term, application: Term, result: Type) -> Expr:
    """A call to a closure that has no name yet, as a trigger may need it."""
    args = [pinned(scope.value(arg)) for arg in application.args[1:]]
    # It is written the same under any step's variables, so that one name serves all its calls.
    outer = replace(scope, names={}) if scope.names.keys().isdisjoint(subterms(closure)) else scope
    callee = _closure(outer, closure, Type("fn", (*(arg.type for arg in args), result)), is_called=True)
    if not _has_shape(scope, callee, closure):
        raise Unwritable("a closure that Verus would give another shape")
    return node(Form.CALL, result, "", callee, *args, origin=application.op)


def _has_shape(scope: Scope, written: Expr, closure: Term) -> bool:
    """Whether it has the closure's chains and casts, and compares in their boxes what the closure does."""
    parts, terms = list(subterms(written)), list(subterms(definition(scope, closure, closure).args[1]))
    operands = sum(len(part.args) for part in parts if part.form is Form.CHAIN)
    has_cast = any(part.form is Form.CAST and part.type != INT for part in parts)
    sides = [
        side for t in terms if t.op == "=" and t.free for side in t.args if scope.sorts.of(side) == BOXED
    ]
    compared = [{side.type for side in part.args} for part in parts if sides and part.label in ("==", "!=")]
    # A captured value stays in its box only in generic code.
    is_generic = all(type_.name == "param" for types in compared for type_ in types)
    return (
        operands == scope.axioms.chained_operands(closure.op)
        and (not has_cast or any(sense(term) is Sense.CAST for term in terms))
        and all(len(types) == 1 for types in compared)
        and (is_generic or all(side.free for side in sides))
    )
