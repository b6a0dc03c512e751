"""Compile a program, and see what its functions return on given arguments.

The program is confined, since code that Verus has not checked can run in many ways, such as a `Drop`. A
function is still run only if Verus has checked what it calls by name, as its results are taken for right.
"""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from itertools import count

from lift.audit.case import Case
from lift.audit.contracts import Contract
from lift.audit.samples import Built, Sample, Shape, shown
from lift.audit.sampling import Slot
from lift.audit.values import STRINGS
from lift.confinement import Access, why_code_may_not_run
from lift.limits import RUN_SECONDS
from lift.scratch import scratch
from lift.tasks.model import splice
from lift.verus.file_runs import compile_tests
from lift.verus.process import Budget, run_limited
from lift.verus.programs import Program
from lift.verus.source import Function, Source
from lift.verus.types import VEC

#: A function, what it takes and gives, and the arguments of each call.
Calls = tuple[Contract, Sequence[Slot], Sequence[Slot], Sequence[Sequence[Sample]]]

_RESULTS = "results.jsonl"
# Verus compiles without this `cfg`, so its own pass never sees the test.
_TEST = """
#[cfg(not(verus_keep_ghost_body))]
#[test]
fn vcot_call_{number}() {{
    use ::std::io::Write;
    let mut vcot_file = ::std::fs::OpenOptions::new().append(true).create(true).open("{results}").unwrap();
    {body}
}}
"""


def obstacle(contract: Contract) -> str:
    """Why a function is not run, if it is not."""
    case = contract.case
    source, function = contract.written or (None, None)
    if not case.may_run:
        return f"it cannot be confined here ({why})" if (why := why_code_may_not_run()) else "running is off"
    if case.program.is_cargo:
        return "it is part of a Cargo package"
    if not source or not function or function in source.templates or place_of_test(contract) is None:
        return "a macro or a trait defines it"
    if not contract.is_proved:
        return "Verus has not proved it"
    if any(re.search(r"\bverus_keep_ghost_body\b", text) for text in case.program.files.values()):
        return "the program compiles other code than Verus checks"
    called, waiting = set[str](), [contract.logged.path]
    while waiting:
        if (path := waiting.pop()) not in called and (logged := case.logged.get(path)):
            called.add(path)
            signature = logged.sst.signature(path)
            if path in case.unproved or (signature and signature.kind == "TraitMethodDecl"):
                return f"it rests on `{path.rpartition('::')[2]}`, whose body Verus does not check"
            if case.fails(path):
                return f"it rests on `{path.rpartition('::')[2]}`, which does not verify"
            waiting += logged.exec_calls
    return ""


def results(case: Case, wanted: Sequence[Calls]) -> dict[tuple[int, int], tuple[Sample, ...]]:
    """What was given back, by the numbers of the function and the call. A call that fails has no entry."""
    assert case.run is not None
    program = case.run.program
    edits: dict[str, list[tuple[int, int, str]]] = {}
    for number, calls in enumerate(wanted):
        file, offset = place_of_test(calls[0]) or ("", 0)
        test = _TEST.format(number=number, results=_RESULTS, body="\n    ".join(_calls(number, *calls)))
        edits.setdefault(file, []).append((offset, offset, test))
    tested = program.with_files(
        {file: splice(text, edits.get(file, ())) for file, text in program.files.items()}
    )
    lines, in_time = _run(tested)
    case.met_clock |= not in_time
    found = {}
    for line in lines:
        with suppress(ValueError, TypeError, LookupError):  # The program can write there too.
            number, call, *values = json.loads(line)
            if number in range(len(wanted)) and call in range(len(wanted[number][3])):
                pairs = zip(values, wanted[number][2], strict=True)
                found[number, call] = tuple(_read(value, shape) for value, (_, shape) in pairs)
    return found


def _run(program: Program) -> tuple[list[str], bool]:
    """The lines that it wrote, and whether it ended in time."""
    with scratch() as folder:
        if (binary := compile_tests(program, folder)) is None:
            return [], True
        (home := folder / "run").mkdir()
        command = [str(binary), "--test-threads=4", "vcot_call_"]
        finished = run_limited(command, home, Budget(RUN_SECONDS), Access((binary,), (home,)))
        path = home / _RESULTS
        lines = path.read_text(encoding="utf-8", errors="replace").splitlines() if path.is_file() else []
        return lines, finished.status is not None and not finished.too_large


def place_of_test(contract: Contract) -> tuple[str, int] | None:
    """The end of the function's module, outside `verus!`."""
    source, function = contract.written or (None, None)
    if not source or not function or (function.owner and function.owner.trait):
        return None
    return source.path, module_end(source, function)


def module_end(source: Source, function: Function) -> int:
    around = (i for i in source.items if i.kind == "mod" and i.start <= function.start < i.end)
    module = max(around, key=lambda item: item.start, default=None)
    return module.end - 1 if module else len(source.text)


def _calls(
    number: int,
    contract: Contract,
    inputs: Sequence[Slot],
    outputs: Sequence[Slot],
    calls: Sequence[Sequence[Sample]],
) -> Iterator[str]:
    changed = (n for n, argument in enumerate(contract.arguments) if argument in contract.changed)
    given = ["vcot_result"] * bool(contract.result) + [f"vcot_{n}" for n in changed]
    for call, samples in enumerate(calls):
        printed = (_printed(text, shape, count()) for text, (_, shape) in zip(given, outputs, strict=True))
        line = _joined([f'"{number}".to_string()', f'"{call}".to_string()', *printed])
        yield (
            f"{{ {call_on(contract, inputs, samples)}"
            f' vcot_file.write_all(({line} + "\\n").as_bytes()).unwrap(); }}'
        )


def call_on(contract: Contract, inputs: Sequence[Slot], samples: Sequence[Sample]) -> str:
    """Statements that put the arguments in `vcot_0` and so on, and the function's result in `vcot_result`."""
    assert contract.written is not None
    function = contract.written[1]
    name = f"<{function.owner.self_type}>::{function.name}" if function.owner else function.name
    lets, arguments = [], []
    for index, ((_, shape), sample) in enumerate(zip(inputs, samples, strict=True)):
        lets.append(f"let mut vcot_{index} = {_owned(sample, shape)};")
        sign = "&mut " if contract.arguments[index] in contract.changed else "&" * (shape.type.name == "&")
        arguments.append(f"{sign}vcot_{index}")
    return f"{' '.join(lets)} let vcot_result = {name}({', '.join(arguments)});"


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
        items = f"{value}.{walk}().map(|{each}| {_printed(each, shape.element, names)})"
        return f'format!("[{{}}]", {items}.collect::<Vec<String>>().join(","))'
    arms = []
    for index, (variant, fields) in enumerate(shape.variants.items()):
        own: Mapping[str, Shape] = {f"vcot_part{next(names)}": inner for inner in fields.values()}
        parts = [f'"{index}".to_string()', *(_printed(name, inner, names) for name, inner in own.items())]
        arms.append(f"{shape.written(variant, list(own))} => {_joined(parts)}")
    if arms:
        return f"match &{value} {{ {', '.join(arms)} }}"
    return f"({value}.to_string().chars().next().unwrap() as u32)" * (shape.kind.name == "char") + (
        ".to_string()" if shape.kind.name == "char" else f"{value}.to_string()"
    )


def _joined(parts: Sequence[str]) -> str:
    return f'format!("[{{}}]", [{", ".join(parts)}].join(","))'


def _read(value: object, shape: Shape) -> Sample:
    if not isinstance(value, list):
        if not isinstance(value, int):
            raise TypeError(value)
        return value
    if shape.element:
        return tuple(_read(each, shape.element) for each in value)
    variant = list(shape.variants)[value[0]]
    return Built(variant, tuple(map(_read, value[1:], shape.variants[variant].values())))
