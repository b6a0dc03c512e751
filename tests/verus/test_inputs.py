"""Finding, naming and reading programs and runs."""

import json

import pytest

from lift.errors import VcotError
from lift.verus.inputs import find_inputs
from lift.verus.programs import Program, load_program, single_file, write_program
from lift.verus.runs import Log, Run, load_run, run_files

SMT = ";; Function-Def p::f\n;; {}:1:1: 1:9 (#0)\n(push)(check-sat)(pop)\n"
RUN = Run(
    single_file("p", "\ufefffn f() {}\r\n", ("--rlimit", "20")),
    (Log("root", SMT.format("p.rs"), "(air)", "(sst)"), Log("rootp!f._01", "(spun off)", None, "(sst)")),
    "0.1",
    "4.12.5",
)


def tree(folder, files):
    write_program(Program("", files, ""), folder)
    return folder


def names(*paths):
    inputs, errors = find_inputs(paths)
    assert not errors
    return [(item.name, item.kind) for item in inputs]


def test_a_root_file_brings_its_modules(tmp_path):
    root = """
        // mod commented;
        mod a; pub mod b { mod c; } #[path = "../shared/d.rs"] mod d; #[cfg(test)] mod absent;
        const S: &str = "mod quoted;"; const T: &str = include_str!("t.txt");
    """
    used = {"src/lib.rs": root, "src/a.rs": "mod e;", "src/a/e/mod.rs": "", "src/b/c.rs": "", "src/t.txt": ""}
    used |= {"shared/d.rs": "mod f;", "shared/f.rs": ""}
    tree(tmp_path, used | {"src/commented.rs": "", "src/quoted.rs": ""})
    assert load_program(tmp_path / "src" / "lib.rs") == Program("lib", used, "src/lib.rs")
    assert names(tmp_path) == [("commented", "file"), ("lib", "file"), ("quoted", "file")]


@pytest.mark.parametrize(
    ("mark", "brought"),
    [(None, set()), (".git/HEAD", {"b/code.rs"}), ("Cargo.toml", {"b/code.rs", "b/data.txt"})],
)
def test_a_root_file_brings_in_only_what_is_in_its_project(tmp_path, mark, brought):
    root = '#[path = "../b/code.rs"] mod c; include_str!("../b/data.txt"); include_str!("../.env");'
    root += f'include_str!("{tmp_path}/a/near.txt");'
    tree(tmp_path, dict.fromkeys(["b/code.rs", "b/data.txt", ".env", "a/near.txt", mark or "x"], ""))
    program = load_program(tree(tmp_path, {"a/p.rs": root}) / "a" / "p.rs")
    assert program.files.keys() - {program.root} == brought


def test_a_root_file_that_is_a_link_to_another_kind_of_file_is_refused(tmp_path):
    tree(tmp_path, {"key": "", "theirs/notes": ""})
    (tmp_path / "theirs" / "p.rs").symlink_to("../key")
    with pytest.raises(VcotError, match="is a link"):
        load_program(tmp_path / "theirs" / "p.rs")


def test_inputs_of_every_kind_are_found_and_colliding_names_take_their_paths(tmp_path):
    files = {"x/sum.rs": "", "y z/sum.rs": "", "one.rs": "", ".hidden/two.rs": "", "notes.txt": ""}
    tree(tmp_path, files | {"c/Cargo.toml": '[package]\nname = "pkg"', "c/src/lib.rs": ""})
    tree(tmp_path / "stored", run_files(RUN))
    expected = [("one", "file"), ("p", "run"), ("pkg", "crate"), ("x/sum", "file"), ("y z/sum", "file")]
    assert names(tmp_path, tmp_path / "one.rs") == expected


def test_a_path_without_a_program_is_an_error_and_the_others_go_on(tmp_path):
    tree(tmp_path, {"a.rs": "", "empty/notes.txt": ""})
    inputs, errors = find_inputs(tmp_path / name for name in ("gone", "empty", "empty/notes.txt", "a.rs"))
    assert [item.name for item in inputs] == ["a"]
    assert [e.problem for e in errors] == [
        "no such file or folder",
        "holds no Verus program",
        "not a Verus program",
    ]


def test_a_file_cannot_be_written_outside_its_folder(tmp_path):
    with pytest.raises(VcotError, match="leads outside"):
        tree(tmp_path / "in", {"../out.rs": ""})


def test_a_stored_run_reads_back_the_same(tmp_path):
    assert load_run(tree(tmp_path, run_files(RUN))) == RUN


def test_other_line_ends_do_not_spoil_a_run(tmp_path):
    assert load_run(tree(tmp_path, run_files(RUN) | {"p.rs": "fn f() {}\n"})).logs == RUN.logs


DAMAGE = {
    "an edited source": ({"p.rs": "fn g() {}"}, "p.rs: was edited after"),
    "an empty log": ({".verus-log/root.smt2": "\n"}, "root.smt2: the log is empty"),
    "a lost log": ({".verus-log/rootp!f._01.smt2": None}, "_01.smt2: the log is missing"),
    "a lost source": ({"p.rs": None}, "p.rs: cannot be read"),
    "a cut description": ({"vcot-run.json": '{"format": 1'}, "vcot-run.json: is damaged"),
    "a later format": ({"vcot-run.json": '{"format": 2}'}, "newer than this vcot"),
}


@pytest.mark.parametrize(("changes", "message"), DAMAGE.values(), ids=DAMAGE)
def test_a_damaged_run_names_the_file_and_the_remedy(tmp_path, changes, message):
    tree(tmp_path, {name: text for name, text in (run_files(RUN) | changes).items() if text is not None})
    with pytest.raises(VcotError, match=message) as caught:
        load_run(tmp_path)
    assert caught.value.remedy


def test_someone_elses_log_all_run_from_another_folder(tmp_path):
    logs = {
        "a.smt2": SMT.format("/project/src/seq.rs"),
        "a.air": "(air)",
        "a-final.air": "(final)",
        "a-sst.vir": "(a)",
        "a.smt_transcript": '(:version "4.12.5")',
        "ab-sst.vir": "(ab)",
        "abc!f._01.smt2": ";; Function-Def bc::f",
        "a_rerunbc!f._01.smt2": ";; Function-Recommends bc::f",
    }
    tree(
        tmp_path, {"seq.rs": "", "other.rs": ""} | {f".verus-log/{name}": text for name, text in logs.items()}
    )
    run = load_run(tmp_path)
    assert [(log.name, log.air, log.sst) for log in run.logs] == [
        ("a", "(air)", "(a)"),
        ("abc!f._01", None, "(a)"),
    ]
    assert (run.program.root, run.program.flags, run.verus_version, run.z3_version) == (
        "seq.rs",
        (),
        "unknown",
        "4.12.5",
    )
    assert [run.file_of(path) for path in ("/project/src/seq.rs", "vstd/seq.rs")] == ["seq.rs", None]
    assert names(tmp_path) == [("other", "file"), ("seq", "run")]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"q.rs": ""}, "the run has no p.rs"),
        (
            {"p.rs": "", "out.json": json.dumps({"verification-results": {"errors": 1}, "verus": {}})},
            "Verus rejected",
        ),
    ],
)
def test_someone_elses_run_that_cannot_be_used(tmp_path, files, message):
    with pytest.raises(VcotError, match=message):
        load_run(tree(tmp_path, files | {".verus-log/root.smt2": SMT.format("p.rs")}))
