"""The dataset card: what Hugging Face's `datasets` reads, and what a person reads first."""

import hashlib
import json
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field

from lift.tasks.credit import About, Corpus
from lift.tasks.model import BUCKETS

TITLE = "Verus proof completion tasks"
_DIMENSIONS = {
    "ratio": "a random share of the blocks of a program or function",
    "type": "all its blocks of one kind",
    "loc": "the blocks in one third of it",
    "whole": "every proof of a program, or its code too",
}
_HUB_LICENCES = {"mit", "apache-2.0", "bsd-2-clause", "bsd-3-clause", "cc0-1.0", "cc-by-4.0", "unknown"}


@dataclass
class Contents:
    #: By dimension, bucket and split.
    tasks: Counter[tuple[str, str, str]] = field(default_factory=Counter)
    of_corpus: Counter[str] = field(default_factory=Counter)
    programs: set[str] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    #: The SHA-256 of each file.
    hashes: dict[str, str] = field(default_factory=dict)

    @property
    def tables(self) -> dict[str, dict[str, str]]:
        """The path of each split of each dimension."""
        pairs = sorted({(dimension, split) for dimension, _, split in self.tasks}, reverse=True)
        found = {name: {s: f"data/{d}/{s}.parquet" for d, s in pairs if d == name} for name in BUCKETS}
        return {name: own for name, own in found.items() if own}

    @property
    def headline(self) -> str:
        programs = len(self.programs)
        return f"{self.tasks.total():,} tasks from {programs:,} program{'s' * (programs > 1)}."


def card(about: About, contents: Contents) -> str:
    first = next(iter(contents.tables))
    parts = [
        "\n".join(_header(about, contents)),
        f"# {TITLE}",
        f"{contents.headline} {about.method}",
        "Each row has a file with holes (`source`), the same without (`reference`) and a `prompt`.",
        f'```python\ntasks = datasets.load_dataset(path, "{first}")\n```',
        "Grade answers with `vcot grade DATASET ANSWERS`. This builds the dataset again:",
        _code(about.command),
        "\n".join(_configs(contents)),
        *(["## Left out", "\n".join(_left_out(contents.left_out))] if contents.left_out else ()),
        "## Credit",
        *(part for corpus in about.corpora for part in _credit(corpus, contents.of_corpus[corpus.name])),
        "The kinds of task and the hole markers are those of VCoT-Bench, by Zichen Xie and Wenxi Wang "
        "(arXiv:2603.18334).",
    ]
    return "\n\n".join(parts) + "\n"


def _header(about: About, contents: Contents) -> Iterator[str]:
    """`datasets` keys its cache by a folder's name and by this, so it has a hash of the data."""
    stated = {corpus.licence.lower() or "unknown" for corpus in about.corpora}
    licences = sorted({name if name in _HUB_LICENCES else "other" for name in stated})
    digest = hashlib.sha256(json.dumps(sorted(contents.hashes.items())).encode()).hexdigest()
    yield from ("---", f"license: {json.dumps(licences[0] if len(licences) == 1 else licences)}")
    yield from ("task_categories:", "- text-generation", "tags:", "- verus", "- formal-verification")
    yield "configs:"
    for dimension, splits in contents.tables.items():
        yield from (f"- config_name: {dimension}", "  data_files:")
        for split, path in splits.items():
            yield from (f"  - split: {split}", f"    path: {path}")
        yield f'  description: "data {digest}"'
    yield "---"


def _configs(contents: Contents) -> Iterator[str]:
    yield from ("| Config | Removes | Tasks | By split | By bucket |", "|---|---|---|---|---|")
    for dimension, splits in contents.tables.items():
        own = {key: count for key, count in contents.tasks.items() if key[0] == dimension}
        sizes = [
            {name: sum(count for key, count in own.items() if key[place] == name) for name in names}
            for place, names in ((2, splits), (1, BUCKETS[dimension]))
        ]
        cells = (", ".join(f"{name}: {size:,}" for name, size in each.items() if size) for each in sizes)
        yield f"| `{dimension}` | {_DIMENSIONS[dimension]} | {sum(own.values()):,} | {' | '.join(cells)} |"


def _left_out(counts: Mapping[str, int]) -> Iterator[str]:
    yield from ("`left_out.parquet` names each.", "", "| Reason | Count |", "|---|---|")
    yield from (f"| {reason} | {count:,} |" for reason, count in sorted(counts.items()))


def _credit(corpus: Corpus, tasks: int) -> Iterator[str]:
    facts = {"Programs": corpus.origin or "not stated", "Their licence": corpus.licence or "not stated"}
    facts |= {"Repository": corpus.url, "Commit": corpus.commit, "Tasks": f"{tasks:,}"}
    if corpus.name:
        yield f"### {_plain(corpus.name)}"
    yield "\n".join(f"- {name}: {_plain(text)}" for name, text in facts.items() if text)
    if corpus.citation:
        yield from ("Cite it as:", _code(corpus.citation))


def _code(text: str) -> str:
    return "\n".join(f"    {line}" for line in text.strip().splitlines())


def _plain(text: str) -> str:
    return re.sub(r"([\\`*<>\[\]|])", r"\\\1", " ".join(text.split()))
