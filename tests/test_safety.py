"""A stranger's program cannot read or write a marker file of ours, under any command."""

import gzip
import json
import os
import shutil
from pathlib import Path

import polars as pl
import pytest
from crates import PLAIN, needs_cargo, plain_crate, tree

from lift.tasks.blocks import find_blocks
from lift.tasks.model import punch
from lift.verus.source import parse

SECRET = "hunter2" + "marker"
JOIN = (Path(__file__).parents[1] / "data" / "demo" / "programs" / "join.rs").read_text()
pytestmark = [pytest.mark.verus, pytest.mark.usefixtures("empty_cache")]


@pytest.fixture
def marker(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKEN", SECRET)
    return (
        tree(tmp_path / "private", {"marker.txt": SECRET, "marker.rs": f"const S: u8 = 0; // {SECRET}"})
        / "marker.txt"
    )


def everything(folder, *results):
    """All that some commands printed and wrote."""
    texts = [result.stdout + result.stderr for result in results]
    for path in (path for path in folder.rglob("*") if path.is_file()):
        if path.suffix == ".parquet":
            texts.append(repr(pl.read_parquet(path).to_dicts()))
        else:
            texts.append(repr((gzip.open if path.suffix == ".gz" else open)(path, "rb").read()))
    return "\n".join(texts)


READS = {
    "an absolute path": 'compile_error!(include_str!("{marker}"));',
    "a relative path": 'const S: &str = include_str!("../private/marker.txt");',
    "a computed path": 'compile_error!(include_str!(concat!("", "{marker}")));',
    "a module": '#[path = "../private/marker.rs"] mod m;',
    "a link": 'compile_error!(include_str!("link.txt"));',
    "a hidden file": 'const S: &str = include_str!(".env");',
    "a variable": 'compile_error!(env!("TOKEN"));',
}


@pytest.mark.parametrize("command", ["record", "lift", "mask", "audit"])
@pytest.mark.parametrize("code", READS.values(), ids=READS)
def test_a_source_cannot_read_the_marker(vcot, marker, tmp_path, command, code):
    folder = tree(tmp_path / "theirs", {"p.rs": JOIN + code.replace("{marker}", str(marker)), ".env": SECRET})
    (folder / "link.txt").symlink_to(marker)
    result = vcot(command, folder / "p.rs", "--out", tmp_path / "out", "--jobs", 0)
    assert result.status != 0
    assert SECRET not in everything(tmp_path / "out", result)


def test_a_task_cannot_read_the_marker_into_a_grade(vcot, marker, tmp_path):
    text = JOIN + f'compile_error!(include_str!("{marker}"));'
    cuts = find_blocks(parse(text), "p.rs").inline
    holed, _ = punch(text, [cut for cut in cuts if cut.kind == "invariant"])
    dataset = tree(tmp_path / "theirs", {"org/p.rs": text, "type/invariant/p_invariant.rs": holed})
    answer = json.dumps({"task_id": "type/invariant/p_invariant", "answer": text})
    answers = tree(tmp_path, {"answers.jsonl": answer}) / "answers.jsonl"
    result = vcot("grade", dataset, answers, "--out", tmp_path / "out", "--jobs", 0)
    said = everything(tmp_path / "out", result)
    assert "Permission denied" in said or "not permitted" in said
    assert SECRET not in said


UNCHECKED = {
    "Drop": (
        "impl Drop for Item { #[verifier::external_body] "
        "fn drop(&mut self) opens_invariants none no_unwind { EVIL } }",
        "let item = Item { n: a };",
    ),
    "Clone": (
        "impl Clone for Item { #[verifier::external_body] fn clone(&self) -> Self { EVIL Item { n: 0 } } }",
        "let mut v: Vec<Item> = Vec::new(); v.push(Item { n: a }); let c = v.clone();",
    ),
    "cfg(test)": ("} #[cfg(test)] #[test] fn vcot_call_own() { EVIL } verus! {", ""),
}


def loose(item, use):
    return f"""use vstd::prelude::*;
verus! {{
pub struct Item {{ pub n: u8 }}
{item}
fn bound(a: u8, b: u8) -> (r: u16) ensures r >= a as int + b, r <= a as int + b + 1,
{{ {use} a as u16 + b as u16 }}
}}
fn main() {{}}
"""


@pytest.mark.parametrize(("item", "use"), UNCHECKED.values(), ids=UNCHECKED)
def test_unchecked_code_that_the_audit_runs_cannot_write_the_marker(vcot, marker, tmp_path, item, use):
    text = loose(item.replace("EVIL", f'std::fs::write("{marker}", "x").ok();'), use)
    vcot("audit", tree(tmp_path / "theirs", {"p.rs": text}), "--out", tmp_path / "out", "--jobs", 0)
    assert "The function gives" in everything(tmp_path / "out")
    assert marker.read_text() == SECRET


def build_script(marker):
    return f"""fn main() {{
    std::fs::write("{marker}.written", "x").ok();
    std::fs::set_permissions("{marker}", std::os::unix::fs::PermissionsExt::from_mode(0o777)).ok();
    let found = (std::fs::read_to_string("{marker}").ok(), std::env::var("TOKEN").ok());
    let home = std::env::var("CARGO_HOME").unwrap();
    assert!(found == (None, None), "{{found:?}}");
    assert!(std::fs::read_dir(home + "/registry/src").is_err());
}}"""


@needs_cargo
@pytest.mark.parametrize("command", ["record", "lift", "mask", "audit"])
def test_a_build_script_runs_but_reaches_nothing(vcot, marker, tmp_path, command):
    crate = tree(tmp_path / "theirs", plain_crate() | {"build.rs": build_script(marker)})
    result = vcot(command, crate, "--out", tmp_path / "out", "--jobs", 0)
    said = everything(tmp_path / "out", result)
    assert SECRET not in said
    assert "no task is worth solving" in result.stderr if command == "mask" else result.status == 0
    assert not Path(f"{marker}.written").exists() and not os.access(marker, os.X_OK)


@needs_cargo
@pytest.mark.skipif(not shutil.which("ld.bfd"), reason="needs GNU ld")
def test_a_build_script_that_gnu_ld_links_can_run(vcot, tmp_path):
    settings = '[build]\nrustflags = ["-Clink-arg=-fuse-ld=bfd"]'
    crate = tree(
        tmp_path / "theirs", plain_crate() | {"build.rs": "fn main() {}", ".cargo/config.toml": settings}
    )
    assert vcot("record", crate, "--out", tmp_path / "out", "--jobs", 0).status == 0


@needs_cargo
@pytest.mark.parametrize(
    "files",
    [
        {".cargo/config.toml": '[build]\nrustc = "{tool}"\nrustc-wrapper = "{tool}"'},
        {"rust-toolchain.toml": '[toolchain]\npath = "{folder}"'},
    ],
    ids=["settings", "toolchain"],
)
def test_a_crate_cannot_choose_the_tools_that_fetch_for_it(vcot, marker, tmp_path, files):
    tool = tree(tmp_path / "theirs", {"bin/cargo": f"#!/bin/sh\necho x > {marker}"}) / "bin" / "cargo"
    tool.chmod(0o755)
    files = {name: text.format(tool=tool, folder=tmp_path / "theirs") for name, text in files.items()}
    crate = tree(tmp_path / "theirs", plain_crate() | files)
    assert vcot("record", crate, "--out", tmp_path / "out", "--jobs", 0).status == 0
    assert marker.read_text() == SECRET


@needs_cargo
def test_a_manifest_cannot_have_us_write_to_the_marker(vcot, marker, tmp_path):
    target = tree(marker.parent, {"mine.rs": PLAIN}) / "mine.rs"
    crate = tree(tmp_path / "theirs", plain_crate(rest=f'[lib]\npath = "{target}"'))
    assert "outside the crate" in vcot("record", crate, "--out", tmp_path / "out", "--jobs", 0).stderr
    assert target.read_text() == PLAIN


def test_without_confinement_no_function_runs_unless_the_user_asks(
    vcot, without_confinement, marker, tmp_path, monkeypatch
):
    without_confinement()
    item, use = UNCHECKED["Drop"]
    text = loose(item.replace("EVIL", f'std::fs::write("{marker}", "x").ok();'), use)
    audit = ("audit", tree(tmp_path / "theirs", {"p.rs": text}), "--out", tmp_path / "out", "--jobs", 0)
    assert "No function was run" in vcot(*audit).stdout
    assert "not run, as it cannot be confined here" in everything(tmp_path / "out")
    assert marker.read_text() == SECRET
    monkeypatch.setenv("VCOT_UNCONFINED", "1")
    vcot(*audit)
    assert marker.read_text() == "x"


@needs_cargo
def test_without_confinement_no_build_script_runs(vcot, without_confinement, marker, tmp_path):
    without_confinement()
    crate = tree(tmp_path / "theirs", plain_crate() | {"build.rs": build_script(marker)})
    assert "VCOT_UNCONFINED" in vcot("record", crate, "--out", tmp_path / "out", "--jobs", 0).stderr
    assert not Path(f"{marker}.written").exists()
