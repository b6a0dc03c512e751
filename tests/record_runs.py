"""Run this, with Verus, to record a folder's `runs.tar.xz` again after a change to its `programs/`."""

import io
import sys
import tarfile
from pathlib import Path

from lift.checking.verify import verify
from lift.verus.programs import load_program
from lift.verus.runs import run_files

if __name__ == "__main__":
    folder = Path(sys.argv[1])
    with tarfile.open(folder / "runs.tar.xz", "w:xz") as archive:
        for path in sorted((folder / "programs").glob("*.rs")):
            # `vcot record` would refuse a program that does not verify.
            for name, text in run_files(verify(load_program(path)).run).items():
                member = tarfile.TarInfo(f"{path.stem}/{name}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
