"""Which files of a Cargo tree make its program, and that the copy builds."""

import json
import subprocess
import sys
import tomllib
from dataclasses import replace

import polars as pl
import pytest
from crates import BUILTIN, PLAIN, needs_cargo, package, plain_crate, tree

from lift.errors import VcotError
from lift.verus.cargo import load_crate
from lift.verus.cargo_settings import settings_of
from lift.verus.programs import Program
from lift.verus.record import record
from lift.verus.runs import Log, Run, load_run, run_files

pytestmark = needs_cargo
SECRET = "hunter2"
SETTINGS = f"""[registry]
token = "{SECRET}"
[registries.own]
index = "sparse+https://me:{SECRET}@registry.invalid/"
token = "{SECRET}"
[http]
proxy = "me:{SECRET}@proxy.invalid"
[build]
rustflags = ["--cfg", "wanted"]
rustc-wrapper = "{SECRET}"
[env]
PASSWORD = "{SECRET}"
GREETING = "hello"
"""
NEEDED = {
    "registries": {"own": {"index": "sparse+https://registry.invalid/"}},
    "build": {"rustflags": ["--cfg", "wanted"]},
    "env": {"GREETING": "hello"},
}
LEMMA = "verus! { proof fn f(x: int) ensures x < x + 1 { assert(x + 1 > x); } }\n"
USES_SETTINGS = '#[cfg(wanted)] const G: &str = env!("GREETING");\npub const H: &str = G;\n'
PRIVATE = dict.fromkeys(["deploy/config.toml", "notes/old.rs", "src/unused.rs", "tests/t.rs"], f"# {SECRET}")


def toml(program, key="Cargo.toml"):
    return tomllib.loads(program.files[key])


def test_a_crate_holds_only_what_its_build_reads(tmp_path):
    files = plain_crate(rest='[[test]]\nname = "t"') | {".cargo/config.toml": SETTINGS, "README.md": "read"}
    files["src/lib.rs"] += USES_SETTINGS + '#[doc = include_str!("../README.md")] mod a;'
    program = load_crate(tree(tmp_path, files | {"src/a.rs": ""} | PRIVATE))
    assert list(program.files) == [".cargo/config.toml", "Cargo.toml", "README.md", "src/a.rs", "src/lib.rs"]
    assert toml(program, ".cargo/config.toml") == NEEDED
    assert "test" not in toml(program)


@pytest.mark.verus
def test_the_settings_that_are_kept_reach_the_build(tmp_path):
    files = plain_crate() | {".cargo/config.toml": SETTINGS, "src/lib.rs": PLAIN + USES_SETTINGS}
    assert record(load_crate(tree(tmp_path, files))).logs


def test_a_dataset_and_its_export_hold_no_secret(vcot, no_verus, tmp_path):
    git = f'g = {{ git = "https://me:{SECRET}@git.invalid/g" }}'
    files = plain_crate(dependencies=git) | {".cargo/config.toml": SETTINGS, "src/lib.rs": LEMMA} | PRIVATE
    assert vcot("mask", tree(tmp_path / "c", files), "--out", tmp_path / "d", "--jobs", 0).status == 0
    assert SECRET not in "".join(pl.read_parquet(tmp_path / "d" / "files.parquet")["text"])
    assert vcot("export", tmp_path / "d", "--out", tmp_path / "e").status == 0
    assert SECRET not in "".join(path.read_text() for path in (tmp_path / "e").rglob("*") if path.is_file())


def test_the_secrets_that_an_earlier_release_stored_are_not_passed_on(vcot, no_verus, tmp_path, monkeypatch):
    files = plain_crate() | {".cargo/config.toml": SETTINGS, "deploy/config.toml": SETTINGS}
    stored = Program("plain", files | {"src/lib.rs": LEMMA + USES_SETTINGS}, "Cargo.toml")
    run = Run(stored, (Log("root", "(check-sat)", None, None),), "0", "0")
    loaded = load_run(tree(tmp_path / "run", run_files(run))).program
    assert toml(loaded, ".cargo/config.toml") == NEEDED and "deploy/config.toml" not in loaded.files
    monkeypatch.setattr("lift.verus.inputs.load_crate", lambda *_: stored)
    assert vcot("mask", tree(tmp_path / "c", files), "--out", tmp_path / "d", "--jobs", 0).status == 0
    assert SECRET in "".join(pl.read_parquet(tmp_path / "d" / "files.parquet")["text"])
    assert vcot("export", tmp_path / "d", "--out", tmp_path / "e").status == 0
    assert SECRET not in "".join(path.read_text() for path in (tmp_path / "e").rglob("*") if path.is_file())


def test_a_module_that_a_macro_names_is_found(tmp_path):
    root = "macro_rules! m { ($name:ident) => { mod $name; } } m!(a);"
    assert (
        "src/a.rs" in load_crate(tree(tmp_path, plain_crate() | {"src/lib.rs": root, "src/a.rs": ""})).files
    )


@pytest.mark.parametrize(
    "saved", [str, lambda text: "\ufeff" + text.replace("\n", "\r\n")], ids=["clean", "windows"]
)
def test_a_dependency_outside_is_named_by_its_absolute_path(tmp_path, saved):
    manifest = saved(package("c", 'd = { path = "../d" }  # kept'))
    tree(tmp_path / "ü b", {"c/Cargo.toml": manifest, "c/src/lib.rs": "", "d/Cargo.toml": package("d")})
    assert load_crate(tmp_path / "ü b" / "c").files == {
        "Cargo.toml": manifest.removeprefix("\ufeff").replace("../d", f"{tmp_path}/ü b/d"),
        "src/lib.rs": "",
    }


def test_a_checkout_of_verus_in_the_tree_is_a_dependency(tmp_path):
    files = plain_crate(dependencies='vstd = { path = "verus/vstd" }\nhelper = { path = "helper" }')
    files |= {"helper/Cargo.toml": package("helper"), "helper/src/lib.rs": "", "verus/examples/bad.rs": "("}
    files["verus/vstd/Cargo.toml"] = package(
        "vstd", rest="[package.metadata.verus]\nverify = true\nis-vstd = true"
    )
    program = load_crate(tree(tmp_path, files | {"verus/vstd/src/lib.rs": ""}))
    assert list(program.files) == ["Cargo.toml", "helper/Cargo.toml", "helper/src/lib.rs", "src/lib.rs"]
    assert toml(program)["dependencies"]["vstd"] == {"path": str(tmp_path / "verus" / "vstd")}


WORKSPACE = {
    "Cargo.toml": f"""[workspace]
members = ["crates/*"]
default-members = ["crates/tool"]
resolver = "2"
[workspace.dependencies]
{BUILTIN}
base = {{ path = "crates/base" }}
tool = {{ path = "crates/tool" }}
[patch.crates-io]
itoa = {{ path = "forks/itoa" }}
""",
    "crates/app/Cargo.toml": package(
        "app",
        'verus_builtin.workspace = true\nbase.workspace = true\nitoa = "0.1"',
        "[dev-dependencies]\ntool.workspace = true",
        verify=True,
    ),
    "crates/app/src/lib.rs": PLAIN + "pub const N: u8 = itoa::FORKED + base::N;",
    "crates/base/Cargo.toml": package("base"),
    "crates/base/src/lib.rs": '#![doc = include_str!("../../../README.md")]\npub const N: u8 = 1;',
    "crates/tool/Cargo.toml": package("tool", 'app = { path = "../app" }'),
    "crates/tool/src/lib.rs": "",
    "forks/itoa/Cargo.toml": package("itoa"),
    "forks/itoa/src/lib.rs": "pub const FORKED: u8 = 1;",
    "README.md": "",
}


def test_a_workspace_leaves_out_the_members_that_are_not_built(tmp_path):
    program = load_crate(tree(tmp_path, WORKSPACE))
    assert program.files.keys() == {key for key in WORKSPACE if "tool" not in key}
    assert toml(program)["workspace"]["members"] == ["crates/app", "crates/base"]


def test_a_member_takes_its_lock_file_and_patches_from_its_workspace(tmp_path):
    program = load_crate(tree(tmp_path, WORKSPACE | {"Cargo.lock": "version = 4\n"}) / "crates" / "app")
    assert list(program.files) == ["Cargo.lock", "Cargo.toml", "src/lib.rs"]
    assert toml(program)["patch"] == {"crates-io": {"itoa": {"path": str(tmp_path / "forks" / "itoa")}}}


@pytest.mark.verus
@pytest.mark.parametrize("given", [".", "crates/app"])
def test_the_copy_of_a_workspace_or_of_a_member_builds_with_its_lock_file(tmp_path, given):
    subprocess.run(["cargo", "generate-lockfile", "--quiet"], cwd=tree(tmp_path, WORKSPACE), check=True)
    program = load_crate(tmp_path / given, flags=("--locked",))
    assert [log.name for log in record(program).logs] == ["app/root"]
    with pytest.raises(VcotError, match="--locked was given"):
        record(program.with_files({"Cargo.lock": "version = 4\n"}))


@pytest.mark.verus
def test_a_vendored_crate_builds_offline_and_its_checksums_count(tmp_path, monkeypatch):
    crate = tree(tmp_path / "c", plain_crate())
    settings = subprocess.run(
        ["cargo", "vendor"], cwd=crate, check=True, capture_output=True, text=True
    ).stdout
    program = load_crate(tree(crate, {".cargo/config.toml": settings}), flags=("--offline",))
    assert not any(key.startswith("vendor") for key in program.files)
    with monkeypatch.context() as patch:
        patch.setenv("CARGO_HOME", str(tmp_path / "empty"))
        assert record(program).logs
        with (crate / "vendor" / "verus_builtin" / "src" / "lib.rs").open("a") as file:
            file.write("// edited")
        with pytest.raises(VcotError, match="checksum"):
            record(program)
    (crate / "vendor").rename(tmp_path / "gone")
    assert record(replace(program, flags=())).logs


@pytest.mark.verus
def test_a_git_dependency_is_fetched_first_and_a_new_commit_is_seen(vcot, tmp_path, monkeypatch, empty_cache):
    def commit(text):
        tree(tmp_path / "dep", {"Cargo.toml": package("dep"), "src/lib.rs": text})
        for words in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=a", "-c", "user.email=a@b.invalid", "commit", "-m."],
        ):
            subprocess.run(["git", *words], cwd=tmp_path / "dep", check=True, capture_output=True)

    files = plain_crate(dependencies=f"dep = {{ git = {json.dumps((tmp_path / 'dep').as_uri())} }}")
    crate = tree(tmp_path / "c", files | {"src/lib.rs": PLAIN + "pub use dep::N;"})
    monkeypatch.setenv("CARGO_HOME", str(tmp_path / "home"))
    command = [sys.executable, "-m", "lift", "record", crate, "--out", tmp_path / "out", "--jobs=0"]
    for text, status in (("pub const N: u8 = 0;", 0), ("", 2)):
        commit(text)
        done = subprocess.run(command, capture_output=True, text=True)
        assert done.returncode == status, done.stderr


def test_a_crate_cannot_lead_the_users_registry_elsewhere(tmp_path, monkeypatch):
    setting = '[registries.own]\nindex = "sparse+https://{}.invalid/"'
    monkeypatch.setenv("CARGO_HOME", str(tree(tmp_path, {"config.toml": setting.format("mine")})))
    assert settings_of({".cargo/config.toml": setting.format("theirs")}) == tomllib.loads(
        setting.format("mine")
    )


@pytest.mark.verus
def test_only_builds_that_run_the_same_code_share_a_folder(tmp_path, monkeypatch):
    monkeypatch.setenv("CARGO_TARGET_DIR", str(tmp_path / "built"))
    counts = []
    for name, script in (("a", {}), ("b", {}), ("c", {"build.rs": "fn main() {}"})):
        record(load_crate(tree(tmp_path / name, plain_crate(name) | script)))
        counts.append(len(list((tmp_path / "built").glob("vcot/*/build-*"))))
    assert counts == [1, 1, 2]


def test_a_root_package_with_only_tests_and_a_binary_file_for_tests_do_not_spoil_the_copy(tmp_path):
    files = {"Cargo.toml": package("all", rest='[workspace]\nmembers = ["a"]'), "tests/t.rs": ""}
    files |= {f"a/{key}": text for key, text in plain_crate().items()}
    files["a/src/lib.rs"] += '#[cfg(test)] const B: &[u8] = include_bytes!("b.bin");'
    (tree(tmp_path / "given", files) / "a" / "src" / "b.bin").write_bytes(b"\xff")
    program = load_crate(tmp_path / "given")
    assert load_crate(tree(tmp_path / "copy", program.files)) == program
