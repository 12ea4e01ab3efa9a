"""`predict --sample`: which items it takes, and what it records about them."""

import json
from collections import Counter

from quiz import results
from scipy import stats

import medeval_lib as me
from medeval_lib.predicting.benchmarks.drawing import drawn


def ids(done):
    return [row["id"] for row in results(done)]


def test_a_larger_sample_holds_a_smaller_one_and_pays_only_for_the_rest(predict, manifest):
    items = manifest(100)
    small = ids(predict("--sample", 10, items=items))
    larger = predict("--sample", 30, items=items)
    assert (larger.json["n"], larger.json["calls"], "20 calls to make" in larger.err) == (30, 20, True)
    assert set(small) < set(ids(larger))
    assert "|sample:30-seed-0|" in me.score(me.read(larger.json["path"]))["accuracy"].signature
    assert ids(predict("--sample", 10, "--seed", 1, items=items)) != small != [f"q{i}" for i in range(10)]


def test_the_draw_is_fixed_whatever_the_order():
    """`printf 0:a | sha256sum`, and likewise for the others, puts them in the order d, a, c, b."""
    for order in ("abcd", "dcba"):
        assert [drawn(dict.fromkeys(order, True), size, 0) for size in (1, 2, 3)] == [set("d"), set("da"), set("dac")]


def test_every_item_is_as_likely_as_any_other():
    times = Counter(name for seed in range(1000) for name in drawn(dict.fromkeys(map(str, range(50)), True), 5, seed))
    assert len(times) == 50
    assert stats.chisquare(list(times.values())).pvalue > 0.01


def test_an_item_that_cannot_be_asked_gives_its_place_to_the_next(predict, write):
    items = write("quiz.jsonl", [{"question": f"Is {i}?", "answer": "yes" if i % 2 else ""} for i in range(60)])
    done = predict("--sample", 10, items=items)
    assert (done.json["n"], "random only among" in done.err) == (10, True)


def test_a_sample_of_everything_is_the_whole_run(predict, tmp_path):
    assert predict("--sample", 500).json["n"] == 3
    assert json.loads((tmp_path / "out/fake/quiz/prediction.json").read_text())["sample"] is None


def test_what_is_refused(predict):
    assert "Give one of them" in predict("--sample", 2, "--limit", 2).err
    assert "1 or more" in predict("--sample", 0).err
