"""Write samples as Rust, and read them back from the JSON that the written code prints."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import count

from lift.audit.contracts import Contract
from lift.audit.evaluation.samples import Built, Sample
from lift.audit.experiments.shapes import Shape, shown
from lift.audit.values import STRINGS
from lift.verus.source import Function, Source
from lift.verus.types import VEC


def module_end(source: Source, function: Function) -> int:
    """Return where a test of a function can stand: at the end of its module."""
    around = (i for i in source.items if i.kind == "mod" and i.start <= function.start < i.end)
    module = max(around, key=lambda item: item.start, default=None)
    return module.end - 1 if module else len(source.text)


def can_be_called(contract: Contract) -> bool:
    """Tell whether a test can name a function. One in a trait or inside another function it cannot."""
    source, function = contract.written or (None, None)
    if not source or not function or (function.owner and function.owner.trait):
        return False
    return not any(each.start < function.start < each.end for each in source.functions)


def arguments_of(samples: Sequence[Sample], shapes: Sequence[Shape]) -> str:
    """Return a tuple of owned values for `binding`."""
    return f"({''.join(f'{_owned(*pair)}, ' for pair in zip(samples, shapes, strict=True))})"


def binding(shapes: Sequence[Shape], arguments: str) -> str:
    """Return the statement that puts a tuple of arguments in `vcot_0` and so on."""
    return f"let ({''.join(f'mut vcot_{index}, ' for index in range(len(shapes)))}) = {arguments};"


def call_of(contract: Contract, shapes: Sequence[Shape], name: str = "") -> str:
    """Return a call on `vcot_0` and so on: of a function, or of the one beside it that has this `name`."""
    assert contract.written is not None
    source, function = contract.written
    callee = f"<{function.owner.self_type}>::" if function.owner else ""
    signs = (
        "&mut " if argument.type.name == "&mut" else "&" * (shape.type.name == "&")
        for argument, shape in zip(contract.arguments, shapes, strict=True)
    )
    call = f"{callee}{name or function.name}({', '.join(f'{sign}vcot_{n}' for n, sign in enumerate(signs))})"
    return f"unsafe {{ {call} }}" if "unsafe" in function.modifiers or function in source.assumed else call


def printed_outputs(contract: Contract, shapes: Sequence[Shape]) -> str:
    """Return an expression for `vcot_result` and the changed arguments as a JSON list."""
    changed = (n for n, argument in enumerate(contract.arguments) if argument.type.name == "&mut")
    given = ["vcot_result"] * bool(contract.result) + [f"vcot_{n}" for n in changed]
    return _joined([_printed(text, shape, count()) for text, shape in zip(given, shapes, strict=True)])


def read_sample(value: object, shape: Shape) -> Sample:
    """Raise a TypeError or a LookupError if some JSON does not have the shape."""
    if isinstance(value, int) and not (shape.element or shape.variants):
        return value
    if not isinstance(value, list):
        raise TypeError(value)
    if shape.element:
        return tuple(read_sample(each, shape.element) for each in value)
    variant = list(shape.variants)[value[0]]
    fields = zip(value[1:], shape.variants[variant].values(), strict=True)
    return Built(variant, tuple(read_sample(*pair) for pair in fields))


def _owned(sample: Sample, shape: Shape) -> str:
    """An expression for the value, or for what it refers to."""

    def inner(each: Sample, own: Shape) -> str:
        return f"&*Box::leak(Box::new({_owned(each, own)}))" if own.type.name == "&" else _owned(each, own)

    if isinstance(sample, Built):
        return shape.written(
            sample.variant, list(map(inner, sample.fields, shape.variants[sample.variant].values()))
        )
    if shape.kind.name in STRINGS:
        return f"{shown(sample, shape)}.to_string()"
    if isinstance(sample, tuple) and shape.element:
        macro = "::std::vec!" if shape.kind.name in (VEC, "slice") else ""
        return f"{macro}[{', '.join(inner(each, shape.element) for each in sample)}]"
    return shown(sample, shape) + shape.kind.name * shape.kind.is_integer


def _printed(value: str, shape: Shape, names: Iterator[int]) -> str:
    """An expression for the value as JSON."""
    if shape.element:
        each, walk = f"vcot_each{next(names)}", "chars" if shape.kind.name in STRINGS else "iter"
        item = _printed(each, shape.element, names)
        loop = f'for {each} in {value}.{walk}() {{ vcot_list += &{item}; vcot_list += ","; }}'
        return f"{{ let mut vcot_list = String::new(); {loop} {_BRACKETED} }}"
    arms = []
    for index, (variant, fields) in enumerate(shape.variants.items()):
        own: Mapping[str, Shape] = {f"vcot_part{next(names)}": inner for inner in fields.values()}
        parts = [f'"{index}"', *(_printed(name, inner, names) for name, inner in own.items())]
        arms.append(f"{shape.written(variant, list(own))} => {_joined(parts)}")
    if arms:
        return f"match &{value} {{ {', '.join(arms)} }}"
    is_letter = shape.kind.name == "char"
    return (
        f"({value}.to_string().chars().next().unwrap() as u32).to_string()"
        if is_letter
        else f"{value}.to_string()"
    )


_BRACKETED = """format!("[{}]", vcot_list.trim_end_matches(','))"""


def _joined(parts: Sequence[str]) -> str:
    return f'format!("[{",".join(["{}"] * len(parts))}]", {", ".join(parts)})'
