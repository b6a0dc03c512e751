"""Lemmas that nothing calls."""

from collections import defaultdict
from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.findings import Finding, one_line
from lift.verus.source import walk


def uncalled_lemma(case: Case) -> Iterator[Finding]:
    """A public lemma, or one in a program without executable code, may be the theorem that is wanted."""
    callers = defaultdict(set)
    names = {function.name for _, function in case.functions() if function.mode == "proof"}
    for source in case.sources.values():
        for node in walk(source.tokens):
            if node.text in names:
                callers[node.text].add(source.function_at(node.start))
    has_code = any(f.mode == "exec" and f.in_verus and f.name != "main" for _, f in case.functions())
    for source, function in case.functions():
        of_trait = function.owner and function.owner.trait
        if function.mode == "proof" and not of_trait and callers[function.name] <= {function}:
            yield Finding(
                "warning" if has_code and "pub" not in function.modifiers else "note",
                place_at(source, function.signature.start),
                "nothing calls this lemma",
                one_line(source[function.signature]),
                "Call it where it is needed, or remove it.",
            )
