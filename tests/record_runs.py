"""Run this, with Verus, to record test runs again.

python tests/record_runs.py FOLDER     FOLDER/programs, as FOLDER/runs.tar.xz
python tests/record_runs.py release    the programs of `test_releases.py`, as releases/VERSION.tar.xz
"""

import io
import sys
import tarfile
from pathlib import Path

from lift.checking.verify import verify
from lift.verus.programs import load_program
from lift.verus.runs import run_files
from lift.verus.toolchain import find_toolchain

TESTS = Path(__file__).parent
#: Those that are recorded with every release that vcot is tested with.
PER_RELEASE = [TESTS.parent / "data" / "doctor" / "forms.rs"]
PER_RELEASE += [
    TESTS / "lifter" / "programs" / f"{name}.rs"
    for name in ("field_loop", "for_loops", "places", "attributes", "proof_macros", "termination", "machines")
]


def record(programs, target):
    with tarfile.open(target, "w:xz") as archive:
        for path in programs:
            # `vcot record` would refuse a program that does not verify.
            for name, text in run_files(verify(load_program(path)).run).items():
                member = tarfile.TarInfo(f"{path.stem}/{name}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))


if __name__ == "__main__":
    if sys.argv[1] == "release":
        record(PER_RELEASE, TESTS / "releases" / f"{find_toolchain().verus_version}.tar.xz")
    else:
        record(sorted(Path(sys.argv[1]).glob("programs/*.rs")), Path(sys.argv[1]) / "runs.tar.xz")
