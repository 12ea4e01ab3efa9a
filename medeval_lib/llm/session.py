"""A model's calls: logged, capped and guarded alike, whatever kind of model it is."""

import logging
import threading
from collections import defaultdict
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path

from medeval_lib.basics.network import OFFLINE_VARIABLE, host_of, is_offline
from medeval_lib.basics.wording import count, some
from medeval_lib.llm import batch_map, endpoint, in_process
from medeval_lib.llm.chat import CUT_OFF, FAILED, Message, Reply, Stopped
from medeval_lib.llm.model import HF, Model, cap_of, is_paid, url_of
from medeval_lib.llm.reply_log import ReplyLog, key_of
from medeval_lib.metrics.cleaning import visible

_FAILURES_AT_FIRST, _FAILURES_IN_A_ROW = 8, 50
_CUT_OFF_AT_FIRST = 8
_REJECTIONS = (400, 413, 422)
_log = logging.getLogger(__name__)


class Session:
    """A model's calls, from any number of threads. Nothing is loaded or connected until the log lacks a reply.

    With `short_is_meant`, a reply that was cut off still counts as an answer if it says something.
    """

    def __init__(self, model: Model, usual_log: Path | None, *, short_is_meant: bool = False) -> None:
        self.model = model
        self.url = url_of(model)
        self.log = ReplyLog(model.log_path or usual_log)
        self.is_paid = is_paid(model)
        self.cap = cap_of(model)
        self.calls = 0
        self.has_own_temperature = False  # the model refused ours
        self._server = endpoint.server_name(self.url)
        self._other_servers: set[str] = set()  # that replayed replies came from
        self._short_is_meant = short_is_meant
        self._in_flight = model.concurrency or 8
        self._failures = self._cut_off = self._answered = 0
        self._backend: Callable[[Sequence[Message], int, float], Reply] | None = None
        self._unfinished = 0
        self._lock = threading.Condition()
        self._asking: defaultdict[str, threading.Lock] = defaultdict(threading.Lock)

    @property
    def at_once(self) -> int:
        """How many threads should ask. At a server, a few more than are in flight get the next calls ready."""
        if self.url:
            return self._in_flight + self._in_flight // 4
        if self.model.concurrency:
            return self.model.concurrency
        return 1 if callable(self.model.source) else batch_map.width()

    @property
    def barred_host(self) -> str:
        """A host that the calls would reach and MIMIC data must not, if there is one."""
        if self.model.allow_mimic_upload or callable(self.model.source):
            return ""
        if self.url:
            return host_of(self.url) if self.is_paid else ""
        return next(iter(batch_map.barred_hosts()), "")

    def announce(self, calls: int, tokens: int, max_tokens: int) -> None:
        """Say what the calls that the log does not answer will take."""
        if not calls:
            return
        where = f" at {host_of(self.url)}" if self.url else ""
        cap = f" The cap is {count(self.cap, 'call')}." if self.cap is not None else ""
        log = f" Replies are logged in {self.log.path}." if self.log.path else ""
        _log.warning(
            f"{self.model.name}{where}: {count(calls, 'call')} to make, with about {tokens:,} tokens in and at most "
            f"{calls * max_tokens:,} out.{cap}{log}"
        )

    def key(self, messages: Sequence[Message], max_tokens: int) -> str:
        return key_of(self.model.name, max_tokens, self.model.temperature, messages, self.model.reasoning_effort or "")

    def ask(self, messages: Sequence[Message], max_tokens: int, item: str) -> Reply:
        key = self.key(messages, max_tokens)
        with self._lock:
            turn = self._asking[key]
        with turn:  # of two equal calls at once, the second takes the first one's reply
            reply = self.log.replies.get(key)
            if reply is not None:
                self._take_note(reply)
                return reply
            backend = self._admit(max_tokens)
            try:
                reply = backend(messages, max_tokens, self.model.temperature)
                self.log.add(key, self.model.name, item, messages, reply)
                self._take_note(reply)
            finally:
                with self._lock:
                    self._unfinished -= 1
                    self._lock.notify_all()
            self._count_failures(reply)
            return reply

    def warnings(self) -> list[str]:
        """About the replies that were used so far."""
        warnings = []
        if self._other_servers:
            warnings.append(
                f"Replies of {self.model.name} were replayed from {self.log.path}, where they came from "
                f"{some(sorted(self._other_servers), quoted=False)} and not from {self._server}. "
                "If that was another model of the same name, move the log away."
            )
        if self.has_own_temperature:
            warnings.append(
                f"{self.model.name} refuses the temperature {self.model.temperature:g} and used its own, so new calls "
                "may give other replies."
            )
        return warnings

    @property
    def _are_all_cut_off(self) -> bool:
        return self._cut_off >= _CUT_OFF_AT_FIRST and not self._answered

    def _take_note(self, reply: Reply) -> None:
        with self._lock:
            if reply.problem == FAILED:
                return
            self.has_own_temperature |= reply.has_own_temperature
            if reply.server and self.url and reply.server != self._server:
                self._other_servers.add(reply.server)
            if not reply.problem or (reply.problem == CUT_OFF and self._short_is_meant and visible(reply.text).strip()):
                self._answered += 1
            elif reply.problem == CUT_OFF:
                self._cut_off += 1

    def _count_failures(self, reply: Reply) -> None:
        with self._lock:
            has_worked = bool(self.log.replies)
            # Once the server has worked, a request that it rejects is that item's fault.
            if reply.problem != FAILED or (has_worked and reply.status in _REJECTIONS):
                self._failures = 0
                return
            self._failures += 1
            if self._failures >= (_FAILURES_IN_A_ROW if has_worked else _FAILURES_AT_FIRST):
                raise Stopped(
                    f"{self._failures} calls to {self.model.name} failed in a row, the last with: {reply.detail}. "
                    "Put that right and run this again; logged replies are kept."
                )

    def _admit(self, max_tokens: int) -> Callable[[Sequence[Message], int, float], Reply]:
        with self._lock:
            # A call in flight may yet bring an answer.
            self._lock.wait_for(lambda: not (self._are_all_cut_off and self._unfinished))
            if self._are_all_cut_off:
                raise Stopped(
                    f"Every reply of {self.model.name} so far was cut off at {count(max_tokens, 'token')}, so no more "
                    "are asked for. Reasoning counts against that limit: raise --max-tokens."
                )
            if self.cap is not None and self.calls >= self.cap:
                raise Stopped(
                    f"The cap of {count(self.cap, 'call')} to {self.model.name} is reached. Run this again, or raise "
                    "--max-calls; logged replies are kept."
                )
            if self._backend is None:
                backend = self._connect()
                self.log.prepare()
                self._backend = backend
            self.calls += 1
            self._unfinished += 1
            return self._backend

    def _connect(self) -> Callable[[Sequence[Message], int, float], Reply]:
        source = self.model.source
        if not isinstance(source, str):
            return lambda messages, *_: in_process.call_function(source, messages)
        if not self.url:
            return partial(batch_map.with_model, in_process.generate, source.removeprefix(HF))
        if is_offline() and not endpoint.named_url(self.model.base_url):
            raise Stopped(
                f"{source} would be called at {host_of(self.url)}, which {OFFLINE_VARIABLE} forbids. "
                "Unset it, or name a server with --base-url."
            )
        return endpoint.Endpoint(self.model, self.url, self._in_flight)
