"""Requests to the Hugging Face hub: whether they may be made, and why one failed."""

from collections.abc import Iterator
from contextlib import contextmanager

from medeval_lib.basics.network import OFFLINE_VARIABLE, PATIENCE_S, is_offline
from medeval_lib.basics.wording import shorten
from medeval_lib.errors import InputError

_OUT_OF_REACH = "the Hugging Face hub is out of reach"

# The hubs that did not answer. They are not asked again, as each metric of each run would wait for its own time-out.
_silent: set[str] = set()


class HubError(Exception):
    """The message is worded to follow "X has no local copy, and". `status` is the hub's, if it answered."""

    def __init__(self, cause: str, *, status: int | None = None, remedy: str = "Try again") -> None:
        super().__init__(cause)
        self.status, self.remedy = status, remedy


def look_up(repository: str, kind: str = "model", *, with_sizes: bool = False) -> dict[str, int]:
    """Goes before a download: the client's downloaders take no time-out, or else retry for a long time.

    It gives the sizes of the repository's files by name, if they are asked for.
    """
    _check_allowed()
    import requests
    from huggingface_hub import HfApi, constants

    unanswered = HubError(_OUT_OF_REACH, remedy="Try again with a connection")
    if constants.ENDPOINT in _silent:
        raise unanswered
    with requesting():
        try:
            found = HfApi().repo_info(
                repository, repo_type=kind, revision="main", timeout=PATIENCE_S, files_metadata=with_sizes
            )
        except (requests.ConnectionError, requests.Timeout):
            _silent.add(constants.ENDPOINT)
            raise unanswered from None
    return {file.rfilename: file.size for file in getattr(found, "siblings", None) or () if file.size}


@contextmanager
def requesting() -> Iterator[None]:
    """Whatever goes wrong with the requests made inside becomes a `HubError`."""
    _check_allowed()
    try:
        yield
    except (HubError, InputError):
        raise
    except Exception as error:  # the clients raise HTTP, zip, Arrow and OS errors, and many of their own
        status = _status(error)
        if status:
            raise HubError(f"the Hugging Face hub answered HTTP {status}", status=status) from None
        cause = shorten(" ".join(str(error).split()) or type(error).__name__, 120)
        raise HubError(f"its download from the Hugging Face hub failed ({cause})") from None


@contextmanager
def shut_out() -> Iterator[None]:
    """Inside this, transformers and the packages built on it use only the cache, whatever they are called with.

    Both libraries read HF_HUB_OFFLINE once, at import, so it is their own switches that are set.
    """
    from huggingface_hub import constants
    from huggingface_hub.utils import reset_sessions
    from transformers.utils import hub

    before = constants.HF_HUB_OFFLINE, hub._is_offline_mode
    constants.HF_HUB_OFFLINE = hub._is_offline_mode = True
    reset_sessions()
    try:
        yield
    finally:
        constants.HF_HUB_OFFLINE, hub._is_offline_mode = before
        reset_sessions()


def _check_allowed() -> None:
    if is_offline():
        raise HubError(f"{OFFLINE_VARIABLE} forbids downloads", remedy="Unset it")
    from huggingface_hub import constants

    if constants.HF_HUB_OFFLINE:
        raise HubError("HF_HUB_OFFLINE forbids downloads", remedy="Unset it")


def _status(error: BaseException | None) -> int | None:
    """The clients wrap an HTTP error in errors of their own."""
    while error:
        status: int | None = getattr(getattr(error, "response", None), "status_code", None)
        if status:
            return status
        error = error.__cause__
    return None
