"""Where Verus cannot be confined, give it only programs that can name no file and no tool but their own."""

import re

from lift.confinement import require_confinement, why_code_may_not_run
from lift.verus.programs import Program

#: A relative path that cannot lead upwards.
_INSIDE = r'"(?!/)(?:[\w/ -]|\.(?!\.))*"'
_INCLUDE = re.compile(rf"\binclude(?:_str|_bytes)?\b(?!\s*!\s*\({_INSIDE}\))|\bdebugger_visualizer\b")
_PATH = re.compile(rf"\bpath\s*(?:/|=(?!=|>|\s*{_INSIDE}))")
_LINE_COMMENT = re.compile(r'^\s*//[^"\n]*$', re.MULTILINE)
_HARMLESS_FLAG = re.compile(
    r"""(--(verify-[\w-]+|crate-(type|name)|rlimit|cfg|edition|num-threads|multiple-errors|no-[\w-]+|is-vstd)
    (=|$))?(?![-@])[\w:*="-]* | -Zcrate-attr=verifier::\w+(\(true\))? | \d+\.\d+""",
    re.VERBOSE,
)


def require_self_contained(program: Program) -> None:
    """Even a check of syntax prints the files that a program names, and a flag can name a program to run."""
    if not why_code_may_not_run():
        return
    for flag in (flag for flag in program.flags if not _HARMLESS_FLAG.fullmatch(flag)):
        require_confinement(f"with the flag {flag}, Verus may read or run anything", program.root)
    texts = {key: _LINE_COMMENT.sub(_without_words, text) for key, text in program.files.items()}
    # A macro can put `#[path]` together from pieces.
    is_computed = all(
        any(re.search(rf"\b{w}\b", t) for t in texts.values()) for w in ("macro(_rules)?", "mod")
    )
    for key, text in texts.items():
        found = _INCLUDE.search(text) or (re.search(r"\bpath\b", text) if is_computed else _PATH.search(text))
        if found:
            line = text.count("\n", 0, found.start()) + 1
            require_confinement("Verus may read a file that is not the program's", f"{key}:{line}")


def _without_words(comment: re.Match[str]) -> str:
    """Blank a line of comment, unless it could be the end of a block comment with code after it."""
    return comment[0] if "*/" in comment[0] else "\n" * comment[0].count("\n")
