"""`make reproduce-PAPER MODEL=...`, against a fake server on loopback."""

import csv
import json
import shlex
from statistics import fmean

import pytest
from bs4 import BeautifulSoup
from fake_endpoint import completion, error
from invented_video import make_video
from replaying import picture, replay_slake

import medeval_lib as me
from medeval_lib import notebook as nb
from medeval_lib.papers.loading import paper_keys
from medeval_lib.report import reproduce

FLEMING = me.paper("fleming")
REPORT = "The invented heart is of normal size, and both invented lungs are clear throughout."
QUESTIONS = [{"image_name": "a.png", "question": f"Is {i} so?", "answer": "yes"} for i in range(12)]
STUDIES = [
    {"id": f"s{i}", "image": [f"{i}.png"], "findings": f"{REPORT} {i}.", "impression": "Well."} for i in range(12)
]
DIALOGUE = [{"role": "user", "content": "What happens?"}, {"role": "assistant", "content": "A clip is placed."}]
TAG = "Visual Temporal Reasoning"


@pytest.fixture
def sources(write, tmp_path):
    write("rad/a.png", picture(0))
    for number in range(12):
        write(f"iu/{number}.png", picture(number))
    return f"VQA_RAD={write('rad/testset.json', QUESTIONS).parent}; IU_XRAY={write('iu/test.json', STUDIES).parent}"


@pytest.fixture
def plan(endpoint, sources, tmp_path, monkeypatch):
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    monkeypatch.delenv("MEDEVAL_DATA", raising=False)

    def make(paper=FLEMING, model="served", **options):
        return nb.plan_rerun(paper, model, endpoint.url, str(tmp_path / "runs"), **{"sources": sources} | options)

    return make


def test_the_plan_comes_first_and_says_what_is_skipped_and_why(plan, endpoint, caplog):
    planned = plan(sample=5, judge="j")
    rows = planned.to_table().to_frame()
    assert rows.loc["VQA_RAD", ["Items", "New calls", "At most out"]].tolist() == ["5", 5, 5 * 8192]
    assert "MEDEVAL_OFFLINE forbids" in rows.at["SLAKE", "Remark"]
    assert "physionet.org" in rows.at["MIMIC_CXR", "Remark"]
    assert "The prompts are ours, and not the paper's" in caplog.text
    assert "j judges, in at most 5 calls" in caplog.text
    assert endpoint.connections == 0


def test_the_papers_settings_and_prompts_are_sent_and_nothing_is_asked_twice(look_alikes, plan, endpoint):
    outputs = nb.rerun(plan(row="fleming vl 8b", benchmarks="VQA-RAD", sample=5))
    assert [(output.model, len(output.run)) for output in outputs.found] == [("Fleming-VL-8B", 5)]
    sent = endpoint.requests[0]
    assert (sent.body["max_tokens"], sent.body["temperature"], sent.prompt.endswith("yes or no, plain")) == (
        8192,
        0,
        True,
    )
    again = plan(row="Fleming-VL-38B", benchmarks="VQA_RAD", sample=8, judge="j")
    assert again.steps[0].calls == 3
    assert (nb.rerun(again).found[0].model, len(endpoint.requests)) == ("Fleming-VL-38B", 8)


def test_a_user_may_replace_the_papers_settings(plan, endpoint, write):
    rows = [{"question_id": 1, "image": "a.png", "text": "What?", "gpt4_answer": "A film."}]
    folder = write("rad/llava_med_eval_qa50_qa.jsonl", rows).parent
    for options, expected in [({}, (0.1, 1024)), ({"temperature": 0, "max_tokens": 9}, (0, 9))]:
        nb.rerun(plan(me.paper("bimedix2"), sources=f"BiMed-MBench={folder}", **options))
        assert (endpoint.requests[-1].body["temperature"], endpoint.requests[-1].body["max_tokens"]) == expected


def test_the_row_is_by_default_the_models_name_and_is_remembered(plan, tmp_path):
    assert plan(model="UbiquantAI/Fleming-VL-38B").row == "Fleming-VL-38B"
    nb.rerun(plan(row="Lingshu-7B"))
    assert {output.model for output in nb.own_outputs(FLEMING, tmp_path / "runs").found} == {"Lingshu-7B"}


def test_among_all_papers_anothers_row_and_benchmark_are_passed_over(plan, monkeypatch):
    monkeypatch.setenv("MEDEVAL_AMONG_PAPERS", "1")
    planned = plan(row="BiMediX2 70B", benchmarks="MIMIC-III VQA_RAD")
    assert (planned.row, [step.benchmark.name for step in planned.steps]) == ("", ["vqa-rad"])


@pytest.mark.parametrize(("row", "has_tools"), [("MedScope-7B-RL", True), ("MedScope", True), ("SurgVidLM", False)])
def test_only_the_rows_that_had_tools_get_them(plan, endpoint, write, row, has_tools):
    folder = write("svu/test.json", [{"id": 1, "videos": ["v.mp4"], "messages": DIALOGUE, "tag": TAG}]).parent
    make_video(folder / "v.mp4")
    nb.rerun(plan(me.paper("medscope"), row=row, sources={"SVU-31K": folder}))
    assert ("crop_video" in str(endpoint.requests[0].body)) == has_tools


def test_a_row_that_mixes_two_models_is_pointed_out(plan, tmp_path):
    for model, benchmark in (("a", "VQA_RAD"), ("b", "IU_XRAY")):
        fresh = nb.rerun(plan(model=model, row="Fleming-VL-8B", benchmarks=benchmark))
    assert "mixes runs of 'a', 'b'" in nb.own_outputs(FLEMING, tmp_path / "runs", fresh=fresh).notices[-1]


def test_one_benchmarks_failure_does_not_lose_the_others(plan, endpoint):
    endpoint.answer = lambda prompt: completion(None, "length") if "Is " in prompt else "Clear."
    outputs = nb.rerun(plan(concurrency=1))
    assert [output.dataset.name for output in outputs.found] == ["IU-Xray"]
    assert outputs.notices[0].startswith("VQA_RAD failed: Every reply")
    assert outputs.notices[0].endswith("raise max_tokens=.")
    endpoint.answer = lambda _: error(401)
    with pytest.raises(me.InputError, match="could be run on no benchmark"):
        nb.rerun(plan(model="other"))


def test_a_faulty_source_loses_only_its_benchmark(plan, sources):
    outputs = nb.rerun(plan(sources=f"PMC_VQA=nowhere; {sources};"))
    assert (len(outputs.found), "nowhere does not exist" in outputs.notices[0]) == (2, True)


def test_the_cap_is_one_for_all_benchmarks_and_0_only_plans(plan, endpoint):
    with pytest.raises(me.InputError, match="max_calls is 0"):
        nb.rerun(plan(max_calls=0))
    assert (len(nb.rerun(plan(max_calls=15)).found), len(endpoint.requests)) == (1, 15)
    assert "They stop at 15; to make all 24" in repr(plan(model="new", max_calls=15))
    assert plan(max_calls=5000).model.max_calls is None  # the usual cap is not for this machine


def test_the_plan_names_a_host_that_is_not_this_machine(plan, monkeypatch):
    assert "The calls go to" not in repr(plan())
    monkeypatch.setattr("medeval_lib.llm.model.is_this_machine", lambda _: False)  # the fake stands for another host
    assert "The calls go to 127.0.0.1." in repr(plan())


def test_the_model_may_have_a_key_of_its_own(plan, endpoint, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "for-the-judge")
    monkeypatch.setenv("MEDEVAL_MODEL_KEY", "for-the-model")
    nb.rerun(plan(sample=1))
    assert {request.headers["Authorization"] for request in endpoint.requests} == {"Bearer for-the-model"}


def test_this_runs_outputs_replace_others_for_the_same_row(plan, write, tmp_path):
    write("runs/Fleming-VL-8B/VQA_RAD/results.json", [{"question": "Old?", "answer": "no", "response": "no"}])
    write("runs/Mine/VQA_RAD/results.json", [{"question": "Old?", "answer": "no", "response": "no"}])
    fresh = nb.rerun(plan(row="Fleming-VL-8B", benchmarks="VQA_RAD"))
    outputs = nb.own_outputs(FLEMING, tmp_path / "runs", fresh=fresh)
    assert [(output.model, len(output.run)) for output in outputs.found] == [("Fleming-VL-8B", 12), ("Mine", 1)]
    assert "passed over" in outputs.notices[-1]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"row": "Flemming-VL-8B"}, "Did you mean 'Fleming-VL-8B'"),
        ({"benchmarks": "VQA_RED"}, "Did you mean 'VQA_RAD'"),
        ({"row": "LLaVA-Med"}, "Did you mean 'LLaVA-Med-7B'"),
        ({"benchmarks": "VQA_RAD,MIMIC-III"}, "Unknown benchmark 'MIMIC-III'"),
        ({"sources": "a-folder"}, "BENCHMARK=FOLDER"),
        ({"prompts": "theirs"}, "Unknown set of prompts"),
        ({"prompts": "medevalkit"}, "no local copy"),
        ({"sample": -1}, "or 0 for all"),
        ({"model": ""}, "`model_url` is for a model to run"),
    ],
)
def test_a_mistake_is_refused_before_any_call(plan, options, message):
    with pytest.raises(me.InputError, match=message):
        plan(**options)


@pytest.mark.parametrize("key", paper_keys())
def test_each_report_ends_with_a_command_that_its_notebook_takes(key, no_data, monkeypatch):
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    paper = me.paper(key)
    command = nb.command_to_check(nb.plan_rerun(paper, ""), nb.verdicts(nb.rescore(paper, nb.own_outputs(paper, ""))))
    make, target, *settings = shlex.split(command.text.replace("\\\n", ""))
    given = reproduce.typed(
        dict(word.split("=", 1) for word in settings), reproduce.defaults(reproduce.notebook_path(key))
    )
    planned = nb.plan_rerun(paper, **{name: value for name, value in given.items() if name != "clinical"})
    assert (make, target, planned.row) == ("make", f"reproduce-{key}", given["row"])
    assert [step.benchmark.folder for step in planned.steps] == given["benchmarks"].split(",")
    assert ("would check" in command.introduction) == (key in ("fleming", "bimedix2", "medscope"))


def test_the_command_does_not_reuse_a_source_that_lacks_items(plan):
    planned = plan(row="Fleming-VL-8B")
    command = nb.command_to_check(planned, nb.verdicts(nb.rescore(FLEMING, nb.rerun(planned), resamples=0)))
    assert "MODEL=served" in command.text
    assert "SOURCES=IU_XRAY=path/to/iu-xray " in command.text


def reproduced(medeval, key, out, **parameters):
    options = [part for pair in ({"data": "sample"} | parameters).items() for part in ("-p", *pair)]
    done = medeval("reproduce", key, "--out", out, *options)
    assert done.status == 0, done.err
    return done


def printed_cell(out, **place):
    with (out / "fleming/cells.csv").open(encoding="utf-8") as file:
        (cell,) = [row for row in csv.DictReader(file) if place.items() <= row.items() and row["origin"] == "printed"]
    return cell


@pytest.mark.slow
def test_from_a_served_model_to_a_checked_row(medeval, endpoint, public, write, tmp_path):
    """The server replays a real run on SLAKE, whose owner reports 821 of 2,094 right, which is 39.2%.

    The first sample is one of the 1 in 20 that miss the true value: its owner marked 100 of the 300 as right.
    """
    rows, out = replay_slake(public, tmp_path / "slake", endpoint), tmp_path / "out"
    cells = write("cells.csv", "table,model,dataset,metric,value\nvqa,Replayed,SLAKE,accuracy,39.2\n")
    common = {"model": "served", "model_url": endpoint.url, "sources": f"SLAKE={tmp_path / 'slake'}", "prompts": "ours"}
    common |= {"benchmarks": "SLAKE", "cells": cells}

    done = reproduced(medeval, "fleming", out, row="Replayed", sample=300, **common)
    assert done.err.index("Plan for served") < done.err.index("SLAKE: 300 items, 300 new calls")
    assert "0 within, 1 outside" in done.out
    asked = {row["id"] for row in json.loads((out / "fleming-runs/served/SLAKE/results.json").read_text())}
    cell = printed_cell(out, model="Replayed")
    assert (cell["verdict"], cell["agreement"], cell["run_n"]) == ("not checked", "outside", "300")
    assert float(cell["run_value"]) == pytest.approx(100 * fmean(row["correct"] for row in rows if row["qid"] in asked))
    assert cell["caveat"].startswith("our prompts")
    page = BeautifulSoup((out / "fleming/fleming.html").read_text(encoding="utf-8"), "html.parser")
    assert "run as served; random sample" in page.find(id="table-vqa").text
    assert "300 of 2,094" in page.find(id="table-vqa").text
    assert "would lie outside: about 0.05 of 1" in page.find(class_="summary").text
    assert page.find(id="figure-agreement")
    assert "MODEL=served" in page.find(class_="command").pre.text

    reproduced(medeval, "fleming", out, row="Replayed", **common)
    cell = printed_cell(out, model="Replayed")
    assert (cell["agreement"], float(cell["run_value"])) == ("within", pytest.approx(100 * 821 / 2094))
    assert len(endpoint.requests) == 2094


@pytest.mark.slow
def test_all_five_papers_run_a_model_and_the_index_shows_the_agreement(
    medeval, endpoint, public, write, tmp_path, monkeypatch
):
    rows = json.loads(public("vqa-rad/testset.json").read_bytes())
    for name in {row["image_name"] for row in rows}:
        write(f"rad/{name}", picture(0))
    write("iu/s/0.png", picture(1))
    write("iu/test.json", [STUDIES[0] | {"image": ["s/0.png"]}])
    folders = {
        "VQA_RAD": write("rad/testset.json", rows).parent,
        "IU_XRAY": write(
            "iu/annotation.json", {"test": [{"id": "s", "report": REPORT, "image_path": ["s/0.png"]}]}
        ).parent,
        "ViMed-PET": write(
            "pet/own.jsonl", [{"image": "../iu/s/0.png", "findings": "Phổi sáng.", "impression": "Tốt."}]
        ),
        "SVU-31K": write("svu/test.json", [{"id": 1, "videos": ["v.mp4"], "messages": DIALOGUE, "tag": TAG}]).parent,
    }
    make_video(tmp_path / "svu/v.mp4")

    def respond(request):
        if request.body["model"] == "served":
            return "no"
        return "<judge>1</judge>" if request.body.get("max_tokens") == 900 else error(400)

    endpoint.respond = respond
    monkeypatch.setenv("MEDEVAL_OFFLINE", "1")
    sources = "; ".join(f"{name}={folder}" for name, folder in folders.items())
    served = {"model": "served", "model_url": endpoint.url, "row": "BiMediX2 8B", "sources": sources, "sample": 40}
    judge = {"judge": "j", "base_url": endpoint.url, "judge_settings": "max_tokens=900"}
    reproduced(medeval, "all", tmp_path / "out", **served, **judge, bertscore=0, resamples=100, prompts="ours")
    for key in paper_keys():
        assert list((tmp_path / f"out/{key}-runs/served").glob("*/results.json")), key
    assert "another judge: j" in printed_cell(tmp_path / "out", model="BioMediX2-8B", dataset="VQA-RAD")["caveat"]
    index = BeautifulSoup((tmp_path / "out/index.html").read_text(encoding="utf-8"), "html.parser")
    assert {"Within", "Outside"} < {heading.text for heading in index.find(class_="overview").find_all("th")}
    assert index.text.count("Printed values against your run's 95% intervals") == 2
