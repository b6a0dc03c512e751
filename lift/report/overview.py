"""The first page: the main figures, and the list of programs."""

from collections.abc import Mapping, Sequence

from lift.report.programs import COLUMNS
from lift.report.site import Column, Site, table

_ABOUT_PROGRAMS = (
    "Open a program to see why its proof goes through: each obligation that Verus checks, the steps that Z3 "
    "took for it, and the lines that they rest on."
)
_FAILURES = (Column("Program", "code"), Column("Why", "details"))
_FAILING = (*(Column(name, "code") for name in ("Program", "Function", "Place")), Column("Error", "details"))


def write_overview(
    site: Site,
    counts: Mapping[str, int],
    programs: Sequence[Sequence[object]],
    failures: Mapping[str, str],
    failing: Sequence[Sequence[str]],
) -> None:
    """`programs` are the rows that `write_program` gave, and `failures` say why others were not lifted.

    `failing` has a row for each function that does not verify.
    """
    site.page(
        "index.html",
        "list.html",
        section="overview",
        lead=_ABOUT_PROGRAMS if programs else "",
        counts=counts,
        figures=[],
        tables={
            "": table(COLUMNS, programs),
            "Not lifted": table(_FAILURES, list(failures.items())),
            "Functions that do not verify": table(_FAILING, failing),
        },
    )
