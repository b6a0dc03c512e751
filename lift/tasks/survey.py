"""A program's blocks in all its files, and which lemmas need their contracts."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Set
from dataclasses import dataclass

from lift.limits import LARGE_PROGRAM_CHARACTERS
from lift.tasks.blocks import Blocks, LemmaCuts, find_blocks
from lift.tasks.model import Cut
from lift.tasks.regions import Regions
from lift.tasks.scope import checked_functions
from lift.verus.programs import Program
from lift.verus.source import Function, Source, parsed, walk


@dataclass(frozen=True)
class Survey:
    blocks: Mapping[str, Blocks]  # of each file that has any
    lemmas: Mapping[Cut, LemmaCuts]  # by the cut that keeps the contract
    calls: Mapping[Cut, list[tuple[str, int]]]  # the file and offset of each mention outside the lemma
    by_function: bool
    sources: Mapping[str, Source]
    checked: Set[Function]  # the functions that Verus checks under the program's flags

    def units(self, file: str) -> list[Cut]:
        """The blocks that `ratio` and `loc` choose from, in source order. None overlaps another.

        A long lemma, or a theorem that nothing calls, counts as its runs of statements. So does any
        lemma in a program that is cut by function.
        """
        units = list(self.blocks[file].inline)
        for lemma in self.blocks[file].lemmas:
            is_split = len(lemma.runs) > 1 and (
                self.by_function or lemma.is_long or not self.calls[lemma.body]
            )
            units += lemma.runs if is_split else [lemma.body]
        return sorted(units, key=lambda cut: cut.start)

    def all_units(self) -> list[Cut]:
        return [unit for file in self.blocks for unit in self.units(file)]

    def without_unused_contracts(self, cuts: Iterable[Cut]) -> list[Cut]:
        """Remove the contract too of each lemma whose calls are all removed.

        A lemma keeps it unless some contract that stays leads to a call of it. Otherwise, as in lemmas that
        call only each other, that contract is what there is to prove.
        """
        cuts = list(cuts)
        removed = Regions.of_cuts(cuts)
        unneeded = {
            cut
            for cut in cuts
            if self.calls.get(cut)
            and self.lemmas[cut].whole
            and all(removed.cover(file, at, at + 1) for file, at in self.calls[cut])
        }
        kept = set(unneeded)
        while True:
            inside = Regions.of_cuts(kept)
            reached = {c for c in kept if not all(inside.cover(f, at, at + 1) for f, at in self.calls[c])}
            if not reached:
                return [(cut in unneeded - kept and self.lemmas[cut].whole) or cut for cut in cuts]
            kept -= reached


def is_cut_by_function(program: Program) -> bool:
    text = program.files[program.root].removeprefix("\ufeff").replace("\r\n", "\n")
    return len(program.files) > 1 or len(text) > LARGE_PROGRAM_CHARACTERS


def survey(program: Program) -> Survey:
    sources = {
        file: parsed(text, file) for file, text in sorted(program.files.items()) if file.endswith(".rs")
    }
    checked = checked_functions(program, sources)
    found = {file: find_blocks(source, file, checked) for file, source in sources.items()}
    blocks = {file: own for file, own in found.items() if own.all()}
    lemmas = {lemma.body: lemma for own in blocks.values() for lemma in own.lemmas}
    names = {cut.function for cut in lemmas}
    mentions = defaultdict(list)
    for file, source in sources.items():
        for node in walk(source.tokens):
            if node.text in names:
                mentions[node.text].append((file, node.start))
    calls = {
        cut: [
            (file, at)
            for file, at in mentions[cut.function]
            if file != cut.file or not cut.start <= at < cut.end
        ]
        for cut in lemmas
    }
    return Survey(blocks, lemmas, calls, is_cut_by_function(program), sources, checked)
