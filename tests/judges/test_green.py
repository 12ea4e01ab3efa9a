"""GREEN, on invented replies. What `as-released` must give was checked by running GREEN's own parser (d72c195)."""

import pytest
from fake_endpoint import completion

import medeval_lib as me
from medeval_lib.judges import green, green_replies
from medeval_lib.judges.green_replies import GreenCounts
from medeval_lib.scoring.registry import GREEN_ERRORS

NONE = (0,) * 6
ERRORS = "(a) False finding: 1. Nodule\n(b) Missed finding: 2. Effusion; rib fracture\n(c) Wrong place: 0."


def reply(significant=ERRORS, matched="3. Heart; lungs; aorta", insignificant="(d) Wrong severity: 5. Mild"):
    blocks = {
        "Explanation": "They differ.",
        "Clinically Significant Errors": significant,
        "Clinically Insignificant Errors": insignificant,
        "Matched Findings": matched,
    }
    return "\n\n".join(f"[{title}]:\n{text}" for title, text in blocks.items() if text is not None)


USUAL = GreenCounts((1, 2, 0, 0, 0, 0), 3)


@pytest.mark.parametrize(
    ("text", "careful", "released"),
    [
        (reply(), USUAL, USUAL),
        (reply("(1) False: 1. x\n(2) Missed: 2. y"), USUAL, USUAL),
        (reply("No clinically significant errors."), GreenCounts(NONE, 3), GreenCounts(NONE, 3)),
        (reply(matched="None."), GreenCounts(USUAL.errors, 0), GreenCounts(USUAL.errors, 0)),
        (f"{reply('(a) <Type>: <Number>.', '<Number>.')}\n<|assistant|>\n{reply()}", USUAL, USUAL),
        # The original misreads these, which a person can read.
        (reply(""), GreenCounts(NONE, 3), GreenCounts((0, 0, 0, 5, 0, 0), 3)),
        (reply(ERRORS.replace("\n", "\n\n")), USUAL, GreenCounts((1, 0, 0, 0, 0, 0), 3)),
        (reply("(a) False: 1\n(b) Missed: 2"), USUAL, GreenCounts(NONE, 3)),
        (reply().replace("[", "**").replace("]:", ":**"), USUAL, GreenCounts(NONE, 0)),
        (reply().lower(), USUAL, GreenCounts(NONE, 0)),
        (reply(ERRORS.replace("\n", " ")), USUAL, GreenCounts((1, 0, 0, 0, 0, 0), 3)),
        (reply(ERRORS.replace("(b)", "b.")), USUAL, GreenCounts((1, 0, 0, 0, 0, 0), 3)),
        (reply().replace("Insignificant", "Non-significant"), USUAL, USUAL),
        # Nobody can read these.
        (reply(None), None, GreenCounts(NONE, 3)),
        (reply(matched=None), None, GreenCounts(USUAL.errors, 0)),
        (reply(matched=""), None, GreenCounts(USUAL.errors, 0)),
        (reply("Nodule is invented."), None, GreenCounts(NONE, 3)),
        (reply("No mention of the effusion."), None, GreenCounts(NONE, 3)),
        (reply("(a) False: a nodule."), None, GreenCounts(NONE, 3)),
        (reply("(a) False: 1.5 cm nodule"), None, GreenCounts((1, 0, 0, 0, 0, 0), 3)),
        (reply("(a) False: 2. x\n(a) False: 1. y"), None, GreenCounts((2, 0, 0, 0, 0, 0), 3)),
        (reply(matched="1. Heart\n2. Lungs"), None, GreenCounts(USUAL.errors, 1)),
        (reply(matched="1. Heart; 2. Lungs"), None, GreenCounts(USUAL.errors, 1)),
        (reply(f"{ERRORS}\nWrong severity: 2."), None, USUAL),
        (reply().replace("Clinically Insignificant", "Minor"), None, USUAL),
        ("I cannot help.", None, GreenCounts(NONE, 0)),
    ],
    ids=range(26),
)
def test_reading_a_reply(text, careful, released):
    assert (green_replies.careful(text), green_replies.as_released(text)) == (careful, released)


RUN = me.Run(["usual", "perfect", "cut", "malformed", ""], ["The gold."] * 5)
ANSWERS = {
    "usual": reply(),
    "perfect": reply("None."),
    "cut": completion(reply()[:90], "length"),
    "malformed": reply(None),
}


@pytest.fixture
def judge(endpoint):
    def answer(prompt):
        candidate = prompt.lower().rpartition("candidate")[0 if "</candidate>" in prompt else 2][-14:]
        return next((text for word, text in ANSWERS.items() if word in candidate), reply(matched="0."))

    endpoint.answer = answer
    return lambda name="j", **options: me.Judge(me.Model(name, base_url=endpoint.url), **options)


def test_an_unusable_reply_is_unparsed_and_the_six_counts_come_with_the_score(judge, endpoint, no_data):
    scores = me.score(RUN, "green", judge=judge())
    found = scores["green"]
    assert (found.value, found.n, found.unparsed) == ((3 / 6 + 1 + 0) / 3, 3, 2)
    assert [(s.metric, s.value, s.n) for s in scores][1:] == [
        (name, value, 2) for name, value in zip(GREEN_ERRORS, (0.5, 1, 0, 0, 0, 0), strict=True)
    ]
    assert (list(green.ERRORS), len(endpoint.requests)) == (GREEN_ERRORS, 4)
    assert not scores["green-missed"].higher_is_better
    assert scores.items()["green-missed"].tolist()[:2] == [2, 0]
    assert any("1 cut off, 1 unreadable" in warning for warning in scores.warnings)
    assert any("prompt is ours, and not its owner's" in warning for warning in scores.warnings)


def test_as_released_scores_them_0_and_1_and_warns(judge, no_data):
    scores = me.score(RUN, "green:as-released", judge=judge())
    assert scores.items()["green"].tolist() == [0.5, 1, 0, 1, 0]
    assert any("2 cut-off or malformed replies" in warning for warning in scores.warnings)


@pytest.mark.parametrize(
    ("name", "wording", "exact"),
    [("StanfordAIMI/GREEN-radllama2-7b", "auto", True), ("GREEN-RadPhi2", "ours", False), ("gpt-4o", "auto", False)],
)
def test_only_greens_model_with_greens_prompt_is_exact(look_alikes, judge, name, wording, exact):
    scores = me.score(RUN.take([0, 1]), "green", judge=judge(name, wording=wording))
    assert (scores["green"].value, scores["green"].approximate) == (0.75, not exact)
    assert any("GREEN-style" in warning for warning in scores.warnings) == (not exact)
    assert ("|wording:green|" in scores["green"].signature) == (wording == "auto")


def test_reports_are_cut_to_300_words_and_medevalkit_adds_its_headings(look_alikes, judge, endpoint):
    run = me.Run(["word\n" * 400, ""], ["A. B."] * 2, sections={"findings": ["A."] * 2, "impression": ["B."] * 2})
    scores = me.score(run, "green", "medevalkit", judge=judge())
    (request,) = endpoint.requests
    assert request.prompt == f"Invented aim.\nReference Findings: A. Impression: B..\nCandidate {'word ' * 299}word\n"
    assert (scores["green"].variant, scores["green"].n) == ("as-released", 1)


@pytest.mark.parametrize("column", ["green_analysis", "GREEN Analysis"])
def test_greens_own_table_of_results_needs_no_judge(medeval, write, column):
    rows = [{"reference": "A gold.", "predictions": f"Report {i}.", column: reply()} for i in range(3)]
    scores = {s["metric"]: s for s in medeval("score", write("green.csv", rows), "--json").json["scores"]}
    assert (scores["green"]["value"], scores["green"]["variant"], scores["green-missed"]["value"]) == (0.5, "stored", 2)
