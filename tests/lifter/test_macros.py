"""Steps in the definition of a macro, which all its expansions share."""

import pytest
from lifts import lifting_of, text_of

from lift.chain.expressions import Form, node
from lift.lifter.arrange.macros import _Merger
from lift.lifter.bind.typing import path
from lift.lifter.printer.expressions import text
from lift.pipeline.lifting.omissions import Dependencies
from lift.verus.runs import load_run
from lift.verus.source import parse, tokenize
from lift.verus.source.macros import Variable
from lift.verus.types import INT


def steps_of(result, function):
    return [(row["status"], row["line"], row["text"]) for row in result.steps if row["function"] == function]


def test_the_functions_of_a_macro_are_not_those_of_the_file(case_runs):
    source = parse((case_runs / "macros" / "macros.rs").read_text("utf-8"))
    assert [function.name for function in source.templates] == ["$name", "filled", "$name", "append_zero"]
    assert [function.name for function in source.functions] == ["filled", "main"]


def test_steps_that_all_expansions_share_are_written_once(lifted):
    result = lifted("macros")
    assert steps_of(result, "macros::append_byte") == [
        ("inserted", 13, "assert(v.len() == old(v).len() + 1);"),
        ("inserted", 14, "assert(v[v.len() - 1] == item);"),
    ]
    assert steps_of(result, "macros::append_flag") == steps_of(result, "macros::append_byte")
    assert text_of(result).count("assert(v[v.len() - 1] == item);") == 1


def test_methods_that_share_a_name_and_a_span_each_have_their_own_types(lifted):
    pushed = [row for row in lifted("macros").steps if row["text"] == "assert(out[k] == self);"]
    assert [row["status"] for row in pushed] == ["inserted"] * 3


def test_expansions_that_differ_in_an_argument_share_its_variable(lifted):
    result = lifted("macros")
    assert steps_of(result, "macros::end_in_two") == steps_of(result, "macros::end_in_one") != []
    assert "== 1" not in text_of(result)


def test_a_name_that_the_caller_gives_is_not_written(lifted):
    assert steps_of(lifted("macros"), "macros::append_zero") == []


def test_a_shared_step_is_withdrawn_from_all_expansions(case_runs):
    lifting = lifting_of(load_run(case_runs / "macros"))
    twin, first = list(lifting.twins.items())[-1]
    assert Dependencies(lifting).dependents({twin: "why"}, lifting.printed[1]).keys() == {twin, first}


@pytest.mark.verus
def test_verus_accepts_the_steps_in_every_expansion(lifted):
    result = lifted("macros", verify=True)
    assert {row["status"] for row in result.steps} == {"inserted"}
    leaping = {row["function"].rpartition("::")[2] for row in result.obligations if row["leap"]}
    assert leaping == {"append_zero"}


def test_an_outline_leaves_the_same_steps_out_of_every_expansion(lifted):
    result = lifted("macros", detail="outline")
    assert steps_of(result, "macros::append_flag") == steps_of(result, "macros::append_byte") != []


def test_a_sum_that_starts_with_an_extreme_keeps_its_other_terms():
    merger = _Merger({"$t": Variable("ty", [tokenize(name)[0] for name in ("u8", "u16")])})
    casts = (node(Form.CAST, INT, "", path(most)) for most in ("255", "u16::MAX"))
    sums = [node(Form.INFIX, INT, "+", cast, path("k")) for cast in casts]
    assert text(merger._expr(sums)) == "<$t>::MAX + k"
