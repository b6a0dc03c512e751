import re
from dataclasses import replace

import pytest

from lift.checking.verify import verify
from lift.errors import ParseError
from lift.smt.reader import parse_term
from lift.verus.encoding.symbols import unknown_terms
from lift.verus.obligations import read_units
from lift.verus.programs import single_file
from lift.verus.runs import load_run
from lift.verus.source import parse
from lift.verus.sst import Sst


def units(run):
    return [unit for log in run.logs for unit in read_units(log, Sst(log.sst))]


def quote(run, span):
    source = parse(run.program.files[run.file_of(span.path)])
    return source.text[source.offset(span.line, span.column) : source.offset(span.end_line, span.end_column)]


def test_every_log_is_read_with_its_own_prover_and_options(case_runs):
    found = units(load_run(case_runs / "mixed_provers"))
    assert sorted((unit.function.split("::")[1], unit.prover) for unit in found) == [
        ("area", ""),
        ("area", "nonlinear_arith"),
        ("low_byte", ""),
        ("low_byte", "bit_vector"),
        ("push_twice", ""),
    ]
    assert [unit.prover for unit in found if ":smt.arith.solver 6" in unit.query.text] == ["nonlinear_arith"]


@pytest.mark.parametrize("name", ["places", "deductions", "awkward_places", "mixed_provers"])
def test_every_obligation_has_a_span(case_runs, name):
    run = load_run(case_runs / name)
    spans = [obligation.origin.span for unit in units(run) for obligation in unit.obligations]
    assert len(spans) == sum(log.smt.count("(declare-const %%location_label%%") for log in run.logs)
    assert all(quote(run, span) for span in spans)


def test_one_clause_has_an_obligation_for_each_exit(case_runs):
    run = load_run(case_runs / "places")
    loop = next(unit for unit in units(run) if unit.function.endswith("until_zero"))
    exits = [
        (o.kind, quote(run, o.origin.at).split()[0])
        for o in loop.obligations
        if "forall" in quote(run, o.origin.span)[:6]
    ]
    assert exits == [
        ("invariant", "i"),  # the loop's condition
        ("invariant", "break"),
        ("invariant", "continue"),
        ("postcondition", "return"),
        ("invariant", "while"),
    ]


def test_a_constant_knows_its_variable_type_and_version(case_runs):
    run = load_run(case_runs / "places")
    loop = next(unit for unit in units(run) if unit.function.endswith("until_zero"))
    local = loop.locals["i@1"]
    assert (local.name, local.type.name, local.version) == ("i", "usize", 1)
    assert (loop.locals["xs!"].type.name, loop.locals["xs!"].version) == ("&", None)


def test_a_log_that_ends_after_a_whole_query_is_still_found_short(case_runs):
    log = load_run(case_runs / "places").logs[0]
    with pytest.raises(ParseError, match="cut short"):
        list(read_units(replace(log, smt=log.smt[: log.smt.index("(pop)") + 5]), Sst(log.sst)))
    with pytest.raises(ParseError, match="one is cut short"):
        list(read_units(replace(log, smt=log.smt[: log.smt.index("(pop)") + 5]), None))


def test_an_unknown_function_is_noticed():
    term = parse_term("(and (has_type x T) (> (new_encoding% x) (vstd!seq.Seq.len.? s)))")
    assert [found.op for found in unknown_terms([term])] == ["new_encoding%"]


@pytest.mark.verus
def test_our_spans_are_those_of_verus():
    text = """use vstd::prelude::*;
verus! {
fn index(v: &Vec<u8>) -> u8 { /* é∀ */ v[3] }
fn add(x: u8) -> u8 {\tx + 1 }
fn post(x: u8) -> (r: u8) ensures r < 256, r > x { x }
fn entry() { let mut i = 0u8; while i < 9 invariant i < 99, i > 0 decreases 9 - i { i += 1; } }
proof fn claim(x: int) { assert(x == x); assert(x > 0) by { } }
}
fn main() {}
"""
    verdict = verify(single_file("spans", text))
    ours = {(o.message, *o.origin.span[1:5]) for unit in units(verdict.run) for o in unit.obligations}
    theirs = {
        (e.message, e.span.line, e.span.column, e.span.end_line, e.span.end_column) for e in verdict.errors
    }
    assert len(theirs) == 5
    assert theirs <= ours


def test_the_sst_is_read_wherever_its_lines_break(case_runs):
    (log,) = load_run(case_runs / "ghost_state").logs
    plain, broken = Sst(log.sst), Sst(re.sub(r"(?<= )\((?=[A-Z])", "(\n   ", log.sst))
    assert broken.functions == plain.functions
    assert broken.datatype("ghost_state::Token") == plain.datatype("ghost_state::Token") is not None
    assert broken.signature("ghost_state::evens") == plain.signature("ghost_state::evens") is not None
