"""Map a function over many inputs: in threads here, and inside `cluster` on a Dask cluster's workers."""

import logging
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from itertools import islice
from queue import SimpleQueue
from typing import Any, TypeVar

from medeval_lib.basics.network import CALLER_IS_OFFLINE, host_of, is_offline, is_this_machine
from medeval_lib.basics.parameters import as_flag
from medeval_lib.basics.wording import count
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import INTERRUPTED, Stopped

T = TypeVar("T")
R = TypeVar("R")

_CLIENT: ContextVar[Any] = ContextVar("Dask client", default=None)
_MAY_UPLOAD = ContextVar("MIMIC may go to the cluster", default=False)
_PATIENCE_S = 20
# A process holds one copy of each model, so its threads take turns.
_MODEL_IN_USE = threading.RLock()
_log = logging.getLogger(__name__)


@contextmanager
def cluster(address: str | None, *, allow_mimic_upload: bool = False) -> Iterator[None]:
    """Inside this, `hf:` models and the learned metrics run on the workers of a Dask scheduler, if one is named."""
    if not address:
        yield
        return
    try:
        from distributed import Client
    except ImportError:
        raise InputError("A scheduler needs Dask. Run `make cluster`, or `pip install '.[cluster]'`.") from None
    try:
        client = Client(address, timeout=_PATIENCE_S, set_as_default=False)
    except (OSError, ValueError):
        raise InputError(f"No Dask scheduler answers at {address}. Start one with `dask scheduler`.") from None
    with client:
        try:
            client.wait_for_workers(1, timeout=_PATIENCE_S)
        except TimeoutError:
            raise InputError(f"The scheduler has no worker. Start one with `dask worker {address}`.") from None
        upload_token = _MAY_UPLOAD.set(as_flag("allow_mimic_upload", allow_mimic_upload))
        client_token = _CLIENT.set(client)
        try:
            yield
        finally:
            _CLIENT.reset(client_token)
            _MAY_UPLOAD.reset(upload_token)


def addresses() -> list[str]:
    """The scheduler and its workers; none outside `cluster`."""
    client = _CLIENT.get()
    return [client.scheduler.address, *client.nthreads()] if client else []


def barred_hosts() -> list[str]:
    """The cluster's machines that MIMIC data must not reach."""
    return [host_of(address) for address in addresses() if not _MAY_UPLOAD.get() and not is_this_machine(address)]


def width() -> int:
    """How many tasks keep every worker busy."""
    return max(1, 2 * (len(addresses()) - 1))


def with_model(function: Callable[..., R], *arguments: Any) -> R:
    """Call a function that uses a loaded model: here, or on a worker. Dask repeats the task of a worker that dies."""
    client = _CLIENT.get()
    if client is None:
        return _in_turn(function, *arguments)
    from distributed import KilledWorker
    from distributed.client import ClosedClientError

    try:
        result: R = client.submit(_on_worker, is_offline(), function, *arguments, pure=False).result()
    except KilledWorker:
        raise Stopped("One task has killed several workers, probably for lack of memory. Give them more.") from None
    except (CancelledError, ClosedClientError):
        raise Stopped("The Dask scheduler was lost. Start it again and rerun; finished work is kept.") from None
    return result


def _on_worker(offline: bool, function: Callable[..., R], *arguments: Any) -> R:
    context = copy_context()
    context.run(CALLER_IS_OFFLINE.set, offline)
    return context.run(_in_turn, function, *arguments)


def _in_turn(function: Callable[..., R], *arguments: Any) -> R:
    with _MODEL_IN_USE:
        return function(*arguments)


def mapped(function: Callable[[T], R], inputs: Iterable[T], at_once: int) -> Iterator[tuple[T, R]]:
    """Each input with its result, as they finish. `at_once` run together, and as many wait their turn."""
    waiting = iter(inputs)
    if at_once == 1:
        yield from ((entry, function(entry)) for entry in waiting)
        return
    running: dict[Future[R], T] = {}
    finished: SimpleQueue[Future[R]] = SimpleQueue()
    context, interrupted = copy_context(), threading.Event()
    context.run(INTERRUPTED.set, interrupted)
    with ThreadPoolExecutor(at_once) as pool:  # on an error or Ctrl-C, it lets the calls in flight finish
        try:
            while True:
                for entry in islice(waiting, 2 * at_once - len(running)):
                    future = pool.submit(context.copy().run, function, entry)
                    running[future] = entry
                    future.add_done_callback(finished.put)
                if not running:
                    return
                future = finished.get()
                yield running.pop(future), future.result()
        except BaseException as error:
            for future in running:
                future.cancel()
            in_flight = sum(not future.done() for future in running)
            if isinstance(error, KeyboardInterrupt | GeneratorExit):
                interrupted.set()
                _log.warning("Waiting for %s in flight, so that none is lost.", count(in_flight, "call"))
            raise
