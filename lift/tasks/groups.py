"""Groups of near duplicates, each of which stays in one split."""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from math import ceil

from lift.errors import VcotError
from lift.tasks.regions import Regions
from lift.tasks.steps import flat_tokens, tokens_between
from lift.tasks.stubs import outermost, stubbing
from lift.tasks.survey import survey
from lift.tasks.units import Unit, units_of
from lift.verus.programs import Program
from lift.verus.source import Source, parsed

#: Two pieces are alike if they share this much of their runs of so many tokens.
_ALIKE, _RUN = 0.7, 8
#: Fewer tokens than this are the same by chance.
_FUNCTION_TOKENS, _BLOCK_TOKENS = 100, 30
_DECLARES = frozenset({"fn", "struct", "enum", "trait", "type", "const", "static", "mod"})
_DECLARES |= {"let", "mut", "ghost", "tracked", "for"}
_LAYOUT = frozenset({",", ";"})


class Groups:
    """Units go by their stems, and a group by the first of its stems."""

    def __init__(self, programs: Iterable[Program]) -> None:
        self._parents: dict[str, str] = {}
        self.stems: dict[str, list[str]] = {}
        exposed, pieces = [], list[tuple[str, frozenset[int]]]()
        for program in programs:
            try:
                units, blocks = list(units_of(program, survey(program))), dict[tuple[str, ...], str]()
            except VcotError:
                continue  # Masking it fails likewise, and says so.
            self.stems[program.name] = [unit.stem for unit in units]
            for unit in units:
                source = parsed(program.files[unit.file], unit.file)
                pieces += [(unit.stem, _runs(words)) for words in _pieces(unit, source)]
                for words in _long_blocks(unit, source):
                    self._join(unit.stem, blocks.setdefault(words, unit.stem))
                if unit.function and not stubbing(unit.function, source):
                    exposed.append(unit.stem)
        for ours, theirs in _alike(pieces):
            self._join(ours, theirs)
        #: The groups with a function whose body stands in the reference of its neighbours' tasks.
        self.exposed = {self.of(stem) for stem in exposed}

    def of(self, stem: str) -> str:
        while stem in self._parents:
            stem = self._parents[stem]
        return stem

    def _join(self, ours: str, theirs: str) -> None:
        first, second = sorted((self.of(ours), self.of(theirs)))
        if first != second:
            self._parents[second] = first


class Splits:
    """A group's split depends on its name alone, so it stays the same as the dataset grows."""

    def __init__(self, groups: Groups, test_share: float | None, seed: int) -> None:
        if test_share is not None and not 0 <= test_share <= 1:
            raise VcotError(f"the test share {test_share} is not a share", remedy="Give a number from 0 to 1")
        self.groups, self._share, self._seed = groups, test_share, seed

    def of(self, stem: str) -> str | None:
        """A program's name stands for all of its functions: None if those are in both splits."""
        splits = {self._of(self.groups.of(each)) for each in self.groups.stems.get(stem) or [stem]}
        return splits.pop() if len(splits) == 1 else None

    def _of(self, group: str) -> str:
        if self._share in (None, 1):
            return "test"
        draw = int.from_bytes(hashlib.sha256(f"{self._seed}/{group}".encode()).digest()[:8]) / 2**64
        return "test" if draw < (self._share or 0) and group not in self.groups.exposed else "train"


@lru_cache(maxsize=64)
def own_names(source: Source) -> frozenset[str]:
    """The names that a file declares, and so that a copy of it may change."""
    pairs = list(pairwise(flat_tokens(source)))
    after = {b.text for a, b in pairs if a.text in _DECLARES and b.kind == "name"}
    before = {a.text for a, b in pairs if b.text == ":" and a.kind == "name"}
    return frozenset((after | before) - _DECLARES)


def _pieces(unit: Unit, source: Source) -> Iterator[list[str]]:
    """A function; or a small program with its proof and without, and each of its long proved functions."""
    tokens, names = flat_tokens(source), own_names(source)

    def words(indices: Iterable[int]) -> list[str]:
        texts = (tokens[index].text for index in indices)
        return ["_" if text in names or text[0].isdigit() else text for text in texts if text not in _LAYOUT]

    if unit.function:
        yield words(tokens_between(source, unit.function.start, unit.function.end))
        return
    proof = Regions.of_cuts(unit.blocks)
    imports = Regions((unit.file, item.start, item.end) for item in source.items if item.kind == "use")
    own = [n for n, token in enumerate(tokens) if not imports.cover(unit.file, token.start, token.end)]
    yield words(own)
    if (
        len(bare := words(n for n in own if not proof.cover(unit.file, tokens[n].start, tokens[n].end)))
        >= _BLOCK_TOKENS
    ):
        yield bare
    for function in (f for f in outermost(source) if proof.touch(unit.file, f.start, f.end)):
        if len(found := words(tokens_between(source, function.start, function.end))) >= _FUNCTION_TOKENS:
            yield found


def _long_blocks(unit: Unit, source: Source) -> Iterator[tuple[str, ...]]:
    for cut in unit.blocks if unit.function else ():
        if len(indices := tokens_between(source, cut.start, cut.end)) >= _BLOCK_TOKENS:
            yield tuple(flat_tokens(source)[index].text for index in indices)


def _runs(words: Sequence[str]) -> frozenset[int]:
    return frozenset(hash(tuple(words[at : at + _RUN])) for at in range(max(len(words) - _RUN + 1, 1)))


def _alike(pieces: Sequence[tuple[str, frozenset[int]]]) -> Iterator[tuple[str, str]]:
    """Two sets that are alike share one of the rarest few members of each, so only those are looked up."""
    counts = Counter(run for _, runs in pieces for run in runs)
    holders: dict[int, list[int]] = defaultdict(list)
    for index, (stem, runs) in enumerate(pieces):
        rarest = sorted(runs, key=lambda run: (counts[run], run))[
            : len(runs) - ceil(_ALIKE * len(runs) - 1e-9) + 1
        ]
        for other, theirs in (pieces[n] for n in {n for run in rarest for n in holders[run]}):
            shared = len(runs & theirs)
            if shared >= _ALIKE * (len(runs) + len(theirs) - shared):
                yield stem, other
        for run in rarest:
            holders[run].append(index)
