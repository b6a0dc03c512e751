"""What a task removes, and what it leaves."""

import pytest

from lift.tasks.blocks import find_blocks
from lift.tasks.model import MARKERS, punch
from lift.tasks.survey import survey
from lift.verus.programs import single_file
from lift.verus.source import parse


def shown(text: str) -> str:
    for kind, marker in MARKERS.items():
        text = text.replace(marker, f"<{kind}>")
    return text


INLINE = {
    "a run takes its comments": (
        "a(); // of a\n// above\nassert(p); // why\nproof { l(); } // last\nb();",
        "a(); // of a\n<assertion>\nb();",
    ),
    "a comment after a blank line is not the block's": ("// title\n\nassert(p);", "// title\n\n<assertion>"),
    "a let of its own goes": ("let ghost g = 1;\nassert(g == 1);\nb();", "<assertion>\nb();"),
    "a let that another block uses stays": (
        "assert(p);\nlet ghost g = v@;\nassert(q);\nv.pop();\nassert(g.len() > 0);",
        "<assertion>\nlet ghost g = v@;\n<assertion>\nv.pop();\n<assertion>",
    ),
    "so does one that such a let uses": (
        "let ghost f = 1;\nlet ghost g = f;\nb();\nassert(g == 1);",
        "let ghost f = 1;\nlet ghost g = f;\nb();\n<assertion>",
    ),
    "the marker gets its own line": ("if c { assert(p); b(); }", "if c { \n<assertion>\n b(); }"),
    "assumptions stay": (
        "assert(p);\nassume(q);\nproof { admit(); }\nassert(r);",
        "<assertion>\nassume(q);\nproof { admit(); }\n<assertion>",
    ),
    "decreases stays": (
        "loop\n  invariant_except_break a,\n  invariant b, // why\n  ensures c,\n  decreases d,\n{ }",
        "loop\n  <invariant>\n  decreases d,\n{ }",
    ),
    "executable assertions stay": ("assert!(p);", "assert!(p);"),
}


@pytest.mark.parametrize(("body", "expected"), INLINE.values(), ids=INLINE)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_blocks_of_executable_code(body: str, expected: str, newline: str) -> None:
    frame = "\ufeffverus! {\nfn f() {\n%s\n}\n}"
    text = (frame % body).replace("\n", newline)
    source, _ = punch(text, find_blocks(parse(text), "a.rs").inline)
    assert shown(source) == (frame % expected).replace("\n", newline)


LEMMAS = """verus! {
/// Says what it proves.
#[verifier::spinoff_prover]
proof fn helper(n: int)
    ensures p(n),
{
    assert(q(n));
}
#[verifier::external_body]
proof fn stub() ensures false { unimplemented!() }
proof fn empty() ensures true { }
proof fn theorem(n: int) ensures r(n) {
    let m = n + 1;
    helper(m);

    if n > 0 {
        assert(s(m));
    }
    assert(r(n));
}
}"""


def test_a_theorem_is_cut_into_runs_and_stubs_are_not_cut() -> None:
    units = survey(single_file("a", LEMMAS)).units("a.rs")
    assert [(cut.kind, cut.function) for cut in units] == [("lemma", "helper")] + [
        ("assertion", "theorem")
    ] * 3
    assert [LEMMAS[cut.start : cut.end] for cut in units[1:]] == [
        "helper(m);",
        "assert(s(m));",
        "assert(r(n));",
    ]


def test_a_lemma_keeps_its_contract_only_while_it_is_called() -> None:
    found = survey(single_file("a", LEMMAS))
    helper, call, *_ = found.units("a.rs")
    head = "verus! {\n#[verifier::spinoff_prover]\n<lemma>\nproof fn helper(n: int)\n"
    alone, _ = punch(LEMMAS, found.without_unused_contracts([helper]))
    assert shown(alone).startswith(head + "    ensures p(n),\n{\n}\n")
    with_call, _ = punch(LEMMAS, found.without_unused_contracts([helper, call]))
    assert shown(with_call).startswith(head + "{\n}\n")


def test_a_theorem_always_keeps_its_contract() -> None:
    found = survey(single_file("a", LEMMAS))
    cuts = found.without_unused_contracts(found.lemmas)
    assert {cut.function: cut.keeps_contract for cut in cuts} == {"helper": False, "theorem": True}


def test_lemmas_that_call_only_each_other_keep_their_contracts() -> None:
    text = """verus! {
proof fn ping(n: nat) ensures p(n) decreases n { if n > 0 { pong((n - 1) as nat); } }
proof fn pong(n: nat) ensures p(n) decreases n { if n > 0 { ping((n - 1) as nat); inner(n); } }
proof fn inner(n: nat) ensures q(n) { assert(r(n)); }
}"""
    found = survey(single_file("a", text))
    cuts = found.without_unused_contracts(found.lemmas)
    assert [cut.function for cut in cuts if cut.keeps_contract][:2] == ["ping", "pong"]
    alone, _ = punch(text, cuts)
    assert alone.count("ensures p(n)") == 2
