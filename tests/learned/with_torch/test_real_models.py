"""Real models: a small vision-language model in this process, a judge behind a real server, and a Dask cluster."""

import json
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from pathlib import Path

import av
import numpy as np
import pytest
import requests
from distributed import Client, LocalCluster
from file_host import hosting
from PIL import Image

import medeval_lib as me
from medeval_lib.basics.network import is_offline
from medeval_lib.llm.batch_map import with_model

SEEING = "hf:HuggingFaceTB/SmolVLM-256M-Instruct"
READING = "HuggingFaceTB/SmolLM2-135M-Instruct"


def responses(path):
    return [row["response"] for row in json.loads(Path(path).read_text())]


def test_real_questions_on_real_images(medeval, public, tmp_path):
    public("vqa-rad/images/synpic676.jpg")
    source = public("vqa-rad/release.json").parent
    options = ["--source", source, "--limit", 3, "--max-tokens", 8, "--out", tmp_path, "--json"]
    done = medeval("predict", "vqa-rad", "--model", SEEING, *options).json
    assert Path(done["path"]) == tmp_path / "SmolVLM-256M-Instruct" / "VQA_RAD" / "results.json"
    run = me.read(done["path"])
    assert (len(run), run.missing, run.empty) == (3, 0, 0)


def test_a_report_a_volume_and_a_video(public, write, tmp_path):
    for name in json.loads(public("iu-xray/medevalkit-test.json").read_text())[0]["image"]:
        Image.linear_gradient("L").save(write(f"iu/{name}", b""))
    report = me.predict("iu-xray", me.Model(SEEING, max_tokens=4), tmp_path, source=tmp_path / "iu", limit=1)
    assert (report.n, report.problems) == (1, {"cut off": 1})

    np.save(tmp_path / "volume.npy", np.random.default_rng(0).random((8, 32, 32)))
    with av.open(tmp_path / "red.mp4", "w") as video:
        stream = video.add_stream("mpeg4", rate=5, width=64, height=64)
        red = av.VideoFrame.from_ndarray(np.full((64, 64, 3), (255, 0, 0), np.uint8))
        for frame in [*[red] * 10, None]:
            video.mux(stream.encode(frame))
    question = {"question": "Which colour fills the picture?", "answer": "red"}
    items = write("own.jsonl", [question | {"volume": "volume.npy"}, question | {"video": "red.mp4"}])
    volume, clip = responses(me.predict(items, me.Model(SEEING, max_tokens=12), tmp_path, slices=2, frames=1).path)
    assert volume
    assert ("red" in clip.lower(), "red" in volume.lower()) == (True, False)


def test_offline_a_cached_model_runs_and_the_hub_is_not_asked(write, tmp_path):
    items = write("quiz.jsonl", [{"question": "What is 2 plus 2?", "answer": "4"}])
    me.predict(items, me.Model(f"hf:{READING}", max_tokens=2), tmp_path / "online")

    with hosting() as hub:
        environment = os.environ | {"MEDEVAL_OFFLINE": "1", "HF_ENDPOINT": hub.url, "no_proxy": "127.0.0.1"}
        command = [sys.executable, "-m", "medeval_lib", "predict", items, "--max-tokens", "2", "--out", tmp_path]
        cached, absent = (
            subprocess.run([*command, "--model", f"hf:{name}"], env=environment, capture_output=True, text=True)
            for name in (READING, "nobody/nothing")
        )
    assert (cached.returncode, absent.returncode, hub.connections) == (0, 2, 0)
    assert "MEDEVAL_OFFLINE forbids" in absent.stderr


def test_a_worker_is_offline_if_its_caller_is(monkeypatch):
    places = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=1, threads_per_worker=1, **places) as workers, me.cluster(workers.scheduler_address):
        for value in ("1", "0"):
            monkeypatch.setenv("MEDEVAL_OFFLINE", value)
            assert with_model(is_offline) == (value == "1")


def test_a_lost_scheduler_is_one_clear_message():
    places = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    workers = LocalCluster(n_workers=0, threads_per_worker=1, **places)
    workers.scale(1)

    def close_once_it_is_busy():
        while not workers.scheduler.tasks:
            time.sleep(0.05)
        workers.sync(workers.scheduler.close)

    with workers, me.cluster(workers.scheduler_address):
        threading.Thread(target=close_once_it_is_busy, daemon=True).start()
        with pytest.raises(me.InputError, match="scheduler was lost"):
            with_model(time.sleep, 5)


def test_a_small_model_fills_a_printed_row(medeval, public, tmp_path, monkeypatch):
    public("vqa-rad/images/synpic676.jpg")
    parameters = {"model": SEEING, "row": "Fleming-VL-8B", "sample": 2, "max_tokens": 8, "prompts": "ours"}
    parameters |= {
        "benchmarks": "VQA_RAD",
        "sources": f"VQA_RAD={public('vqa-rad/release.json').parent}",
        "data": "sample",
    }
    done = medeval(
        "reproduce", "fleming", "--out", tmp_path, *(part for p in parameters.items() for part in ("-p", *p))
    )
    assert (done.status, "VQA_RAD: 2 items, 2 new calls" in done.err) == (0, True)
    assert "Your runs (recomputed),Fleming-VL-8B" in (tmp_path / "fleming/tables/vqa.csv").read_text()


def test_a_judge_behind_a_real_server(write, fresh_cache, tmp_path):
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    serve = [Path(sys.executable).with_name("transformers"), "serve", "--host", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen([*serve, "--dtype", "float32", "--device", "cpu"], stderr=subprocess.DEVNULL) as server:
        try:
            for _ in range(240):
                try:
                    requests.get(f"http://127.0.0.1:{port}/health", timeout=5)
                    break
                except requests.ConnectionError:
                    time.sleep(0.5)
            model = me.Model(READING, base_url=f"http://127.0.0.1:{port}/v1", concurrency=1, timeout=300, retries=0)
            # So small a model follows no real judge's prompt, but it can continue a pattern.
            prompt = write("prompt.txt", "What is {reference} plus {answer}? Reply with one digit only.")
            scores = me.score(me.Run(["2"], ["2"]), "judge-ci", judge=me.Judge(model, {"judge-ci": prompt}))
        finally:
            server.kill()
    (entry,) = map(json.loads, next(tmp_path.glob("cache/judges/*.jsonl")).read_text().splitlines())
    assert (entry["problem"], "4" in entry["reply"]) == ("", True)
    if entry["reply"].strip(" .") == "4":
        assert scores["judge-ci"].value == 4
    else:
        assert "1 unreadable" in scores.not_computed["judge-ci"]


def test_two_workers_give_the_same_results_though_one_dies(medeval, write, monkeypatch, tmp_path):
    items = write(
        "quiz.jsonl", [{"question": f"What is {i} plus {i}?", "answer": f"It makes {2 * i}."} for i in range(8)]
    )

    def command(name, *more):
        monkeypatch.setenv("MEDEVAL_CACHE", str(tmp_path / name / "cache"))
        options = ["--max-tokens", 6, "--out", tmp_path / name, "--json", *more]
        path = medeval("predict", items, "--model", f"hf:{READING}", *options).json["path"]
        return responses(path), medeval("score", path, "--metric", "bertscore", "--json", *more).json["scores"][0][
            "value"
        ]

    def loads():
        from medeval_lib.learned import bertscore
        from medeval_lib.llm import in_process

        return in_process._load.cache_info().misses, bertscore._encoder.cache_info().misses

    alone = command("alone")
    places = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    with LocalCluster(n_workers=2, threads_per_worker=1, **places) as workers, Client(workers) as client:
        log, before = tmp_path / "spread" / "SmolLM2-135M-Instruct" / "quiz" / "replies.jsonl", set(client.nthreads())
        killed = []

        def kill_a_busy_worker():
            while not killed:
                time.sleep(0.05)
                busy = [address for address, tasks in client.processing().items() if tasks]
                if busy and log.exists() and log.stat().st_size:
                    nanny = next(nanny for nanny in workers.workers.values() if nanny.worker_address == busy[0])
                    os.kill(nanny.pid, signal.SIGKILL)
                    killed.append(busy[0])

        threading.Thread(target=kill_a_busy_worker, daemon=True).start()
        spread = command("spread", "--scheduler", workers.scheduler_address)
        assert killed[0] in before - set(client.nthreads())
        counts = list(client.run(loads).values())
    assert spread == (alone[0], pytest.approx(alone[1], abs=1e-5))
    assert len(log.read_text().splitlines()) == 8
    assert [max(column) for column in zip(*counts, strict=True)] == [1, 1]
