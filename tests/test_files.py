import errno
import json
from pathlib import Path

import pytest

from lift.errors import LimitError, ParseError, VcotError
from lift.files import atomic, output, read_bytes, read_text


def visible(folder):
    files = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    return {str(file): (folder / file).read_text() for file in files if file.parts[0] != ".vcot"}


def publish(folder, files, command="lift"):
    with output(folder, command) as out:
        for name, text in files.items():
            out.write(name, text)


def test_text_is_read_and_written_exactly(tmp_path):
    text = "\ufefffn é() {}\r\n\t\n"
    publish(tmp_path, {"a b.rs": text})
    assert read_text(tmp_path / "a b.rs") == text


def test_unreadable_files_name_their_place(tmp_path):
    (tmp_path / "a.rs").write_bytes(b"fn a() {}\n// \xff\n")
    with pytest.raises(ParseError, match=r"a\.rs:2: is not UTF-8"):
        read_text(tmp_path / "a.rs")
    with pytest.raises(VcotError, match=r"b\.rs: cannot be read"):
        read_text(tmp_path / "b.rs")


def test_the_size_limit_is_inclusive_and_holds_for_endless_files(tmp_path):
    (tmp_path / "a").write_bytes(b"1234")
    assert read_bytes(tmp_path / "a", 4) == b"1234"
    with pytest.raises(LimitError, match="4 bytes is past the limit of 3"):
        read_bytes(tmp_path / "a", 3)
    with pytest.raises(LimitError):
        read_bytes(Path("/dev/zero"), 3)


def test_an_interrupted_write_leaves_the_old_file_and_nothing_else(tmp_path):
    (tmp_path / "a").write_text("old")
    with pytest.raises(KeyboardInterrupt), atomic(tmp_path / "a") as temporary:
        temporary.write_text("ne")
        raise KeyboardInterrupt
    assert visible(tmp_path) == {"a": "old"}


def test_our_stale_files_go_and_all_others_stay(tmp_path):
    publish(tmp_path, {"lifted/a.rs": "a", "lifted/edited.rs": "e", "lifted/crate/src/lib.rs": "c"})
    publish(tmp_path, {"README.md": "card"}, command="mask")
    (tmp_path / "lifted/mine.rs").write_text("mine")
    (tmp_path / "lifted/edited.rs").write_text("mine now")
    publish(tmp_path, {"lifted/a.rs": "A"})
    assert visible(tmp_path) == {
        "README.md": "card",
        "lifted/a.rs": "A",
        "lifted/edited.rs": "mine now",
        "lifted/mine.rs": "mine",
    }
    assert not (tmp_path / "lifted/crate").exists()


def test_a_file_of_the_user_is_never_overwritten(tmp_path):
    (tmp_path / "README.md").write_text("mine")
    with pytest.raises(VcotError, match=r"README\.md: is in the way"):
        publish(tmp_path, {"a": "a", "README.md": "card"})
    assert visible(tmp_path) == {"README.md": "mine"}


def test_a_full_disk_leaves_the_earlier_output_whole(tmp_path):
    publish(tmp_path, {"a": "1", "b": "1"})
    with pytest.raises(VcotError, match="No space left"), output(tmp_path, "lift") as out:
        out.write("a", "2")
        raise OSError(errno.ENOSPC, "No space left on device")
    assert visible(tmp_path) == {"a": "1", "b": "1"}


def test_a_rerun_owns_both_versions_after_a_stop_between_two_files(tmp_path, monkeypatch):
    publish(tmp_path, {"a": "1", "b": "1"})
    replace = Path.replace

    def stop_at_b(source, target):
        if target.name == "b":
            raise KeyboardInterrupt
        return replace(source, target)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(Path, "replace", stop_at_b)
        publish(tmp_path, {"a": "2", "b": "2"})
    assert visible(tmp_path) == {"a": "2", "b": "1"}
    publish(tmp_path, {"a": "3", "b": "3"})
    assert visible(tmp_path) == {"a": "3", "b": "3"}


def test_two_commands_of_a_kind_cannot_write_one_folder_at_once(tmp_path):
    with output(tmp_path, "lift") as out:
        out.write("a", "first")
        with pytest.raises(VcotError, match="another `vcot lift`"):
            publish(tmp_path, {"a": "second"})
    assert visible(tmp_path) == {"a": "first"}


@pytest.mark.parametrize("name", ["../a", "/a", "a/../../b", ""])
def test_names_stay_inside_the_folder(tmp_path, name):
    with pytest.raises(VcotError, match="not a path inside"):
        publish(tmp_path / "out", {name: "text"})


def test_a_ledger_cannot_remove_files_outside_its_folder(tmp_path):
    publish(tmp_path / "out", {"a": "text"})
    (tmp_path / "a").write_text("text")
    ledger = tmp_path / "out/.vcot/lift.json"
    ledger.write_text(json.dumps({"files": {"../a": json.loads(ledger.read_text())["files"]["a"]}}))
    publish(tmp_path / "out", {})
    assert (tmp_path / "a").exists()


def test_a_file_of_the_user_that_equals_ours_does_not_become_ours(tmp_path):
    (tmp_path / "lib.rs").write_text("same")
    publish(tmp_path, {"lib.rs": "same"})
    publish(tmp_path, {})
    assert visible(tmp_path) == {"lib.rs": "same"}
