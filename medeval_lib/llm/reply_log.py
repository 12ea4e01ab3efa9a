"""The log of a model's replies: JSON Lines, appended to as each reply arrives."""

import hashlib
import json
import logging
import os
import weakref
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from datetime import UTC, datetime
from itertools import islice
from pathlib import Path

from medeval_lib.basics.notices import Kind, Notice
from medeval_lib.basics.wording import count
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import FAILED, Message, Reply, Stopped

FORMAT_VERSION = 1

_ENDING = 120  # characters that tell one wording of a prompt from another
_log = logging.getLogger(__name__)


def key_of(model: str, max_tokens: int, temperature: float, messages: Sequence[Message], effort: str = "") -> str:
    """All that a reply depends on. The address is left out, so that a log replays anywhere."""
    turns = [
        [m.role, *(part if isinstance(part, str) else [hashlib.sha256(part.data).hexdigest()] for part in m.parts)]
        for m in messages
    ]
    request = [model, max_tokens, float(temperature), turns]
    if effort:
        request.append(effort)
    return hashlib.sha256(json.dumps(request).encode()).hexdigest()[:32]


@contextmanager
def alone_with(path: Path, job: str = "") -> Iterator[None]:
    """Wait for any other run that is adding this job to the log. Read it afterwards, and nothing is paid for twice."""
    from filelock import FileLock, Timeout

    lock = FileLock(path.with_name(f".{path.name}{job}.lock"))
    with ExitStack() as held:
        with suppress(OSError):  # a log in a folder that is read-only can still be replayed
            try:
                held.enter_context(lock.acquire(timeout=0))
            except Timeout:
                _log.warning("Another run is adding to %s. Waiting for it, so that no reply is paid for twice.", path)
                held.enter_context(lock.acquire())
        yield


class ReplyLog:
    """With no path, replies are kept in memory only. A failed call is recorded, but never replayed."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        self.replies: dict[str, Reply] = {}
        self._endings: defaultdict[tuple[str, str], set[str]] = defaultdict(set)  # of prompts, by model and item
        self._opening = b""  # ends a line that was cut short
        self._descriptor: int | None = None
        self._lines_read = 0
        self.catch_up()

    def catch_up(self) -> None:
        """Take in the lines that have been added since it was last read."""
        if self.path and self.path.exists():
            self._read(self.path)

    def _read(self, path: Path) -> None:
        torn = 0
        with path.open("rb") as file:
            for number, line in enumerate(islice(file, self._lines_read, None), self._lines_read + 1):
                self._lines_read = number
                self._opening = b"" if line.endswith(b"\n") else b"\n"
                try:
                    entry = json.loads(line)
                except ValueError:
                    if not b'{"version": '.startswith(line.strip()[:12]):
                        raise _not_a_log(path, number) from None
                    if line.strip():
                        torn += 1
                    continue
                if not isinstance(entry, dict) or not {"version", "key", "reply"} <= entry.keys():
                    raise _not_a_log(path, number)
                if entry["version"] != FORMAT_VERSION:
                    raise InputError(f"{path}, line {number}: a later medeval wrote this log. Upgrade to read it.")
                if entry.get("problem") != FAILED:
                    self.replies[entry["key"]] = Reply(
                        entry["reply"],
                        entry.get("problem", ""),
                        entry.get("detail", ""),
                        server=entry.get("server", ""),
                        has_own_temperature=entry.get("own_temperature", False),
                    )
                    self._endings[entry.get("model", ""), entry.get("item", "")].add(entry.get("prompt", "")[-_ENDING:])
        if torn:
            passed = f"{path}: passed over {count(torn, 'line')} that an interruption cut short."
            _log.warning(Notice(Kind.READING, passed))

    def may_answer(self, model: str, item: str, prompt: str) -> bool:
        """A quick guess for estimates, as a key needs the item's images. Its settings may have been others."""
        ending = prompt[-_ENDING:]
        return any(not logged or logged.endswith(ending) for logged in self._endings.get((model, item), ()))

    def prepare(self) -> None:
        """Open the file before the first call, so that no reply is paid for that could not be stored."""
        if self.path is None or self._descriptor is not None:
            return
        try:
            self.path.parent.mkdir(parents=True, exist_ok=True)
            self._descriptor = os.open(self.path, os.O_WRONLY | os.O_APPEND | os.O_CREAT, 0o666)
        except OSError as error:
            raise self._unwritable(error) from None
        weakref.finalize(self, os.close, self._descriptor)
        self._append(self._opening)

    def add(self, key: str, model: str, item: str, messages: Sequence[Message], reply: Reply) -> None:
        asked = "\n".join(part if isinstance(part, str) else "[image]" for part in messages[-1].parts)
        entry = {
            "version": FORMAT_VERSION,
            "key": key,
            "model": model,
            "item": item,
            "time": datetime.now(UTC).isoformat(timespec="seconds"),
            "reply": reply.text,
            "problem": reply.problem,
            "detail": reply.detail,
            "prompt": asked,
        }
        if reply.server:
            entry |= {"server": reply.server, "served_as": reply.served_as, "usage": reply.usage}
        if reply.has_own_temperature:
            entry["own_temperature"] = True
        self._append(json.dumps(entry, ensure_ascii=False).encode(errors="backslashreplace") + b"\n")
        if reply.problem != FAILED:
            self.replies[key] = reply

    def _append(self, data: bytes) -> None:
        """One write to a file opened for appending, so that the lines of threads and processes do not mingle."""
        try:
            while data and self._descriptor is not None:
                data = data[os.write(self._descriptor, data) :]
        except OSError as error:
            raise self._unwritable(error) from None

    def _unwritable(self, error: OSError) -> Stopped:
        return Stopped(f"Cannot write to {self.path} ({error.strerror}). Name another log with --log.")


def _not_a_log(path: Path, number: int) -> InputError:
    return InputError(
        f"{path}, line {number}: this is no line of a reply log. Delete it, or name another file with --log."
    )
