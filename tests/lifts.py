"""Ways to look at a lifted program."""

from dataclasses import replace

from lift.audit.comparison import executable
from lift.chain.steps import mapped
from lift.checking.each_query import numbered
from lift.checking.leaps import leaps_of
from lift.lifter.bind.typing import path
from lift.lifter.lifting import arrange
from lift.lifter.query import lift_query
from lift.pipeline.lifting import stage
from lift.pipeline.lifting.keeping import Keeper
from lift.pipeline.lifting.stage import arranged
from lift.verus.contents import contents_of
from lift.verus.scopes.sources import Sources
from lift.verus.source import parse, walk


def lifting_of(run, function=""):
    """The arranged steps of a run, or of the functions whose names end so."""
    sources = Sources(run)
    entries = ((own, entry) for own in map(contents_of, run.logs) for entry in own.entries.values())
    queries = (lift_query(own, entry, sources) for own, entry in entries if entry.function.endswith(function))
    return arranged(run, map(Keeper(sources).keep, queries))


def spoiling(monkeypatch, is_chosen, claim):
    """Have the first chosen step of an arrangement assert something else."""

    def spoiled(queries, sources):
        query, step = next((q, s) for q in queries for o in q.outcomes for s in o.steps if is_chosen(q, s))

        def changed(o):
            steps = mapped(o.steps, lambda own: replace(own, expr=path(claim)) if own is step else own)
            return replace(o, chain=replace(o.chain, steps=steps)) if o.chain else o

        other = replace(query, outcomes=tuple(map(changed, query.outcomes)))
        return arrange([other if own is query else own for own in queries], sources)

    monkeypatch.setattr(stage, "arrange", spoiled)


def text_of(result):
    return result.program.files[result.program.root]


def has_lines(text, function, *lines):
    """Whether some lines follow each other in a function, whatever their indentation."""
    source = parse(text)
    body = source[next(found for found in source.functions if found.name == function and found.body)]
    return "\n".join(["", *lines, ""]) in "\n".join(line.strip() for line in body.splitlines())


def executable_tokens(text):
    """Those of each function that is compiled, less ghost code, spare braces and a name for a result."""
    source = parse(text)
    compiled = (function for function in source.functions if function.mode == "exec" and function.body)
    return [(f.name, [token.text for token in walk(executable(source, f.body))]) for f in compiled]


def find_leaps(run):
    return [leap for each in numbered(run.logs) for leap in leaps_of(run.z3, None, *each)]
