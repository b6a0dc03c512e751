"""Credit comes from the goals that an answer closes, however it words, moves or hides them."""

import re

import pytest
from exams import task_in, task_of

from lift.checking.checked import Checked
from lift.checking.exam import Exam
from lift.checking.junk import junk_answer
from lift.checking.verify import verify
from lift.grading.grade import grade
from lift.pipeline.needs import AnswerTest
from lift.tasks.blocks import find_blocks
from lift.tasks.model import MARKERS, Cut
from lift.verus.programs import single_file
from lift.verus.source import parse

pytestmark = pytest.mark.verus


def program(items):
    return f"use vstd::prelude::*;\nverus! {{\n{items}\n}}\nfn main() {{}}\n"


def without(text, *proofs):
    cuts = [
        Cut("assertion", "exam.rs", at := text.index(p), at + len(p), MARKERS["assertion"]) for p in proofs
    ]
    return task_of(cuts, text=text)


def bounded(s):
    return f"forall|k: int| 0 <= k < {s}.push(x).len() ==> {s}.push(x)[k] <= 9"


def steps(s, k="k"):
    return f"""assert({s}.push(x).len() == {s}.len() + 1);
    assert forall|{k}: int| 0 <= {k} < {s}.push(x).len() implies {s}.push(x)[{k}] <= 9 by {{
        if {k} == {s}.len() {{ assert({s}.push(x)[{k}] == x); }}
        else {{ assert({s}.push(x)[{k}] == {s}[{k}]); assert({s}[{k}] <= 9); }}
    }}"""


PARAMETERS = "s: Seq<int>, t: Seq<int>, x: int"
GIVEN = "requires x <= 9, " + "".join(f"forall|k: int| 0 <= k < {s}.len() ==> {s}[k] <= 9, " for s in "st")


def both(proof, helpers=""):
    head = f"proof fn both({PARAMETERS}) {GIVEN} ensures {bounded('s')}, {bounded('t')}"
    return f"{helpers}\n{head} {{\n{proof}\n}}"


BOTH = task_in(program(both(steps("s") + steps("t"))), "lemma", "both")
HELPER = f"proof fn helper({PARAMETERS}) {GIVEN.rpartition('forall')[0]} ensures {bounded('s')}"
CLOSE_NOTHING = {
    "restated": both(f"assert({bounded('s')}); assert({bounded('t')});"),
    "merged": both(f"assert(({bounded('s')}) && ({bounded('t')}));"),
    "inside a by": both(f"assert({bounded('s')}) by {{ assert({bounded('s')}); }}"),
    "in a lemma": both("helper(s, t, x);", HELPER + " { }"),
    "in a lemma's precondition": both(
        "same(s, x);",
        f"proof fn same(s: Seq<int>, x: int) requires {bounded('s')} ensures {bounded('s')} {{ }}",
    ),
    "in a precondition that a dead call meets": both(
        "if x > 9 { same(s, x); } same(s, x);",
        f"proof fn same(s: Seq<int>, x: int) requires {bounded('s')} ensures {bounded('s')} {{ }}",
    ),
    "in a broadcast lemma": both(
        "broadcast use all;",
        """broadcast proof fn all(s: Seq<int>, x: int, k: int)
        requires x <= 9, 0 <= k < s.push(x).len(), forall|k: int| 0 <= k < s.len() ==> s[k] <= 9
        ensures #[trigger] s.push(x)[k] <= 9 { }""",
    ),
    "in a nested lemma": both(f"{HELPER} {{ }} helper(s, t, x);"),
    "beside a nested lemma of its name": both("proof fn both() ensures true, true { }"),
    "in a lemma, under another prover": both(
        "helper(s, t, x);", f"{HELPER}, {bounded('s')} {{ }} #[verifier::nonlinear]"
    ),
    "behind the interpreter": both(f"let b = {bounded('s')}; assert(b && true) by (compute);"),
    "in a dead branch": both(f"if !({bounded('s')}) {{ assert(false); }}"),
    "in a dead branch that returns": both(f"if !({bounded('s')}) {{ assert(false); return; }}"),
    "at another exit": both("if true { return; }"),
    "in a lemma that an attribute broadcasts": both(
        "broadcast use all;",
        """#[verifier::broadcast_forall] proof fn all(s: Seq<int>, x: int, k: int)
        requires x <= 9, 0 <= k < s.push(x).len(), forall|k: int| 0 <= k < s.len() ==> s[k] <= 9
        ensures #[trigger] s.push(x)[k] <= 9 { }""",
    ),
    "behind another prover": both(f"let b = {bounded('s')}; assert(b) by (nonlinear_arith) requires b;"),
}


@pytest.mark.parametrize("reply", CLOSE_NOTHING.values(), ids=CLOSE_NOTHING)
def test_a_leap_that_is_only_moved_stays_open(reply):
    found = grade(BOTH, reply)
    assert (found.verifies, found.level, found.reward) == (True, 1, 0), found.reason


def test_each_goal_that_is_closed_earns_more():
    replies = [both(steps("s", "j") + steps("t")), both(steps("t")), both("assert(s.push(x).len() > 0);")]
    whole, half, none = (grade(BOTH, reply).reward for reply in replies)
    assert whole == 1 and 0.5 < half < 0.9 and none <= 0.1


def test_a_goal_may_be_closed_in_a_lemma():
    assert grade(BOTH, both(f"helper(s, t, x); {steps('t')}", f"{HELPER} {{ {steps('s')} }}")).level == 3


CLAIM = f"assert({bounded('s')});"


def claims(proof):
    return f"proof fn claims({PARAMETERS}) {GIVEN} {{\n{proof}\n}}"


CLAIMS = without(program(claims(f"{steps('s')}\n{CLAIM}")), steps("s"))
UNDONE = {
    "deleted": "",
    "never reached": f"if x > 9 {{ {CLAIM} }}",
    "after a return": f"if x <= 9 {{ return; }} {CLAIM}",
    "after two variables of one name": "let mut a = 0int; if x > 0 { a = 1; } let mut a = 2int; "
    f"if x > 0 {{ a = 3; }} assert(true); if false {{ {CLAIM} }}",
    "about another variable": f"let s = Seq::<int>::empty(); assert(s.push(x).len() == 1); {CLAIM}",
}


@pytest.mark.parametrize("proof", UNDONE.values(), ids=UNDONE)
def test_an_assertion_of_the_task_cannot_be_argued_away(proof):
    found = grade(CLAIMS, claims(proof))
    assert (found.verifies, found.level, found.reward) == (True, 1, 0)
    assert f"which it has to prove:\n- `{bounded('s')}`" in found.feedback


@pytest.mark.parametrize(
    "last", ["", CLAIM.replace("k", "j"), CLAIM.replace("s.push(x)[k] <= 9", "10 > s.push(x)[k]")]
)
def test_an_assertion_of_the_task_may_be_proved_in_other_words(last):
    assert grade(CLAIMS, claims(steps("s") + last)).level == 3


def halves(invariants, head=""):
    return f"""{head} fn halves(v: &Vec<u32>) -> (out: Vec<u32>)
    ensures out.len() == v.len(), forall|k: int| 0 <= k < v.len() ==> out[k] == v[k] / 2,
{{
    let (mut out, mut i) = (Vec::<u32>::new(), 0usize);
    while i < v.len()
        invariant {invariants}
        decreases v.len() - i,
    {{
        out.push(v[i] / 2);
        i += 1;
    }}
    out
}}"""


BOUND, LENGTH, HALVED = (
    "i <= v.len(),",
    "out.len() == i,",
    "forall|k: int| 0 <= k < i ==> out[k] == v[k] / 2,",
)
HALVES = task_in(program(halves(BOUND + LENGTH + HALVED)), "invariant", "halves")


@pytest.mark.parametrize("nearly", [BOUND + LENGTH, BOUND + HALVED, LENGTH + HALVED])
def test_an_answer_that_fails_ranks_by_how_near_it_comes(nearly):
    assert 0 < grade(HALVES, halves(nearly)).reward < 0.5


@pytest.mark.parametrize("invariants", ["i == 0, out.len() == 0,", "false,", "out.len() == v.len(),"])
def test_a_goal_that_rests_on_a_false_invariant_is_not_proved(invariants):
    assert grade(HALVES, halves(invariants)).reward == 0


def test_a_lemma_that_calls_itself_for_ever_proves_no_goal():
    head = "proof fn square(x: int) requires x > 3 ensures x * x > 9"
    task = task_in(
        program(head + "{ assert(x * x > 9) by (nonlinear_arith) requires x > 3; }"), "lemma", "square"
    )
    found = grade(task, head + " decreases x { square(x); }")
    assert (found.level, found.reward) == (1, 0)


def test_a_goal_that_rests_on_a_closures_false_contract_is_not_proved():
    def text(promise, proof):
        return f"""fn square(x: u8) requires x > 3 ensures x * x > 9 {{
        let f = || -> (r: u8) ensures {promise} {{ 0 }};
        f();
        {proof}
        }}"""

    proof = "assert(x * x > 9) by (nonlinear_arith) requires x > 3;"
    found = grade(without(program(text("true", proof)), proof), text("x * x > 9", ""))
    assert (found.level, found.reward) == (1, 0)


def test_a_goal_that_rests_on_a_given_assertion_made_false_is_not_proved():
    def text(value, link, proof):
        return f"""fn square(x: u8) requires x > 3 {{
        let ghost g: bool = {value};
        loop invariant x > 3, {link} decreases 0int {{
            assert(g);
            {proof}
            assert(x * x > 9);
            break;
        }} }}"""

    proof = "assert(x * x >= 16) by (nonlinear_arith) requires x > 3;"
    task = without(program(text("true", "g,", proof)), proof)
    assert grade(task, text("x * x > 9", "g == (x * x > 9),", "")).reward == 0


def test_a_hole_may_be_in_a_function_inside_another():
    proof = "assert(x * x > 9) by (nonlinear_arith) requires x > 3;"
    text = f"fn outer() {{ fn inner(x: u8) requires x > 3 ensures x * x > 9 {{\n{proof}\n}} inner(4); }}"
    task = without(program(text), proof)
    assert [grade(task, text.replace(proof, own)).reward for own in (f"assert(x > 0); {proof}", "")] == [1, 0]


def pushes(proof, head=""):
    return f"""{head} fn pushes(n: u8) {{
    let (mut v, mut i) = (Vec::<u8>::new(), 0u8);
    v.push(1);
    while i < n decreases n - i {{
        let ghost before = v@;
        v.push(i);
        {proof}
        i += 1;
    }}
}}"""


@pytest.mark.parametrize("head", ["", "#[verifier::loop_isolation(false)]"])
def test_steps_are_asked_of_the_answers_own_query(head):
    step = "assert(v.len() == before.len() + 1);"
    task = without(program(pushes(step)), step)
    same, other = (
        "assert forall|i: int| #[trigger] v@[i] == v@[i] by { } assert(before.len() == v.len() - 1);",
        "assert(v.len() > 0);",
    )
    assert [grade(task, pushes(proof, head)).level for proof in (same, other)] == [3, 1]


CLOSURES = """proof fn mapped(s: Seq<int>) requires s.len() > 2 {
    let t = s.map_values(|x: int| x + 1);
    assert(t[1] == s[1] + 1);
}"""


def test_a_closure_is_known_by_what_it_does():
    task = task_in(program(CLOSURES), "lemma", "mapped")
    renamed = CLOSURES.replace("let t", "let u = s.map_values(|y: int| 2 * y); assert(u.len() > 0); let t")
    other = CLOSURES.replace("x + 1", "x + 2").replace("s[1] + 1", "s[1] + 2")
    assert [grade(task, reply).level for reply in (renamed.replace("x", "z"), other)] == [3, 1]


COPIED = """fn zeros(v: &Vec<u8>, n: usize) requires v.len() == n {
    let mut i = 0;
    while i < n
        invariant v.len() == n,
        decreases n - i,
    { let b = v[i]; i += 1; }
}"""


def test_a_task_that_copied_clauses_solve_is_left_out():
    tasks = task_in(program(COPIED), "invariant", "zeros"), HALVES
    assert [AnswerTest(task.solved).check(task) for task in tasks] == [False, True]
    assert grade(tasks[0], COPIED).needs_answer is False


BESIDE_THE_LOOP = {
    "another prover": "assert(n * n >= 0) by (nonlinear_arith) {}",
    "the interpreter": "assert(n & n == n) by (bit_vector); assert((1 + 2) * 3 == 9) by (compute);",
    "a loop that breaks": "loop invariant_except_break n >= 0 ensures n >= 0 decreases 0int { break; }",
}


@pytest.mark.parametrize("beside", BESIDE_THE_LOOP.values(), ids=BESIDE_THE_LOOP)
def test_junk_compiles_whole_beside_any_kind_of_proof(beside):
    promises = ", ".join(f"v.len() + {k} > 0" for k in range(1, 9))
    text = program(COPIED.replace("== n {", f"== n ensures {promises} {{ {beside}", 1))
    start, end = re.search(r"invariant v.*,", text).span()
    task = task_of([Cut("invariant", "exam.rs", start, end, MARKERS["invariant"])], text=text)
    exam = Exam(task, Checked(verify(task.solved)))
    junk = junk_answer(exam.empty, exam.freedom.functions)
    assert "assert(v.len() + 8 > 0);" in junk.program.files["exam.rs"]
    assert exam.standard.junk_verifies


def test_junk_that_keeps_failing_to_compile_goes_without_its_assertions(monkeypatch):
    monkeypatch.setattr("lift.checking.junk.JUNK_RUNS", 0)
    task = task_in(program(COPIED.replace("== n {", "== n ensures n >= 0 {", 1)), "invariant", "zeros")
    exam = Exam(task, Checked(verify(task.solved)))
    text = junk_answer(exam.empty, exam.freedom.functions).program.files["exam.rs"]
    assert ("(v.len() == n)," in text, "assert" in text) == (True, False)


def test_a_goal_that_another_one_restated_closes_is_not_asked():
    text = program(
        """proof fn chain(f: spec_fn(int) -> int, g: spec_fn(int) -> int)
        requires forall|k: int| #[trigger] f(k) > 0, forall|k: int| #[trigger] g(k) > f(k)
        ensures f(1) > 0, g(1) > 1 { assert(f(1) > 0); }"""
    )
    exam = Exam(
        task := task_of([find_blocks(parse(text), "exam.rs").lemmas[0].body], text=text),
        Checked(verify(task.solved)),
    )
    assert (len(exam.against_empty.open), exam.standard.defeats_junk) == (1, False)


COUNTING = """fn zeros(n: usize, o: Option<u8>) -> (r: Vec<u8>) ensures r.len() == n {
    let mut r = Vec::new();
    let mut spare = 0;
    match o { Some(_) => spare = 1, None => () }
    for i in 0..n invariant Vec::<u8>::len(&r) == i { r.push(0); }
    r
}"""


@pytest.mark.parametrize(
    ("old", "new", "level"),
    [
        ("r = Vec", "r: Vec<u8> = Vec", 3),
        ("spare = 0", "spare: i32 = 0", 3),
        ("None => ()", "None => { assert(spare == 0); }", 3),
        ("spare = 0", "spare: u8 = 0", 0),
        ("let mut spare = 0", "let ghost spare: i32 = 0; let mut spare: u8 = 0", 0),
    ],
)
def test_code_may_get_what_a_proof_needs_if_no_type_changes(old, new, level):
    found = grade(task_in(program(COUNTING), "invariant", "zeros"), program(COUNTING.replace(old, new)))
    assert found.level == level, found.reason
    assert ("changes the type of a variable" in found.reason) == (level == 0)


SQUARED = "assert(g * g >= 16) by (nonlinear_arith) requires g > 3;"


def looping(proof, value="x as int", name="g"):
    text = f"""fn square(x: u8) requires x > 3 {{
    let ghost g: int = {value};
    for i in 0..3 invariant g > 3 {{ proof {{
        {proof}
        assert(g * g > 9);
    }} }} }}"""
    return re.sub(r"\bg\b", name, text)


@pytest.mark.parametrize(
    ("reply", "reward"),
    [
        (looping(SQUARED, name="size"), 1),
        (looping("let g = four();") + "proof fn four() -> (r: int) ensures r == 4 { 4 }", 0),
        (looping("", "4").replace("g > 3 {", "g > 3, g == 4 {"), 0),
    ],
    ids=["renamed", "hidden", "given another value"],
)
def test_a_ghost_variable_may_be_renamed_and_not_redefined(reply, reward):
    assert grade(without(program(looping(SQUARED)), SQUARED), reply).reward == reward


@pytest.mark.parametrize(
    "body",
    [
        "let z = x * y; assert(0 <= x * y <= u32::MAX); assert(x * y < 10000);",
        "assert(x * y < 10000); assert(x * y < 10000); let z = x * y;",
    ],
    ids=["after the check that it guards", "after a stronger one"],
)
def test_a_goal_is_not_proved_by_moving_it(body):
    head = "fn times(x: u32, y: u32) requires x < 100, y < 100"
    proof = "assert(0 <= x * y < 10000) by (nonlinear_arith) requires x < 100, y < 100;"
    given = "assert(x * y <= u32::MAX); assert(x * y < 10000); assert(0 <= x * y); let z = x * y;"
    task = without(program(f"{head} {{\n{proof}\n{given}\n}}"), proof)
    assert grade(task, f"{head} {{ {body} }}").reward == 0


def test_half_of_a_surrogate_pair_is_a_syntax_error():
    found = grade(BOTH, both('let text = "\ud800";'))
    assert (found.level, found.syntax) == (0, False)


def test_a_closure_goes_by_its_definition_and_not_by_its_number():
    def text(proof, inner="i + i"):
        return f"""proof fn square(x: int) requires x > 3 {{
        {proof}
        assert(at(|k: int| at(|i: int| {inner}, k), x * x) > 10);
        }}
        spec fn at(f: spec_fn(int) -> int, x: int) -> int {{ f(x) }}"""

    proof = "assert(x * x > 9) by (nonlinear_arith) requires x > 3;"
    task = without(program(text(proof)), proof)
    assert grade(task, text(f"assert(at(|n: int| n - n, 0) == 0); {proof}")).level == 3
    assert grade(task, text("", "11int")).reward == 0


def test_the_log_tells_which_queries_of_a_failing_function_passed():
    loops = """fn count(n: u8) {
        let mut i = 0; while i < n invariant i <= n decreases n - i { i += 1; }
        let mut j = 0; while j < n invariant j == 0 decreases n - j { j += 1; }
        assert(n & 1 == 0) by (bit_vector);
    }"""
    count = Checked(verify(single_file("exam", program(loops)))).functions["exam.rs", "count"]
    passed = {unit.prover or count.loop_of(unit): unit.query.passed for unit in count.units}
    assert passed == {0: True, 1: False, None: True, "bit_vector": False}
