"""The dataset card: what Hugging Face's `datasets` reads, and what a person reads first."""

import json
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass

from lift.tasks.model import BUCKETS

_DIMENSIONS = {
    "ratio": "a random share of a program's blocks",
    "type": "all blocks of one kind",
    "loc": "the blocks in one third of a program",
    "whole": "every proof of a program, or its code too",
}
_HUB_LICENCES = {"mit", "apache-2.0", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "cc-by-4.0", "unknown"}


@dataclass(frozen=True)
class About:
    """Where a dataset comes from, and how it was made."""

    origin: str
    licence: str
    method: str


def card(
    about: About, counts: Counter[tuple[str, str, str]], programs: int, left_out: Mapping[str, int]
) -> str:
    """`counts` has the tasks by dimension, bucket and split."""
    dimensions = [name for name in BUCKETS if any(key[0] == name for key in counts)]
    licence = about.licence.lower() or "unknown"
    lines = ["---", f"license: {json.dumps(licence if licence in _HUB_LICENCES else 'other')}"]
    lines += [
        "task_categories:",
        "- text-generation",
        "tags:",
        "- verus",
        "- formal-verification",
        "configs:",
    ]
    for dimension in dimensions:
        lines += [f"- config_name: {dimension}", "  data_files:"]
        for split in sorted({key[2] for key in counts if key[0] == dimension}, reverse=True):
            lines += [f"  - split: {split}", f"    path: data/{dimension}/{split}.parquet"]
    lines += ["---", "", "# Verus proof completion tasks", ""]
    lines += [f"{counts.total():,} tasks from {programs:,} program{'s' * (programs > 1)}. {about.method}", ""]
    lines += [
        "Each row has a program with holes (`source`), the same without (`reference`) and a `prompt`.",
        "",
    ]
    lines += ["```python", f'tasks = datasets.load_dataset(path, "{dimensions[0]}")', "```", ""]
    lines += ["Grade answers with `vcot grade DATASET ANSWERS`.", ""]
    lines += ["| Config | Removes | Tasks | By bucket |", "|---|---|---|---|"]
    for dimension in dimensions:
        sizes = {
            b: sum(n for key, n in counts.items() if key[:2] == (dimension, b)) for b in BUCKETS[dimension]
        }
        buckets = ", ".join(f"{bucket}: {size:,}" for bucket, size in sizes.items() if size)
        lines.append(f"| `{dimension}` | {_DIMENSIONS[dimension]} | {sum(sizes.values()):,} | {buckets} |")
    if left_out:
        lines += [
            "",
            "## Left out",
            "",
            "`left_out.parquet` names each.",
            "",
            "| Reason | Count |",
            "|---|---|",
        ]
        lines += [f"| {reason} | {count:,} |" for reason, count in sorted(left_out.items())]
    lines += ["", "## Credit", "", f"- Programs: {_plain(about.origin) or 'not stated'}"]
    lines += [f"- Their licence: {_plain(about.licence) or 'not stated'}"]
    lines += ["- Kinds of task and hole markers: VCoT-Bench, by Zichen Xie and Wenxi Wang (arXiv:2603.18334)"]
    return "\n".join(lines) + "\n"


def _plain(text: str) -> str:
    return re.sub(r"([\\`*<>\[\]|])", r"\\\1", " ".join(text.split()))
