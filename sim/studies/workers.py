"""Where runs happen. Local processes and a Dask cluster are both just an executor."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from importlib.util import find_spec
from typing import Final, TypeVar

from safecore import InputError

Job = TypeVar("Job")
Answer = TypeVar("Answer")

MAX_WORKERS: Final = 256
_CONNECT_S: Final = 10


@contextmanager
def open_executor(workers: int | None = None, scheduler: str | None = None) -> Iterator[Executor]:
    if scheduler is not None:
        if workers is not None:
            raise InputError("give --workers or --scheduler, not both; a cluster has its own workers")
        if find_spec("distributed") is None:
            raise InputError("--scheduler needs Dask; install safecore[cluster]")
        with _cluster(scheduler) as executor:
            yield executor
        return
    count = min(workers or os.cpu_count() or 1, MAX_WORKERS)
    spawn = multiprocessing.get_context("spawn")
    with ThreadPoolExecutor(1) if count == 1 else ProcessPoolExecutor(count, spawn, _serve_parent) as pool:
        yield pool


@contextmanager
def _cluster(scheduler: str) -> Iterator[Executor]:
    from distributed import Client
    from distributed.comm.addressing import get_address_host_port

    try:
        get_address_host_port(scheduler)  # A client made with a malformed address hangs as it closes.
        client = Client(scheduler, timeout=_CONNECT_S, set_as_default=False)  # type: ignore[no-untyped-call]
    except (OSError, ValueError) as error:
        raise InputError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from None
    with client:
        yield client.get_executor(pure=False)  # type: ignore[no-untyped-call]


def _serve_parent() -> None:
    """Leave Ctrl-C to the parent, and never outlive it."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)

    def follow() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(1)

    threading.Thread(target=follow, daemon=True).start()


def as_finished(
    executor: Executor, work: Callable[[Job], Answer], jobs: Sequence[Job]
) -> Generator[tuple[Job, Answer], None, None]:
    """Each job with its answer, soonest first. If the caller stops, the jobs not begun are dropped."""
    futures = {executor.submit(work, job): job for job in jobs}
    try:
        for future in as_completed(futures):
            yield futures[future], future.result()
    finally:
        for future in futures:
            future.cancel()
