"""What a `whole` task removes: all proof, and the contracts of the lemmas that only served it."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from lift.tasks.ghosts import find_ghosts
from lift.tasks.model import Cut
from lift.tasks.regions import Regions
from lift.tasks.survey import Survey
from lift.verus.source import Function, Source
from lift.verus.source.tokens import at, levels

_Place = tuple[str, int]


def whole_cuts(survey: Survey, bodies: Sequence[Cut] = ()) -> tuple[Cut, ...]:
    """Cut `bodies`, and every proof outside them. A lemma that is a specification keeps its contract."""
    code = Regions.of_cuts(bodies)
    ghosts = {file: find_ghosts(source, file, survey.checked) for file, source in survey.sources.items()}
    lemmas = {
        function: lemma
        for file, own in ghosts.items()
        for function, lemma in own.lemmas.items()
        if not code.cover(file, function.start, function.end)
    }
    inline = [cut for own in ghosts.values() for cut in own.inline]
    cuts = [*bodies, *(cut for cut in inline if not code.cover(cut.file, cut.start, cut.end))]
    cuts += [lemma.body for lemma in lemmas.values()]
    calls = _calls(survey.sources, {f: lemma.body for f, lemma in lemmas.items()}, Regions.of_cuts(cuts))
    of_whole = replace(survey, lemmas={lemma.body: lemma for lemma in lemmas.values()}, calls=calls)
    # A lemma that needs no proof is no hole, unless its contract goes.
    empty = {f: lemma for f, lemma in lemmas.items() if not (f.body and f.body.statements)}
    idle = {x.body for x in empty.values()} | {x.whole for f, x in empty.items() if not f.clauses}
    return tuple(cut for cut in of_whole.without_unused_contracts(cuts) if cut not in idle)


def _calls(
    sources: Mapping[str, Source], lemmas: Mapping[Function, Cut], removed: Regions
) -> dict[Cut, list[_Place]]:
    """Find the calls of each lemma that may be a helper. Where a name is in doubt, the contract stays."""
    namesakes = defaultdict(list)
    mentions, names = defaultdict(list), {function.name for function in lemmas}
    for file, source in sources.items():
        for function in source.functions:
            namesakes[function.name].append((file, function))
        for name, offset, is_call in _mentions(source, names):
            mentions[name].append((file, offset, is_call))
    is_library = len(sources) > 1 or all(f.owner or f.module for _, f in namesakes["main"])
    calls = defaultdict(list)
    for lemma, cut in lemmas.items():
        if is_library and _is_public(sources[cut.file], lemma):
            continue
        for file, offset, is_call in mentions[lemma.name]:
            caller = sources[file].function_at(offset)
            if not removed.cover(file, offset, offset + 1):
                calls[cut].append((file, offset))
            elif is_call and caller and caller is not lemma and _has_goal(caller, file, removed):
                near = [f for own, f in namesakes[lemma.name] if own == file and f.module == caller.module]
                if len(namesakes[lemma.name]) == 1 or near == [lemma]:
                    calls[cut].append((file, offset))
    return calls


def _mentions(source: Source, names: set[str]) -> Iterator[tuple[str, int, bool]]:
    """Yield each use of one of the names outside imports, with its offset and whether it is a call."""
    imports = Regions(("", item.start, item.end) for item in source.items if item.kind == "use")
    for level in levels(source.tokens):
        for index, node in enumerate(level):
            is_definition = index > 0 and level[index - 1].text == "fn"
            if node.text in names and not is_definition and not imports.cover("", node.start, node.end):
                yield node.text, node.start, at(level, index + 1).text in ("(", "::")


def _is_public(source: Source, function: Function) -> bool:
    """Whether it is `pub`, and not just `pub(crate)` or the like."""
    first = source.nodes_between(*function.signature)
    return at(first, 0).text == "pub" and at(first, 1).text != "("


def _has_goal(function: Function, file: str, removed: Regions) -> bool:
    """Whether anything is left to prove in a function. A `main` that only calls a theorem has nothing."""
    statements = function.body.statements if function.body else ()
    is_emptied = all(removed.cover(file, statement.start, statement.end) for statement in statements)
    return bool(function.clauses or (function.owner and function.owner.trait)) or not is_emptied
