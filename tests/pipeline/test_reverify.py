"""Verus checks a module of a lifted crate again only if that has changed."""

from contextvars import ContextVar

import pytest

from lift import cache
from lift.checking.verify import verify
from lift.pipeline.lifting import reverify
from lift.pipeline.lifting.reverify import Reverifier
from lift.verus.programs import Program
from lift.verus.record import record
from lift.verus.scopes.sources import Sources

pytestmark = [pytest.mark.verus, pytest.mark.usefixtures("empty_cache")]


def in_verus(code):
    return f"use vstd::prelude::*;\nverus! {{\n{code}\n}}\n"


FILES = {
    "main.rs": "mod a;\nmod b;\nfn main() {}\n",
    "a.rs": in_verus("pub open spec fn two() -> int { 2 }\nproof fn one(x: int) ensures x < x + 1 { }"),
    "b.rs": in_verus("proof fn more(x: int) ensures x < x + crate::a::two() { }"),
}


@pytest.fixture
def solved(monkeypatch):
    """The modules of each run of Verus."""
    runs = []

    def watched(program, **options):
        verdict = verify(program, **options)
        runs.append([log.name for log in verdict.run.logs])
        return verdict

    monkeypatch.setattr(reverify, "verify", watched)
    return runs


def crate(**changed):
    run = record(Program("crate", FILES | {f"{name}.rs": text for name, text in changed.items()}, "main.rs"))
    return run.program, Reverifier(Sources(run))


def with_step(program, file, step):
    return program.with_files({file: program.files[file].replace("{ }", f"{{ {step} }}")})


def test_after_a_failure_only_its_module_is_verified_again(solved):
    program, check = crate()
    with cache.in_use(False):
        assert not check(with_step(program, "b.rs", "assert(x > 0);")).ok
        assert not check(with_step(program, "b.rs", "assert(x > 0);")).ok
        verdict = check(program)
    assert solved == [["a", "b"], ["b"], ["b"]]
    assert (verdict.ok, verdict.run) == (True, verify(program).run)


def test_a_function_with_its_own_solver_belongs_to_its_module(solved):
    program, check = crate(a=FILES["a.rs"].replace("proof fn", "#[verifier::spinoff_prover] proof fn"))
    with cache.in_use(False):
        assert not check(with_step(program, "b.rs", "assert(x > 0);")).ok
        assert check(program).run == verify(program).run
    assert solved == [["a", "a__one", "b"], ["b"]]


def test_two_workers_give_verus_two_threads_and_the_same_logs(monkeypatch):
    (program, check), budgets = crate(), []
    monkeypatch.setattr(reverify, "workers", ContextVar("workers", default=2))
    monkeypatch.setattr(
        reverify, "verify", lambda p, **how: budgets.append(how["budget"]) or verify(p, **how)
    )
    with cache.in_use(False):
        assert check(program).run == verify(program).run
    assert [budget.threads for budget in budgets] == [2]


def test_a_program_that_does_not_compile_passes_no_module(solved):
    program, check = crate()
    assert not check(with_step(program, "b.rs", "nonsense();")).ok
    assert check(program).ok
    assert not check(program.with_files({"main.rs": FILES["main.rs"] + "fn broken() { nonsense(); }"})).ok
    assert solved == [[], ["a", "b"], []]


@pytest.mark.parametrize(
    ("old", "new", "again"), [("{ }", "{\n assert(x == x); }", ["a"]), ("{ 2 }", "{ 3 }", ["a", "b"])]
)
def test_after_an_edit_only_the_modules_that_see_it_are_verified(solved, old, new, again):
    for program, check in (crate(), crate(a=FILES["a.rs"].replace(old, new))):
        assert check(program).ok
    assert solved == [["a", "b"], again]
