"""Run this, with Verus, to record `runs.tar.xz` again after a change to `programs/`."""

import io
import tarfile
from pathlib import Path

from lift.checking.verify import verify
from lift.verus.programs import load_program
from lift.verus.runs import run_files

HERE = Path(__file__).parent

if __name__ == "__main__":
    with tarfile.open(HERE / "runs.tar.xz", "w:xz") as archive:
        for path in sorted((HERE / "programs").glob("*.rs")):
            # `vcot record` would refuse the program that does not verify.
            for name, text in run_files(verify(load_program(path)).run).items():
                member = tarfile.TarInfo(f"{path.stem}/{name}")
                member.size = len(text.encode())
                archive.addfile(member, io.BytesIO(text.encode()))
