"""A run: a program with the logs that Verus wrote for it, and its form on disk.

A run's folder holds the sources and `.verus-log/`, as Verus leaves them. Ours add `vcot-run.json`.
"""

import hashlib
import json
import posixpath
import re
from collections import Counter
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from lift.errors import ParseError, VcotError
from lift.files import read_text
from lift.smt.solver import Z3
from lift.verus.accounting import Account, lost_queries
from lift.verus.cargo import load_crate
from lift.verus.cargo_settings import without_secrets
from lift.verus.failures import Failure, asked_in, logged_failures, passed_over, proves_something
from lift.verus.logs import RECORD_AGAIN, SST_SUFFIX, Log, read_logs
from lift.verus.programs import MANIFEST, Program, checked_key, load_program
from lift.verus.references import absolute
from lift.verus.roots import root_files
from lift.verus.toolchain import z3_of

__all__ = ["LOG_FOLDER", "NOTHING_VERIFIES", "RECORD_AGAIN", "RUN_FILE", "UNKNOWN_VERSION", "Log", "Run"]

LOG_FOLDER = ".verus-log"
RUN_FILE = "vcot-run.json"
RUN_FORMAT = 1
UNKNOWN_VERSION = "unknown"
NOTHING_VERIFIES = "No function with something to prove verifies, so repair one first"

_SPAN_FILE = re.compile(r"^;; (.+\.rs):\d+:\d+: \d+:\d+", re.MULTILINE)


@dataclass(frozen=True)
class Run:
    """`span_prefix` is what spans put before the program's own paths, if Verus ran in another folder."""

    program: Program
    logs: tuple[Log, ...]
    verus_version: str
    z3_version: str
    span_prefix: str = ""
    #: The functions that do not verify. A `Verdict` has its errors instead.
    failures: tuple[Failure, ...] = ()

    @property
    def verified_part(self) -> "Run":
        """The run as the lifter reads it, without the queries of those functions."""
        return replace(self, logs=passed_over(self.logs, self.failures))

    @property
    def z3(self) -> Z3:
        return z3_of(self.z3_version)

    @property
    def costs(self) -> dict[str, int]:
        """Z3's resource count for each function, as far as Verus has told it."""
        return {name: count for log in self.logs for name, count in log.costs}

    def file_of(self, path: str) -> str | None:
        """The key in `program.files` of a path as it stands in a span; None for vstd and the like."""
        return file_key(path, self.program, self.span_prefix)


def file_key(path: str, program: Program, prefix: str = "") -> str | None:
    path = _normal(path)
    key = path.removeprefix(prefix)
    return key if path.startswith(prefix) and key in program.files else None


def log_folder(folder: Path) -> Path | None:
    """Where the logs of the run in `folder` are, or None if it is not a run."""
    if (folder / LOG_FOLDER).is_dir() or (folder / RUN_FILE).is_file():
        return folder / LOG_FOLDER
    if not any(folder.glob("*.rs")):
        return None
    chosen = {path.parent for pattern in ("*", "*/*") for path in folder.glob(pattern + SST_SUFFIX)}
    chosen = {path for path in chosen if path == folder or not any(path.glob("*.rs"))}
    return chosen.pop() if len(chosen) == 1 else None  # Recorded with `--log-dir`.


def load_run(folder: Path, name: str | None = None) -> Run:
    """Read a run that we stored, or one that Verus left when someone else ran it."""
    logs_at = log_folder(folder)
    if logs_at is None:
        raise VcotError(f"not a run: it has no {LOG_FOLDER}", str(folder), "Make one with `vcot record`")
    if (folder / RUN_FILE).is_file():
        return _load_ours(folder, name)
    logs = _some_logs(logs_at)
    version = _reported_version(folder, logs)
    spans = Counter(_normal(path) for log in logs for path in _SPAN_FILE.findall(log.smt))
    program = _logged_program(folder, spans, name)
    run = Run(program, logs, version, _transcript_version(logs_at), _span_prefix(spans, program))
    failures = logged_failures(program, logs, run.file_of)
    if failures is None:
        raise VcotError("Verus rejected code that is not among its sources", str(folder), RECORD_AGAIN)
    if failures and not proves_something(logs, failures):
        problem = f"Verus rejected this program: {failures[0].message}"
        raise VcotError(problem, str(folder / failures[0].place), NOTHING_VERIFIES)
    if failures and program.is_cargo:
        problem = "Verus rejected a function, and its logs do not tell which crates Cargo then left out"
        raise VcotError(problem, str(folder / failures[0].place), RECORD_AGAIN)
    return replace(run, failures=failures)


def run_files(run: Run) -> dict[str, str]:
    """The files of a run's folder, by relative path."""
    files = dict(run.program.files)
    for log in run.logs:
        texts = {".smt2": log.smt, ".air": log.air, SST_SUFFIX: None if "!" in log.name else log.sst}
        files |= {f"{LOG_FOLDER}/{log.name}{end}": text for end, text in texts.items() if text is not None}
    description = {
        "format": RUN_FORMAT,
        "name": run.program.name,
        "root": run.program.root,
        "flags": run.program.flags,
        "verus_version": run.verus_version,
        "z3_version": run.z3_version,
        "span_prefix": run.span_prefix,
        "files": {key: _fingerprint(text) for key, text in sorted(run.program.files.items())},
        "logs": [log.name for log in run.logs],
        **(
            {"costs": costs}
            if (costs := {log.name: dict(log.costs) for log in run.logs if log.costs})
            else {}
        ),
        **({"failures": list(map(asdict, run.failures))} if run.failures else {}),
    }
    return {**files, RUN_FILE: json.dumps(description, indent=2) + "\n"}


def stored_name(folder: Path) -> str | None:
    """The name under which we recorded the run in `folder`, if we did."""
    return _description(folder)["name"] if (folder / RUN_FILE).is_file() else None


def _some_logs(folder: Path) -> tuple[Log, ...]:
    if logs := read_logs(folder):
        return logs
    remedy = "Run Verus with `--log smt --log air --log vir-sst`, or use `vcot record`"
    raise VcotError("holds no SMT log", str(folder), remedy)


def _load_ours(folder: Path, name: str | None) -> Run:
    description = _description(folder)
    files = {}
    for key, fingerprint in description["files"].items():
        files[key] = read_text(folder / checked_key(key, str(folder / RUN_FILE)))
        if _fingerprint(files[key]) != fingerprint:
            raise VcotError("was edited after the run was recorded", str(folder / key), RECORD_AGAIN)
    logs = _some_logs(folder / LOG_FOLDER)
    if missing := sorted(set(description["logs"]) - {log.name for log in logs}):
        raise VcotError("the log is missing", str(folder / LOG_FOLDER / f"{missing[0]}.smt2"), RECORD_AGAIN)
    logs = tuple(replace(log, costs=_stored_costs(description, log.name, folder)) for log in logs)
    files = without_secrets(files, description["root"])
    program = Program(name or description["name"], files, description["root"], tuple(description["flags"]))
    run = Run(program, logs, *(description[key] for key in ("verus_version", "z3_version", "span_prefix")))
    with suppress(KeyError, TypeError, ValueError):
        failures = tuple(map(Failure.of, description.get("failures", ())))
        if all(failure.file in files for failure in failures):
            return replace(run, failures=failures)
    raise ParseError("is damaged: it has no valid 'failures'", str(folder / RUN_FILE), RECORD_AGAIN)


def _stored_costs(description: dict[str, Any], log: str, folder: Path) -> tuple[tuple[str, int], ...]:
    """Return the resource count of each function of a log. A run may have been recorded without them."""
    with suppress(TypeError, ValueError, AttributeError):
        return tuple((name, int(count)) for name, count in description.get("costs", {}).get(log, {}).items())
    raise ParseError("is damaged: it has no valid 'costs'", str(folder / RUN_FILE), RECORD_AGAIN)


def _description(folder: Path) -> dict[str, Any]:
    path = folder / RUN_FILE
    found = _json_object(path)
    if isinstance(found.get("format"), int) and found["format"] > RUN_FORMAT:
        raise VcotError(
            f"has format {found['format']}, which is newer than this vcot", str(path), "Upgrade vcot"
        )
    texts = dict.fromkeys(("name", "root", "verus_version", "z3_version", "span_prefix"), str)
    for key, kind in {"format": int, "flags": list, "files": dict, "logs": list, **texts}.items():
        if not isinstance(found.get(key), kind):
            raise ParseError(f"is damaged: it has no valid {key!r}", str(path), RECORD_AGAIN)
    if found["root"] not in found["files"] or not all(
        isinstance(x, str) for x in found["flags"] + found["logs"]
    ):
        raise ParseError("is damaged: its root, flags or logs are not valid", str(path), RECORD_AGAIN)
    return found


def _json_object(path: Path) -> dict[str, Any]:
    try:
        found = json.loads(path.read_bytes())
    except (OSError, ValueError, RecursionError):
        return {}
    return found if isinstance(found, dict) else {}


def _fingerprint(text: str) -> str:
    """rustc drops a BOM and the CR of a CRLF, so a checkout that adds them moves no span."""
    return hashlib.sha256(text.removeprefix("\ufeff").replace("\r\n", "\n").encode()).hexdigest()


def _reported_version(folder: Path, logs: tuple[Log, ...]) -> str:
    """Read the output of `verus --output-json`, if it was kept. Refuse a run that lost a log or an error."""
    for path in sorted(folder.glob("*.json")):
        report = _json_object(path)
        results, build = report.get("verification-results"), report.get("verus")
        if isinstance(results, dict) and isinstance(build, dict):
            if results.get("encountered-error") or results.get("errors"):
                failed = sum(bool(query.error) for query in asked_in(logs))
                if not failed or failed != results.get("errors") or results.get("encountered-vir-error"):
                    problem = "Verus rejected this program, and the logs do not show all of its errors"
                    raise VcotError(problem, str(path), RECORD_AGAIN)
            if lost := lost_queries(Account.of(report), logs):
                raise VcotError(lost, str(path), RECORD_AGAIN)
            return str(build.get("version", UNKNOWN_VERSION))
    return UNKNOWN_VERSION


def _transcript_version(logs_at: Path) -> str:
    """Only `--log-all` keeps Z3's answers, and with them its version."""
    for path in sorted(logs_at.glob("*.smt_transcript")):
        if match := re.search(rb'\(:version "([\d.]+)"\)', path.read_bytes()):
            return match[1].decode()
    return UNKNOWN_VERSION


def _logged_program(folder: Path, spans: Counter[str], name: str | None) -> Program:
    if (folder / MANIFEST).is_file():
        return load_crate(folder, name)
    programs = [load_program(root, name) for root in root_files(folder)]
    ranked = sorted(programs, key=lambda program: -_prefixes(spans, program).total())
    if ranked and (_prefixes(spans, ranked[0]) or (len(ranked) == 1 and not spans)):
        return ranked[0]
    wanted = f"{spans.most_common(1)[0][0]}, which its logs describe" if spans else "source for its logs"
    raise VcotError(f"the run has no {wanted}", str(absolute(folder)), "Put the source beside the logs")


def _prefixes(spans: Counter[str], program: Program) -> Counter[str]:
    votes: Counter[str] = Counter()
    for path, count in spans.items():
        keys = [key for key in program.files if f"/{path}".endswith(f"/{key}")]
        if keys and (path in keys or not path.startswith("vstd/")):
            votes[path.removesuffix(max(keys, key=len))] += count
    return votes


def _span_prefix(spans: Counter[str], program: Program) -> str:
    votes = _prefixes(spans, program)
    return votes.most_common(1)[0][0] if votes else ""


def _normal(path: str) -> str:
    return posixpath.normpath(path.replace("\\", "/"))
