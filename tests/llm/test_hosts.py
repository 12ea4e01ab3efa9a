"""What real hosts answer, as their documentation and their users' reports give it. The server is a fake."""

import json
import subprocess
import sys
import threading

import fake_endpoint
import pytest
from fake_endpoint import completion, error
from quiz import results

import medeval_lib as me

OPEN_ANSWERS = me.Run(["hepatic"] * 40, ["liver"] * 40, questions=[f"Where is {i}?" for i in range(40)])
OLD_NAME = "Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead."


def reasoning_model(request, answer="yes"):
    if "max_tokens" in request.body:
        return error(400, message=OLD_NAME, param="max_tokens", code="unsupported_parameter")
    if request.body.get("temperature", 1) != 1:
        return error(400, message="Only the default (1) is supported.", param="temperature", code="unsupported_value")
    return completion(answer)


def logged(tmp_path):
    return [json.loads(line) for line in (tmp_path / "out/fake/quiz/replies.jsonl").read_text().splitlines()]


def test_a_reasoning_model_works_on_any_host(predict, endpoint):
    endpoint.respond = reasoning_model
    done = predict("--concurrency", 1, "--reasoning-effort", "low")
    assert [row["response"] for row in results(done)] == ["yes"] * 3
    assert len(endpoint.requests) == 2 + 3  # each refusal is met once
    sent = endpoint.requests[-1].body
    assert (sent["max_completion_tokens"], sent["reasoning_effort"], "temperature" in sent) == (128, "low", False)
    again = predict("--reasoning-effort", "low")
    assert (again.json["calls"], "used its own" in again.err) == (0, True)
    assert predict("--reasoning-effort", "high").json["calls"] == 3


def test_a_proxy_that_passes_on_only_the_words(predict, endpoint):
    wrapped = error(400, message=f"litellm.BadRequestError: AzureException - {OLD_NAME}", param=None)
    endpoint.respond = lambda request: wrapped if "max_tokens" in request.body else "yes"
    assert predict().json["problems"] == {}


def test_a_limit_that_is_too_large_is_not_sent_under_the_other_name(predict, endpoint):
    endpoint.answer = lambda _: error(400, message="max_tokens is too large: 128.", param="max_tokens")
    assert "too large" in predict().err
    assert all("max_tokens" in request.body for request in endpoint.requests)


def test_a_judge_that_refuses_the_temperature_says_so_in_the_signature(endpoint):
    endpoint.respond = lambda request: reasoning_model(request, "<judge>0</judge>")
    for _from_the_log in range(2):
        (found,) = me.score(OPEN_ANSWERS, "accuracy-judged", judge=me.Model("o", base_url=endpoint.url))
        assert (found.value, "|temperature:own|" in found.signature) == (1, True)


@pytest.mark.parametrize(
    ("text", "options"),
    [(None, []), ("Let me see", []), ("<think>Let me", ["--max-tokens", 50]), ("Let me see", ["--max-tokens", 4000])],
)
def test_a_run_stops_early_if_every_reply_is_cut_off(predict, endpoint, manifest, text, options):
    endpoint.answer = lambda _: completion(text, "length")
    for _again in range(2):
        done = predict("--concurrency", 1, *options, items=manifest(120))
        assert (done.status, len(endpoint.requests), "raise --max-tokens" in done.err) == (2, 8, True)


def test_replies_that_are_short_on_purpose_or_only_some_do_not_stop_it(predict, endpoint, manifest):
    endpoint.answer = lambda _: completion("A", "length")
    assert predict("--max-tokens", 1, items=manifest(30)).json["problems"] == {"cut off": 30}
    endpoint.answer = lambda prompt: "yes" if "Is 3 " in prompt else completion(None, "length")
    assert predict("--concurrency", 1, items=manifest(30)).json["problems"] == {"cut off": 29}


def test_a_slow_answer_among_cut_off_replies_is_waited_for(predict, endpoint, manifest):
    others = threading.Semaphore(0)

    def answer(prompt):
        if "Is 0 " in prompt:
            return all(others.acquire(timeout=60) for _ in range(8)) and "yes"
        others.release()
        return completion(None, "length")

    endpoint.answer = answer
    assert predict("--concurrency", 2, items=manifest(30)).json["problems"] == {"cut off": 29}


def test_a_judge_stops_early_too(endpoint):
    endpoint.answer = lambda _: completion("", "length")
    scores = me.score(OPEN_ANSWERS, "accuracy-judged", judge=me.Model("o", base_url=endpoint.url, concurrency=1))
    assert ("cut off at 512 tokens" in scores.not_computed["accuracy-judged"], len(endpoint.requests)) == (True, 8)


@pytest.mark.parametrize(
    ("answer", "problem"),
    [
        (completion("The lungs ar", "abort"), "failed"),
        (completion("The lungs ar", "error"), "failed"),
        (completion(""), "failed"),
        (completion(None, reasoning_content="Hm."), "failed"),
        (completion(None, "tool_calls", tool_calls=[{"id": "1"}]), "failed"),
        (error(400, message="Your input image may contain content…", code="content_policy_violation"), "refused"),
        (error(403, code=403, message="m requires moderation", metadata={"flagged_input": "Is 1"}), "refused"),
        ((200, {}, '{"error": {"code": 403, "message": "Your input was flagged"}}'), "refused"),
        (error(429, message="Check your plan and billing details.", status="RESOURCE_EXHAUSTED"), "failed"),
    ],
)
def test_only_an_answer_is_logged_as_one_and_only_a_failure_is_asked_again(predict, endpoint, answer, problem):
    endpoint.answer = lambda prompt: answer if "Is 1" in prompt else "yes"
    done = predict("--retries", 0)
    assert (done.status, done.json["problems"]) == (0, {problem: 1})
    assert ("until a rerun" in done.err, "rate limit" in done.err) == (problem == "failed", answer[0] == 429)
    assert not results(done)[1]["response"]
    endpoint.answer = lambda _: "yes"
    assert predict().json["calls"] == (problem == "failed")


def test_a_403_for_the_key_still_stops_the_run(predict, endpoint):
    endpoint.answer = lambda _: error(403, message="This key may not use the model.")
    assert "Check OPENAI_API_KEY" in predict().err


def test_content_as_a_list_of_chunks(predict, endpoint):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "no"}]}
    endpoint.answer = lambda _: completion([thought, {"type": "text", "text": "y"}, {"type": "text", "text": "es"}])
    assert results(predict())[0]["response"] == "yes"


@pytest.mark.parametrize(
    "answer",
    [
        error(429, message="You exceeded your current quota.", type="insufficient_quota", code="insufficient_quota"),
        error(400, message="Your credit balance is too low.", type="invalid_request_error"),
        error(400, message="", code="billing_hard_limit_reached"),
        error(402, message="Pay."),
    ],
)
def test_a_billing_error_stops_the_run_at_once_even_after_a_success(predict, endpoint, manifest, answer):
    endpoint.answer = lambda prompt: "yes" if "Is 0 " in prompt else answer
    done = predict("--concurrency", 1, items=manifest(120))
    assert (done.status, len(endpoint.requests), "billing error" in done.err) == (2, 2, True)


def test_the_log_keeps_the_server_its_name_for_the_model_and_the_usage(predict, endpoint, tmp_path):
    body = json.loads(completion("yes")[2]) | {"model": "q4", "usage": {"prompt_tokens": 9, "completion_tokens": 1}}
    endpoint.answer = lambda _: (200, {}, json.dumps(body))
    predict()
    entry = logged(tmp_path)[0]
    assert (entry["served_as"], entry["usage"]) == ("q4", body["usage"])
    assert entry["server"] == endpoint.url.replace("http://127.0.0.1", "localhost")


def test_a_log_from_another_server_is_replayed_with_a_warning(predict, endpoint):
    predict()
    assert predict("--base-url", endpoint.url.replace("127.0.0.1", "localhost") + "/").json["warnings"] == []
    with fake_endpoint.serving(lambda _: "no") as other:
        done = predict("--base-url", other.url)
    (warning,) = done.json["warnings"]
    assert (done.json["calls"], "came from localhost:" in warning) == (0, True)


@pytest.mark.parametrize("as_judge", [False, True])
def test_two_equal_runs_at_once_do_not_both_pay(endpoint, manifest, tmp_path, as_judge):
    asked, release = threading.Event(), threading.Event()
    endpoint.answer = lambda _: asked.set() or (release.wait(60) and "<judge>0</judge>")
    items = manifest(20, answer="liver", response="hepatic")
    task = ["score", items, "--judge", "j"] if as_judge else ["predict", items, "--model", "m", "--out", tmp_path]
    command = [sys.executable, "-m", "medeval_lib", *task, "--base-url", endpoint.url]
    with subprocess.Popen(command) as first:
        assert asked.wait(60)
        with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as second:
            said = next(line for line in second.stderr if "Another run" in line or "to make" in line)
            release.set()
            second.communicate()
    assert ("Another run" in said, first.returncode, second.returncode, len(endpoint.requests)) == (True, 0, 0, 20)


def test_a_prompt_that_ollama_would_cut_is_warned_of(medeval, manifest, tmp_path):
    """With a cap of 0, nothing connects."""
    options = ["--model", "m", "--base-url", "http://127.0.0.1:11434/v1", "--max-calls", 0, "--out", tmp_path]
    assert "OLLAMA_CONTEXT_LENGTH" in medeval("predict", manifest(1, question="word " * 4000), *options).err
    assert "OLLAMA" not in medeval("predict", manifest(1), *options).err
