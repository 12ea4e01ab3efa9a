"""Tool calls and the loop that answers them, with an invented video and scripted replies."""

import json

import pytest
from invented_video import make_video, time_shown

from medeval_lib.errors import InputError
from medeval_lib.llm.chat import Picture, Reply
from medeval_lib.metrics.video.tool_calls import ToolCall, parse
from medeval_lib.predicting.benchmarks.stream import PromptedItem
from medeval_lib.predicting.media import Sampling, Video
from medeval_lib.predicting.tool_loop import converse

ANSWER = "<think>Seen.</think><answer>A clip is placed.</answer>"


def call(name, **arguments):
    return f"<tool_call>{json.dumps({'name': name, 'arguments': arguments})}</tool_call>"


@pytest.fixture(scope="module")
def talk(tmp_path_factory):
    path = make_video(tmp_path_factory.mktemp("video") / "v.mp4")

    def run(*replies, turns=4, clip=(), frames=4):
        script, asked = iter(replies), []

        def ask(messages):
            asked.append(messages)
            return reply if isinstance(reply := next(script), Reply) else Reply(reply)

        item = PromptedItem("1", "What happens?", () if clip is None else (Video(path, *clip),), {})
        reply, transcript = converse(item, ask, Sampling(frames=frames), turns)
        assert json.loads(json.dumps(transcript, allow_nan=False)) == transcript
        return reply, [turn for turn in transcript if turn["role"] == "tool"], asked, transcript

    return run


@pytest.mark.parametrize(
    "body",
    [
        '{"name": "get_frame", "arguments": {"timestamp": 2}}',
        '\n{"name": "get_frame", "timestamp": 2}\n',
        '{"name": "get_frame", "arguments": "{\\"timestamp\\": 2}"}',
    ],
)
def test_calls_may_be_flat_or_nested(body):
    assert parse(f"<think>x</think><tool_call>{body}</tool_call>") == ([ToolCall("get_frame", {"timestamp": 2})], 0)


@pytest.mark.parametrize(
    "body", ["", "{", "[1]", '"a"', "{}", '{"name": 3}', '{"name": "a", "arguments": [1]}', "[" * 9999], ids=len
)
def test_malformed_calls_are_counted(body):
    assert parse(f"<tool_call>{body}</tool_call>{call('a')}<tool_call>{{}}") == ([ToolCall("a", {})], 2)


def test_a_host_that_takes_only_50_pictures_gets_a_second_request_with_so_many(talk):
    crops = call("crop_video", start_time=0, end_time=9) * 4
    reply, _, asked, transcript = talk(crops, Reply("", "failed", "HTTP 400", 400), ANSWER, frames=16)
    pictures = [sum(isinstance(part, Picture) for message in messages for part in message.parts) for messages in asked]
    assert (reply.text, pictures, transcript[-2]["role"]) == (ANSWER, [16, 80, 50], "note")


def test_a_reply_that_loops_on_an_opening_tag():
    assert parse("<tool_call>{" * 100_000) == ([], 100_000)
    assert parse("I could make a tool_call.") == ([], 0)


def test_tools_return_the_frames_that_were_asked_for(talk):
    replies = (call("crop_video", start_time=2, end_time="0:06"), call("get_frame", timestamp=7), ANSWER)
    reply, results, asked, transcript = talk(*replies)
    assert reply == Reply(ANSWER)
    assert [result["times"] for result in results] == [[2.5, 3.5, 4.5, 5.5], [6.9, 7.0, 7.1]]
    for result, messages in zip(results, asked[1:], strict=True):
        shown = [time_shown(part) for part in messages[-1].parts if isinstance(part, Picture)]
        assert shown == pytest.approx(result["times"], abs=0.25)
    assert [turn["role"] for turn in transcript] == ["system", "user", *["assistant", "tool"] * 2, "assistant"]
    assert "0.00 to 10.00 seconds" in transcript[0]["text"]


@pytest.mark.parametrize(
    ("clip", "moment", "times"), [((), 0, [0, 0.1, 0.2]), ((), 10.2, [9.7, 9.8, 9.9]), ((3, 5), 3, [3, 3.1, 3.2])]
)
def test_frames_at_the_ends(talk, clip, moment, times):
    assert talk(call("get_frame", time=moment), ANSWER, clip=clip)[1][0]["times"] == times


@pytest.mark.parametrize(
    ("text", "error"),
    [
        (call("get_frame", timestamp=99), "from 0.00 to 10.00"),
        (call("crop_video", start_time=-5, end_time=2), "Out of range"),
        (call("crop_video", start_time=10.1, end_time=10.3), "Out of range"),
        (call("crop_video", start_time=5, end_time=5), "start before the end"),
        (call("crop_video", start_time=5), "end_time"),
        (call("get_frame", timestamp=float("nan")), "in seconds"),
        (call("get_frame", timestamp=10**400), "in seconds"),
        (call("get_frame", timestamp=True), "in seconds"),
        (call("zoom"), "No such tool"),
        ("<tool_call>get_frame(3)</tool_call>", "could not be read"),
    ],
    ids=lambda text: text[:20],
)
def test_a_bad_call_gets_an_error_and_another_turn(talk, text, error):
    reply, (result,), asked, _ = talk(text, ANSWER)
    assert reply == Reply(ANSWER)
    assert error in result["error"]
    assert error in "".join(asked[1][-1].parts)


def test_running_out_of_turns_is_a_cut_off(talk):
    reply, results, asked, _ = talk(*[call("get_frame", timestamp=1)] * 9, turns=3)
    assert (reply.problem, len(asked), len(results)) == ("cut off", 3, 2)
    assert "final answer" in asked[-1][-1].parts[-1]
    with pytest.raises(InputError, match="at least 1"):
        talk(turns=0)


def test_a_flood_of_calls_is_capped(talk):
    results = talk(call("get_frame", timestamp=1) * 50, ANSWER)[1]
    assert ["times" in result for result in results] == [True] * 4 + [False]


@pytest.mark.parametrize(
    "first", [Reply(call("get_frame", timestamp=1), "refused"), Reply(call("zoom") + ANSWER), Reply("A clip.")]
)
def test_a_problem_or_an_answer_ends_the_loop(talk, first):
    assert talk(first)[:2] == (first, [])


def test_an_item_without_video_is_offered_no_tools(talk):
    _, results, asked, _ = talk(call("get_frame", timestamp=1), clip=None)
    assert ([message.role for message in asked[0]], results) == (["user"], [])
