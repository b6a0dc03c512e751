"""Proofs that use something which another function of the program takes on trust."""

from collections.abc import Iterator

from lift.audit.case import Case
from lift.audit.findings import Finding, listed
from lift.audit.reliance import UNKNOWN, reliances


def rests_on_trust(case: Case) -> Iterator[Finding]:
    for reliance in reliances(case) if case.trust or case.failures else ():
        grounds = [
            ground
            for ground in reliance.grounds
            if ground.place and ground.kind not in (UNKNOWN, "no_decreases")
            if ground.place.function != reliance.function.function
        ]
        if grounds:
            yield Finding(
                "note",
                reliance.function,
                "its proof holds only if what the program trusts elsewhere is true",
                listed("It uses:", grounds),
                "Check these by other means, or prove them.",
            )
