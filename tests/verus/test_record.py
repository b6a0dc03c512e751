"""Running Verus: flags, messages, limits and faults. Stand-ins serve only to crash or to hang."""

import json
import os
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import psutil
import pytest

from lift.confinement import Access
from lift.errors import LimitError, VcotError
from lift.verus.calls import Setup
from lift.verus.contents import contents_of
from lift.verus.file_runs import run_file
from lift.verus.flags import LIBRARY, NO_DECREASES, OLD_MUT_REFS
from lift.verus.process import Budget, run_limited
from lift.verus.programs import Program, single_file
from lift.verus.record import record, run_verus
from lift.verus.spans import log_span
from lift.verus.toolchain import ToolchainError, find_toolchain, has_verus

VERSION = """case "$1" in --version) echo '{"verus": {"version": "0"}}'; exit;; esac"""


def program(body, name="p"):
    return single_file(name, f"use vstd::prelude::*;\nverus! {{\n{body}\n}}\n")


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return str(path)


def test_a_missing_or_wrong_verus_has_a_remedy(no_verus, monkeypatch, tmp_path):
    assert not has_verus()
    with pytest.raises(ToolchainError, match=r"Verus was not found\. Install it"):
        find_toolchain()
    monkeypatch.setenv("VERUS", str(tmp_path / "gone"))
    with pytest.raises(ToolchainError, match="is not an executable file"):
        find_toolchain()
    monkeypatch.setenv("VERUS", script(tmp_path / "verus", "echo 'no toolchain' >&2; exit 1"))
    with pytest.raises(ToolchainError, match=r"not a working Verus \(no toolchain\)"):
        find_toolchain()


@pytest.mark.parametrize(
    ("behaviour", "error", "message"),
    [
        ("kill -SEGV $$", ToolchainError, "stopped with status -11"),
        ("sleep 600", LimitError, "more than 0.3 s"),
    ],
)
def test_a_crash_or_a_hang_is_no_verdict(behaviour, error, message, monkeypatch, tmp_path):
    monkeypatch.setenv("VERUS", script(tmp_path / "verus", f"{VERSION}\n{behaviour}"))
    with pytest.raises(error, match=message):
        run_verus(program(""), budget=Budget(seconds=0.3 if error is LimitError else 60))


def test_a_hang_names_the_function_that_verus_was_still_checking(monkeypatch, tmp_path):
    def note(words, line):
        span = {"file_name": program("").root, "is_primary": True, "line_start": line, "line_end": line}
        spans = [span | {"column_start": 1, "column_end": 2}]
        message = {"message": f"function body check {words} 2 seconds", "level": "note", "spans": spans}
        return f"echo '{json.dumps(message | {'children': []})}' >&2"

    said = [note("has been running for", 3), note("finished in", 3), note("has been running for", 7)]
    monkeypatch.setenv("VERUS", script(tmp_path / "verus", "\n".join([VERSION, *said, "sleep 600"])))
    with pytest.raises(LimitError) as late:
        run_verus(program(""), budget=Budget(seconds=1.5))
    assert late.value.place == f"{program('').root}:7:1"


def test_a_flag_that_would_empty_a_folder_is_refused(monkeypatch, tmp_path):
    monkeypatch.setenv("VERUS", script(tmp_path / "verus", VERSION))
    with pytest.raises(VcotError, match="--log-dir=mine cannot be passed on"):
        run_verus(single_file("p", "", ("--log-dir=mine",)))


@pytest.mark.parametrize(
    ("threads", "flags", "passed"),
    [(3, (), []), (4, (), ["--num-threads=4"]), (4, ("--num-threads=1",), ["--num-threads=1"])],
)
def test_verus_takes_the_last_core_only_if_a_worker_has_it(threads, flags, passed, monkeypatch, tmp_path):
    monkeypatch.setattr("lift.verus.file_runs.cores", lambda: 4)
    monkeypatch.setenv("VERUS", script(tmp_path / "verus", f'{VERSION}\necho "$@" >&2; exit 1'))
    setup = Setup(tmp_path, find_toolchain(), Budget(threads=threads), ())
    (call,) = run_file(single_file("p", "", flags), setup)
    assert [word for word in call.finished.stderr.split() if "--num-threads" in word] == passed


@pytest.mark.parametrize(("own", "seen"), [(None, "glibc.malloc.hugetlb=1"), ("mine", "mine")])
def test_a_command_gets_huge_pages_unless_the_user_has_tuned_malloc(own, seen, monkeypatch, tmp_path):
    monkeypatch.delenv("GLIBC_TUNABLES", raising=False)
    if own:
        monkeypatch.setenv("GLIBC_TUNABLES", own)
    assert run_limited(["printenv", "GLIBC_TUNABLES"], tmp_path, Budget(), Access()).stdout.startswith(seen)


def test_a_command_whose_time_is_up_keeps_what_it_printed(tmp_path):
    finished = run_limited(["sh", "-c", "echo begun; sleep 600"], tmp_path, Budget(1), Access())
    assert (finished.status, finished.stdout) == (None, "begun\n")


@pytest.mark.parametrize(
    ("code", "too_large"),
    [
        ("held = b'x' * 2**28; time.sleep(60)", True),
        ("held = mmap.mmap(-1, 2**32, mmap.MAP_PRIVATE); time.sleep(0.5)", False),
    ],
)
def test_memory_is_limited_by_what_is_used_and_not_by_what_is_reserved(code, too_large, tmp_path):
    command = [sys.executable, "-c", f"import mmap, time; {code}"]
    finished = run_limited(command, tmp_path, Budget(megabytes=128), Access((Path("/"),)))
    assert (finished.too_large, finished.status == 0) == (too_large, not too_large)


@pytest.mark.verus
def test_many_threads_that_compute_fit_the_memory_limit():
    lemma = "pub proof fn f() { assert(fib(21) == 10946) by (compute_only); }"
    fib = "pub open spec fn fib(n: nat) -> nat decreases n "
    fib += "{ if n < 2 { n } else { fib((n - 1) as nat) + fib((n - 2) as nat) } }"
    modules = "".join(f"mod m{number} {{ use super::*; {lemma} }}\n" for number in range(12))
    many = replace(program(f"{fib}\n{modules} fn main() {{}}"), flags=("--num-threads=12", "--rlimit", "100"))
    assert run_verus(many, budget=Budget(megabytes=2048)).ok


def test_no_process_outlives_us_even_if_we_are_killed(tmp_path):
    os.mkfifo(tmp_path / "pid")
    command = "['sh', '-c', 'sleep 600 & echo $! > pid; wait']"
    code = f"from lift.verus.process import *; here = Path({str(tmp_path)!r}); "
    code += f"run_limited({command}, here, Budget(), Access(write=(here,)))"
    with subprocess.Popen([sys.executable, "-c", code]) as parent:
        grandchild = psutil.Process(int((tmp_path / "pid").read_text()))
        parent.kill()
    _, alive = psutil.wait_procs([grandchild], timeout=10)
    assert all(process.status() == psutil.STATUS_ZOMBIE for process in alive)


@pytest.mark.verus
def test_an_enum_with_many_fields_has_the_same_log_each_time():
    fields = ", ".join(f"f{number}: u8" for number in range(8))
    enum = f"pub enum E<T> {{ A {{ {fields} }}, B {{ g: T }} }}"
    lemma = "proof fn f(e: E<int>) requires e is A, e->f1 < e->f2 ensures e->f2 > 0 {}"
    first, second = (record(program(f"{enum}\n{lemma}")).logs[0].smt for _ in range(2))
    assert first == second
    assert first.count(";; Function-Axioms p::E::arrow_") == 18


@pytest.mark.verus
def test_flags_are_added_only_when_verus_asks():
    assert record(program("fn main() { assert(1 < 2); }", "my proof")).program.flags == ()
    old = "fn f(x: &mut u8) ensures *x == 0 { while *x > 0 { *x = *x - 1; } }"
    assert set(record(program(old)).program.flags) == {LIBRARY, NO_DECREASES, OLD_MUT_REFS}


@pytest.mark.verus
def test_a_program_that_does_not_verify_is_refused_at_its_place():
    files = {
        "src/main.rs": "mod a;\nfn main() {}",
        "src/a.rs": "\ufeff" + program("proof fn f() { assert(false); }").files["p.rs"],
    }
    with pytest.raises(VcotError, match=r"src/a\.rs:3:23: Verus rejects the program: assertion failed"):
        record(Program("p", files, "src/main.rs"))


@pytest.mark.verus
def test_the_wrong_z3_is_named(monkeypatch, tmp_path):
    relabel = f'"{find_toolchain().z3}" "$@" | sed -u "s/{find_toolchain().z3_version}/4.0.0/"'
    monkeypatch.setenv("VERUS_Z3_PATH", script(tmp_path / "z3", relabel))
    with pytest.raises(
        ToolchainError, match=r"z3: Verus needs Z3 .*, but this is 4\.0\.0\. Set \$VERUS_Z3_PATH"
    ):
        record(program("fn main() { assert(1 < 2); }"))


@pytest.mark.verus
def test_a_name_that_verus_cannot_log_has_a_remedy():
    with pytest.raises(
        VcotError, match=r"p\.rs: Verus cannot write the logs of this program\. Keep identifiers"
    ):
        record(program("fn main() { let größe = 1; assert(größe == 1); }"))


@pytest.mark.verus
def test_files_whose_names_are_not_ascii_are_recorded_under_their_own_names():
    files = {
        "quelle/größe.rs": '#[path = "../共通/部品.rs"] mod part;\nfn main() {}',
        "共通/部品.rs": program("proof fn f(x: int) { assert(x < x + 1); }").files["p.rs"],
    }
    named = Program("größe", files, "quelle/größe.rs")
    run = record(named)
    assert {run.file_of(log_span(e.span).path) for e in contents_of(run.logs[0]).entries.values()} == {
        "共通/部品.rs"
    }
    broken = named.with_files({"共通/部品.rs": files["共通/部品.rs"].replace("+ 1", "- 1")})
    with pytest.raises(VcotError, match=r"共通/部品\.rs:3:29: Verus rejects"):
        record(broken)


@pytest.mark.verus
def test_a_script_that_starts_verus_serves_as_verus(monkeypatch, tmp_path):
    monkeypatch.setenv("VERUS_Z3_PATH", str(find_toolchain().z3))
    monkeypatch.setenv("VERUS", script(tmp_path / "verus", f'exec "{find_toolchain().verus}" "$@"'))
    assert record(program("fn main() { assert(1 < 2); }")).logs
    assert tmp_path not in find_toolchain().files
