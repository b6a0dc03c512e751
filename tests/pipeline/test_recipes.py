import subprocess
import tarfile
from pathlib import Path

import polars as pl
import pytest
from demo_data import PROGRAMS
from hypothesis import given
from hypothesis import strategies as st

from lift import Runner, VcotError, run_recipe
from lift.pipeline.inputs.sources import clone, open_source
from lift.pipeline.recipes.recipe import built_in, load_recipe, parse_recipe

pytestmark = pytest.mark.usefixtures("empty_cache", "no_verus")


def git(folder, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    done = subprocess.run(
        ["git", *identity, *arguments], cwd=folder, check=True, capture_output=True, text=True
    )
    return done.stdout.strip()


def commit(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    git(folder, "init", "--quiet")
    git(folder, "add", ".")
    git(folder, "commit", "--quiet", "--message", "Add")
    return git(folder, "rev-parse", "HEAD")


def demo(name):
    return (PROGRAMS / f"{name}.rs").read_text()


def masked(tmp_path, text, **options):
    (tmp_path / "recipe.toml").write_text(f'stages = ["mask"]\n{text}')
    [summary] = run_recipe(tmp_path / "recipe.toml", tmp_path / "out", runner=Runner(0), **options)
    return summary, pl.read_parquet(tmp_path / "out/data/type")


def test_the_built_in_recipes_are_valid_pinned_and_in_the_help(vcot):
    corpora = {"verus-bench", "verusage", "human-eval", "vericoding"}
    assert set(built_in()) == {"demo", "vcot-bench", "vcot-bench-fixed", "merged", *corpora}
    for name in built_in():
        recipe = load_recipe(name)
        assert recipe.path or set(recipe.merge) == corpora or len(recipe.commit) == 40
        assert f"  {name}  " in vcot("run", "--help").stdout


BAD_RECIPES = {
    "path = ": "is not valid TOML",
    "": "needs exactly one source",
    'path = "."\ngit = "x"': "needs exactly one source",
    'path = "."\nlicense = "MIT"': "no setting `license`. Did you mean `licence`?",
    'path = "."\ninputs = "src"': "Make it a list of strings",
    'path = "."\ninputs = ["../x"]': "not a path inside the source",
    'path = "."\nstages = ["lfit"]': "Did you mean `lift`?",
    'path = "."\nstages = ["mask", "lift"]': "out of order",
    'path = "."\n[lift]\ndetail = "all"': "Make it 'concise' or 'complete' or 'outline'",
    'path = "."\n[mask]\nseed = true': "`mask.seed` cannot be True",
    'path = "."\n[mask]\ntest_share = 20': "from 0 to 1",
    'path = "."\nstages = ["lift"]\n[mask]\nseed = 1': "[mask] would have no effect",
    'merge = ["demo"]\nlicence = "MIT"': "`licence` has no effect beside `merge`",
    'merge = ["demo"]\nstages = ["lift", "mask"]': "a merge starts with `mask`",
    'merge = ["vcot-bench"]': "vcot-bench cannot be merged",
    'merge = ["demo"]\n[samples]\ndemos = 1': "Did you mean `demo`?",
    'path = "missing"': "no such folder",
    'path = "."\ninputs = ["src/*.rs"]': "nothing here matches src/*.rs",
}


@pytest.mark.parametrize(("text", "message"), BAD_RECIPES.items())
def test_a_bad_recipe_gets_one_message(vcot, tmp_path, text, message):
    (tmp_path / "mine.toml").write_text(text)
    result = vcot("run", tmp_path / "mine.toml", "--out", tmp_path / "out")
    assert result.status == 2
    assert message in result.stderr and result.stderr.count("\n") == 1
    assert not (tmp_path / "out").exists()


KEYS = st.sampled_from(["path", "git", "stages", "inputs", "rename", "sample", "lift", "mask.seed", "x"])
VALUES = st.sampled_from(
    ['"."', '""', "-1", "2.5", "[]", '["lift"]', "[[1]]", "{}", '{a = "b"}', "{detail = []}"]
)


@given(st.text() | st.dictionaries(KEYS, VALUES).map(lambda d: "".join(f"{k} = {d[k]}\n" for k in d)))
def test_any_text_is_a_recipe_or_our_error(text):
    try:
        recipe = parse_recipe(text, Path("any.toml"), Path())
    except VcotError as error:
        assert error.place == "any.toml" and error.remedy
    else:
        assert recipe.stages and (recipe.path or recipe.git)


def test_a_recipe_as_windows_saves_it():
    assert parse_recipe('\ufeffpath = "my crate"\r\n', Path("r.toml"), Path()).path == "my crate"


def test_the_named_commit_is_cloned_once_and_credited(tmp_path):
    upstream = tmp_path / "up stream"
    first = commit(upstream, {"src/join.rs": demo("join")})
    commit(upstream, {"src/triangle.rs": demo("triangle")})
    text = f'git = "{upstream.as_uri()}"\ncommit = "{first}"\nlicence = "MIT"'
    _, tasks = masked(tmp_path, text)
    assert tasks.select("program", "origin", "licence").unique().rows() == [
        ("join", f"{upstream.as_uri()} at {first}", "MIT")
    ]
    upstream.rename(tmp_path / "gone")
    assert masked(tmp_path, text)[1].equals(tasks)


def test_a_source_without_the_commit_gives_its_head_and_says_so(tmp_path):
    head = commit(tmp_path / "fork", {"join.rs": demo("join")})
    text = f'git = "{(tmp_path / "absent").as_uri()}"\ncommit = "{"1" * 40}"'
    summary, tasks = masked(tmp_path, text, source=(tmp_path / "fork").as_uri())
    assert f"gave {head}" in summary.notes[0]
    assert tasks["origin"][0].startswith("a copy of")


def test_the_users_line_end_setting_changes_no_byte(tmp_path, monkeypatch):
    head = commit(tmp_path / "upstream", {"a.rs": "a\nb\n"})
    (tmp_path / "config").write_text("[core]\nautocrlf = true\n")
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "config"))
    assert (clone(str(tmp_path / "upstream"), head).folder / "a.rs").read_bytes() == b"a\nb\n"


def test_a_failed_clone_or_a_cut_archive_leaves_nothing_in_the_cache(tmp_path, empty_cache):
    with pytest.raises(VcotError, match=r"cannot be cloned.*--source"):
        clone((tmp_path / "absent").as_uri(), "HEAD")
    (tmp_path / "cut.tar.xz").write_bytes((PROGRAMS.parent / "runs.tar.xz").read_bytes()[:50_000])
    with pytest.raises(VcotError, match="not a whole tar archive"):
        open_source(str(tmp_path / "cut.tar.xz"), None)
    assert not list((empty_cache / "sources").iterdir())


def test_exclude_and_a_seeded_sample_choose_the_programs(tmp_path):
    text = f'path = "{PROGRAMS}"\nexclude = ["seating.rs", "t*.rs"]'
    everything = {"first_at_least", "free_slot", "heaviest", "join", "running_max"}
    assert set(masked(tmp_path, text)[1]["program"]) == everything
    two, three, other = (
        set(masked(tmp_path, text, sample=size, seed=seed)[1]["program"])
        for size, seed in [(2, 0), (3, 0), (2, 1)]
    )
    assert len(two) == len(other) == 2 and two != other and two < three < everything


@pytest.mark.parametrize("stage", ["mask", "audit"])
def test_an_input_that_is_no_program_is_reported_once(tmp_path, stage):
    (tmp_path / "join.rs").write_text(demo("join"))
    (tmp_path / "r.toml").write_text(f'path = "."\ninputs = ["*.*"]\nstages = ["{stage}", "report"]')
    first, last = run_recipe(tmp_path / "r.toml", tmp_path / "out", runner=Runner(0))
    assert [failure.place for failure in first.failures] == [str(tmp_path / "r.toml")]
    assert (first.status, last.status) == (1, 0)


@pytest.mark.parametrize("kind", ["gz", "bz2"])
def test_an_archive_that_is_damaged_inside_is_blamed(tmp_path, kind):
    archive = tmp_path / f"programs.tar.{kind}"
    (tmp_path / "numbers").write_text(str(list(range(60_000))))
    with tarfile.open(archive, f"w:{kind}", compresslevel=1) as tar:
        tar.add(tmp_path / "numbers", "numbers")
    data = archive.read_bytes()
    archive.write_bytes(data[: len(data) // 2] + b"\xff" * 20_000)
    with pytest.raises(VcotError, match="not a whole tar archive"):
        open_source(str(archive), None)


def test_a_merge_credits_each_source_and_has_no_renamed_copy(tmp_path):
    fill = (Path(__file__).parents[1] / "tasks" / "fill.rs").read_text()
    sources = {
        "one": {"src/fill.rs": fill},
        "two": {"copy.rs": fill.replace("out", "made"), "in/other.rs": fill.replace("u8", "u16")},
    }
    commits = {}
    for name, files in sources.items():
        commits[name] = commit(tmp_path / name, files)
        own = f'git = "{(tmp_path / name).as_uri()}"\nlicence = "L-{name}"\ncitation = "Paper {name}"'
        (tmp_path / f"{name}.toml").write_text(f'stages = ["mask"]\n{own}')
    summary, table = masked(tmp_path, 'merge = ["one.toml", "two.toml"]', seed=3)
    columns = ("program", "corpus", "licence", "upstream_commit", "upstream_path", "group")
    assert sorted(table.select(columns).unique().rows()) == [
        ("fill", "one", "L-one", commits["one"], "src/fill.rs", "copy"),
        ("other", "two", "L-two", commits["two"], "in/other.rs", "copy"),
    ]
    assert summary.counts["left out: task that repeats another task"] > 0
    card = (tmp_path / "out/README.md").read_text()
    assert all(text in card for text in ("    vcot run recipe.toml --seed=3\n", "Paper two", commits["one"]))
