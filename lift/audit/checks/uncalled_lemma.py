"""Lemmas that nothing calls."""

import re
from collections import defaultdict
from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.findings import Finding, one_line
from lift.verus.source import walk


def uncalled_lemma(case: Case) -> Iterator[Finding]:
    """A library's public lemmas are what it is for. Elsewhere one may still be the theorem that is wanted."""
    callers = defaultdict(set)
    names = {function.name for _, function in case.functions() if function.mode == "proof"}
    for source in case.sources.values():
        for node in walk(source.tokens):
            if node.text in names:
                callers[node.text].add(source.function_at(node.start))
    has_code = any(f.mode == "exec" and f.in_verus and f.name != "main" for _, f in case.functions())
    is_library = not any(f.name == "main" and s.path == case.program.root for s, f in case.functions())
    for source, function in case.functions():
        of_trait = function.owner and function.owner.trait
        is_exported = is_library and re.match(r"pub\s+\w", source[function.signature])
        if (
            function.mode == "proof"
            and not (of_trait or is_exported)
            and callers[function.name] <= {function}
        ):
            yield Finding(
                "warning" if has_code and "pub" not in function.modifiers else "note",
                place_at(source, function.signature.start),
                "nothing calls this lemma",
                one_line(source[function.signature]),
                "Call it where it is needed, or remove it.",
            )
