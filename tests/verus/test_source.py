"""The structure that the parser finds in Verus source."""

import pytest

from lift.errors import LimitError, ParseError
from lift.verus.source import Block, Source, parse, tokenize


def body_of(code: str) -> tuple[Source, Block]:
    source = parse(f"verus! {{ fn f() {{ {code} }} }}")
    body = source.functions[0].body
    assert body is not None
    return source, body


TOKENS = {
    "lifetime and char": ("&'a x 'b' '\\'' '}'", ["&", "'a", "x", "'b'", "'\\''", "'}'"]),
    "raw string": ('r#"a"}"# b"\\"{" r#fn', ['r#"a"}"#', 'b"\\"{"', "r#fn"]),
    "nested comment": ("a /* } /* ' */ \" */ b // {", ["a", "b"]),
    "comment signs in a string": ('"/*" a "//"', ['"/*"', "a", '"//"']),
    "verus operators": (
        "&&& a ==> b <==> c =~= d !== e",
        ["&&&", "a", "==>", "b", "<==>", "c", "=~=", "d", "!==", "e"],
    ),
    "numbers": (
        "0..1 t.0.1 1.5e-3f64 0xE+1",
        ["0", "..", "1", "t", ".", "0", ".", "1", "1.5e-3f64", "0xE", "+", "1"],
    ),
    "non-ASCII": ("\ufeffgröße 'é'", ["größe", "'é'"]),
}


@pytest.mark.parametrize(("text", "expected"), TOKENS.values(), ids=TOKENS)
def test_tokens(text: str, expected: list[str]) -> None:
    assert [node.text for node in tokenize(text)[0]] == expected


STATEMENTS = {
    "assert by": [("assert", "assert(a) by { b(); }"), ("expr", "(c)")],
    "prover": [
        ("assert", "assert(a) by (nonlinear_arith) requires b, c {}"),
        ("assert", "assert(d) by (bit_vector);"),
    ],
    "prover without block": [("assert", "assert(a) by (bit_vector) requires b;"), ("expr", "c")],
    "forall": [("assert", "assert forall|k: int| p(k) implies q(k) by { }"), ("expr", "*x = 1;")],
    "lets": [
        ("ghost_let", "let ghost a = S { x: 1 };"),
        ("let", "let ghost = 1;"),
        ("let", "let v: Vec<u8>= w;"),
    ],
    "let else": [("let", "let Some(x) = y else { return; };"), ("return", "return x")],
    "if chain": [("if", "if a { } else if let S { x } = b { } else { }"), ("expr", "-1")],
    "method on a match": [("match", "match a { _ => b }.c();"), ("block", "unsafe { }")],
    "label": [("loop", "#[a] 'outer: loop { break 'outer; }"), ("continue", "continue;")],
    "open range": [("for", "for i in 0.. { }"), ("proof", "proof { }")],
    "macros": [("macro", "calc! { (==) a; { } b; }"), ("macro", "a::b!(c);"), ("reveal", "reveal(f);")],
    "items": [("item", "use a::{b, c};"), ("item", "broadcast use d;"), ("item", "fn g() { }")],
    "bullets": [("expr", "&&& a &&& { b } ||| c")],
    "matches": [("if", "if x matches S { a } && a is B { }"), ("assume", "assume(b);")],
}


@pytest.mark.parametrize("expected", STATEMENTS.values(), ids=STATEMENTS)
def test_statements(expected: list[tuple[str, str]]) -> None:
    source, body = body_of(" ".join(text for _, text in expected))
    assert [(statement.kind, source[statement]) for statement in body.statements] == expected


@pytest.mark.parametrize(
    "clause",
    [
        "if a { b } else { c }",
        "match a { A => b, _ => c }",
        "({ let x = 1; x })",
        "forall|i: int, j: int| #![trigger f(i), g(j)] f(i) ==> { &&& a &&& b }",
        "s.map(|a: int, b: int| a | b) =~= Map::<int, int>::empty()",
        "x as int + <T as U<A, B>>::f() < 3",
        "a || b",
    ],
)
def test_braces_and_commas_inside_a_clause(clause: str) -> None:
    source, body = body_of(f"while i < n invariant {clause}, {clause} decreases n - i {{ step(); }} done()")
    loop = body.statements[0]
    assert [[source[span] for span in c.expressions] for c in loop.clauses] == [[clause, clause], ["n - i"]]
    assert loop.condition and source[loop.condition] == "i < n"
    assert loop.body and source[loop.body] == "{ step(); }"


def test_blocks_have_roles_modes_and_heads() -> None:
    source, body = body_of(
        "let y = match x { Some(v) if v > 0 => g(|k| k), None => { proof { assert(a) by { } } 0 } };"
        "assert(if a { b } else if c { d } else { e });"
    )
    blocks = [(b.role, b.mode, b.braced, source.text[b.head :].split()[0]) for b in body.walk()][1:]
    assert blocks == [
        ("arm", "exec", False, "Some(v)"),
        ("closure", "exec", False, "|k|"),
        ("arm", "exec", True, "None"),
        ("proof", "proof", True, "proof"),
        ("by", "proof", True, "assert(a)"),
        ("then", "spec", True, "if"),
        ("else", "spec", False, "if"),
        ("then", "spec", True, "if"),
        ("else", "spec", True, "{"),
    ]


ITEMS = """
fn main() {}
verus! { mod m {
    exec const C: u8 ensures C == 1 { 1 }
    impl<T: Fn(u8) -> u8> Show<T> for Pair<T, u8> where T: Copy {
        /// Doc.
        #[inline]
        pub(crate) proof fn show<A: Into<Vec<u8>>>(&self) -> (tracked r: Box<A>) where A: Copy
            requires a, b,
            ensures r is Ok
        { fn inner() { within } }
    }
    trait Show<T> { spec(checked) fn shown() -> int recommends a; }
} }
"""


def test_functions() -> None:
    source = parse(ITEMS)
    found = [(f.name, f.mode, f.in_verus, f.module, f.owner and f.owner.trait) for f in source.functions]
    assert found == [
        ("main", "exec", False, (), None),
        ("show", "proof", True, ("m",), "Show<T>"),
        ("inner", "exec", True, ("m",), None),
        ("shown", "spec", True, ("m",), "Show"),
    ]
    show = source.functions[1]
    spans = (show.generics, show.params, show.return_type, show.where, *show.attributes)
    expected = ["<A: Into<Vec<u8>>>", "(&self)", "Box<A>", "where A: Copy", "#[inline]"]
    assert [span and source[span] for span in spans] == expected
    assert source[show].startswith("/// Doc.") and show.return_name == "r"
    assert show.owner and show.owner.self_type == "Pair<T, u8>"
    assert [source[clause] for clause in show.clauses] == ["requires a, b,", "ensures r is Ok"]
    assert source.function_at(ITEMS.index("within")) is source.functions[2]
    assert source.function_at(ITEMS.index("trait")) is None


def test_trail() -> None:
    source, _ = body_of("a(); while c { if d { e(); } }")
    trail = source.trail(source.text.index("e()"))
    assert [(block.role, s and s.kind) for block, s in trail] == [
        ("body", "while"),
        ("loop", "if"),
        ("then", "expr"),
    ]
    assert source.trail(source.text.index("a()") + 4)[0][1] is None


def test_positions_are_those_of_rustc() -> None:
    source = parse("\ufefffn é() {\r\n\tx\r\n}")
    assert source.text[source.offset(1, 4)] == "é" and source.text[source.offset(2, 2)] == "x"
    assert source.position(source.text.index("(")) == (1, 5)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("fn f() {\n  (]\n}", "a.rs:2:4: this `]` matches no open bracket"),
        ("fn f() {\n", "a.rs:1:9: the text ends inside"),
        ("a /* /* */", "a.rs:1:11: the text ends inside"),
        ('a "b', "a.rs:1:3: this quotation mark is never closed"),
        ('r#"b"', "a.rs:1:1: this quotation mark is never closed"),
        ("a \\", "a.rs:1:3: '\\\\' starts no Verus token"),
    ],
)
def test_errors_name_the_place(text: str, message: str) -> None:
    with pytest.raises(ParseError) as caught:
        parse(text, "a.rs")
    assert str(caught.value).startswith(message)


def test_nesting_up_to_the_limit_parses_and_past_it_is_refused() -> None:
    _, body = body_of("match a { _ => " * 97 + "b" + " }" * 97)
    assert len(list(body.walk())) == 98
    for code in ("(" * 5000 + ")" * 5000, "|a| " * 5000 + "b"):
        with pytest.raises(LimitError):
            body_of(code)
