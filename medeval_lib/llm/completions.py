"""What a server's answer means: a reply, a refusal, a failure, or the end of the run."""

import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

from medeval_lib.llm.chat import CUT_OFF, EMPTY, FAILED, LIMIT_REACHED, REFUSED, Reply

_FILTERED = re.compile(
    r"content[_ ]filter|content_policy|content management policy|ResponsibleAIPolicy|data_inspection_failed"
    r"|flagged_input|(?:input|prompt|message) was flagged|requires moderation",
    re.IGNORECASE,
)
_BILLING_CODES = ("insufficient_quota", "billing_", "insufficient_balance", "insufficient_credits")
_BILLING_WORDS = re.compile(
    r"credit balance|insufficient (?:credit|balance|fund)|out of credits|billing hard limit|budget has been exceeded",
    re.IGNORECASE,
)
_BROKEN_OFF = ("abort", "error", "cancelled", "insufficient_system_resource")
_TOKEN_COUNTS = ("prompt_tokens", "completion_tokens")


@dataclass(frozen=True)
class Rejection:
    """An HTTP error. Hosts put the cause in different fields, so the whole `body` is kept."""

    status: int
    body: str

    def _field(self, name: str) -> str:
        found = re.search(rf'"{name}"\s*:\s*"([^"]*)"', self.body)
        return found[1] if found else ""

    @property
    def is_filtered(self) -> bool:
        """The host will not pass on this one input, however often it is sent."""
        return self.status < 500 and self.status != 429 and bool(_FILTERED.search(self.body))

    @property
    def is_billing(self) -> bool:
        """Rate limits mention quotas and billing pages too, so those two words say nothing."""
        has_code = any(self._field(name).startswith(_BILLING_CODES) for name in ("code", "type"))
        return self.status == 402 or has_code or bool(_BILLING_WORDS.search(self.body))

    def refuses(self, parameter: str) -> bool:
        """Whether the model does not take this parameter, or this value of it. Proxies pass on only the words."""
        if self.status not in (400, 422) or "too large" in self.body:
            return False
        words = rf"(?i)unsupported (?:parameter|value): \W{{0,2}}{parameter}\b"
        return self._field("param") == parameter or bool(re.search(words, self.body))


def reply_in(body: str) -> Reply:
    """One completion, or a stream of its pieces: some servers stream whatever they are asked."""
    if body.lstrip().startswith("{"):
        texts, field, has_ended = [body], "message", True
    else:
        events = [line.removeprefix("data:").strip() for line in body.split("\n") if line.startswith("data:")]
        texts, field, has_ended = [event for event in events if event != "[DONE]"], "delta", "[DONE]" in events
    try:
        pieces = [json.loads(text) for text in texts]
        choices = [choice for piece in pieces for choice in piece["choices"][:1]]
        turns = [choice.get(field) or {} for choice in choices]
        finish = next((choice["finish_reason"] for choice in choices if choice.get("finish_reason")), None)
        if (any(turns) and (finish or has_ended)) or finish == "content_filter":
            last = pieces[-1]
            return replace(_reply(turns, finish), served_as=str(last.get("model") or ""), usage=_usage(last))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
        pass
    if _FILTERED.search(body) and '"choices"' not in body:  # OpenRouter reports late errors with HTTP 200
        return Reply("", REFUSED, body)
    return Reply("", FAILED, f"the server's answer is no whole chat completion: {body}")


def _reply(turns: list[Mapping[str, Any]], finish: str | None) -> Reply:
    text = "".join(_text(turn.get("content")) for turn in turns)
    refusal = "".join(turn.get("refusal") or "" for turn in turns)
    if refusal or finish == "content_filter":
        return Reply(text, REFUSED, refusal or "content filter")
    if finish in _BROKEN_OFF:
        return Reply("", FAILED, f"the server broke off the reply (finish_reason: {finish})")
    if finish == "length":
        return Reply(text, CUT_OFF, LIMIT_REACHED)
    if text.strip():
        return Reply(text)
    if any(turn.get("tool_calls") for turn in turns):
        return Reply("", FAILED, f"{EMPTY}, as the server took it for a tool call; turn off its tool parser")
    if any(turn.get("reasoning_content") or turn.get("reasoning") for turn in turns):
        return Reply("", FAILED, f"{EMPTY} but for its reasoning; check the server's reasoning parser")
    return Reply("", FAILED, EMPTY)


def _text(content: str | list[Mapping[str, Any]] | None) -> str:
    """Mistral sends a list of chunks, with the reasoning in chunks of another type."""
    if isinstance(content, list):
        return "".join(chunk["text"] for chunk in content if chunk.get("type") == "text")
    return content or ""


def _usage(piece: Mapping[str, Any]) -> dict[str, int]:
    counts = piece.get("usage")
    if not isinstance(counts, dict):
        return {}
    return {name: counts[name] for name in _TOKEN_COUNTS if isinstance(counts.get(name), int)}
