"""How often `placeholder-definition` agrees with vericoding's own labels. Needs Verus and PyYAML.

python benchmarks/placeholders.py VERICODING

VERICODING is a checkout of that repository. Its makers set aside some specifications for their placeholder
definitions. As many are drawn from those that they kept.
"""

import argparse
import hashlib
from collections import Counter
from pathlib import Path

import yaml

from lift.audit.case import Subject
from lift.audit.examine import examine
from lift.checking.verify import verify
from lift.verus.programs import single_file

PARTS = ("vc-preamble", "vc-helpers", "vc-spec", "vc-code", "vc-postamble")


def text_of(path: Path) -> str:
    text = path.read_text(encoding="utf-8")
    return text if path.suffix == ".rs" else "\n".join(yaml.safe_load(text)[part] or "" for part in PARTS)


def shuffled(folder: Path, pattern: str) -> list[Path]:
    return sorted(
        folder.glob(pattern), key=lambda path: hashlib.sha256(f"1229:{path.stem}".encode()).digest()
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("vericoding", type=Path)
    top = parser.parse_args().vericoding / "benchmarks/verus/apps"
    poor = shuffled(top / "poor/default_values", "*.yaml")
    for label, paths in (("set aside", poor), ("kept", shuffled(top / "files", "*.rs")[: len(poor)])):
        counts: Counter[str] = Counter()
        for path in paths:
            program = single_file(path.stem, text_of(path))
            outcome = "does not compile"
            if verify(program).solved:
                found = examine(Subject(program), with_verus=True, only=["placeholder-definition"]).findings
                severities = {f.severity for f in found if f.check == "placeholder-definition"}
                outcome = max(severities, default="nothing")
            counts[outcome] += 1
            print(f"{label}: {path.stem}: {outcome}", flush=True)
        print(f"{label}: {dict(counts)}")


if __name__ == "__main__":
    main()
