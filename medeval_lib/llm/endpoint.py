"""A model behind an OpenAI-compatible endpoint. The `openai` package retries, and honours Retry-After."""

import base64
import os
import re
import threading
from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from medeval_lib.basics.network import host_of, is_this_machine
from medeval_lib.basics.wording import shorten
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import FAILED, INTERRUPTED, REFUSED, Message, Picture, Reply, Stopped
from medeval_lib.llm.completions import Rejection, reply_in

if TYPE_CHECKING:
    from medeval_lib.llm.model import Model

OPENAI = "https://api.openai.com/v1"
KEY_VARIABLE = "OPENAI_API_KEY"

_DISPENSABLE = ("max_tokens", "temperature")
_HOPELESS = {
    401: "Check {key}.",
    403: "Check {key}, and that it may use this model.",
    404: "Check the model's name, and that the base URL ends in /v1.",
}


def named_url(url: str | None) -> str | None:
    """The server that the user named, if any."""
    return url or os.environ.get("OPENAI_BASE_URL")


def checked_url(url: str | None) -> str:
    url = named_url(url) or OPENAI
    if re.search(r"[@?]", url):  # a URL is shown and stored, so it must hold no secret
        raise InputError(f"The base URL must hold no password or query. Put the key in {KEY_VARIABLE}.")
    if not re.fullmatch(r"https?://(?:[\w.-]+|\[[\da-fA-F:.]+\])(?::\d{1,5})?(?:/\S*)?", url):
        raise InputError(f"The base URL {url!r} is not a URL. Write it as in http://localhost:8000/v1.")
    return url


def server_name(url: str) -> str:
    """One spelling for a server's address."""
    parts = urlsplit(url)
    name = parts.netloc.lower() + parts.path.rstrip("/")
    return name.replace(host_of(url), "localhost", 1) if is_this_machine(url) else name


class Endpoint:
    """Reasoning models refuse two usual parameters. Each refusal costs nothing, and is remembered."""

    def __init__(self, model: "Model", url: str, in_flight: int) -> None:
        import openai

        self.model, self.url = model, url
        self._key = os.environ.get(model.key_variable, "").strip()
        is_openai = server_name(url) == server_name(OPENAI)
        if not self._key and is_openai:
            raise Stopped(f"{model.name} has no key. Set {model.key_variable}, or name another server with --base-url.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise Stopped(f"{model.key_variable} holds a character that no key has. Copy the key again.")
        client = openai.OpenAI(
            api_key=self._key or "none",
            base_url=url,
            timeout=model.timeout,
            max_retries=model.retries,
            http_client=_http_client(url, in_flight),
        )
        # Unparsed, as the package checks no answer, and hands back as plain text a stream that it did not ask for.
        self._completions: Any = client.chat.completions.with_raw_response
        # Some servers know only the older name of the token limit.
        self._refused = {"max_tokens"} if is_openai else set()

    def __call__(self, messages: Sequence[Message], max_tokens: int, temperature: float) -> Reply:
        import openai

        turns = list(map(_turn, messages))
        while True:
            settings = self._settings(max_tokens, temperature)
            try:
                response = self._completions.create(model=self.model.name, messages=turns, **settings)
            except openai.APIStatusError as error:
                rejection = Rejection(error.status_code, error.response.text)
                if refused := {name for name in _DISPENSABLE if name in settings and rejection.refuses(name)}:
                    self._refused |= refused
                    continue
                reply = self._rejected(rejection, str(error.body or ""))
            except openai.APITimeoutError:
                reply = Reply("", FAILED, "timed out")
            except openai.OpenAIError:
                reply = Reply("", FAILED, f"no connection to {self.url}")
            else:
                reply = reply_in(response.http_response.text)
            return replace(
                reply,
                text=self._without_key(reply.text),
                detail=self._quotable(reply.detail),
                served_as=self._quotable(reply.served_as),
                server=server_name(self.url),
                has_own_temperature="temperature" not in settings,
            )

    def _settings(self, max_tokens: int, temperature: float) -> dict[str, Any]:
        limit = "max_completion_tokens" if "max_tokens" in self._refused else "max_tokens"
        settings: dict[str, Any] = {limit: max_tokens}
        if "temperature" not in self._refused:
            settings["temperature"] = temperature
        if self.model.reasoning_effort:
            settings["reasoning_effort"] = self.model.reasoning_effort
        return settings

    def _rejected(self, rejection: Rejection, words: str) -> Reply:
        detail = f"HTTP {rejection.status}: {self._quotable(words)}".rstrip(": ")
        if rejection.is_filtered:
            return Reply("", REFUSED, detail, rejection.status)
        if rejection.is_billing:
            remedy = "That is a billing error, which waiting will not mend. Add credit; logged replies are kept."
        elif rejection.status in _HOPELESS:
            remedy = _HOPELESS[rejection.status].format(key=self.model.key_variable)
        elif rejection.refuses("reasoning_effort"):
            remedy = "Change --reasoning-effort, or leave it out."
        else:
            if rejection.status == 429:
                detail = f"a rate limit; lower --concurrency ({detail})"
            return Reply("", FAILED, detail, rejection.status)
        raise Stopped(f"{self.url} answered {detail}. {remedy}") from None

    def _without_key(self, text: str) -> str:
        """Servers echo keys. Placeholders such as `EMPTY` are too short to be one."""
        return text.replace(self._key, "[key]") if len(self._key) > 7 else text

    def _quotable(self, text: str) -> str:
        """A server's words on one short line, without even a part of a key."""
        line = " ".join(self._without_key(text).split())
        return shorten(re.sub(r"\bsk-[\w*.-]{4,}", "[key]", line), 200)


def _http_client(url: str, in_flight: int) -> Any:
    """It sends at most `in_flight` requests at once, and none, not even a retry, after Ctrl-C."""
    import httpx2
    import openai

    slots = threading.Semaphore(in_flight)

    class Bounded(openai.DefaultHttpxClient):
        def send(self, *arguments: Any, **options: Any) -> Any:
            with slots:
                interrupted = INTERRUPTED.get(None)
                if interrupted and interrupted.is_set():
                    raise KeyboardInterrupt  # the package would retry after any Exception
                options["stream"] = False  # the call is in flight until its body is read
                response = super().send(*arguments, **options)
            if response.is_error and Rejection(response.status_code, response.text).is_billing:
                response.headers["x-should-retry"] = "false"  # the package retries every HTTP 429
            return response

    limits = httpx2.Limits(max_connections=None, max_keepalive_connections=in_flight)
    if is_this_machine(url):  # what is sent to this machine must stay on it, whatever the proxy settings
        return Bounded(limits=limits, trust_env=False, follow_redirects=False)
    return Bounded(limits=limits)


def _turn(message: Message) -> dict[str, Any]:
    if all(isinstance(part, str) for part in message.parts):
        return {"role": message.role, "content": "\n".join(map(str, message.parts))}
    return {"role": message.role, "content": list(map(_content_part, message.parts))}


def _content_part(part: str | Picture) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part}
    return {
        "type": "image_url",
        "image_url": {"url": f"data:{part.mime};base64,{base64.b64encode(part.data).decode()}"},
    }
