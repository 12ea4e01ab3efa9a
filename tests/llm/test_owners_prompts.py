"""The toolkits' own prompts, read from invented files of the same shape."""

import json

import pytest
from look_alikes import FILES
from replaying import picture

import medeval_lib as me
from medeval_lib.data import catalogue
from medeval_lib.llm import owners_prompts

IMAGE = {"a.png": picture(0)}
SLAKE_ROW = {"img_name": "a.png", "question": "Q?", "answer": "Yes"}
SLAKE = [
    SLAKE_ROW | {"qid": number, "answer_type": kind, "q_lang": language}
    for number, (kind, language) in enumerate([("OPEN", "en"), ("CLOSED", "en"), ("OPEN", "zh"), ("CLOSED", "zh")])
]
VQA_RAD = [{"image_name": "a.png", "question": "Q?", "answer": answer} for answer in ("yes", "liver")]
PMC_VQA = "Figure_path,Question,Choice A,Choice B,Choice C,Choice D,Answer\na.png, Q? , A:x , B:y , C:z , D:w ,B\n"
STUDY = [{"id": "s", "image": ["a.png"], "findings": "Clear.", "impression": "Well."}]
PHYSIONET = {
    "mimic-cxr-2.0.0-split.csv": "dicom_id,study_id,subject_id,split\nx,50,101,test\n",
    "files/p10/p101/s50/x.jpg": picture(0),
    "files/p10/p101/s50.txt": "\n FINDINGS: Invented.\n",
}


@pytest.fixture
def asked(medeval, endpoint, write, tmp_path):
    def run(benchmark, files, *options):
        for name, content in (IMAGE | files).items():
            write(f"source/{name}", content)
        where = ["--model", "m", "--base-url", endpoint.url, "--source", tmp_path / "source", "--out", tmp_path / "out"]
        done = medeval("predict", benchmark, *where, "--concurrency", 1, "--json", *options)
        return [request.prompt for request in endpoint.requests], done

    return run


@pytest.mark.parametrize(
    ("toolkit", "benchmark", "files", "expected"),
    [
        (
            "medevalkit",
            "vqa-rad",
            {"testset.json": VQA_RAD},
            ["[image]\nQ?\nyes or no, plain", "[image]\nQ?\nopen, plain"],
        ),
        (
            "medevalkit",
            "slake",
            {"test.json": SLAKE},
            [f"[image]\nQ?\n{end}" for end in ("open, plain", "closed, plain", "open, 中文", "closed, 中文")],
        ),
        (
            "medevalkit",
            "pmc-vqa",
            {"test_2.csv": PMC_VQA},
            ["[image]\n\nQ  Q? \nO  A:x \n B:y \n C:z \n D:w \nchoice, plain"],
        ),
        ("medevalkit", "iu-xray", {"test.json": STUDY}, ["[image]\nInvented report: {} and {}."]),
        ("multimedeval", "vqa-rad", {"testset.json": VQA_RAD}, ["Invented lead.\n[image]\nQ?", "[image]\nQ?"]),
        ("multimedeval", "slake-en", {"test.json": SLAKE}, ["[image]\nQ?"]),
        ("multimedeval", "mimic-cxr", PHYSIONET, ["Invented request?\n[image]"]),
        ("multimedeval", "mimic-iii", {"test.jsonl": STUDY}, ["Clear.\nInvented summary."]),
    ],
)
def test_the_owners_wording_is_sent_and_signed(look_alikes, asked, toolkit, benchmark, files, expected):
    prompts, done = asked(benchmark, files, "--prompts", toolkit)
    assert prompts == expected
    assert all(f"|prompts:{toolkit}|" in found.signature for found in me.score(me.read(done.json["path"])))


def test_by_default_the_wording_is_ours_though_theirs_is_at_hand(look_alikes, asked):
    prompts, done = asked("vqa-rad", {"testset.json": VQA_RAD})
    assert prompts[0] == "[image]\nQ?\nReply with only yes or no."
    assert "prompts:" not in me.score(me.read(done.json["path"]))["accuracy"].signature


def test_a_kind_of_question_that_the_toolkit_lacks_gets_ours_with_a_warning(look_alikes, asked, tmp_path):
    _, done = asked("pmc-vqa", {"test_2.csv": PMC_VQA}, "--prompts", "multimedeval")
    assert "MultiMedEval has no prompt of the kind 'choice'" in done.err
    assert json.loads((tmp_path / "out/m/PMC_VQA/prediction.json").read_text())["prompts"] == "ours"


def test_wording_that_was_asked_for_and_cannot_be_had_costs_no_call(no_data, asked, endpoint):
    prompts, done = asked("vqa-rad", {"testset.json": VQA_RAD}, "--prompts", "medevalkit")
    assert (prompts, done.status, "question_formats.py has no local copy" in done.err) == ([], 2, True)
    judge = me.Judge(me.Model("j", base_url=endpoint.url), wording="medevalkit")
    reason = me.score(me.Run(["a"], ["b"]), "accuracy-judged", judge=judge).not_computed["accuracy-judged"]
    assert ("utils.py has no local copy" in reason, endpoint.requests) == (True, [])


def test_the_judge_gets_medevalkits_prompt_on_request(look_alikes, medeval, endpoint, write):
    endpoint.answer = lambda _: "<judge>0</judge>"
    run = write("run.json", [{"question": "Where?", "response": "Hepatic {question}", "answer": "Liver"}])
    command = ["score", run, "--metric", "accuracy-judged", "--protocol", "medevalkit", "--json"]
    command += ["--judge", "j", "--base-url", endpoint.url]
    theirs, ours = (medeval(*command, *more).json["scores"][0] for more in (["--prompts", "medevalkit"], []))
    assert (
        endpoint.requests[0].prompt == "\nAsked Where?; gold liver; said hepatic {question}; <judge>{0/1}</judge>\n    "
    )
    assert ("|wording:medevalkit|" in theirs["signature"], "wording" in ours["signature"]) == (True, False)


def test_a_run_that_was_asked_in_medevalkits_words_is_judged_in_them(look_alikes, asked, medeval, endpoint):
    _, done = asked("vqa-rad", {"testset.json": VQA_RAD}, "--prompts", "medevalkit")
    for options, start in (([], "\nAsked Q?"), (["--prompts", "ours"], "Decide whether")):
        medeval("score", done.json["path"], "--judge", "j", "--base-url", endpoint.url, *options)
        assert endpoint.requests[-1].prompt.startswith(start)
    endpoint.answer = lambda _: "<judge>0</judge>"
    runs = [me.read(done.json["path"]), me.read(asked("vqa-rad", {}, "--name", "other")[1].json["path"])]
    compared = me.compare(*runs, metrics="accuracy-judged", judge=me.Model("k", base_url=endpoint.url))
    assert "different prompts for the judge" in " ".join(compared.warnings)


def test_every_pointer_is_to_a_catalogued_file_and_holds_none_of_its_words():
    pointers = [pointer for owner in owners_prompts.pointers().values() for pointer in owner["templates"].values()]
    assert {pointer["file"] for pointer in pointers} == set(FILES) <= set(catalogue.entries())
    texts = {
        piece for pointer in pointers for piece in pointer["pieces"] + pointer.get("fills", []) if piece == str(piece)
    }
    assert texts == {"{question}", "{options}", "{reference}", "{answer}", "<img>"}


def test_a_changed_file_is_refused(look_alikes, write):
    write("cache/data/medevalkit/utils.py", FILES["medevalkit/utils.py"].replace("Asked", "Other"))
    with pytest.raises(me.InputError, match="wrong hash"):
        owners_prompts.wording("medevalkit", ["accuracy-judged"])
