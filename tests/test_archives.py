import io
import tarfile

import pytest

from lift.archives import untar

FILE, FOLDER, SYMLINK, HARD_LINK = tarfile.REGTYPE, tarfile.DIRTYPE, tarfile.SYMTYPE, tarfile.LNKTYPE


def packed(path, members):
    with tarfile.open(path, "w") as tar:
        for name, kind, text in members:
            member = tarfile.TarInfo(name)
            member.type = kind
            member.size, member.linkname = (len(text), "") if kind == FILE else (0, text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return path


def test_files_folders_and_links_within_are_unpacked(tmp_path):
    members = [
        (".", FOLDER, ""),
        ("src/a b.rs", FILE, "one"),
        ("/rooted.rs", FILE, "two"),
        ("same.rs", HARD_LINK, "src/a b.rs"),
        ("short", SYMLINK, "src"),
    ]
    top = untar(packed(tmp_path / "a.tar", members), tmp_path / "out")
    texts = [(top / name).read_bytes() for name in ("src/a b.rs", "rooted.rs", "same.rs", "short/a b.rs")]
    assert texts == [b"one", b"two", b"one", b"one"]


@pytest.mark.parametrize(
    "members",
    [
        [("../mine", FILE, "theirs")],
        [("up", SYMLINK, ".."), ("up/mine", FILE, "theirs")],
        [("link", SYMLINK, "../mine"), ("link", FILE, "theirs")],
        [("link", SYMLINK, "../mine")],
        [("first", SYMLINK, "here/../mine"), ("here", SYMLINK, ".")],
        [("copy", HARD_LINK, "../mine")],
        [("copy", HARD_LINK, "absent")],
        [("pipe", tarfile.FIFOTYPE, "")],
    ],
)
def test_nothing_outside_is_written_or_reached(tmp_path, members):
    (tmp_path / "mine").write_bytes(b"mine")
    with pytest.raises(tarfile.TarError):
        untar(packed(tmp_path / "a.tar", members), tmp_path / "out")
    assert (tmp_path / "mine").read_bytes() == b"mine"
