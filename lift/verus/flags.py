"""The flags that a program needs: as Verus asks for them, and as its source shows them beforehand."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress

from lift.errors import VcotError
from lift.verus.programs import Program
from lift.verus.source import Function, Source, clause_spans, parsed

NO_DECREASES = "-Zcrate-attr=verifier::exec_allows_no_decreases_clause"
OLD_MUT_REFS = "-Zcrate-attr=verifier::deprecated_postcondition_mut_ref_style(true)"
LIBRARY = "--crate-type=lib"

# Each flag goes with the words by which Verus asks for it. Given unasked, the two attributes push
# macro-heavy programs past the recursion limit.
_ASKED_FOR = {
    LIBRARY: "`main` function not found",
    NO_DECREASES: "use #[verifier::exec_allows_no_decreases_clause] on the function",
    OLD_MUT_REFS: "to dereference a mutable reference parameter in a postcondition",
}
_MAY_HAVE_MAIN = re.compile(r"\b(?:no_)?main\b|crate[_-]type|--test\b")
_MAY_BE_SETTLED = re.compile(r"allows_no_decreases|assume_termination|mut_ref_style|\bcfg|\bfinal\b")
_MUTABLE = re.compile(r"(\w+)\s*:\s*&\s*mut\b")


def asked_for(messages: Iterable[str]) -> list[str]:
    """Return the flags that some of Verus's error messages ask for."""
    said = "\n".join(messages)
    return [flag for flag, words in _ASKED_FOR.items() if words in said]


def foreseen(program: Program) -> Iterator[str]:
    """Yield the flags that Verus is sure to ask for. To let it ask would cost a run for each."""
    texts = (*program.files.values(), *program.flags)
    if not (program.is_cargo or any(map(_MAY_HAVE_MAIN.search, texts))):
        yield LIBRARY
    if len(program.files) == 1 and not any(map(_MAY_BE_SETTLED.search, texts)):
        with suppress(VcotError):
            source = parsed(program.files[program.root], program.root)
            plain = [f for f in source.functions if f.in_verus and not (f.attributes or f.owner or f.module)]
            if any(_ensures_of_bare_reference(source, function) for function in plain):
                yield OLD_MUT_REFS
            if any(map(_has_loop_without_decreases, plain)):
                yield NO_DECREASES


def _has_loop_without_decreases(function: Function) -> bool:
    blocks = function.body.walk() if function.body and function.mode == "exec" else ()
    loops = (s for block in blocks for s in block.statements if s.kind in ("while", "loop") and s.body)
    return any(not clause_spans(loop.clauses, "decreases") for loop in loops)


def _ensures_of_bare_reference(source: Source, function: Function) -> bool:
    """Tell whether a postcondition uses a `&mut` parameter with no `old` or `final` around it."""
    ensured = " ".join(source.uncommented(*span) for span in clause_spans(function.clauses, "ensures"))
    names = _MUTABLE.findall(source.uncommented(*function.params))
    return any(re.search(rf"(?<![\w.(:]){name}\s*[.@\[]", ensured) for name in names)
