"""What a confined program can reach. Every file, socket and process that it tries is the test's own."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import pytest

from lift import confinement
from lift.confinement import Access, seatbelt, why_unconfined
from lift.smt.solver import Solver
from lift.verus.process import Budget, run_limited

confined = pytest.mark.skipif(bool(why_unconfined()), reason=f"needs confinement: {why_unconfined()}")
on_linux = pytest.mark.skipif(bool(why_unconfined()) or sys.platform != "linux", reason="needs seccomp")
PYTHON = (Path(sys.base_prefix), Path(sys.prefix))


@pytest.fixture
def attempt(tmp_path):
    """Run Python code that may read `given` and write `scratch`. `secret` is beside them."""
    for name in ("given", "scratch", "secret"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)

    def run(code, *, runs_linker=False):
        access = Access((*PYTHON, tmp_path / "given"), (tmp_path / "scratch",), runs_linker=runs_linker)
        command = [sys.executable, "-IS", "-c", f"import os, socket\n{code}"]
        return run_limited(command, tmp_path, Budget(60), access)

    return run


@confined
def test_a_program_reads_what_it_is_given_and_writes_its_scratch(attempt, tmp_path):
    done = attempt("open('scratch/new', 'w').write(open('given/file').read()); os.system('true')")
    assert (done.status, (tmp_path / "scratch" / "new").read_text()) == (0, "given")


REFUSED = {
    "read": "open('secret/file')",
    "list": "os.listdir('secret')",
    "write": "open('secret/file', 'a')",
    "create": "open('secret/new', 'w')",
    "truncate": "os.truncate('secret/file', 0)",
    "remove": "os.remove('secret/file')",
    "move": "os.rename('secret/file', 'scratch/moved')",
    "write an input": "open('given/file', 'a')",
    "hard link": "os.link('secret/file', 'scratch/link')",
    "leave a link for us to follow": "os.symlink('../secret/file', 'scratch/link')",
    "read our environment": "open(f'/proc/{os.getppid()}/environ')",
    "leave its process group": "os.setsid()",
    "start a process group": "os.setpgid(0, 0)",
}


@confined
@pytest.mark.parametrize("code", REFUSED.values(), ids=REFUSED)
def test_a_program_reaches_nothing_else(attempt, tmp_path, code):
    assert attempt(f"try: {code}\nexcept OSError: print('refused')").stdout == "refused\n"
    assert (tmp_path / "secret" / "file").read_text() == "secret"


CHANGES = {
    "mode": "os.chmod('secret/file', 0o777)",
    "mode of a folder": "os.chmod('secret', 0)",
    "mode from a folder": "os.chmod('file', 0o777, dir_fd=os.open('given', os.O_RDONLY))",
    "mode of an open file": "os.fchmod(os.open('given/file', os.O_RDONLY), 0o777)",
    "time": "os.utime('secret/file', (0, 0))",
    "time of an open file": "os.utime(os.open('given/file', os.O_RDONLY), (0, 0))",
}


def modes_and_times(folder):
    return {path: (path.stat().st_mode, path.stat().st_mtime_ns) for path in folder.rglob("*")}


@confined
@pytest.mark.parametrize("runs_linker", [False, True])
@pytest.mark.parametrize("code", CHANGES.values(), ids=CHANGES)
def test_a_program_changes_no_mode_or_time(attempt, tmp_path, code, runs_linker):
    before = modes_and_times(tmp_path)
    assert attempt(f"print('tried', flush=True); {code}", runs_linker=runs_linker).stdout == "tried\n"
    assert modes_and_times(tmp_path) == before


@on_linux
@pytest.mark.parametrize(("runs_linker", "runs"), [(True, True), (False, False)])
def test_only_a_linker_makes_its_output_executable(attempt, tmp_path, runs_linker, runs):
    as_gnu_ld_does = (
        "os.chmod('scratch/out', 0o777 & (os.stat('scratch/out').st_mode | 0o111 & ~os.umask(0)))"
    )
    assert attempt(f"open('scratch/out', 'w'); {as_gnu_ld_does}", runs_linker=runs_linker).status == 0
    assert os.access(tmp_path / "scratch" / "out", os.X_OK) == runs


@on_linux
@pytest.mark.parametrize("flags", [os.O_RDONLY | os.O_TRUNC, os.O_ACCMODE | os.O_TRUNC, os.O_ACCMODE])
def test_an_open_that_landlock_may_miss_is_refused_even_in_scratch(attempt, tmp_path, flags):
    done = attempt(f"try: os.open('scratch/file', {flags})\nexcept OSError: print('refused')")
    assert (done.stdout, (tmp_path / "scratch" / "file").read_text()) == ("refused\n", "scratch")


@confined
@pytest.mark.parametrize(
    ("family", "kind"), [("AF_INET", "SOCK_STREAM"), ("AF_INET", "SOCK_DGRAM"), ("AF_UNIX", "SOCK_STREAM")]
)
def test_a_program_has_no_network(attempt, tmp_path, monkeypatch, family, kind):
    monkeypatch.chdir(tmp_path)
    with socket.socket(getattr(socket, family), getattr(socket, kind)) as server:
        server.bind(("127.0.0.1", 0) if family == "AF_INET" else "scratch/socket")
        if kind == "SOCK_STREAM":
            server.listen()
        code = f"socket.socket(socket.{family}, socket.{kind}).connect({server.getsockname()!r})"
        subprocess.run([sys.executable, "-c", f"import socket; {code}"], check=True)
        assert attempt(f"try: {code}\nexcept OSError: print('refused')").stdout == "refused\n"


@confined
def test_a_program_gets_none_of_our_variables(attempt, monkeypatch, tmp_path):
    monkeypatch.setenv("TOKEN", "secret")
    said = attempt("print(os.environ.get('TOKEN'), os.environ['HOME'])").stdout
    assert said == f"None {tmp_path / 'scratch'}\n"


@confined
def test_confining_a_program_leaves_us_free(attempt, tmp_path):
    attempt("pass")
    assert subprocess.check_output(["cat", tmp_path / "secret" / "file"]) == b"secret"


@confined
def test_the_solver_writes_no_file_that_a_log_names(tmp_path):
    with Solver() as solver:
        solver.ask(f'(set-option :diagnostic-output-channel "{tmp_path / "written"}")(check-sat)')
    assert not (tmp_path / "written").exists()


@pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")
def test_a_forked_process_can_start_a_solver():
    Solver().close()
    if (child := os.fork()) == 0:
        with Solver() as solver:
            os._exit(solver.ask("(check-sat)") != "sat\n")
    assert os.waitpid(child, 0)[1] == 0


def test_a_path_is_never_part_of_a_macos_profile(tmp_path):
    (odd := tmp_path / '") (allow default').mkdir()
    _, _, profile, *rest = seatbelt.command_line(["verus"], Access(write=(odd,)))
    assert "(deny default)" in profile and "allow default" not in profile and "network" not in profile
    assert rest[-2].endswith(f"={odd.resolve()}") and rest[-1] == "verus"


@pytest.mark.parametrize(
    ("why", "waived", "shown"),
    [
        ("", "", confinement.MEANS),
        ("too old", "", "No function is run"),
        ("too old", "1", "with your rights"),
    ],
)
def test_the_doctor_says_what_holds(vcot, no_verus, without_confinement, monkeypatch, why, waived, shown):
    without_confinement(why)
    monkeypatch.setenv("VCOT_UNCONFINED", waived)
    assert shown in " ".join(vcot("doctor").stdout.split())
