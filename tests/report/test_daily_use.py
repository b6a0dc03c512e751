"""The report as it is used: by keyboard, with Back, on a phone, and to see why a model failed."""

import sys
from itertools import repeat
from pathlib import Path

import polars as pl
import pytest
from playwright.sync_api import expect

from lift import Runner, audit_inputs, lift_programs, mask_programs, write_report
from lift.audit.table import FINDINGS
from lift.grading.table import GRADES
from lift.report.programs import write_program
from lift.report.site import Site
from lift.tables import read_rows, write_table
from lift.verus.programs import Program

MARKUP = "</script><img src=x onerror=alert(1)>"
TASK = "type/invariant/heaviest_invariant"
PAGES = ["index", "tasks", "findings", "grades", "programs/heaviest", "tasks/heaviest", "answers/heaviest"]


@pytest.fixture(scope="module")
def folder(demo_runs, tmp_path_factory):
    """Two lifted programs and their tasks, an audit of the originals, and two models' answers."""
    out, here = tmp_path_factory.mktemp("used"), Runner(0)
    runs = [demo_runs / "heaviest", demo_runs / "running_max"]
    lift_programs(runs, out, verify=False, detail="complete", runner=here)
    mask_programs([out], out, verify=False, runner=here)
    audit_inputs(runs, out, verify=False, runner=here)
    findings = list(read_rows(out / "findings.parquet", FINDINGS))
    about_task = {"subject": TASK, "task_id": TASK, "program": "heaviest", "message": "about a task"}
    write_table(
        out / "findings.parquet",
        FINDINGS,
        [*findings, about_task | {"check": "no-hole", "severity": "error"}],
    )
    grades = []
    for task in pl.read_parquet(out / "data/*/*.parquet").to_dicts():
        own = {name: task[name] for name in ("task_id", "program", "dimension", "bucket")} | {"sample": 0}
        feedback = "No.\n- assertion failed at line 1, `x`\n- leap in the invariant at line 3, `y`"
        grades += [
            own | {"model": "right", "level": 3, "answer": task["reference"]},
            own
            | {
                "model": "wrong",
                "level": 1,
                "answer": f"{MARKUP}\n{task['reference']}",
                "feedback": feedback,
            },
        ]
    write_table(out / "grades.parquet", GRADES, grades)
    assert write_report(out).status == 0
    return out


@pytest.fixture
def at(page, folder):
    def go(name, address=""):
        page.goto((folder / f"report/{name}.html").as_uri() + address)
        return page

    return go


def test_an_answer_stands_beside_its_reference_as_text(at):
    page = at("grades", f"#Answers.search={TASK}&Answers.Model=wrong")
    page.get_by_role("link", name="open").click()
    expect(page.locator(".line.added")).to_have_text([MARKUP])
    expect(page.locator(".mark")).to_have_text(["assertion failed", "leap in the invariant"])
    assert [line.get_attribute("data-number") for line in page.locator(".line[data-mark]").all()] == [
        "1",
        "3",
    ]
    assert (
        page.locator(".line.answer").all_text_contents()[1:]
        == page.locator(".line:not(.answer)").all_text_contents()
    )
    assert page.locator("img").count() == 0


def test_two_models_are_compared(at):
    row = (
        at("grades", "#Comparison.Dimension=all").locator("section", has_text="A minus B").locator("tbody td")
    )
    assert row.all_text_contents()[:6] == ["right", "wrong", "all", "100", "25", "75"]


def test_an_obligation_is_titled_by_what_it_proves_and_tied_to_its_line(at):
    page = at("programs/heaviest")
    page.get_by_label("Show all").check()
    titles = set(page.locator("#list small").all_text_contents())
    assert "`for i in 1..items.len()` ends" in titles
    assert not [title for title in titles if "not satisfied" in title or "failed" in title]
    page.locator(".line", has_text="if items[i].weigh()").click()
    expect(page.locator("#detail h3:text('Proved here') ~ .goal pre").first).to_have_text("items[i]")
    assert not page.locator("#detail .goal", has_text="ends").count()


def test_a_premise_is_never_a_brace_and_a_definition_has_its_line(at):
    page = at("programs/heaviest")
    premises = page.evaluate("[...data.steps, ...data.obligations].flatMap(row => row.premises)")
    assert "{" not in {premise["text"] for premise in premises}
    page.locator(".line", has_text="definition of grams").click()
    expect(page.locator("#detail h2")).to_have_text("definition of grams")
    assert page.locator(".line[data-role=premise]").get_attribute("data-number") == "20"


def test_lines_and_premises_are_selected_by_keyboard_and_focus_stays(at):
    page = at("programs/running_max")
    page.locator("#code").focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("ArrowDown")
    number = page.evaluate("document.activeElement.dataset.number")
    page.keyboard.press("Enter")
    expect(page.locator(f".line[data-number='{number}']")).to_have_attribute("data-role", "selected")
    assert page.evaluate("document.activeElement.dataset.number") == number
    page.locator("#detail a").first.focus()
    page.keyboard.press("Enter")
    expect(page.locator("#detail")).to_be_focused()


def test_a_hole_is_selected_by_keyboard(at):
    page = at("tasks/heaviest", f"#task={TASK}")
    page.set_viewport_size({"width": 1440, "height": 300})
    page.locator("#code").evaluate("pane => pane.scrollTop = 0")
    page.get_by_role("button", name="1. invariant").press("Enter")
    expect(page.locator(".line.hole").first).to_be_in_viewport()


def test_j_and_k_keep_their_place_past_a_selected_line(at):
    page = at("programs/heaviest")
    page.get_by_label("Show all").check()
    entries = [entry.get_attribute("href") for entry in page.locator("#list a").all()]
    page.locator("#list a").nth(4).click()
    page.locator(".line", has_text="items.len() > 0,").click()
    expect(page.locator("#detail h2")).to_contain_text("Line")
    for key, index in (("j", 5), ("k", 4)):
        page.keyboard.press(key)
        expect(page.locator("#list a[aria-current=true]")).to_have_attribute("href", entries[index])


def test_filters_are_in_the_address_and_count_each_other(at):
    page = at("tasks")
    everything = page.locator("tbody tr").count()
    page.get_by_label("Dimension").select_option("type")
    page.get_by_label("Program").select_option("heaviest")
    assert page.url.endswith("#Dimension=type&Program=heaviest")
    shown = page.locator("tbody tr").count()
    assert f"type ({shown})" in page.get_by_label("Dimension").locator("option").all_text_contents()
    page.locator("tbody a").first.click()
    page.go_back()
    expect(page.get_by_label("Program")).to_have_value("heaviest")
    expect(page.locator("tbody tr")).to_have_count(shown)
    page.go_back()
    page.go_back()
    expect(page.get_by_label("Dimension")).to_have_value("")
    expect(page.locator("tbody tr")).to_have_count(everything)


def test_difficulty_goes_from_easy_to_hard(at):
    page = at("tasks")
    assert page.evaluate("['hard', 'easy', 'medium'].sort(compare)") == ["easy", "medium", "hard"]


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("programs/heaviest", "#step=o999.1"),
        ("programs/heaviest", "#obligation=o999"),
        ("programs/heaviest", "#file=other.rs&line=3"),
        ("programs/heaviest", "#line=9999"),
        ("programs/heaviest", "#finding=99"),
        ("tasks/heaviest", "#task=none"),
        ("answers/heaviest", "#answer=0"),
    ],
)
def test_an_address_that_names_nothing_says_so(at, name, address):
    page = at(name, address)
    expect(page.get_by_role("alert")).to_contain_text("This page has no")
    assert not page.locator("#list a[aria-current=true], .line[data-role]").count()


def test_a_finding_about_an_original_is_shown_at_its_line_in_the_lifted_copy(at, folder):
    found = (
        pl.read_parquet(folder / "findings.parquet")
        .filter(check="leap", program="running_max")
        .row(0, named=True)
    )
    page = at("findings", "#Check=leap&search=running_max")
    page.locator("tbody a").first.click()
    expect(page.locator("#detail h2")).to_contain_text("leap")
    assert page.locator("[data-role=selected]").text_content().strip() == found["code"]
    at("findings", "#Check=no-hole").locator("tbody a").first.click()
    expect(page.locator("#detail .finding")).to_contain_text("about a task")


def test_a_line_below_inserted_steps_moves_with_them(page, tmp_path):
    original, lifted = (Program("p", {"p.rs": text}, "p.rs") for text in ("a\nb\n", "a\nstep\nb\n"))
    about = dict.fromkeys(FINDINGS.names) | {"file": "p.rs", "line": 2, "message": "m", "subject": "p.rs"}
    link = written(tmp_path, original, lifted, [], [], [about | {"code": "b"}, about | {"code": "step"}])
    for number, text in ((1, "b"), (2, "step")):
        page.goto(f"{link}#finding={number}")
        expect(page.locator("[data-role=selected]")).to_have_text(text)


def written(folder, original, lifted, *rows):
    def write(path, text):
        (folder / path).parent.mkdir(exist_ok=True)
        (folder / path).write_text(text, encoding="utf-8")

    link, *_ = write_program(Site("site", ["programs"], write), original, lifted, True, *rows)
    return (folder / link.href).as_uri()


def test_a_crate_is_a_tree_with_what_falls_short_and_what_is_trusted(page, tmp_path):
    crate = Program(
        "c", {name: f"verus! {{ fn {name[0]}() {{ x }} }}\n" for name in ("a.rs", "b.rs")}, "a.rs"
    )
    place = {
        "line": 1,
        "end_line": 1,
        "column": 19,
        "end_column": 20,
        "kind": "assertion",
        "outcome": "proved",
    }
    obligations = [
        place
        | {
            "obligation": f"o{n}",
            "file": f"{name}.rs",
            "function": f"c::{name}",
            "steps": [],
            "leap": n > 1,
            "leaps": 2 * n - 2,
        }
        for n, name in enumerate("ab", 1)
    ]
    step = {
        "step": "o1.1",
        "obligation": "o1",
        "status": "unplaced",
        "kind": "fact",
        "file": None,
        "line": None,
    }
    trust = {"file": "b.rs", "function": "b", "kind": "axiom", "item": "cost", "through": ["a"]}
    page.goto(written(tmp_path, crate, crate, [step], obligations, [], [trust]) + "#obligation=o2")
    expect(page.locator("#list summary")).to_have_text(["a.rs1 unplaced", "b.rs2 leaps"])
    expect(page.locator("#list h2:visible")).to_have_text(["b2 leaps"])
    expect(page.locator(".trust")).to_have_text("costaxiom, through a")


@pytest.mark.parametrize("name", PAGES)
def test_nothing_is_cut_off_on_a_phone(at, page, name):
    page.set_viewport_size({"width": 390, "height": 800})
    boxes = at(name).locator("html, header, .scroller")
    assert boxes.evaluate_all("all => all.filter(box => box.scrollWidth > box.clientWidth + 1).length") == 0


def test_charts_follow_the_theme(at):
    page = at("tasks")
    colours = "() => ['.xtick text', '.point path'].map(it => document.querySelector(it)?.style.fill).join()"
    page.locator(".point path").first.wait_for(state="attached")
    light = page.evaluate(colours)
    page.emulate_media(color_scheme="dark")
    page.wait_for_function(f"light => ({colours})() !== light", arg=light)
    assert "rgb(221, 227, 234)" in page.evaluate(colours)


@pytest.mark.parametrize(("name", "scheme"), [*zip(PAGES, repeat("light")), *zip(PAGES[3:], repeat("dark"))])
def test_axe_finds_no_serious_fault(at, page, name, scheme):
    axe = Path(sys.prefix, "axe/node_modules/axe-core/axe.min.js")
    if not axe.is_file():
        pytest.skip("needs axe-core: npm install --prefix .venv/axe axe-core")
    page.emulate_media(color_scheme=scheme)
    at(name, "#answer=2" * name.startswith("answers")).evaluate(axe.read_text(encoding="utf-8"))
    found = page.evaluate("axe.run({ preload: false })")["violations"]
    assert [(v["id"], v["nodes"][0]["html"]) for v in found if v["impact"] in ("serious", "critical")] == []
