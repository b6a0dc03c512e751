"""Whether a run's logs describe its sources. A run that someone else recorded has no checksums to say so."""

import re
from pathlib import Path

from lift.errors import VcotError
from lift.verus.runs import RECORD_AGAIN, Run

# The SST gives each variable, number and comparison its span. `#0` says that no macro made it.
_LEAF = re.compile(
    r"""\(@@\ "(?P<path>[^"\n]*):(?P<line>\d{1,9}):(?P<start>\d{1,9}):\ (?P=line):(?P<end>\d{1,9})\ \(\#0\)"
    \s+\(Exp\s+(?: Var\s+\(VarIdent\s+"(?P<name>\w+)"
    | Const\s+\(Constant\s+Int\s+(?P<number>\d+)\)
    | Binary\s+\(BinaryOp\s+Inequality\s+\(InequalityOp\s+(?P<order>\w+)\) )""",
    re.VERBOSE,
)
_ORDERS = {"Le": "<=", "Lt": "<", "Ge": ">=", "Gt": ">"}
_ORDER = re.compile(r"(?<=\s)[<>]=?(?=\s)")


def check_fit(run: Run, folder: Path) -> None:
    """Refuse a run whose steps could not be placed, or would be placed in another program."""
    for log in run.logs:
        for text, kind in ((log.air, "AIR"), (log.sst, "SST")):
            if text is None:
                remedy = "Run Verus with `--log smt --log air --log vir-sst`, or use `vcot record`"
                raise VcotError(f"{log.name}.smt2 has no {kind} log beside it", str(folder), remedy)
    if misfits := _misfits(run):
        file, line, column, _ = span = min(misfits)
        problem = f"does not match its logs, which have `{misfits[span]}` here"
        raise VcotError(problem, f"{folder / file}:{line}:{column}", RECORD_AGAIN)


def _misfits(run: Run) -> dict[tuple[str, int, int, int], str]:
    """Verus gives the expressions that it adds the span of one that is there, so one fit a span is enough."""
    lines = {key: text.removeprefix("\ufeff").split("\n") for key, text in run.program.files.items()}
    logs = dict.fromkeys(log.sst or "" for log in run.logs)
    misfits, fits = {}, set()
    for leaf in {match[0]: match for sst in logs for match in _LEAF.finditer(sst)}.values():
        if file := run.file_of(leaf["path"]):
            line, start, end = int(leaf["line"]), int(leaf["start"]), int(leaf["end"])
            text = "".join(lines[file][line - 1 : line])[start - 1 : end - 1]
            logged = leaf["name"] or leaf["number"] or _ORDERS.get(leaf["order"], "")
            if logged in (text, *_ORDER.findall(text)):
                fits.add((file, line, start, end))
            elif _contradicts(text, leaf, end - start):
                misfits[file, line, start, end] = logged
    return {span: logged for span, logged in misfits.items() if span not in fits}


def _contradicts(text: str, leaf: re.Match[str], width: int) -> bool:
    """A span may also hold `*x`, `0xff` or `u8::MAX`, which say nothing against the log."""
    if leaf["name"]:
        return width == len(leaf["name"])
    if leaf["number"]:
        return text.isdecimal() and text.lstrip("0") != leaf["number"]
    return bool(_ORDER.search(text))
