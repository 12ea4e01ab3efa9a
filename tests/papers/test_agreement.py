"""Whether a printed value lies in a rerun's interval, and when that may not be said."""

import json
from statistics import fmean

import pytest
from fake_endpoint import completion, error
from replaying import picture

import medeval_lib as me
from medeval_lib import notebook as nb
from medeval_lib.papers.agreement import Agreement, of_average
from medeval_lib.predicting.benchmarks.drawing import drawn
from medeval_lib.report.agreements import statement

FLEMING = me.paper("fleming")


@pytest.fixture
def vqa_rad(public, write, tmp_path):
    """The real list with invented images, of which some may be absent."""

    def lay_out(absent=0, change=lambda rows: rows):
        rows = json.loads(public("vqa-rad/testset.json").read_bytes())
        for number, name in list(enumerate(dict.fromkeys(row["image_name"] for row in rows)))[absent:]:
            write(f"source/images/{name}", picture(number))
        return write("source/testset.json", change(rows))

    return lay_out


@pytest.fixture
def agreements(tmp_path):
    def found(paper=FLEMING, **options):
        verdicts = nb.verdicts(nb.rescore(paper, nb.own_outputs(paper, tmp_path / "runs"), **options))
        return {(v.cell.dataset, v.cell.metric): v for v in verdicts if v.has_run}

    return found


def says_no(messages):
    return "no"


def run(tmp_path, source, model=says_no, benchmark="vqa-rad", name="Fleming-VL-8B", **options):
    return me.predict(benchmark, model, tmp_path / "runs", source=source, name=name, **options)


def test_a_random_sample_gets_an_agreement_and_no_verdict(vqa_rad, agreements, write, tmp_path):
    done = run(tmp_path, vqa_rad(), sample=100)
    (found,) = agreements().values()
    share = fmean(row["answer"].lower() == "no" for row in json.loads(done.path.read_text()))
    assert (found.verdict, found.agreement.word, found.agreement.n) == ("not checked", "outside", 100)  # 66.1
    assert found.agreement.value == pytest.approx(100 * share)
    assert [caveat.split(",")[0] for caveat in found.agreement.caveats] == ["our prompts", "no judge"]

    # 133 of the 451 golds are `no`, which is 29.5%.
    cells = write("cells.csv", "table,model,dataset,metric,value\nvqa,Fleming-VL-8B,VQA-RAD,accuracy,29.5\n")
    assert agreements(me.paper("fleming", cells))["VQA-RAD", "accuracy"].agreement.word == "within"
    caveats = agreements(judge=lambda _: "<judge>1</judge>")["VQA-RAD", "accuracy"].agreement.caveats
    assert caveats[1:] == ("another judge: <lambda>, not gpt-4.1-2025-04-14", "our prompt for the judge")


def test_a_whole_run_that_is_one_question_off_differs_and_is_within(public, agreements, write):
    rows = json.loads(public("vqarad-qwen3vl-lora/results.json").read_text())
    for row in [row for row in rows if "metrics" in row and not row["correct"]][: 299 - 197]:
        row["correct"] = True
    write("runs/Fleming-VL-8B/VQA_RAD/results.json", rows)
    (found,) = agreements().values()
    assert (found.verdict, found.agreement.word) == ("differs", "within")  # 66.30 against 66.1


def other_questions(rows):
    return [row | {"question": "Another?"} for row in rows[:1]] + rows[1:]


def fails_often(messages):
    return "no" if len(messages[0]["content"][-1]["text"]) % 4 else None


@pytest.mark.parametrize(
    ("source", "options", "reason"),
    [
        ({}, {"limit": 100}, "the first items are no random sample"),
        ({"absent": 60}, {"sample": 100}, "of the items were skipped"),
        ({"change": lambda rows: rows[:300]}, {"sample": 100}, "the source's 300 items are not the paper's 451"),
        ({"change": other_questions}, {"sample": 100}, "the source's 451 items are not the paper's 451"),
        ({}, {"sample": 100, "model": fails_often}, "of 100 items have no answer"),
    ],
)
def test_no_agreement_without_a_fair_sample(vqa_rad, agreements, tmp_path, source, options, reason):
    run(tmp_path, vqa_rad(**source), **options)
    (found,) = agreements().values()
    assert (found.agreement.word, reason in found.agreement.caveats[0]) == ("", True)
    assert statement([found]) == f"Your runs get no agreement: {found.agreement.caveats[0]}."


def test_a_sample_whose_items_were_changed_is_no_longer_one(vqa_rad, agreements, tmp_path):
    path = run(tmp_path, vqa_rad(), sample=50).path
    rows = json.loads(path.read_text())
    for changed in (rows[:-1], [*rows[:-1], rows[-1] | {"id": "other"}]):
        path.write_text(json.dumps(changed))
        assert "not known to be a random sample" in agreements()["VQA-RAD", "accuracy"].agreement.caveats[0]


def test_replies_that_were_filtered_or_cut_off_at_once_count_as_no_answer(vqa_rad, agreements, endpoint, tmp_path):
    for name, lost in (("a", error(400, code="content_policy_violation")), ("b", completion("<think>Hm", "length"))):
        endpoint.answer = lambda prompt, lost=lost: "no" if "yes or no" in prompt else lost
        run(tmp_path, vqa_rad(), me.Model("m", base_url=endpoint.url, log=tmp_path / name), sample=50)
        assert agreements()["VQA-RAD", "accuracy"].agreement.caveats[0].endswith("of 50 items have no answer")


def test_reasoning_in_the_replies_and_a_judge_that_failed_are_caveats(vqa_rad, agreements, tmp_path):
    done = run(tmp_path, vqa_rad(), lambda _: "<think>Yes? No.</think>no", sample=50)
    caveats = agreements(judge=lambda _: "Who knows?")["VQA-RAD", "accuracy"].agreement.caveats
    assert [caveat.split(",")[0] for caveat in caveats[1:]] == ["the judge failed", "reasoning in 50 replies"]
    assert "reasoning parser" in done.warnings[-1]


def test_a_judges_replies_from_another_server_are_a_notice_of_the_report(vqa_rad, endpoint, tmp_path):
    run(tmp_path, vqa_rad(), sample=10)
    endpoint.answer = lambda _: "<judge>1</judge>"
    outputs = nb.own_outputs(FLEMING, tmp_path / "runs")
    first, second = (nb.rescore(FLEMING, outputs, judge=nb.judge_named("j", endpoint.url + end)) for end in ("", "/b"))
    assert (first.notices, "were replayed" in second.notices[0]) == ((), True)


def test_a_few_skipped_items_are_a_caveat(vqa_rad, agreements, tmp_path):
    run(tmp_path, vqa_rad(absent=1))
    (found,) = agreements().values()
    assert (found.agreement.word, "of the items were skipped" in found.agreement.caveats[1]) == ("outside", True)


def test_a_part_of_a_sample_is_one_of_that_part(public, agreements, write, tmp_path):
    """BiMediX2 prints SLAKE's English half."""
    rows = json.loads(public("slake/test.json").read_bytes())
    for name in {row["img_name"] for row in rows}:
        write(f"source/imgs/{name}", picture(0))
    run(tmp_path, write("source/test.json", rows), benchmark="slake", name="BiMediX2-8B", sample=200)
    found = agreements(me.paper("bimedix2"))
    assert {v.agreement.word for (dataset, _), v in found.items() if dataset == "Slake-VQA"} == {"outside"}


def test_no_agreement_for_cider_with_weights_from_the_sample(agreements, write, tmp_path, monkeypatch):
    paper, tags = me.paper("medscope"), ["Visual Temporal Reasoning"] * 404
    monkeypatch.setitem(paper.metrics, "CIDEr", type(paper.metrics["CIDEr"])("CIDEr", "0–10", 10, name="cider"))
    rows = [{"question": f"Q{i}?", "answer": f"The clip {i} is placed there.", "tag": t} for i, t in enumerate(tags)]
    items = write("SVU-31K.jsonl", rows)
    for sample, word in ((40, ""), (None, "outside")):
        run(tmp_path, None, lambda _: "Nothing here.", items, name="MedScope-7B-RL", sample=sample)
        found = {metric: v.agreement for (_, metric), v in agreements(paper).items() if v.value is not None}
        assert (found["CIDEr"].word, found["ROUGE-L"].word) == (word, "outside")
        assert ("a sample biases this metric" in str(found["CIDEr"].caveats)) == bool(sample)


def test_an_average_of_independent_columns_adds_their_errors_in_squares():
    cell = FLEMING.find("Fleming-VL-8B", "Average", "accuracy")
    for offset, word in ((2.5, "within"), (2.6, "outside")):  # the margin is the root of 3² + 4², halved
        centre = cell.value + offset
        parts = [Agreement("within", (), centre, (centre - margin, centre + margin), 100) for margin in (3, 4)]
        assert of_average(cell, parts).word == word
    assert of_average(cell, [*parts, Agreement()]).word == ""


def test_the_interval_of_a_sample_covers_the_whole_runs_value(read_public):
    """By simulation on a real run, whose owner reports 197 of 451. `make bench` does more of this."""
    whole, hits = read_public("vqarad-qwen3vl-lora/results.json"), []
    for seed in range(200):
        ids = drawn(dict.fromkeys(whole.ids, True), 100, seed)
        sample = whole.take([index for index, name in enumerate(whole.ids) if name in ids])
        low, high = me.score(sample, "accuracy", "medevalkit", seed=seed)["accuracy"].ci
        hits.append(low <= 197 / 451 <= high)
    assert 0.93 <= fmean(hits) < 1
