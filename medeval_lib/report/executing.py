"""Execute notebooks through papermill, in kernels of this interpreter that Ctrl-C stops at once."""

import logging
import os
import signal
import sys
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, as_completed, wait
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, TypeVar

from medeval_lib.errors import InputError
from medeval_lib.report.results_folder import AMONG_VARIABLE, FOLDER_VARIABLE, OUT_VARIABLE, load_exporter

T = TypeVar("T")

_KERNEL_OPTIONS = [
    "--IPKernelApp.log_level=CRITICAL",  # it can log an error while it shuts down
    "--IPKernelApp.exec_lines=__import__('gc').set_threshold(100_000)",  # as in the command line
]


@dataclass
class Kernels:
    """The kernels that one command has started."""

    managers: list[Any] = field(default_factory=list)
    interrupted: bool = False

    def kill(self) -> None:
        """Each kernel leads a group of processes, which holds any Java that it started."""
        self.interrupted = True
        for manager in self.managers:
            if process := getattr(manager.provisioner, "process", None):
                with suppress(ProcessLookupError, PermissionError):
                    if hasattr(os, "killpg"):
                        os.killpg(process.pid, signal.SIGKILL)
                    else:
                        process.kill()


def side_by_side(jobs: Mapping[str, Callable[[Kernels], T]], at_once: int) -> Iterator[tuple[str, Future[T]]]:
    """Each job's name and outcome, as it ends.

    Even one job gets a thread: in the main one, Ctrl-C would land inside papermill's event loop and print tracebacks.
    """
    import papermill  # noqa: F401  (so that no two threads import it at once)

    logging.getLogger("papermill").setLevel(logging.CRITICAL)
    kernels = Kernels()
    with ThreadPoolExecutor(at_once) as threads:
        names = {threads.submit(job, kernels): name for name, job in jobs.items()}
        try:
            load_exporter()  # while the kernels work
            for future in as_completed(names):
                yield names[future], future
        finally:
            threads.shutdown(wait=False, cancel_futures=True)
            while running := [future for future in names if not future.done()]:
                kernels.kill()
                with suppress(KeyboardInterrupt):
                    wait(running, timeout=0.2)


def execute(
    notebook: Path,
    executed: Path,
    parameters: dict[str, Any],
    failed: Path,
    kernels: Kernels | None = None,
    *,
    among_papers: bool = False,
) -> None:
    """Write `executed`, and the notebook's results beside it. If a cell fails, the notebook goes to `failed`."""
    import papermill
    from nbclient.exceptions import DeadKernelError

    kernels = kernels or Kernels()
    # With a user's own choice of backend, `plt.show()` would open a window, or draw nothing.
    variables = {FOLDER_VARIABLE: str(executed.parent), "MPLBACKEND": "module://matplotlib_inline.backend_inline"}
    variables |= {OUT_VARIABLE: str(failed.parent), AMONG_VARIABLE: "1" if among_papers else ""}
    # A model's calls have a bar of their own, and two cannot share a line.
    has_own_bar = bool(parameters.get("model") or parameters.get("judge"))
    try:
        papermill.execute_notebook(
            str(notebook),
            str(executed),
            parameters,
            kernel_name="python3",
            progress_bar={"disable": has_own_bar or None, "leave": False, "desc": notebook.stem},
            stderr_file=sys.stderr,  # progress, and what a judge will cost
            request_save_on_cell_execute=False,
            extra_arguments=list(_KERNEL_OPTIONS),
            kernel_manager_class=_own_kernel(kernels, variables),
        )
    except (papermill.PapermillExecutionError, DeadKernelError) as error:
        if kernels.interrupted:
            raise CancelledError from None
        executed.replace(failed)
        cause = "The kernel died: out of memory?" if isinstance(error, DeadKernelError) else _cause(error)
        raise InputError(f"{cause}\nAny earlier results are untouched. The failed notebook is {failed}") from None


def _cause(error: Any) -> str:
    """An InputError comes without a traceback, and its message needs no name before it."""
    has_traceback = len(error.traceback) > 1
    return f"{error.ename}: {error.evalue}" if has_traceback else str(error.evalue)


def _own_kernel(kernels: Kernels, variables: dict[str, str]) -> type:
    from jupyter_client.kernelspec import KernelSpecManager
    from jupyter_client.manager import AsyncKernelManager

    class OwnKernel(AsyncKernelManager):
        """With no folders to search, the kernel is this interpreter, whatever else the user has registered."""

        def __init__(self, **options: Any) -> None:
            super().__init__(kernel_spec_manager=KernelSpecManager(kernel_dirs=[]), **options)
            self.transport_encryption = "auto"
            kernels.managers.append(self)

        async def start_kernel(self, **options: Any) -> None:  # type: ignore[override]
            await super().start_kernel(**options, env=os.environ | variables)

    return OwnKernel
