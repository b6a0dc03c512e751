"""The tutorial's commands run as written, and print what it shows."""

import re
import shlex
from pathlib import Path

import pytest

TUTORIAL = (Path(__file__).parent.parent / "docs/tutorial.md").read_text(encoding="utf-8")


@pytest.mark.verus
def test_the_tutorial_is_true(vcot, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in re.findall(r"Save this as `(.+)`:\n\n```\w+\n((?s:.*?))```", TUTORIAL):
        Path(name).write_text(text, encoding="utf-8")
    commands = re.findall(r"^\$ (.+)\n((?:[^$`].*\n)*)", TUTORIAL, re.MULTILINE)
    assert len(commands) == TUTORIAL.count("\n$ ") > 5
    for command, shown in commands:
        program, *arguments = shlex.split(command)
        if program == "cat":
            printed = Path(*arguments).read_text(encoding="utf-8")
        else:
            done = vcot(*arguments)
            assert done.status == 0, done.stderr
            printed = done.stdout
        assert re.fullmatch("(?:.*\n)*".join(map(re.escape, shown.split("...\n"))), printed), printed
