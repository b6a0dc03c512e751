"""Write the description of a program's obligations as text for a person."""

from collections.abc import Iterator

from lift.tables import Row


def lines_of(program: Row) -> Iterator[str]:
    if not any(program[key] for key in ("failed", "proved", "without_steps")):
        yield f"{program['program']}: no obligation to explain."
    for row in program["failed"]:
        yield from (*_failed(row), "")
    for row in program["proved"]:
        yield from (*_proved(row), "")
    if rest := program["without_steps"]:
        total = rest + len(program["proved"])
        yield f"{program['program']}: {rest} of {total} obligations need no step of their own."
    for function, grounds in program["rests_on"].items():
        yield f"The proof of {function} rests on:"
        yield from (f"  {ground}" for ground in grounds)


def _heading(row: Row) -> str:
    return f"{row['kind']} in {row['function']}" + (f" at {row['file']}:{row['line']}" if row["file"] else "")


def _proved(row: Row) -> Iterator[str]:
    failure = "" if row["outcome"] == "proved" else f" Z3 gave no proof ({row['outcome']})."
    proof = failure if row["proof_size"] is None else f" Z3's proof has {row['proof_size']:,} nodes."
    yield f"{row['obligation']}: {_heading(row)}.{proof}"
    if row["text"]:
        yield f"  {row['line'] or 'goal'} | {row['text']}"
    yield f"  without it: {row['message']}"
    for step in row["steps"]:
        yield from _step(step, "  ")
    if row["note"]:
        yield f"  note: {row['note']}"
    if row["certificate"]:
        yield f"  so the goal holds (certificate {row['certificate']})"
        yield from (f"      from   {_premise(premise)}" for premise in row["premises"])


def _step(step: Row, indent: str) -> Iterator[str]:
    yield f"{indent}[{step['step']}] {step['text']}"
    if step["reason"] is not None:
        checked = f" (certificate {step['certificate']})" if step["certificate"] else ""
        yield f"{indent}    why    {step['reason']}{checked}"
    yield from (f"{indent}    from   {_premise(premise)}" for premise in step["premises"])
    yield from (f"{indent}    proof  {node}" for node in step["proof_nodes"])
    for inner in step["steps"]:
        yield from _step(inner, indent + "    ")


def _premise(cited: Row) -> str:
    line = f", line {cited['line']}" if cited["line"] else ""
    return f"[{cited['step']}]" if cited["step"] else f"{cited['kind']}{line}: {cited['text']}"


def _failed(row: Row) -> Iterator[str]:
    yield f"FAILS: {_heading(row)}: {row['message']}"
    yield f"  {row['line']} | {row['text']}"
    if row["part"]:
        yield f"  the part that fails: {row['part']}"
        if row["for_any"]:
            yield f"      for some  {', '.join(row['for_any'])}"
        yield from (f"      where     {condition}" for condition in row["assuming"])
    if earlier := row["earlier"]:
        yield from _comparison(earlier)
    if not (earlier and earlier["lost"]):
        if row["hypotheses"]:
            yield "  what is known about its terms:"
        yield from (f"      {_premise(premise)}" for premise in row["hypotheses"])
        for each in row["unmentioned"]:
            subject = (
                f"the invariant of the loop at line {each['loop_line']} says" if each["loop_line"] else ""
            )
            yield f"  {subject or 'the hypotheses say'} nothing about `{each['variable']}`"


def _comparison(earlier: Row) -> Iterator[str]:
    if not earlier["lost"]:
        yield "  none of the premises that the earlier proof cites is lost"
        return
    if step := earlier["step"]:
        yield f"  the first step of the earlier proof that no longer holds, at line {step['line']} as it was:"
        yield f"      [{step['step']}] {step['text']}"
    yield f"  {'that step' if step else 'the earlier proof'} has lost:"
    yield from (f"      {_premise(premise)}" for premise in earlier["lost"])
