"""The tasks of one program."""

from pathlib import Path
from types import SimpleNamespace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from lift.pipeline import needs
from lift.tasks.describe import difficulty
from lift.tasks.layout import task_of_texts
from lift.tasks.leaks import leaked_holes
from lift.tasks.masking import LEAK, NO_ANSWER_NEEDED, NO_BLOCKS, UNDECIDED, Subject, mask
from lift.tasks.model import MARKERS, Task
from lift.tasks.selection import ratio_bucket
from lift.verus.programs import Program, single_file
from lift.verus.source import parse

FILL = (Path(__file__).parent / "fill.rs").read_text()


def tasks_of(text: str, seed: int = 0) -> dict[str, Task]:
    return {task.task_id: task for task in mask(Subject(single_file("p", text)), seed=seed).tasks}


statements = st.recursive(
    st.sampled_from(
        [
            *(f"assert(x > {n});" for n in range(4)),
            "assert(g == é) by { assert(true); }",
            "let ghost g = x;",
            "proof { l(); }",
            "x += 1;",
            "// assert(x + 1 > x * 2);\n",
            "assert(x + 1 > x * 2); /* } */",
        ]
    ),
    lambda inner: st.tuples(
        st.sampled_from(["if c {%s}", "while c invariant x > 1, {%s}", "match x { _ => {%s} }", "%s"]),
        st.sampled_from([" ", "\n    ", "\n\n\t"]),
        st.lists(inner, min_size=1, max_size=4),
    ).map(lambda parts: parts[0] % parts[1].join(parts[2])),
    max_leaves=12,
)


@given(statements, statements, st.sampled_from(["\n", "\r\n"]), st.integers(0, 9))
def test_tasks_restore_balance_and_differ(code: str, proof: str, newline: str, seed: int) -> None:
    text = f"verus! {{\nproof fn l() ensures p() {{ {proof} }}\nfn f() {{ {code} }} }}".replace("\n", newline)
    tasks = tasks_of(text, seed).values()
    assert len({task.source for task in tasks}) == len(tasks)
    for task in tasks:
        assert task.holes and task.restores and not leaked_holes(task)
        assert len(parse(task.source).functions) == 2
        lines = task.source.split(newline)
        assert [lines[hole.line - 1].strip() for hole in task.holes] == [MARKERS[h.kind] for h in task.holes]
        assert task_of_texts(task.task_id, "p", task.source, text).restores


@pytest.mark.parametrize(
    ("removed", "blocks", "bucket"), [(1, 4, "20"), (3, 4, "70"), (1, 40, "10"), (2, 3, "70"), (9, 9, "100")]
)
def test_ratio_bucket(removed: int, blocks: int, bucket: str) -> None:
    assert ratio_bucket(removed, blocks) == bucket


def test_every_dimension_and_its_columns() -> None:
    tasks = tasks_of(FILL)
    assert {task.dimension for task in tasks.values()} == {"ratio", "type", "loc"}
    invariant = tasks["type/invariant/p_invariant"]
    assert [step["text"] for step in invariant.details["steps"]][:2] == ["i <= n", "out.len() == i"]
    expected = {"removed_share": 0.2, "loop_depth": 1, "functions": ["fill"], "difficulty": "medium"}
    assert {name: invariant.details[name] for name in expected} == expected
    assert invariant.details["reasoning"] == ["bounds and safety", "quantifiers", "collections"]
    assert invariant.source.rstrip() in invariant.details["prompt"]
    assert invariant.needs_answer is None


def test_the_seed_decides_only_ratio_tasks() -> None:
    first, other = tasks_of(FILL), tasks_of(FILL, seed=1)
    assert first == tasks_of(FILL)
    assert {task.dimension for name, task in first.items() if other[name] != task} == {"ratio"}


def test_layout_changes_no_selection() -> None:
    saved = tasks_of("\ufeff" + FILL.replace("\n", "\r\n"))
    clean = {name: task.source.removeprefix("\ufeff").replace("\r\n", "\n") for name, task in saved.items()}
    assert clean == {name: task.source for name, task in tasks_of(FILL).items()}


def test_lifted_steps_give_depth_and_facts() -> None:
    line = FILL[: FILL.index("assert(out@ == before")].count("\n") + 1
    row = {"file": "p.rs", "parent": None, "reason": "why"}
    rows = (
        row | {"step": "a", "line": line, "end_line": line, "fact": "f", "premises": []},
        row | {"step": "b", "line": line + 1, "end_line": line + 1, "fact": "g", "premises": [{"step": "a"}]},
    )
    tasks = {task.bucket: task.details for task in mask(Subject(single_file("p", FILL), rows)).tasks}
    assert (tasks["assertion"]["chain_depth"], tasks["assertion"]["facts_needed"]) == (2, 2)
    assert [step["step"] for step in tasks["assertion"]["steps"] if step["reason"]] == ["a", "b"]
    assert tasks["invariant"]["facts_needed"] == 0


@pytest.mark.parametrize("echo", ["proof fn l() { assert(a + b >  c * 20) }", "// We need a + b > c * 20.\n"])
def test_a_prompt_hides_a_copy_of_its_answer(echo: str) -> None:
    task = tasks_of(f"verus! {{ {echo}\nfn f() {{ assert(a + b > c * 20); }} }}")[
        "type/assertion/p_assertion"
    ]
    assert "c * 20" in task.source and "c * 20" not in task.details["prompt"]
    assert task.restores and not leaked_holes(task)


def test_a_task_whose_answer_cannot_be_hidden_is_left_out() -> None:
    text = "verus! { spec fn s() -> int { f(1) } proof fn l() ensures true { f(1) } }"
    left_out = mask(Subject(single_file("p", text))).left_out
    assert ("type/lemma/p_lemma", LEAK) in [(left.task_id, left.reason) for left in left_out]


def test_a_program_without_proofs_is_counted() -> None:
    masked = mask(Subject(single_file("p", "verus! { fn f() {} }")))
    assert not masked.tasks and [left.reason for left in masked.left_out] == [NO_BLOCKS]


def test_whole_tasks_span_files_and_freeze_specifications() -> None:
    main = "mod m;\nverus! {\nfn f() -> (r: u8) ensures r > 0 { proof { m::l(); } 1 }\nfn main() { f(); }\n}"
    module = "verus! {\npub proof fn l() ensures true { assert(1 > 0); }\n}"
    tasks = mask(Subject(Program("c", {"main.rs": main, "m.rs": module}, "main.rs"))).tasks
    by_id = {task.task_id: task for task in tasks}
    assert "type/lemma/c/m/l_lemma" in by_id and all(task.restores for task in tasks)
    proof, code = by_id["whole/proof/c_proof"], by_id["whole/codeproof/c_codeproof"]
    assert [(h.file, h.kind) for h in proof.holes] == [("m.rs", "lemma"), ("main.rs", "assertion")]
    assert [(h.file, h.kind) for h in code.holes] == [("m.rs", "lemma"), ("main.rs", "body")]
    assert "ensures true" in code.holed.files["m.rs"]
    assert f"ensures r > 0 {{\n    {MARKERS['body']}\n}}\nfn main() {{ f(); }}" in code.holed.files["main.rs"]


@pytest.mark.verus
def test_verus_leaves_out_tasks_that_need_no_answer() -> None:
    masked = mask(Subject(single_file("p", FILL)), tester=needs.AnswerTest)
    assert masked.tasks and all(task.needs_answer for task in masked.tasks)
    assert {"type/invariant/p_invariant", "loc/middle/p_middle"} <= {task.task_id for task in masked.tasks}
    assert ("loc/end/p_end", NO_ANSWER_NEEDED) in [(left.task_id, left.reason) for left in masked.left_out]


@pytest.mark.verus
def test_a_large_program_loses_the_tasks_that_its_limits_leave_undecided(monkeypatch) -> None:
    monkeypatch.setattr(needs, "LARGE_PROGRAM_CHARACTERS", 0)
    monkeypatch.setattr(needs, "MASK_RUNS", 0)
    masked = mask(Subject(single_file("p", FILL)), tester=needs.AnswerTest)
    assert "loc/middle/p_middle" in {task.task_id for task in masked.tasks}
    assert ("loc/end/p_end", UNDECIDED) in [(left.task_id, left.reason) for left in masked.left_out]


@pytest.mark.verus
def test_a_check_that_is_cut_short_does_not_say_that_no_answer_is_needed(monkeypatch) -> None:
    monkeypatch.setattr(needs, "LARGE_PROGRAM_CHARACTERS", 0)
    monkeypatch.setattr(needs, "MASK_RUNS", 99)
    monkeypatch.setattr(needs, "MASK_RLIMIT", 1)
    reasons = {
        left.reason for left in mask(Subject(single_file("p", FILL)), tester=needs.AnswerTest).left_out
    }
    assert UNDECIDED in reasons and NO_ANSWER_NEEDED not in reasons


@pytest.mark.parametrize(
    ("kinds", "steps", "score", "grade"),
    [
        (["assertion"] * 3, 7, 3, "easy"),
        (["invariant"], 3, 5, "medium"),
        (["invariant", "lemma", "body"], 3, 8, "hard"),
    ],
)
def test_what_must_be_invented_weighs_most(kinds, steps, score, grade):
    holes = [SimpleNamespace(kind=kind, keeps_contract=False) for kind in kinds]
    assert difficulty(holes, steps) == {"difficulty_score": score, "difficulty": grade}
