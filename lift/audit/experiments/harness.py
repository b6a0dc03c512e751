"""Add to a program the tests that call its functions and their mutants, and a count of their steps."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from importlib.resources import files

from lift import limits
from lift.audit.evaluation.samples import Samples
from lift.audit.experiments.mutants import erasures
from lift.audit.experiments.rust import arguments_of, binding, call_of, module_end, printed_outputs
from lift.audit.experiments.trials import Trials
from lift.tasks.model import splice
from lift.tasks.stubs import Edit
from lift.verus.programs import Program
from lift.verus.source import Function, Source

#: A function's number, and 0 for its test or else the number of a mutant.
Piece = tuple[int, int]

# Verus's own pass has this `cfg`, so it never sees what is added.
_HIDDEN = "#[cfg(not(verus_keep_ghost_body))]"
_STEP = f" {_HIDDEN} crate::vcot_runner::step(); "
_TEST = """
{hidden}
#[test]
fn vcot_call_{number:06}() {{
    {aliases}
    crate::vcot_runner::run({number}, &{mutants}, {count}, {steps}, |vcot_body, vcot_input| {{
        {binding}
        let vcot_result = match vcot_body {{ {calls} }};
        {printed}
    }});
}}
"""


@dataclass(frozen=True)
class Order:
    """What to run of one function."""

    trials: Trials
    inputs: Sequence[Samples]
    mutations: Sequence[Edit]


def with_harness(
    program: Program, sources: Mapping[str, Source], orders: Sequence[Order], without: Collection[Piece]
) -> tuple[Program, dict[tuple[str, int], Piece]]:
    """Return the program with its tests, and the piece that each added line belongs to."""
    added = defaultdict[str, list[tuple[int, str, Piece | None]]](list)
    for source in sources.values():
        added[source.path] += [(at, _STEP, None) for f in source.functions for at in _step_places(source, f)]
    for number, order in enumerate(orders):
        assert order.trials.contract.written is not None
        source, function = order.trials.contract.written
        if (number, 0) in without:
            continue
        bodies = [body for body in range(1, len(order.mutations) + 1) if (number, body) not in without]
        common = erasures(source, function) if bodies else []
        common += [(at, at, _STEP) for at in _step_places(source, function)]
        for body in bodies:
            copy = _copy(source, function, f"vcot_{number}_{body}", [*common, order.mutations[body - 1]])
            added[source.path].append((function.end, copy, (number, body)))
        added[source.path].append((module_end(source, function), _test(number, order, bodies), (number, 0)))
    runner = files(__package__).joinpath("runner.rs").read_text(encoding="utf-8")
    added[program.root].append((len(program.files[program.root]), f"\n{runner}", None))
    texts, pieces = dict[str, str](), dict[tuple[str, int], Piece]()
    for file, own in added.items():
        text, more = program.files[file], 0
        own.sort(key=lambda each: each[:2])
        for offset, new, piece in own:
            first = text.count("\n", 0, offset) + more + 2 if piece else 0
            pieces |= {(file, first + line): piece for line in range(new.count("\n") - 1) if piece}
            more += new.count("\n")
        texts[file] = splice(text, ((offset, offset, new) for offset, new, _ in own))
    return program.with_files(texts), pieces


def _step_places(source: Source, function: Function) -> Iterator[int]:
    """Yield the start of a body and of each loop in it, where that is before any other statement."""
    is_counted = function.mode == "exec" and "const" not in function.modifiers
    for block in function.body.walk() if function.body and is_counted else ():
        has_header = source.text[block.start + 1 : block.end].lstrip().startswith(("#!", "hide"))
        if block.role in ("body", "loop") and block.braced and not block.ghost and not has_header:
            yield block.start + 1


def _copy(source: Source, function: Function, name: str, edits: Sequence[Edit]) -> str:
    assert function.body is not None
    start = function.body.start
    body = splice(source[function.body], ((first - start, last - start, new) for first, last, new in edits))
    rest = source.text[(function.generics or function.params).start : function.signature.end]
    return f"\n{_HIDDEN} pub(crate) {'unsafe ' * ('unsafe' in function.modifiers)}fn {name}{rest} {body}\n"


def _test(number: int, order: Order, mutants: Sequence[int]) -> str:
    trials, contract = order.trials, order.trials.contract
    inputs, outputs = ([shape for _, shape in slots] for slots in (trials.inputs, trials.outputs))
    arms = (f"{index} => {arguments_of(each, inputs)}," for index, each in enumerate(order.inputs))
    calls = (f"{body} => {call_of(contract, inputs, f'vcot_{number}_{body}')}," for body in mutants)
    return _TEST.format(
        hidden=_HIDDEN,
        number=number,
        aliases="".join(f"type {name} = {type_.name};" for name, type_ in trials.types.items()),
        mutants=list(mutants),
        count=len(order.inputs),
        steps=limits.RUN_STEPS,
        binding=binding(inputs, f"match vcot_input {{ {' '.join(arms)} _ => ::std::unreachable!() }}"),
        calls=f"{' '.join(calls)} _ => {call_of(contract, inputs)}",
        printed=printed_outputs(contract, outputs),
    )
