"""No result outlasts a change to a file that the build read outside the program."""

import os
import subprocess
from dataclasses import replace

import pytest
from crates import PLAIN, needs_cargo, package, plain_crate, tree
from exams import STEPS

import lift
from lift.cache import digest
from lift.verus.cargo import load_crate
from lift.verus.outside import outside_of
from lift.verus.programs import single_file
from lift.verus.toolchain import find_toolchain

HERE = lift.Runner(jobs=0)
LIBRARY = "use vstd::prelude::*;\nverus! {{ pub open spec fn least() -> int {{ {} }} }}"
USER = "use vstd::prelude::*;\nverus! { proof fn f() ensures base::least() > 0 {} }\nfn main() {}"


def rewrite(path, text):
    """Change a file and set its time back, as an archive or `cp -p` does."""
    before = path.stat()
    path.write_text(text)
    os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))


@pytest.mark.parametrize(
    "flags", ["--extern a={}/liba.rlib", "--import=a={}/liba.rlib", "-L {}", "-Ldependency={}", "-L{}"]
)
def test_the_keys_of_a_program_and_of_a_task_cover_a_library_that_a_flag_names(tmp_path, flags):
    tree(tmp_path, {"liba.rlib": "1"})
    flags = tuple(word.format(tmp_path) for word in flags.split())
    program, task = single_file("p", "", flags), replace(STEPS, flags=flags)
    before = program.digest(), digest(program), digest(task)
    assert before == (program.digest(), digest(program), digest(task))
    rewrite(tmp_path / "liba.rlib", "2")
    assert not set(before) & {program.digest(), digest(program), digest(task)}


def test_a_flag_opens_no_file_but_a_library(tmp_path):
    tree(tmp_path, {"key.pem": ""})
    (tmp_path / "libkey.rlib").symlink_to("key.pem")
    assert not outside_of({}, "p.rs", ["-L", str(tmp_path), f"--extern=a={tmp_path}/key.pem"]).files


@needs_cargo
def test_a_path_dependency_opens_its_own_files_and_those_of_its_dependencies(tmp_path):
    own = {"a/Cargo.toml": package("a", 'b = { path = "../b" }'), "a/src/lib.rs": ""}
    own |= {"b/Cargo.toml": package("b"), "b/src/lib.rs": ""}
    tree(tmp_path, own | {"a/.env": "", "a/target/built": "", "secret": ""})
    (tmp_path / "a" / "link").symlink_to("../secret")
    program = load_crate(tree(tmp_path / "c", plain_crate(dependencies='a = { path = "../a" }')))
    assert set(outside_of(program.files, program.root, ()).files) == {tmp_path / key for key in own}


@pytest.mark.verus
def test_a_warm_lift_sees_a_change_to_an_imported_library(tmp_path, empty_cache):
    def build(least):
        tree(tmp_path, {"base.rs": LIBRARY.format(least), "p.rs": USER})
        command = [find_toolchain().verus, "base.rs", "--crate-type=lib", "--compile", "--export", "base.vir"]
        subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)

    flags = ["--extern", f"base={tmp_path}/libbase.rlib", "--import", f"base={tmp_path}/base.vir"]
    for least, done in ((1, 1), (0, 0)):
        build(least)
        assert (
            lift.lift_programs([tmp_path / "p.rs"], tmp_path / "out", flags=flags, runner=HERE).done == done
        )


@pytest.mark.verus
@needs_cargo
def test_a_warm_lift_sees_a_change_to_a_path_dependency(tmp_path, empty_cache):
    tree(tmp_path / "a", {"Cargo.toml": package("a"), "src/lib.rs": "pub const N: u8 = 0;"})
    files = plain_crate(dependencies='a = { path = "../a" }') | {"src/lib.rs": PLAIN + "pub use a::N;"}
    crate = tree(tmp_path / "c", files)
    assert lift.lift_programs([crate], tmp_path / "out", runner=HERE).done == 1
    rewrite(tmp_path / "a" / "src" / "lib.rs", "pub const M: u8 = 0;")
    (failure,) = lift.lift_programs([crate], tmp_path / "out", runner=HERE).failures
    assert "unresolved import" in failure.problem
