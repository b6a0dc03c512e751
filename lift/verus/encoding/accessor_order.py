"""Put the accessors of enums into one order in an SMT log, so that equal programs have equal logs.

For `e->field`, the `verus!` macro writes a function `arrow_field`, and takes the fields from a hash map.
Their order thus changes from run to run, and with it the cache key of every later query in the module.
"""

import re
from functools import partial

from lift.kernel.symbols import GLOBAL_LABEL

_HEADING = r"\n;; Function-{} \S+::arrow_\w+\n"
_AXIOMS = _HEADING.format("Axioms") + r"(?:(?:\(assert\b|[ )]).*\n)+"
#: For each kind of entry, a pattern for several in a row and one for each of those. None needs another.
_ENTRIES = [
    (re.compile(f"{one}(?:{one})+"), re.compile(one))
    for one in (
        r"\(declare-const fuel%\S+\.arrow_\w+\. FuelId\)\n",
        _HEADING.format("Decl") + r"(?:(?:\(declare-fun\b|[ )]).*\n)+",
        _HEADING.format("Specs") + r"(?:.+\n)+" + _AXIOMS,
        _AXIOMS,
    )
]
#: Verus numbers these in the order of the log. Each stands only in the entry that declares it.
_LABEL = re.compile(rf"{GLOBAL_LABEL}\d+")
_DISTINCT_FUELS = re.compile(r"\(distinct (fuel%[^()]*)")


def with_sorted_accessors(smt: str) -> str:
    if ".arrow_" not in smt:
        return smt
    for several, one in _ENTRIES:
        smt = several.sub(partial(_sorted, one), smt)
    return _DISTINCT_FUELS.sub(lambda found: "\n  ".join(["(distinct", *sorted(found[1].split())]), smt)


def _sorted(one: re.Pattern[str], entries: re.Match[str]) -> str:
    text = "".join(sorted(one.findall(entries[0])))
    labels = dict(zip(*(dict.fromkeys(_LABEL.findall(own)) for own in (text, entries[0])), strict=True))
    return _LABEL.sub(lambda label: labels[label[0]], text)
