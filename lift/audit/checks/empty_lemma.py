"""Lemmas with no proof in them."""

from collections.abc import Iterator

from lift.audit.case import Case, place_at
from lift.audit.declared import declared_trust
from lift.audit.findings import Finding, one_line


def empty_lemma(case: Case) -> Iterator[Finding]:
    for source, function in case.functions():
        is_empty = function.mode == "proof" and function.body and not function.body.statements
        if is_empty and not declared_trust(source, function):
            yield Finding(
                "note",
                place_at(source, function.signature.start),
                "this lemma has an empty body, so it shows no reasoning and leaves a hole nothing to ask for",
                one_line(source[function.signature]),
                "Write its steps out with `vcot lift`, or state its claim where it is needed.",
            )
