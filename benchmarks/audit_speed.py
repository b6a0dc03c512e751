"""Time a cold audit with one worker, beside plain Verus on the same files with the same flags. Needs Verus.

Usage: python benchmarks/audit_speed.py INPUT [--module PATH]... [--verus-flag=FLAG]...

INPUT is a folder of files, or a crate's root file. Verus also gets the flags that vcot finds it to need.
"""

import argparse
import os
import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

from measuring import timed, vcot

from lift.checking.verify import verify
from lift.verus.inputs import find_inputs, read_program
from lift.verus.narrowing import narrowed
from lift.verus.toolchain import find_toolchain


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("input", type=Path)
    parser.add_argument("--module", action="append", default=[])
    parser.add_argument("--verus-flag", action="append", default=[])
    given, tools = parser.parse_args(), find_toolchain()
    flags = narrowed(given.verus_flag, given.module)
    commands = [
        [tools.verus, item.path, *verify(replace(read_program(item), flags=flags)).flags]
        for item in find_inputs([given.input])[0]
    ]
    with timed() as plain:
        for command in commands:
            subprocess.run(command, env=os.environ | tools.environment, check=True, capture_output=True)
    options = [f"--verus-flag={flag}" for flag in given.verus_flag]
    options += [f"--module={module}" for module in given.module]
    with tempfile.TemporaryDirectory() as scratch:
        command = ["audit", given.input, *options, "--jobs", 1, "--out", Path(scratch, "out")]
        audit = vcot(*command, cache=Path(scratch, "cache"), statuses=(0, 1))
    print(f"plain Verus {plain}\naudit       {audit}\n{audit.cpu / plain.cpu:.2f} times the CPU time")


if __name__ == "__main__":
    main()
