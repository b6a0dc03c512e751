"""The manual's commands run as written, and print what it shows."""

import re
import shlex
import shutil
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


@pytest.mark.verus
@pytest.mark.parametrize("name", ["tutorial", "guides"])
def test_a_page_prints_what_it_shows(vcot, tmp_path, monkeypatch, name):
    page = (ROOT / f"docs/{name}.md").read_text(encoding="utf-8")
    monkeypatch.chdir(tmp_path)
    for file, text in re.findall(r"Save this as `(.+)`:\n\n```\w+\n((?s:.*?))```", page):
        Path(file).write_text(text, encoding="utf-8")
    commands = re.findall(r"^\$ (.+)\n((?:[^$`].*\n)*)", page, re.MULTILINE)
    assert len(commands) == page.count("\n$ ") > 5
    for command, shown in commands:
        program, *arguments = shlex.split(command)
        if program == "cat":
            printed = Path(*arguments).read_text(encoding="utf-8")
        else:
            done = vcot(*arguments)
            assert done.status == ("FAILS" in shown), done.stderr
            printed = done.stdout
        assert re.fullmatch("(?:.*\n)*".join(map(re.escape, shown.split("...\n"))), printed), printed


@pytest.mark.verus
def test_the_readme_extends_a_program_as_written(vcot, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "data/demo/programs", tmp_path / "data/demo/programs")
    monkeypatch.chdir(tmp_path)
    block = (ROOT / "README.md").read_text(encoding="utf-8").partition("**Extend.**")[2].split("```")[1]
    for command in re.findall(r"^vcot (.+)", block, re.MULTILINE):
        done = vcot(*shlex.split(command, comments=True))
        assert done.status == 0, done.stderr
    assert Path("out/mine/report/index.html").is_file()
    assert "assert" in done.stdout
