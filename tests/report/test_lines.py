import html
import re

from hypothesis import given
from hypothesis import strategies as st

from lift.report.lines import highlight, original_numbers, split_lines
from lift.report.site import page_name

PIECES = ["<b>", "&amp;", '"', "/*", "*/", "//", "\n", "\r", "\t", "assert", " ", "é", "r#", "'", "#[", "fn "]


@given(st.lists(st.sampled_from(PIECES)).map("".join))
def test_highlighting_keeps_every_character_as_text(text):
    lines = split_lines(text)
    bare = [re.sub(r'<i class="\w">|</i>', "", str(line)) for line in highlight(lines)]
    assert "<" not in "".join(bare)
    assert [html.unescape(line) for line in bare] == lines


def test_verus_words_and_comments_over_several_lines_are_highlighted():
    first, second = highlight(["requires asserted /* a", "b */"])
    assert first.startswith('<i class="v">requires</i> asserted ')
    assert second.startswith('<i class="c">b ')


def test_lines_are_counted_as_rustc_counts_them():
    assert split_lines("\ufeffa\r\nb\x0cc\u2028d\n\n") == ["a", "b\x0cc\u2028d", ""]


def test_added_lines_have_no_original_number_and_indented_ones_keep_theirs():
    assert original_numbers(["a", "b", "c"], ["a", "{", "    b", "}", "c"]) == [1, None, 2, None, 3]


def test_a_steps_brace_is_not_taken_for_the_authors():
    assert original_numbers(["a", "}"], ["a", "}", "x", "}"], steps={2, 3}) == [1, None, None, 2]
    assert original_numbers(["a", "}"], ["a", "  proof {", "  }", "}"]) == [1, None, None, 2]


def test_page_names_are_safe_and_apart_even_where_case_is_ignored():
    names = ["a", "A", "a/b", "a-b", "a b", "../a", "a#b?", "é", "è", "x" * 300]
    pages = [page_name("programs", name).lower() for name in names]
    assert len(set(pages)) == len(names)
    assert all(re.fullmatch(r"programs/[\w.-]{1,110}\.html", page, re.ASCII) for page in pages)
