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
PYTHON = (Path(sys.base_prefix), Path(sys.prefix))


@pytest.fixture
def attempt(tmp_path):
    """Run Python code that may read `given` and write `scratch`. `secret` is beside them."""
    for name in ("given", "scratch", "secret"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").write_text(name)
    access = Access((*PYTHON, tmp_path / "given"), (tmp_path / "scratch",))

    def run(code):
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
