"""Read the proofs that models wrote for Verus-Bench, from microsoft/verus-proof-synthesis.

They are in `generated/autoverus/STUDY/RUN/`. A try's last version is `N-NAME.rs`, and the earlier ones are in
`intermediate-N-NAME/`. NAME starts with the suite, unless RUN names that. Comments at the end of a file give
the verdict of the Verus of that day, and whether AutoVerus found the code unchanged ("Safe").
"""

import re
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

GENERATED, BENCH = "generated/autoverus", "benchmarks/Verus-Bench"
SUITES = {"clover": "CloverBench", "diffy": "Diffy", "mbpp": "MBPP", "misc": "Misc"}
_TRY = re.compile(rf"(?:intermediate-)?\d+-(?:({'|'.join(SUITES)})-)?(\w+)(?:\.rs)?")
_NO_ERRORS = re.compile(
    r"^// (Score: )?(\([1-9]\d*, 0\)|Compilation Error: False, Verified: [1-9]\d*, Errors: 0\b)", re.M
)
_SAFE = re.compile(r"^// (?:is safe|Safe): (True|False)", re.M)


@dataclass(frozen=True)
class Output:
    path: str
    suite: str
    name: str
    text: str
    given: str | None  # the program without proofs that the model was given

    @property
    def is_labelled_verified(self) -> bool:
        return bool(_NO_ERRORS.search(self.text))

    @property
    def is_labelled_safe(self) -> bool | None:
        return found[-1] == "True" if (found := _SAFE.findall(self.text)) else None


def rust_files(repository: Path, folder: str) -> dict[str, str]:
    """The Rust files under a folder of a checkout or a git directory. Objects that git lacks are left out."""
    if (repository / folder).is_dir():
        found = sorted((repository / folder).rglob("*.rs"))
        return {
            path.relative_to(repository).as_posix(): path.read_bytes().decode(errors="replace")
            for path in found
        }
    git = ["git", "-C", str(repository)]
    listed = subprocess.run(
        [*git, "ls-tree", "-rz", "--full-tree", "HEAD", folder], capture_output=True, check=True
    )
    entries = (
        entry.split(maxsplit=3) for entry in listed.stdout.decode().split("\0") if entry.endswith(".rs")
    )
    objects = {path: name for _, _, name, path in entries}
    asked = "".join(f"{name}\n" for name in objects.values()).encode()
    data = subprocess.run([*git, "cat-file", "--batch"], input=asked, capture_output=True, check=True).stdout
    files, offset = {}, 0
    for path in objects:
        start = data.index(b"\n", offset) + 1
        size, offset = data[offset:start].split()[-1], start
        if size != b"missing":
            files[path], offset = (
                data[start : start + int(size)].decode(errors="replace"),
                start + int(size) + 1,
            )
    return files


def read_outputs(repository: Path) -> Iterator[Output]:
    inputs = rust_files(repository, BENCH)
    for path, text in sorted(rust_files(repository, GENERATED).items()):
        run, attempt = path.split("/")[3:5]
        if (found := _TRY.fullmatch(attempt)) and (suite := found[1] or run.split("-")[1]) in SUITES:
            given = inputs.get(f"{BENCH}/{SUITES[suite]}/unverified/{found[2]}.rs")
            yield Output(path, suite, found[2], text, given)
