"""Each release of Verus works only with its own vstd, and Cargo left alone takes the newest."""

import re
import tomllib
from collections.abc import Sequence
from pathlib import Path

from lift.errors import VcotError
from lift.files import read_text
from lift.verus.process import Budget, Finished, run_limited
from lift.verus.programs import MANIFEST

_LOCK = "Cargo.lock"
_REFUSED = re.compile(r"panicked at|could not compile `(vstd|verus_builtin)`")


def own_vstd(verus: Path) -> str | None:
    """The version of the vstd that a release has beside its binary."""
    manifest = verus.parent / "vstd" / MANIFEST
    return str(tomllib.loads(read_text(manifest))["package"]["version"]) if manifest.is_file() else None


def choose_vstd(tree: Path, verus: Path, flags: Sequence[str], budget: Budget) -> None:
    """A crate's lock file stands. Without one, Cargo refuses this choice if a manifest rules it out."""
    if not (tree / _LOCK).is_file() and (version := own_vstd(verus)):
        offline = [flag for flag in flags if flag == "--offline"]
        run_limited(["cargo", "update", "--package", "vstd", "--precise", version, *offline], tree, budget)


def check_vstd(finished: Finished, tree: Path, verus: Path) -> None:
    """If Verus broke down on another release's vstd, say that, since its own message does not."""
    if finished.status and _REFUSED.search(finished.stderr) and (tree / _LOCK).is_file():
        packages, own = tomllib.loads(read_text(tree / _LOCK)).get("package", ()), own_vstd(verus)
        for used in (package["version"] for package in packages if package["name"] == "vstd"):
            if own and used != own:
                problem = f"the crate uses vstd {used}, and this Verus needs vstd {own}"
                raise VcotError(
                    problem, MANIFEST, f'Ask for `vstd = "={own}"`, or use the crate\'s own Verus'
                )
