"""What a function's prompt shows of the rest of its program.

It is chosen from the text that the task leaves, and never from the reference, so it hints at no answer.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise
from textwrap import indent

from lift.tasks.definitions import Definition, Library, library, words_between
from lift.tasks.model import Task
from lift.tasks.scope import module_of
from lift.verus.source import parsed

#: The least relevance at which a lemma or a spec function is offered, and what it gains by being in the
#: same file, or of a type or trait that the function names.
_RELEVANT, _NEAR = 0.6, 0.4


@dataclass(frozen=True)
class Context:
    text: str
    #: The `impl` or trait around the holed function.
    head: str
    #: Names that the reference uses, and that the program defines out of sight.
    unseen: tuple[str, ...]


def context_of(task: Task, room: int) -> Context:
    """All that the function needs, whatever its length; then what it may use, while there is `room`."""
    assert task.part
    items = library(tuple(task.solved.files.items()))
    source = parsed(task.reference, task.file)
    own = next(d for d in items.all if d.file == task.file and d.function and d.item.end == task.part[1])
    cuts = [*((h.reference_start, h.reference_end) for h in task.holes), *(h[1:] for h in task.hidden)]
    edges = [task.part[0], *sorted(offset for cut in cuts for offset in cut), task.part[1]]
    known = set(own.words).union(*(words_between(source, *gap) for gap in list(pairwise(edges))[::2]))
    imports = [d for d in items.all if d.item.kind in ("use", "global") and _module(d) == _module(own)]
    shown = {own, *imports}
    known.update(*(each.words for each in imports))
    shown.update(needed := items.needed((), known, shown))
    known.update(*(each.words for each in needed))
    left = room - len(_rendered(shown - {own}))
    for offer in _offers(task, items, own, frozenset(known)):
        if offer not in shown and len(offer.text) < left:
            more = [offer, *items.needed(offer.words, known, shown | {offer})]
            if (rest := room - len(_rendered((shown | set(more)) - {own}))) >= 0:
                shown.update(more)
                known.update(*(each.words for each in more))
                left = rest
    return Context(_rendered(shown - {own}), own.head, _unseen(task, items, known, shown))


def _unseen(task: Task, items: Library, known: set[str], shown: set[Definition]) -> tuple[str, ...]:
    """A name counts if it is called or is a type's, and if no item that it may mean is shown."""
    source, found = parsed(task.reference, task.file), []
    used = known.union(*(words_between(source, h.reference_start, h.reference_end) for h in task.holes))
    for name in sorted({word.removesuffix("()") for word in used & items.weights.keys()}):
        meant = [each for word in {name, f"{name}()"} & used for each in items.meant(word, used)]
        ghost = [each for each in meant if each.is_ghost]
        found += [name] * bool(ghost and shown.isdisjoint(ghost))
    return tuple(found)


def _module(each: Definition) -> tuple[str, tuple[str, ...]]:
    return each.file, each.item.module


def _offers(task: Task, items: Library, own: Definition, known: frozenset[str]) -> list[Definition]:
    """The lemmas and spec functions that the function may call, those first that speak of what it does."""
    here = module_of(task.solved, own.file) + own.item.module

    def is_callable(each: Definition) -> bool:
        if not each.function or not each.is_ghost:
            return False
        there = module_of(task.solved, each.file) + each.item.module
        is_public = "pub" in each.function.modifiers or (each.function.owner and each.function.owner.trait)
        return bool(is_public) or here[: len(there)] == there

    def relevance(each: Definition) -> float:
        weights = {word: items.weights[word] for word in sorted(each.words & items.weights.keys())}
        total = sum(weights.values())
        share = (
            sum(weight for word, weight in weights.items() if word in known) / total if total else _RELEVANT
        )
        return share + _NEAR * ((each.file == own.file) + bool(each.owners & own.words))

    scores = {each: relevance(each) for each in items.all if is_callable(each)}
    return sorted((each for each in scores if scores[each] >= _RELEVANT), key=lambda each: -scores[each])


def _rendered(shown: Iterable[Definition]) -> str:
    """In the program's own order, which says nothing of relevance."""
    ordered = sorted(shown, key=lambda each: (each.file, each.item.module, each.item.start))
    return "\n\n".join(
        "\n".join([f"// {file}" + f", mod {'::'.join(module)}" * bool(module), *_blocks(list(items))])
        for (file, module), items in groupby(ordered, _module)
    )


def _blocks(items: Sequence[Definition]) -> Iterator[str]:
    for (head, _), members in groupby(items, lambda each: (each.head, each.head_start)):
        texts = [each.text for each in members if each.text]
        yield from [f"{head} {{", *(indent(text, "    ") for text in texts), "}"] if head else texts
