import subprocess

import pytest

from lift.pipeline.lifting.patch import patch
from lift.verus.programs import Program, write_program

CASES = {
    "plain": ("src/lib.rs", "a\nb\n", "a\nx\nb\n"),
    "CRLF and a BOM": ("src/lib.rs", "\ufeffa\r\nb\r\n", "\ufeffa\r\nx\r\nb\r\n"),
    "no last line end": ("src/lib.rs", "a\nb", "a\nx\nb"),
    "other line breaks in a string": ("src/lib.rs", 'a "\x0c\u2028\r."\nb\n', 'a "\x0c\u2028\r."\nx\nb\n'),
    "a space and an accent in the path": ("src/my é.rs", "a\n", "x\na\n"),
}


@pytest.mark.parametrize(("key", "before", "after"), CASES.values(), ids=CASES)
def test_git_applies_it_in_the_crates_folder_inside_a_repository(tmp_path, key, before, after):
    original = Program("crate", {"Cargo.toml": "[package]\n", key: before}, "Cargo.toml")
    crate = tmp_path / "crates/one"
    write_program(original, crate)
    subprocess.run(["git", "init", "--quiet"], cwd=tmp_path, check=True)
    text = patch(original, original.with_files({key: after}))
    subprocess.run(["git", "apply"], input=text.encode(), cwd=crate, check=True)
    assert (crate / key).read_bytes() == after.encode()
    assert "Cargo.toml" not in text
