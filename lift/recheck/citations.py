"""Check that the rows of a program cite each other as a proof may."""

from collections import Counter
from collections.abc import Iterator, Sequence

from lift.recheck.faults import Fault, Row, name_of


def citations(steps: Sequence[Row], obligations: Sequence[Row], program: Row) -> Iterator[Fault]:
    """Each step that a row names has a row, unless in an outline, and that comes earlier and is in scope.

    An output with no chains has one id for all copies of a step in an obligation, so there any copy will do.
    """
    rows, numbers = {row["step"]: row for row in steps}, {row["step"]: n for n, row in enumerate(steps)}
    yield from (
        Fault(name, "has two rows") for name, times in Counter(r["step"] for r in steps).items() if times > 1
    )

    def around(row: Row) -> list[str]:
        found = [row["step"]]
        while (parent := rows.get(rows[found[-1]]["parent"])) and parent["step"] not in found:
            found.append(parent["step"])
        return found

    def flaw(row: Row, name: str, cited: Row) -> str | None:
        is_later = numbers[cited["step"]] >= numbers.get(name, len(steps))
        if is_later and cited["obligation"] == row["obligation"] and name not in around(cited)[1:]:
            return "does not come earlier"
        is_placed = all(r.get("status") == "inserted" for r in (row, cited)) and row["file"] == cited["file"]
        if is_placed and cited["line"] > row["end_line"] and name not in around(cited):
            return "stands after it in the file"
        holders = around(row) if "step" in row else []
        is_hidden = any(rows[block]["kind"] != "case" and block not in holders for block in around(cited)[1:])
        return "is out of its scope" if is_hidden else None

    for row in (*steps, *obligations):
        name = name_of(row)
        premises = [p["step"] for p in row["premises"] or () if p["step"]]
        for cited in dict.fromkeys(filter(None, [*premises, row.get("parent"), *(row.get("steps") or ())])):
            if cited not in rows and program["detail"] != "outline":
                yield Fault(name, f"cites {cited}, which has no row in steps.parquet")
        for cited in (rows[cited] for cited in premises if cited in rows):
            copies = (
                r for r in steps if (r["obligation"], r["text"]) == (cited["obligation"], cited["text"])
            )
            if (why := flaw(row, name, cited)) and (
                program["chains"] or all(flaw(row, name, r) for r in copies)
            ):
                yield Fault(name, f"cites {cited['step']}, which {why}")
        if row["certificate"] == "failed":
            yield Fault(name, "its certificate failed when it was lifted")
