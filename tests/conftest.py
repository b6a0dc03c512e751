"""What all tests share: skips for missing tools and data, seeded properties, and a cache of their own."""

import os
import shutil
import signal
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import pytest
from demo_data import RUNS
from hypothesis import HealthCheck, settings

from lift import confinement
from lift.archives import untar

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=60,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")


def pytest_runtest_setup(item: pytest.Item) -> None:
    if item.get_closest_marker("verus") and not shutil.which(os.environ.get("VERUS") or "verus"):
        pytest.skip("needs Verus: set $VERUS, or put verus on the PATH")


@pytest.fixture(scope="session", autouse=True)
def _session_cache(tmp_path_factory: pytest.TempPathFactory) -> Iterator[None]:
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("VCOT_CACHE", str(tmp_path_factory.mktemp("cache")))
        patch.setenv("VCOT_STRICT", "1")  # so that no test passes over a bug that the lifter contains
        yield


@pytest.fixture
def empty_cache(tmp_path_factory: pytest.TempPathFactory, monkeypatch: pytest.MonkeyPatch) -> Path:
    folder = tmp_path_factory.mktemp("cache")
    monkeypatch.setenv("VCOT_CACHE", str(folder))
    return folder


@pytest.fixture
def no_verus(monkeypatch: pytest.MonkeyPatch) -> None:
    """Hide Verus, even where it is installed."""
    folders = [folder for folder in os.get_exec_path() if not shutil.which("verus", path=folder)]
    monkeypatch.delenv("VERUS", raising=False)
    monkeypatch.setenv("PATH", os.pathsep.join(folders))


@pytest.fixture(scope="session")
def reference_data() -> Path:
    """The folder of other people's datasets, which the project does not ship."""
    folder = os.environ.get("VCOT_REFERENCE_DATA")
    if not folder or not Path(folder).is_dir():
        pytest.skip("needs the reference datasets: set $VCOT_REFERENCE_DATA to their folder")
    return Path(folder)


def _unpacked(archive: Path, factory: pytest.TempPathFactory) -> Path:
    return untar(archive, factory.mktemp(archive.name.removesuffix(".tar.xz")))


@pytest.fixture(scope="session")
def demo_runs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The demo's recorded runs, a folder each. Copy one before you change it."""
    return _unpacked(RUNS, tmp_path_factory)


@pytest.fixture(scope="session")
def case_runs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The recorded runs of `lifter/programs`, which have every kind of step in every kind of place."""
    return _unpacked(Path(__file__).parent / "lifter" / "runs.tar.xz", tmp_path_factory)


@pytest.fixture(scope="session")
def verus_bench_runs(reference_data: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The recorded runs of Verus-Bench, a folder each."""
    return _unpacked(reference_data / "verus-bench-runs.tar.xz", tmp_path_factory) / "verus-bench-runs"


@pytest.fixture(scope="session")
def vcot_bench(reference_data: Path, tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The published VCoT-Bench: `org/`, `ratio/`, `type/` and `loc/`."""
    return _unpacked(reference_data / "vcot-bench.tar.xz", tmp_path_factory) / "vcot-bench"


@dataclass(frozen=True)
class Exit:
    status: int
    stdout: str
    stderr: str


@pytest.fixture
def vcot(capfd: pytest.CaptureFixture[str]) -> Iterator[Callable[..., Exit]]:
    """Run the command line in this process: `vcot("lift", path, "--jobs", 0)`."""
    from lift.cli import main

    def run(*arguments: object) -> Exit:
        capfd.readouterr()
        with pytest.raises(SystemExit) as stopped:
            main([str(argument) for argument in arguments])
        return Exit(int(stopped.value.code or 0), *capfd.readouterr())

    handler = signal.getsignal(signal.SIGTERM)
    yield run
    signal.signal(signal.SIGTERM, handler)


@pytest.fixture
def without_confinement(monkeypatch: pytest.MonkeyPatch) -> Iterator[Callable[..., None]]:
    """Have this process take its system for one that cannot confine a program."""

    def pretend(why: str = "Landlock is off") -> None:
        monkeypatch.setattr(confinement._system, "why_unavailable", lambda: why)
        confinement._why_unavailable.cache_clear()

    yield pretend
    confinement._why_unavailable.cache_clear()
