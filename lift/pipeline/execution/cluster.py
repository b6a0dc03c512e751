"""The executor for a Dask cluster. Jobs carry their inputs and results come back, so no disk is shared."""

import time
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any

import zstandard

from lift.cache import code_version
from lift.errors import VcotError
from lift.pipeline.execution.executors import Executor, Pool
from lift.pipeline.execution.worker import StageError, failure
from lift.verus.toolchain import ToolchainError, find_toolchain

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 600
_RECOUNT_SECONDS = 1

# A Dask worker's threads hand their jobs to processes of ours, as stages are not made to share one.
_POOL = Pool()


@contextmanager
def dask(address: str) -> Iterator[Executor]:
    try:
        import distributed
    except ImportError:
        raise VcotError(
            "--scheduler needs Dask", "", "Install vcot with its `dask` extra: pip install '.[dask]'."
        ) from None
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise VcotError(
            "no Dask scheduler answers", address, "Start one with `dask scheduler`, and give its address."
        ) from error
    with client:
        try:
            client.wait_for_workers(1, timeout=_FIRST_WORKER_SECONDS)
        except TimeoutError as error:
            raise VcotError("the cluster has no worker", address, "Start one with `dask worker`.") from error

        yield Executor(partial(_submit, client, (code_version(), _verus_version())), _Slots(client))


class _Slots:
    """Counts the cluster's threads again and again, since workers may join at any time."""

    def __init__(self, client: Any) -> None:
        self._client, self._count, self._until = client, 0, 0.0

    def __call__(self) -> int:
        if time.monotonic() >= self._until:
            with suppress(OSError):  # The jobs tell of a scheduler that is gone.
                self._count = 2 * sum(self._client.nthreads().values())
            self._until = time.monotonic() + _RECOUNT_SECONDS
        return self._count + 2


def _submit(client: Any, versions: tuple[str, str | None], job: bytes) -> Future[bytes]:
    local: Future[bytes] = Future()
    remote = client.submit(_execute, *versions, zstandard.compress(job, 1), pure=False)
    remote.add_done_callback(lambda done: local.set_result(_result(done, client.scheduler.address)))
    return local


def _execute(code: str, verus: str | None, job: bytes) -> bytes:
    """`job` is compressed. Results are cached under the driver's versions, so no others may compute them."""
    if code_version() != code or (verus and _verus_version() not in (verus, None)):
        remedy = "Install the same vcot, z3-solver, Verus and Python on every machine."
        return failure(StageError("a worker has other versions than this machine", "", remedy))
    return _POOL.run(zstandard.decompress(job))


def _verus_version() -> str | None:
    try:
        return find_toolchain().verus_version
    except ToolchainError:
        return None


def _result(remote: Any, address: str) -> bytes:
    try:
        return bytes(remote.result())
    except BaseException as error:  # Dask's cancellation is no Exception, and the driver waits for this.
        remedy = "Check its workers, and run again: finished work is cached."
        return failure(
            StageError(f"the cluster at {address} lost the job ({type(error).__name__})", "", remedy)
        )
