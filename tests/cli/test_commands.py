import inspect
import json
import os
import shutil
import subprocess
import sys

import pytest
from demo_data import PROGRAMS

import lift
from lift.cli import COMMANDS
from lift.cli.terminal import printable
from lift.verus.runs import load_run


def test_the_help_loads_no_library_and_lists_every_command():
    script = "import sys, lift.cli\ntry: lift.cli.main(['--help'])\nfinally: print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert all(f"\n  {name} " in said for name in COMMANDS)
    heavy = {"pyarrow", "polars", "rich", "lark", "pysmt", "z3", "jinja2", "lift.pipeline", "lift.verus"}
    assert not heavy & set(said.splitlines()[-1].split())


def test_a_lift_loads_pysmt_only_for_certificates():
    script = "import sys, lift.pipeline.commands.lift; print(*sys.modules)"
    said = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout
    assert "lift.lifter.query" in said.split() and "pysmt" not in said.split()


def test_each_command_is_a_typed_function_of_the_package():
    functions = [value for name in lift.__all__ if inspect.isfunction(value := getattr(lift, name))]
    assert len(functions) == len(set(COMMANDS) - {"cache"})
    for function in functions:
        assert function.__doc__
        assert {*inspect.signature(function).parameters, "return"} == set(function.__annotations__)


@pytest.mark.parametrize(
    "arguments", [("lift",), ("lift", "a.rs", "--jobs", "-1"), ("nonesuch",), ("run", "x")]
)
def test_wrong_usage_is_status_2(vcot, arguments):
    result = vcot(*arguments)
    assert result.status == 2 and result.stderr and "Traceback" not in result.stderr


def test_users_text_is_neither_markup_nor_a_terminal_command(vcot, tmp_path):
    assert printable("a\x1b[2Jb\tc") == "a\\x1b[2Jb\tc"
    assert "[red]:smile:\\x1b.rs: no such file" in vcot("lift", tmp_path / "[red]:smile:\x1b.rs").stderr


def test_doctor_says_how_to_get_verus(vcot, no_verus):
    result = vcot("doctor")
    assert result.status == 0
    assert "Z3          4.13.0" in result.stdout and "Verus       not found" in result.stdout
    assert "$VERUS" in result.stdout


def test_doctor_fails_for_a_verus_that_is_not_there(vcot, monkeypatch, tmp_path):
    monkeypatch.setenv("VERUS", str(tmp_path / "verus"))
    result = vcot("doctor")
    assert result.status == 1 and "$VERUS is not an executable file" in result.stdout


def test_record_without_verus_is_one_message(vcot, no_verus, tmp_path):
    result = vcot("record", PROGRAMS, "--out", tmp_path / "runs")
    assert result.status == 2
    assert result.stderr.count("error:") == 1 and "Verus was not found" in result.stderr
    assert not (tmp_path / "runs").exists()


@pytest.mark.verus
def test_record_finishes_the_other_inputs_and_skips_its_own_output(vcot, tmp_path):
    text = (PROGRAMS / "triangle.rs").read_text()
    (tmp_path / "good.rs").write_text(text)
    (tmp_path / "bad.rs").write_text(text.replace("pins += row", "pins += rose"))
    for _ in range(2):
        result = vcot("record", tmp_path, "--out", tmp_path / "runs", "--jobs", 0)
        assert result.status == 1
        assert (
            f"{tmp_path}/bad.rs:43:17: Verus rejects" in result.stderr and result.stderr.count("error:") == 1
        )
        assert [path.name for path in (tmp_path / "runs").iterdir()] == ["good"]
    assert load_run(tmp_path / "runs/good").program.files == {"good.rs": text}


def test_text_that_is_not_ascii_is_printed_under_an_ascii_locale(case_runs, tmp_path):
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = shutil.copytree(case_runs / "drop_order", tmp_path / "run")
    (run / "vcot-run.json").write_text(
        json.dumps(json.loads((run / "vcot-run.json").read_bytes()) | {"verus_version": "größer"})
    )
    command = [sys.executable, "-m", "lift", "lift", run, "--no-verify", "--out", tmp_path / "out"]
    done = subprocess.run(command, capture_output=True, env=os.environ | ascii_only)
    assert (done.returncode, rb"Verus gr\xf6\xdfer" in done.stdout) == (0, True)
