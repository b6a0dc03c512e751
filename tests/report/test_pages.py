import shutil

import polars as pl
import pytest

from lift import Runner, lift_programs, mask_programs, write_report
from lift.audit.table import FINDINGS
from lift.grading.table import GRADES
from lift.report.programs import write_program
from lift.report.site import Site
from lift.tables import write_table
from lift.verus.programs import single_file

MARKUP = "</script><img src=x onerror=alert(1)><a href='x'>&amp;</a>{{ 7 * 7 }}"


@pytest.fixture(scope="module")
def folder(demo_runs, tmp_path_factory):
    """A real lift and its tasks, with findings and grades whose texts look like markup."""
    out = tmp_path_factory.mktemp("a folder #1")
    lift_programs([demo_runs / "running_max"], out, verify=False, runner=Runner(0))
    mask_programs([out], out, verify=False, runner=Runner(0))
    place = {"subject": "running_max.rs", "program": "running_max", "file": "running_max.rs", "line": 9}
    findings = [
        {**place, "check": "unused", "severity": "note", "message": "first"},
        {**place, "check": "vacuous", "severity": "error", "message": MARKUP, "evidence": f"x = {MARKUP}"},
        {"subject": MARKUP, "check": "unused", "severity": "warning", "message": "third"},
    ]
    write_table(out / "findings.parquet", FINDINGS, findings)
    tasks = pl.read_parquet(out / "data/*/*.parquet", columns=["task_id", "program", "dimension", "bucket"])
    grades = [
        {**task, "model": model, "sample": 0, "level": level, "reason": MARKUP}
        for task in tasks.to_dicts()
        for model, level in [("steady", 3), (MARKUP, 1)]
    ]
    write_table(out / "grades.parquet", GRADES, grades)
    assert write_report(out).status == 0
    return out


def visit(page, folder, name):
    page.goto((folder / "report/index.html").as_uri())
    page.get_by_role("link", name=name, exact=True).first.click()
    page.wait_for_load_state()


def texts(page, selector):
    return [text.strip() for text in page.locator(selector).all_text_contents()]


def test_a_program_is_shown_whole_with_our_lines_marked(page, folder, demo_runs):
    visit(page, folder, "running_max")
    lifted = (folder / "lifted/running_max.rs").read_text().splitlines()
    original = (demo_runs / "running_max/running_max.rs").read_text().splitlines()
    assert page.locator(".line").all_text_contents() == lifted
    page.get_by_label("Show the lifted steps").uncheck()
    assert page.locator(".line:visible").all_text_contents() == original


def test_a_step_shows_its_reason_premises_and_proof_nodes(page, folder):
    visit(page, folder, "running_max")
    page.locator(".line", has_text="loop invariant at k").click()
    page.locator("#detail h2", has_text="loop invariant at k").wait_for()
    assert "forall|k: int| 0 <= k < i ==> readings[k] <= peaks[k]," in texts(page, ".line[data-role=premise]")
    assert "quant-inst" in page.locator("#detail .nodes").text_content()
    page.go_back()
    page.locator("#detail h2", has_text="invariant, after a pass").wait_for()


def test_the_graph_of_a_chain_leads_to_its_obligation(page, folder):
    visit(page, folder, "running_max")
    page.locator(".graph circle.goal").wait_for()
    nodes = texts(page, ".graph .node pre")
    assert nodes[-1] == "forall|k: int| 0 <= k < i ==> readings[k] <= peaks[k]"
    assert page.locator(".graph circle").count() == len(nodes) > 3
    assert page.locator(".graph path").count() >= len(nodes) - 1


def test_a_line_of_the_author_lists_the_proofs_that_rest_on_it(page, folder):
    visit(page, folder, "running_max")
    page.locator(".line", has_text="peaks.len() == i,").click()
    page.locator("#detail h3", has_text="A premise of").wait_for()
    assert "peaks.len() == readings.len()" in texts(page, "#detail .premise pre")


def test_a_task_shows_its_source_or_its_reference(page, folder):
    [task] = pl.read_parquet(folder / "data/type").filter(bucket="assertion").to_dicts()
    visit(page, folder, "Tasks")
    page.get_by_label("Bucket").select_option("assertion")
    page.get_by_role("link", name=task["task_id"]).click()
    page.locator("#detail h2", has_text=task["task_id"]).wait_for()
    assert page.locator(".line:not(.hole)").all_text_contents() == task["reference"].splitlines()
    assert page.locator("#detail .premise").count() == len(task["holes"])
    page.get_by_label("Show the references").uncheck()
    assert page.locator(".line").all_text_contents() == task["source"].splitlines()


def test_findings_filter_and_lead_to_their_line(page, folder):
    visit(page, folder, "Findings")
    assert texts(page, "tbody td.badge") == ["error", "warning", "note"]
    assert texts(page, "summary") == [MARKUP] and page.locator("img").count() == 0
    page.get_by_label("Check").select_option("unused")
    page.get_by_label("Severity").select_option("note")
    assert texts(page, "tbody td.details") == ["first"]
    page.locator("tbody a").click()
    page.locator("#detail p", has_text="first").wait_for()
    assert page.locator("[data-role=selected]").get_attribute("data-number") == "9"


def test_grades_have_a_line_for_each_model(page, folder):
    visit(page, folder, "Grades")
    chart = page.locator("figure", has_text="By share removed").locator(".chart")
    chart.locator(".legendtext").first.wait_for()
    assert chart.locator(".legendtext").all_text_contents() == [MARKUP, "steady"]
    drawn = chart.evaluate("chart => chart.data.map(line => line.y)")
    assert [set(values) - {None} for values in drawn] == [{25}, {100}]
    assert page.locator("figure a, img").count() == 0


def test_source_and_names_stay_text(page, tmp_path):
    def write(path, text):
        (tmp_path / path).parent.mkdir(exist_ok=True)
        (tmp_path / path).write_text(text, encoding="utf-8")

    program = single_file(f"{MARKUP}/<i>é", f"// {MARKUP}\n")
    step = {"step": "1", "file": program.root, "line": 1, "end_line": 1, "text": MARKUP, "reason": MARKUP}
    link, *_ = write_program(Site(MARKUP, ["programs"], write), program, program, None, [step], [])
    page.goto((tmp_path / link.href).as_uri() + "#step=1")
    assert texts(page, ".line, #detail h2, .claim") == [f"// {MARKUP}", MARKUP, MARKUP]
    assert texts(page, "h1") == [f"{program.name} not verified"]
    assert page.locator("img").count() == 0


def test_a_report_has_only_what_its_folder_holds(vcot, folder, tmp_path):
    assert "holds nothing to report" in vcot("report", tmp_path).stderr
    shutil.copy(folder / "grades.parquet", tmp_path)
    assert vcot("report", tmp_path).status == 0
    assert {path.name for path in tmp_path.glob("report/**/*.html")} == {"index.html", "grades.html"}


@pytest.mark.parametrize(("leaps", "shown"), [([2, 0], 2), ([0, None], None)])
def test_leaps_that_were_not_counted_are_not_shown_as_none_left(leaps, shown):
    program, site = single_file("p", "// p\n"), Site("", ["programs"], lambda *_: None)
    obligations = [{"steps": [], "leap": count and count > 0, "leaps": count} for count in leaps]
    assert write_program(site, program, program, True, [], obligations)[-1] == shown
