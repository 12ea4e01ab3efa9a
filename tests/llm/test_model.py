"""When a model may be called: offline, under a cap, with MIMIC data, or after failures."""

import subprocess
import sys

import pytest

from medeval_lib.basics.network import is_this_machine
from medeval_lib.llm import endpoint as client

KEY = "sk-invented-0123456789"


def test_offline_only_a_server_that_the_user_names_is_called(
    predict, medeval, endpoint, manifest, monkeypatch, tmp_path
):
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setattr(client, "OPENAI", endpoint.url)  # the fake stands for the default server
    unnamed = ["predict", manifest(), "--model", "fake", "--out", tmp_path / "out"]
    refused = medeval(*unnamed)
    assert (refused.status, "MEDEVAL_OFFLINE forbids" in refused.err, endpoint.connections) == (2, True, 0)
    assert predict("--limit", 2).json["calls"] == 2
    assert medeval(*unnamed, "--limit", 2).status == 0  # from the log
    monkeypatch.setenv("OPENAI_BASE_URL", endpoint.url)
    assert (medeval(*unnamed).status, len(endpoint.requests)) == (0, 3)


def test_a_program_that_sets_up_no_logging_is_told_the_cost(endpoint, manifest, tmp_path):
    code = "import sys, medeval_lib as me; me.predict(sys.argv[1], me.Model('m', base_url=sys.argv[2]), sys.argv[3])"
    done = subprocess.run(
        [sys.executable, "-c", code, manifest(), endpoint.url, tmp_path], capture_output=True, text=True
    )
    assert (done.stdout, done.stderr.startswith("m at 127.0.0.1: 3 calls to make")) == ("", True)


def test_the_cap_stops_a_run_that_then_goes_on(predict, endpoint, manifest):
    items = manifest(10)
    estimate = predict("--max-calls", 0, items=items)
    assert "10 calls to make, with about" in estimate.err
    assert not endpoint.requests
    stopped = predict("--max-calls", 4, items=items)
    assert (stopped.status, len(endpoint.requests)) == (2, 4)
    assert predict(items=items).json["calls"] == 6


def test_a_hopeless_server_stops_the_run_early(predict, endpoint, manifest):
    endpoint.answer = lambda _: (500, {}, "{}")
    done = predict("--retries", 0, "--concurrency", 1, items=manifest(100))
    assert (done.status, len(endpoint.requests)) == (2, 8)
    assert "HTTP 500" in done.err


def test_mimic_leaves_this_machine_only_with_the_flag(predict, endpoint, manifest, monkeypatch, medeval, write):
    items = manifest(300)
    items.write_text(items.read_text().replace("Is 299 so", "Is [**2100-1-1**] so"))
    assert predict("--limit", 3, items=items).status == 0
    sent = len(endpoint.requests)
    monkeypatch.setattr("medeval_lib.llm.model.is_this_machine", lambda _: False)  # the fake stands for another host
    assert "--allow-mimic-upload" in predict("--name", "other", items=items).err
    run = write("run.jsonl", [{"question": "Since when?", "pred": "since ___", "ref": "x"}])
    judged = medeval("score", run, "--judge", "j", "--base-url", endpoint.url, "--json")
    assert "--allow-mimic-upload" in judged.json["not_computed"][-1]["reason"]
    assert len(endpoint.requests) == sent
    assert predict("--name", "other", "--allow-mimic-upload", items=items).json["calls"] == 300


@pytest.mark.parametrize(
    ("url", "local"),
    [
        ("http://localhost:1/v1", True),
        ("http://[::1]/v1", True),
        ("http://localhost.example/v1", False),
        (client.OPENAI, False),
    ],
)
def test_what_counts_as_this_machine(url, local):
    assert is_this_machine(url) == local


def test_other_settings_get_a_new_estimate(predict):
    predict()
    assert "to make" not in predict().err
    assert "3 calls to make" in predict("--max-tokens", 77, "--max-calls", 0).err


def test_many_rejected_items_do_not_block_the_rest(predict, endpoint, manifest):
    endpoint.answer = lambda prompt: "yes" if "Is 0 " in prompt or "Is 69 " in prompt else (400, {}, "{}")
    assert predict("--concurrency", 1, items=manifest(70)).json["problems"] == {"failed": 68}
