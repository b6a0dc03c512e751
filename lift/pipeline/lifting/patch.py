"""The difference between two versions of a program, as a patch that `git apply` takes."""

import difflib
import io

from lift.verus.programs import Program


def patch(before: Program, after: Program) -> str:
    """Without `diff --git` headers, git takes the paths from the current folder: the crate's own."""
    lines: list[str] = []
    for key, text in after.files.items():
        end = "\t" if " " in key else ""
        lines += difflib.unified_diff(
            _lines(before.files[key]), _lines(text), f"a/{key}{end}", f"b/{key}{end}"
        )
    return "".join(
        line if line.endswith("\n") else f"{line}\n\\ No newline at end of file\n" for line in lines
    )


def _lines(text: str) -> list[str]:
    """Git ends a line at a line feed alone, unlike `str.splitlines`."""
    return io.StringIO(text, newline="\n").readlines()
