"""Small trees of files and Cargo crates for tests, and the skips for what those need."""

import os
import shutil
from pathlib import Path

import pytest

from lift.verus.releases import release_date
from lift.verus.toolchain import find_toolchain

needs_cargo = pytest.mark.skipif(not shutil.which("cargo"), reason="needs cargo on the PATH")
needs_vstd = pytest.mark.skipif(
    not (shutil.which("cargo") and os.environ.get("CARGO_TARGET_DIR")),
    reason="needs cargo, and $CARGO_TARGET_DIR to keep vstd in: building it takes minutes",
)

#: Verus checks this without vstd, so its crate builds in seconds. It has one obligation, about overflow.
PLAIN = """extern crate verus_builtin;
#[verifier::verify]
pub fn next(x: u8) -> u8 { if x < 9 { x + 1 } else { 0 } }
"""
_RELEASE = (
    release_date(find_toolchain().verus_version) if shutil.which(os.environ.get("VERUS") or "verus") else None
)
#: Verus works only with the builtins of its own time.
BUILTIN = f'verus_builtin = ">=0.0.0-0, <=0.0.0-{_RELEASE or 2026}-9999"'


def tree(folder: Path, files: dict[str, str]) -> Path:
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(text.encode())
    return folder


def package(name: str, dependencies: str = "", rest: str = "", *, verify: bool = False) -> str:
    head = f'[package]\nname = "{name}"\nversion = "0.1.0"\nedition = "2021"\n'
    asks = "[package.metadata.verus]\nverify = true\nno-vstd = true\n" * verify
    return f"{head}{asks}[dependencies]\n{dependencies}\n{rest}"


def plain_crate(name: str = "plain", dependencies: str = "", rest: str = "") -> dict[str, str]:
    return {"Cargo.toml": package(name, f"{BUILTIN}\n{dependencies}", rest, verify=True), "src/lib.rs": PLAIN}
