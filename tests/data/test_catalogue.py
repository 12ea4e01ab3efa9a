import hashlib
import json
import math
import multiprocessing
import pickle
import socket
from dataclasses import replace

import nbformat
import pytest
import requests
from checkout import ROOT
from file_host import hosting

import medeval_lib as me
from medeval_lib import notebook as nb
from medeval_lib.data import catalogue, downloader

NOW = "Wed, 21 Oct 2015 07:28:00 GMT"


@pytest.fixture
def host(no_data):
    with hosting() as server:
        yield server


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    """The seconds that the downloader would have slept."""
    slept = []
    monkeypatch.setattr(downloader, "sleep", slept.append)
    return slept


@pytest.fixture
def publish(host, monkeypatch):
    """Put a file on the host, and into an otherwise empty catalogue."""
    entries = {}
    monkeypatch.setattr(catalogue, "entries", lambda: entries)

    def add(name, content, served_as="", url="", expected=None):
        host.files[served_as or name] = content.encode()
        wanted = (expected or content).encode()
        digest, address = hashlib.sha256(wanted).hexdigest(), f"{host.url}/{url or name}"
        entries[name] = catalogue.PublicFile(name, len(wanted), digest, "CC0", "its owner", "text", address)

    return add


@pytest.fixture
def five_files(publish):
    for number in range(5):
        publish(f"set/{number}.txt", f"file {number}")


@pytest.fixture
def move_catalogue(monkeypatch):
    """Point every real entry at another address."""

    def move(url):
        moved = {name: replace(entry, url=f"{url}/{name}") for name, entry in catalogue.entries().items()}
        monkeypatch.setattr(catalogue, "entries", lambda: moved)

    return move


def test_many_files_take_one_connection_and_one_request_each(five_files, host, medeval):
    assert medeval("data", "fetch").status == 0
    assert (host.connections, host.requests) == (1, [f"GET set/{number}.txt" for number in range(5)])


@pytest.mark.parametrize(
    ("status", "headers", "seconds"),
    [
        (429, {"Retry-After": "60"}, 60),
        (503, {"Retry-After": "0"}, 1),
        (429, {"Retry-After": "Wed, 21 Oct 2015 07:29:30 GMT", "Date": NOW}, 90),
        (429, {"Retry-After": "Wednesday, 21-Oct-15 07:00:00 GMT", "Date": NOW}, 1),
    ],
)
def test_a_wait_is_announced_and_kept(five_files, host, medeval, waits, status, headers, seconds):
    host.refusal = lambda number: (status, headers) if number == 3 else None
    result = medeval("data", "fetch")
    assert (result.status, waits, host.connections, len(host.requests)) == (0, [seconds], 1, 6)
    assert f"HTTP {status}" in result.err
    assert f"Waiting {seconds} s, as it asks (at most 300 s in all)" in result.err


@pytest.mark.parametrize(
    ("asked", "waited"),
    [("3600", []), ("120", [120, 120]), ("1", [1, 1, 1]), (None, []), ("soon", []), ("-5", []), ("9" * 5000, [])],
    ids=lambda value: str(value)[:12],
)
def test_a_host_that_stays_busy_is_named_and_a_rerun_fetches_the_rest(five_files, host, medeval, waits, asked, waited):
    headers = {"Retry-After": asked} if asked else {}
    host.refusal = lambda number: (429, headers) if number > 2 else None
    result = medeval("data", "fetch")
    assert (result.status, waits, len(host.requests)) == (2, waited, 3 + len(waited))
    assert "HTTP 429 Too Many Requests" in result.err.splitlines()[-1]
    host.refusal = lambda _: None
    host.requests.clear()
    assert medeval("data", "fetch").status == 0
    assert host.requests == [f"GET set/{number}.txt" for number in (2, 3, 4)]


def test_the_cap_on_waiting_is_for_all_the_files_together(five_files, host, medeval, waits):
    host.refusal = lambda number: (429, {"Retry-After": "100"}) if number % 2 else None
    assert (medeval("data", "fetch").status, waits) == (2, [100, 100, 100])


def test_a_429_is_named_beside_the_sample(host, move_catalogue):
    move_catalogue(host.url)
    host.refusal = lambda _: (429, {"Retry-After": "3600"})
    outputs = nb.public_outputs(me.paper("vimedpet"))
    assert ({output.origin for output in outputs.found}, len(host.requests)) == ({"sample"}, 1)
    (notice,) = outputs.notices
    assert "HTTP 429 Too Many Requests. Try again in 3,600 s" in notice


@pytest.mark.slow
def test_a_429_reaches_the_terminal_and_the_report(host, medeval, write, tmp_path):
    host.refusal = lambda number: (429, {"Retry-After": 60 if number == 1 else 3600})
    notebook = nbformat.read(ROOT / "notebooks/fleming.ipynb", 4)
    moving = f"""
import dataclasses
from medeval_lib.data import catalogue, downloader
downloader.sleep = lambda seconds: None
catalogue.entries().update({{n: dataclasses.replace(e, url="{host.url}/a") for n, e in catalogue.entries().items()}})
"""
    notebook.cells.insert(0, nbformat.v4.new_code_cell(moving))
    done = medeval(
        "reproduce", write("mine.ipynb", nbformat.writes(notebook)), "--out", tmp_path, "-p", "resamples", 10
    )
    assert (done.status, "Waiting 60 s" in done.err) == (0, True)
    for text in (done.err, (tmp_path / "mine/mine.html").read_text()):
        assert "INVENTED SAMPLE DATA" in text
        assert "HTTP 429 Too Many Requests. Try again in 3,600 s" in text


def test_processes_side_by_side_download_each_file_once(five_files, host):
    with multiprocessing.get_context("fork").Pool(3) as pool:
        (folder,) = set(pool.map(me.fetch, ["set"] * 3, chunksize=1))
    assert sorted(path.name for path in folder.iterdir()) == [f"{number}.txt" for number in range(5)]
    assert len(host.requests) == 5


def test_a_download_that_breaks_off_is_not_kept(publish, host):
    publish("a.txt", "hello")
    host.refusal = lambda _: (200, {"Content-Length": 5, "Connection": "close"})
    with pytest.raises(catalogue.Unavailable):
        me.fetch("a.txt")
    assert catalogue.locate("a.txt") is None


def test_offline_what_is_cached_works_and_nothing_is_asked(five_files, host, medeval, monkeypatch):
    me.fetch("set/0.txt")
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    result = medeval("data", "fetch")
    assert (result.status, result.out.strip().endswith("0.txt"), host.connections) == (2, True, 1)
    assert "set/1.txt has no local copy, and MEDEVAL_OFFLINE forbids" in result.err


@pytest.mark.parametrize(("value", "status"), [("0", 0), ("false", 0), ("", 0), ("True", 2), ("maybe", 2)])
def test_the_offline_variable_is_read_as_a_flag(five_files, host, medeval, monkeypatch, value, status):
    monkeypatch.setenv("MEDEVAL_OFFLINE", value)
    result = medeval("data", "fetch")
    refused = status == 2
    assert (result.status, "MEDEVAL_OFFLINE" in result.err, not host.requests) == (status, refused, refused)


def test_offline_a_paper_says_why_it_has_the_sample(host, move_catalogue, monkeypatch):
    move_catalogue(host.url)
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    assert "MEDEVAL_OFFLINE" in nb.public_outputs(me.paper("fleming")).notices[0]
    assert host.connections == 0


def test_a_download_is_credited_and_then_cached(publish, host, medeval, tmp_path):
    publish("set/a.txt", "hello")
    result = medeval("data", "fetch", "set")
    assert "Credit: its owner. Licence: CC0" in result.err
    host.files.clear()
    assert me.fetch("set/a.txt") == tmp_path / "cache/data/set/a.txt"
    assert me.fetch("set/a.txt").read_text() == "hello"


def test_a_download_with_the_wrong_hash_is_an_error_and_is_not_kept(publish):
    publish("a.txt", "changed", expected="hello")
    with pytest.raises(me.InputError, match="wrong hash") as error:
        me.fetch("a.txt")
    assert not isinstance(error.value, catalogue.Unavailable)
    assert catalogue.locate("a.txt") is None


def test_one_missing_file_does_not_stop_the_others(publish, medeval):
    publish("a.txt", "hello", served_as="elsewhere.txt")
    publish("b.txt", "hello")
    result = medeval("data", "fetch")
    assert (result.status, "HTTP 404" in result.err, result.out.strip().endswith("b.txt")) == (2, True, True)


def test_a_dated_upstream_name_is_looked_up_and_not_stored(publish):
    publish("set/names.json", json.dumps({"abc": "day 1"}))
    publish("set/references/abc.json", "[]", served_as="day 1.json", url="{set/names.json}.json")
    assert me.fetch("set/references/abc.json").name == "abc.json"


def test_a_local_copy_with_the_wrong_hash_is_never_a_fallback(no_data, write, monkeypatch, tmp_path):
    write("data/vqarad-qwen3vl-lora/results.json", "[]")
    monkeypatch.setenv("MEDEVAL_DATA", str(tmp_path / "data"))
    with pytest.raises(me.InputError, match="wrong hash"):
        nb.public_outputs(me.paper("fleming"))


def test_a_host_that_never_answers_is_asked_once(no_data, move_catalogue, monkeypatch):
    asked, send = [], requests.Session.send
    monkeypatch.setattr(requests.Session, "send", lambda *given, **more: asked.append(given) or send(*given, **more))
    monkeypatch.setattr(downloader, "PATIENCE_S", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as mute:
        move_catalogue(f"http://127.0.0.1:{mute.getsockname()[1]}")
        outputs = nb.public_outputs(me.paper("fleming"))
    assert ({output.origin for output in outputs.found}, len(asked)) == ({"sample"}, 1)
    assert "does not answer" in outputs.notices[0]


def test_real_data_can_be_insisted_on(no_data):
    with pytest.raises(me.InputError, match="does not answer"):
        nb.public_outputs(me.paper("fleming"), "real")


def test_a_partial_copy_is_used_and_the_rest_is_named(public, monkeypatch, write, tmp_path):
    name = "pathvqa-healthgpt/results.json"
    write(f"data/{name}", public(name).read_bytes())
    monkeypatch.setenv("MEDEVAL_DATA", str(tmp_path / "data"))
    monkeypatch.setenv("MEDEVAL_CACHE", str(tmp_path / "cache"))
    outputs = nb.public_outputs(me.paper("fleming"))
    assert [output.model for output in outputs.found] == ["HealthGPT-M3"]
    assert "iu-moerad/preds.csv" in outputs.notices[0]


def test_a_file_on_demand_is_fetched_only_by_name(five_files, host, medeval):
    catalogue.entries()["set/0.txt"] = replace(catalogue.entries()["set/0.txt"], on_demand=True)
    assert (medeval("data", "fetch").status, len(host.requests)) == (0, 4)
    assert (medeval("data", "fetch", "set").status, len(host.requests)) == (0, 5)


def test_a_file_may_be_pinned_by_its_git_blob_id(publish, host):
    """`printf 'hello\\n' | git hash-object --stdin` gives the id."""
    publish("a.txt", "hello\n")
    blob = {"size": 0, "sha256": "", "git_blob": "ce013625030ba8dba906f756967f9e9ca394464a"}
    catalogue.entries()["a.txt"] = replace(catalogue.entries()["a.txt"], **blob)
    host.files["a.txt"] = b"other\n"
    with pytest.raises(me.InputError, match="wrong hash"):
        me.fetch("a.txt")
    host.files["a.txt"] = b"hello\n"
    assert me.fetch("a.txt").read_text() == "hello\n"


def test_plain_cider_fetches_its_frequencies_once_and_is_then_exact(publish, host, monkeypatch):
    """`b` is in every document and weighs nothing, so only the unigram `a` is shared: 10 x 1/4."""
    table = pickle.dumps({"df": {("b",): 100.0, ("c",): 100.0}, "ref_len": math.log(100)}, 0).decode()
    publish("cidereval/coco-val.p", table)
    run = me.Run(["a b"], ["a c"])
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    without = me.score(run, "cider:plain")
    assert (without["cider"].approximate, "MEDEVAL_OFFLINE forbids" in " ".join(without.warnings)) == (True, True)
    monkeypatch.delenv("MEDEVAL_OFFLINE")
    for _ in range(2):
        (found,) = me.score(run, "cider:plain")
        assert (found.value, found.approximate, len(host.requests)) == (pytest.approx(2.5), False, 1)


def test_every_entry_is_pinned_and_credited(medeval):
    files = medeval("data", "list", "--json").json["files"]
    assert len(files) == 271
    for entry in files:
        assert (len(entry["sha256"]), len(entry["git_blob"])) in ((64, 0), (0, 40))
        assert len(entry["url"].split("/")[5]) == 40
        assert all([entry["licence"], entry["credit"]])
    assert "vqa-rad/images/ (60 files)" in medeval("data").out
