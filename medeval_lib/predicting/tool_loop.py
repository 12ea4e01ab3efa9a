"""MedScope's tool loop: the model may ask for more frames of the video before it answers."""

from dataclasses import dataclass, replace
from typing import Any

from medeval_lib.basics.wording import count, shorten
from medeval_lib.errors import InputError
from medeval_lib.llm.chat import CUT_OFF, FAILED, Ask, Message, Picture, Reply
from medeval_lib.metrics.video import tool_calls
from medeval_lib.metrics.video.tool_calls import ToolCall
from medeval_lib.predicting.benchmarks import prompts
from medeval_lib.predicting.benchmarks.cell_values import seconds
from medeval_lib.predicting.benchmarks.stream import PromptedItem
from medeval_lib.predicting.media import Sampling, Video, video
from medeval_lib.predicting.media.volumes import evenly

_CALLS_A_TURN = 4
_MOST_PICTURES = 50  # in one request to Azure
_NEAREST_FRAMES = 3
_SLACK_S = 0.5  # models round the video's length
_TIME_NAMES = ("timestamp", "time_stamp", "time")  # the paper does not show get_frame's argument


@dataclass(frozen=True)
class _Result:
    name: str
    frames: tuple[video.Frame, ...] = ()
    error: str = ""


def converse(item: PromptedItem, ask: Ask, sampling: Sampling, turns: int) -> tuple[Reply, list[dict[str, Any]]]:
    """The last of at most `turns` replies, and a transcript without pixels. An item with no video gets no tools."""
    if turns < 1:
        raise InputError(f"The number of turns must be at least 1, not {turns}.")
    clip = next((medium for medium in item.media if isinstance(medium, Video)), None)
    messages = [item.message(sampling)]
    if clip:
        start, end = video.span(clip)
        clip = Video(clip.path, start, end)
        tools = prompts.fill(prompts.template("tools"), start=f"{start:.2f}", end=f"{end:.2f}", turns=str(turns))
        messages.insert(0, Message("system", (tools,)))
    transcript = [_written(message) for message in messages]
    for turn in range(1, turns + 1):
        reply = ask(tuple(messages))
        if turn > 1 and reply.problem == FAILED and (fewer := _thinned(messages)) != messages:
            messages, reply = fewer, ask(tuple(fewer))
            transcript.append({"role": "note", "text": f"Only {_MOST_PICTURES} of the pictures were sent."})
        transcript.append({"role": "assistant", "text": reply.text})
        if reply.problem:
            transcript[-1]["problem"] = reply.problem
        calls, malformed = tool_calls.parse(reply.text)
        answered = "</answer>" in reply.text.rpartition("<tool_call>")[2]
        if reply.problem or not clip or answered or not (calls or malformed):
            return reply, transcript
        if turn == turns:
            break
        results = [_run(call, clip, sampling) for call in calls[:_CALLS_A_TURN]]
        if len(calls) > _CALLS_A_TURN:
            results.append(_Result("", error=f"Only the first {_CALLS_A_TURN} calls of a turn are run."))
        if malformed:
            results.append(_Result("", error=prompts.template("tools_malformed")))
        transcript += map(_logged, results)
        shown = [part for result in results for part in _shown(result)]
        if turn == turns - 1:
            shown.append(prompts.template("tools_last_turn"))
            transcript.append({"role": "user", "text": shown[-1]})
        messages += [Message("assistant", (reply.text,)), Message("user", tuple(shown))]
    return replace(reply, problem=CUT_OFF, detail=f"no answer after {count(turns, 'turn')}"), transcript


def _thinned(messages: list[Message]) -> list[Message]:
    """The conversation, with no more pictures than the strictest host takes, evenly spread."""
    total = sum(isinstance(part, Picture) for message in messages for part in message.parts)
    kept, numbers = set(evenly(total, _MOST_PICTURES)), iter(range(total))

    def shown(part: str | Picture) -> str | Picture:
        return part if isinstance(part, str) or next(numbers) in kept else "[left out]"

    return [Message(message.role, tuple(map(shown, message.parts))) for message in messages]


def _run(call: ToolCall, clip: Video, sampling: Sampling) -> _Result:
    if call.name == "crop_video":
        times = [seconds(call.arguments.get(name)) for name in ("start_time", "end_time")]
        usage = "Give start_time and end_time in seconds, the start before the end."
    elif call.name == "get_frame":
        given = next((call.arguments[name] for name in _TIME_NAMES if name in call.arguments), None)
        times = [seconds(given)]
        usage = "Give timestamp in seconds."
    else:
        return _Result(shorten(call.name, 40), error="No such tool. The tools are crop_video and get_frame.")
    known = [time for time in times if time is not None]
    if len(known) < len(times) or (len(known) == 2 and known[0] >= known[1]):
        return _Result(call.name, error=usage)
    first, last = clip.start, clip.end or 0.0
    start, end = max(known[0], first), min(known[-1], last)
    if known[0] < first - _SLACK_S or known[-1] > last + _SLACK_S or (len(known) == 2 and start >= end):
        return _Result(call.name, error=f"Out of range. Times run from {first:.2f} to {last:.2f} s.")
    if call.name == "get_frame":
        return _Result(call.name, tuple(video.around(clip, min(start, last), _NEAREST_FRAMES, sampling)))
    return _Result(call.name, tuple(video.spread(Video(clip.path, start, end), sampling)))


def _shown(result: _Result) -> list[str | Picture]:
    content = [f"Error: {result.error}"] if result.error else video.labelled(result.frames)
    return [f"<tool_response>{result.name}", *content, "</tool_response>"]


def _logged(result: _Result) -> dict[str, Any]:
    outcome = {"error": result.error} if result.error else {"times": [round(f.time, 3) for f in result.frames]}
    return {"role": "tool", "name": result.name, **outcome}


def _written(message: Message) -> dict[str, Any]:
    return {"role": message.role, "text": "\n".join(p if isinstance(p, str) else "[picture]" for p in message.parts)}
