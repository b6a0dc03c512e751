"""The executor for a Dask cluster. Jobs carry their inputs and results come back, so no disk is shared."""

import zlib
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from typing import Any
from uuid import uuid4

from lift.cache import code_version
from lift.errors import VcotError
from lift.packing import pack
from lift.pipeline.execution.executors import Executor, Pool
from lift.pipeline.execution.sharing import Tally, fan_out
from lift.pipeline.execution.worker import StageError
from lift.spreading import Request
from lift.verus.toolchain import ToolchainError, find_toolchain

_CONNECT_SECONDS = 10
_FIRST_WORKER_SECONDS = 600

# A Dask worker's threads hand their jobs to processes of ours, as stages are not made to share one.
_POOL = Pool()


@contextmanager
def dask(address: str, tally: Tally) -> Iterator[Executor]:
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

        order = _Order(code_version(), _verus_version(), f"vcot-{uuid4().hex}")
        client.subscribe_topic(order.topic, lambda event: tally.report(*event[1]))
        yield Executor(partial(_submit, client, order, 0), _slots(client), tally)


@dataclass(frozen=True)
class _Order:
    """The driver's versions, and the topic under which it listens for progress."""

    code: str
    verus: str | None
    topic: str


def _slots(client: Any) -> int:
    return int(2 * sum(client.nthreads().values()) + 2)


def _submit(client: Any, order: _Order, priority: int, job: bytes) -> Future[bytes]:
    local: Future[bytes] = Future()
    remote = client.submit(_execute, order, zlib.compress(job, 1), pure=False, priority=priority)
    remote.add_done_callback(lambda done: local.set_result(_result(done, client.scheduler.address)))
    return local


def _execute(order: _Order, job: bytes) -> bytes:
    """`job` is compressed. Results are cached under the driver's versions, so no others may compute them."""
    if code_version() != order.code or (order.verus and _verus_version() not in (order.verus, None)):
        remedy = "Install the same vcot, z3-solver, Verus and Python on every machine."
        return pack(StageError("a worker has other versions than this machine", "", remedy))
    return _POOL.run(zlib.decompress(job), partial(_share, order))


def _share(order: _Order, request: Request) -> list[bytes]:
    """The job gives up its thread while it waits, and its shares go ahead of other programs."""
    import distributed

    with distributed.worker_client() as client:
        submit = partial(_submit, client, order, 1)
        return fan_out(request, submit, _slots(client), lambda *told: client.log_event(order.topic, told))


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
        return pack(StageError(f"the cluster at {address} lost the job ({type(error).__name__})", "", remedy))
