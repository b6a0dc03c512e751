"""The programs that `vcot mask` is given."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lift.errors import VcotError
from lift.pipeline.inputs.gathering import gather
from lift.pipeline.inputs.reading import Named, read_input, with_flags
from lift.pipeline.lifting.manifest import count_lifted, lift_output_at, lifted_paths, read_lifted
from lift.tasks.credit import Corpus
from lift.tasks.masking import Subject
from lift.verus.inputs import Input


@dataclass(frozen=True)
class Supply:
    """The inputs of one corpus. They are read twice: to find their groups, and to cut them."""

    corpus: Corpus
    paths: Sequence[Path]
    flags: tuple[str, ...] = ()

    @cached_property
    def found(self) -> tuple[list[Input], list[VcotError]]:
        return gather([path for path in self.paths if not lift_output_at(path)])

    @cached_property
    def _lifts(self) -> list[Path]:
        return list(dict.fromkeys(top.resolve() for path in self.paths if (top := lift_output_at(path))))

    @property
    def count(self) -> int:
        return len(self.found[0]) + sum(map(count_lifted, self._lifts))

    def subjects(self, failures: list[VcotError]) -> Iterator[tuple[Named, Subject | VcotError]]:
        failures += self.found[1]
        for folder in self._lifts:
            for done in read_lifted(folder, failures):
                paths = {key: str(folder / path) for key, path in lifted_paths(done.lifted).items()}
                program = with_flags(done.lifted, self.flags)
                known = done.verus_version, done.z3_version, done.lifted_failures
                yield Named(done.name, paths), Subject(program, tuple(done.steps), *known)
        for item in self.found[0]:
            try:
                program, run = read_input(item, self.flags)
            except VcotError as error:
                yield Named(item.name), error
            else:
                recorded = (run.verus_version, run.z3_version, run.failures) if run else ()
                yield Named.of(item, program), Subject(program, (), *recorded)
