"""The log of replies: resuming from it and replaying it."""

import json
import signal
import subprocess
import sys
import threading
import time
from functools import partial

import pytest
from quiz import results

import medeval_lib as me


def test_a_killed_run_resumes_and_pays_for_nothing_twice(predict, endpoint, manifest, tmp_path):
    items, stuck, release = manifest(20), threading.Event(), threading.Event()

    def answer(prompt):
        if "Is 12 " in prompt:
            stuck.set()
            release.wait(60)
        return "yes"

    endpoint.answer = answer
    where = ["--model", "fake", "--base-url", endpoint.url, "--out", tmp_path / "out", "--concurrency", "1"]
    with subprocess.Popen([sys.executable, "-m", "medeval_lib", "predict", items, *where]) as process:
        assert stuck.wait(60)
        process.kill()
    release.set()
    log = tmp_path / "out" / "fake" / "quiz" / "replies.jsonl"
    log.write_text(log.read_text() + '{"version": 1, "key": "cut sho')
    done = predict(items=items)
    assert (done.json["calls"], len(results(done)), len(endpoint.requests)) == (8, 20, 21)
    assert f"warning: {log}: passed over 1 line" in done.err
    assert predict(items=items).json["calls"] == 0


def test_a_judges_reply_after_a_torn_line_is_kept(endpoint, write):
    log = write("judge.jsonl", '{"version": 1, "key": "cut sho')
    for _again in range(2):
        me.score(me.Run(["hepatic"], ["liver"]), "accuracy-judged", judge=me.Model("j", base_url=endpoint.url, log=log))
    assert len(endpoint.requests) == 1


def test_a_version_1_log_replays_with_no_server_and_no_key(medeval, endpoint, write, tmp_path):
    """The key is the start of the SHA-256 of `["gpt-4o", 9, 0.0, [["user", "Q"]]]`, from sha256sum."""
    log = write(
        "log.jsonl",
        [{"version": 1, "key": "0cebd0f4fe3042f2acb1a36d433df050", "model": "gpt-4o", "item": "a", "reply": "stored"}],
    )
    items = write("one.jsonl", [{"id": "a", "question": "Q", "answer": "stored"}])
    options = ["--prompt", write("p.txt", "{question}"), "--max-tokens", 9, "--log", log, "--out", tmp_path, "--json"]
    assert results(medeval("predict", items, "--model", "gpt-4o", *options))[0]["response"] == "stored"
    assert "OPENAI_API_KEY" in medeval("predict", items, "--model", "other", *options).err


@pytest.mark.parametrize(
    ("content", "message"), [('{"version": 2, "key": "", "reply": ""}\n', "later"), ("a,b\n", "no line")]
)
def test_another_file_is_not_taken_for_a_log(predict, write, content, message):
    log = write("log.jsonl", content)
    assert message in predict("--log", log).err
    assert log.read_text() == content


def test_ctrl_c_keeps_the_calls_in_flight_and_retries_none(endpoint, manifest, tmp_path):
    release = threading.Event()
    endpoint.answer = lambda prompt: release.wait(60) and ("yes" if "Is 0 " in prompt else (500, {}, "{}"))
    where = ["--model", "fake", "--base-url", endpoint.url, "--out", tmp_path, "--concurrency", "2"]
    command = [sys.executable, "-m", "medeval_lib", "predict", manifest(9), *where]
    # A shell starts a background job, such as a test run, with this signal ignored.
    heed = partial(signal.signal, signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True, preexec_fn=heed) as process:
        while len(endpoint.requests) < 2 and process.poll() is None:
            time.sleep(0.02)
        time.sleep(0.2)
        process.send_signal(signal.SIGINT)
        assert any("Waiting for 2 calls" in line for line in process.stderr)
        release.set()
        assert "Traceback" not in process.stderr.read()
    assert len(endpoint.requests) == 2
    assert json.loads((tmp_path / "fake" / "quiz" / "replies.jsonl").read_text())["reply"] == "yes"
