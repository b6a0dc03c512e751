"""Name the cause when Verus breaks down on the vstd of another release, since its own message does not."""

import re
from collections.abc import Iterable

from lift.errors import VcotError
from lift.verus.cargo_fetch import own_vstd
from lift.verus.cargo_metadata import Package
from lift.verus.process import Finished
from lift.verus.references import MANIFEST

_REFUSED = re.compile(r"could not compile `(vstd|verus_builtin)`")


def check_vstd(finished: Finished, packages: Iterable[Package]) -> None:
    """A vstd from a checkout is not judged: its number is that of the last one published."""
    if finished.status and _REFUSED.search(finished.stderr) and (own := own_vstd()):
        for vstd in (package.entry for package in packages if package.name == "vstd"):
            if (vstd["source"] or "").startswith("registry") and vstd["version"] != own:
                problem = f"the crate uses vstd {vstd['version']}, and this Verus needs vstd {own}"
                raise VcotError(
                    problem, MANIFEST, f'Ask for `vstd = "={own}"`, or use the crate\'s own Verus'
                )
