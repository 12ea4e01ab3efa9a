import json
import math
import re
import sys
import unicodedata

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from checkout import ROOT
from nltk.translate.bleu_score import brevity_penalty, modified_precision
from rouge_score.tokenize import tokenize
from scipy import spatial, stats

import medeval_lib as me
from medeval_lib import course
from medeval_lib.course import copying
from medeval_lib.course.feedback import NotYet
from medeval_lib.course.solutions import EXERCISES
from medeval_lib.course.versions import solution_version, student_version
from medeval_lib.data import catalogue
from medeval_lib.report import executing

NOTEBOOKS = ROOT / "notebooks"
LESSONS = sorted((NOTEBOOKS / "course").glob("*.ipynb"))
GUIDE = (NOTEBOOKS / "course/README.md").read_text(encoding="utf-8")
FILES = {
    "reports": ["iu-moerad/preds.csv", "iu-moerad/gts.csv"],
    "ratings": [f"radpref/{name}.json" for name in ("preference_data", "user_1", "user_2", "user_3")],
    "vietnamese": ["vimedpet-followup/reports.json"],
    "answers": [
        *("vqarad-medgemma/results.jsonl", "vqarad-qwen2vl-lora/predictions.jsonl", "vqarad-llava-med/results.jsonl"),
        "vqa-rad/release.json",
    ],
}
each_lesson = pytest.mark.parametrize("lesson", LESSONS, ids=lambda path: path.name[:2])
pytestmark = pytest.mark.filterwarnings("ignore:FigureCanvasAgg is non-interactive")


@pytest.fixture(autouse=True)
def no_windows():
    plt.switch_backend("agg")
    with plt.rc_context():
        yield
    plt.close("all")


@pytest.fixture(params=["real", "sample"])
def kind(request, public, no_java):
    """With `sample` the lesson is not told so: it finds no files and no network."""
    if request.param == "sample":
        request.getfixturevalue("no_data")
    else:
        for name in (name for names in FILES.values() for name in names):
            public(name)
    return request.param


def code(lesson, version):
    cells = json.loads(version(lesson.read_text(encoding="utf-8")))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


def numbers_of(lesson):
    return [number for number in EXERCISES if number.startswith(f"{int(lesson.name[:2])}.")]


def hint_for(number, answer):
    with pytest.raises(NotYet) as caught:
        course.check(number, answer)
    return str(caught.value)


def test_there_are_five_lessons_of_four_to_six_exercises():
    assert len(LESSONS) == 5
    assert all(4 <= len(numbers_of(lesson)) <= 6 for lesson in LESSONS)


@each_lesson
def test_solutions_pass(lesson, kind, capsys):
    names = {}
    for cell in code(lesson, solution_version):
        exec(cell, names)
    out = capsys.readouterr().out
    assert list(dict.fromkeys(re.findall(r"Exercise (\S+): correct", out))) == numbers_of(lesson)
    assert names["data"].invented == (kind == "sample") == ("INVENTED SAMPLE" in names["data"]._repr_html_())
    assert len(plt.get_fignums()) >= 2
    assert re.findall(r"Yours: +(\S+)", out) == re.findall(r"The kit's: +(\S+)", out)
    PROSE[lesson.name[:2]](names)


def _overlap(names):
    assert max(names["values"].values()) - min(names["values"].values()) > 0.05
    assert names["best"] == pytest.approx([100, 100, 1000], rel=0.01)


def _clinical(names):
    assert min(names["overlap"][2:]) > max(names["overlap"][:2])
    assert names["found"].index[-1] == "No Finding"
    assert names["clinical"].loc["micro, 14 labels", "constant report"] > 0.5
    assert names["clinical"].loc["micro, 5 diseases", "constant report"] == 0
    assert names["rated"].invented == names["data"].invented
    agreement = names["agreement"]
    clinical, overlap, raters = agreement.iloc[0], agreement.iloc[1:4], agreement.iloc[4:]
    assert overlap["high"].max() < clinical["low"]
    assert clinical["tau-b"] < raters["tau-b"].min()
    assert overlap["low"].max() < overlap["high"].min()
    if not names["rated"].invented:
        low, high = names["gaps"].quantile([0.025, 0.975]).to_numpy()
        assert ((low > 0) | (high < 0)).tolist() == [True, True, False]


def _answers(names):
    assert names["accuracy"].idxmax(axis=1).nunique() > 1
    assert names["position_bias"](names["model_first"], names["model_second"]) == pytest.approx(1, abs=0.15)


def _languages(names):
    assert names["pairs"]["rouge-score"].tolist() == [1, 0, 1, 1]
    sound, broken = (by_run["another's report"].mean() for by_run in names["scores"].values())
    assert broken > sound + 0.02


def _statistics(names):
    low, high = me.compare(names["run_a"], names["run_b"], metrics="accuracy").comparisons[0].ci
    assert low < 0 < high
    assert len(set(names["run_a"].clusters)) < len(names["run_a"])
    assert {v for v in names["column"]["value"] if not names["is_possible"](v, 451)} == {66.2, 67.9, 76.6}


# What each lesson's text says about its data, which must hold for the real files and for the sample.
PROSE = {"01": _overlap, "02": _clinical, "03": _answers, "04": _languages, "05": _statistics}


def lesson_two_without_scipy(monkeypatch):
    """A student's install has no scipy, which pandas would import for Kendall's tau."""
    names = {}
    with monkeypatch.context() as patch:
        for module in ("scipy", "scipy.stats"):
            patch.setitem(sys.modules, module, None)
        for cell in code(LESSONS[1], solution_version):
            exec(cell, names)
    return names


def test_agreement_and_its_intervals_match_scipy(kind, monkeypatch):
    names = lesson_two_without_scipy(monkeypatch)
    assert names["tau_b"]([1, 2, 2, 3], [1, 1, 2, 3]) == pytest.approx(4 / 5)  # 4 of 6 pairs agree; each side ties 1
    marks = names["marks"]
    for name, (a, b) in names["pairs"].items():
        x, y = (marks[column].to_numpy().reshape(100, 2) for column in (a, b))  # a row for each case

        def tau(cases, x=x, y=y):
            return stats.kendalltau(x[cases].ravel(), y[cases].ravel()).statistic

        cases = np.arange(100)
        interval = stats.bootstrap([cases], tau, n_resamples=1000, method="percentile", rng=1).confidence_interval
        value, low, high = names["agreement"].loc[name]
        assert value == pytest.approx(tau(cases))
        assert (low, high) == pytest.approx(interval, abs=0.015)  # the two bootstraps draw differently
    assert [rows.tolist() for rows in sorted(names["cases"], key=min)] == np.arange(200).reshape(100, 2).tolist()


def test_radpref_gives_the_known_values_and_the_guide_states_them(public, monkeypatch):
    for name in FILES["ratings"]:
        public(name)
    agreement = lesson_two_without_scipy(monkeypatch)["agreement"]
    values = agreement["tau-b"].round(2)
    assert values[["clinical F1", "ROUGE-L", "BLEU-4", "CIDEr-D"]].tolist() == [0.64, 0.44, 0.36, 0.32]
    assert values.filter(like="radiologist").agg(["min", "max", "size"]).tolist() == [0.76, 0.79, 3]
    for value, low, high in agreement.to_numpy():
        assert f"| {value:.2f} | {low:.2f} to {high:.2f} |" in GUIDE


def test_invented_ratings_are_never_called_radiologists():
    rated = course.load("ratings", sample=True)
    assert "radiologist" not in f"{rated!r} {list(rated.ratings)}".lower()
    assert all(name.startswith("invented") for name in rated.ratings)
    assert set(pd.DataFrame(rated.ratings).stack()) == {1, 2, 3, 4, 5}


def test_the_guide_states_the_size_of_the_download():
    size = sum(entry.size for entry in catalogue.entries().values() if not entry.on_demand)
    assert f"# {size / 1e6:.0f} MB" in GUIDE


@each_lesson
def test_every_blank_fails_at_its_own_check_and_nowhere_else(lesson, kind):
    names, failed = {}, []
    for cell in code(lesson, student_version):
        try:
            exec(cell, names)
        except NotYet as error:
            (shown,) = error._render_traceback_()
            failed += re.findall(r"Exercise (\S+): not yet. Put your answer in place of the three dots", shown)
    assert failed == numbers_of(lesson)


@each_lesson
def test_the_student_version_gives_nothing_away(lesson):
    source = lesson.read_text(encoding="utf-8")
    student = student_version(source)
    assert not any(cell.get("outputs") for cell in json.loads(source)["cells"])
    assert "SOLUTION" not in student + solution_version(source)
    assert student.count("# your code here") == student.count("### Exercise") == len(numbers_of(lesson))
    assert student.count("*Your answer:*") == source.count("<!-- BEGIN SOLUTION -->") >= 2
    for call in re.findall(r"course\.check.*", "\n".join(code(lesson, student_version))):
        assert re.fullmatch(r'course\.check\("\d\.\d", [a-z_]\w*\)', call)


# Right answers that run in one form only.
WRITTEN_FOR = {
    "lists": {
        "1.2": lambda p, c, r: 0 if p.count(0) else brevity_penalty(r, c) * stats.gmean(p),
        "2.3": lambda reports: max(map(reports.count, reports)) / len(reports),
        "2.4": lambda t, s: 2 * np.dot(t, s) / max(1, (t + s).count(1)),
        "2.5": lambda counts: 2 * sum(row[0] for row in counts or []) / sum(2 * a + b + c for a, b, c in counts),
        "3.2": lambda parts: sum(accuracy * n for accuracy, n in parts or []) / sum(n for _, n in parts),
        "3.3": lambda model, reference: sum(mark / reference.pop(0) for mark in model) / len(model),
        "3.4": lambda first, second: sum(first + [-mark for mark in second]) / len(first),
        "3.5": lambda a, b: cohen(np.equal(a, b).mean(), a.count(1) / len(a), b.count(1) / len(b)),
        "5.2": lambda scores, n: middle(seeded().choice(scores or [], (n, len(scores))).mean(axis=1)),
    },
    "arrays": {
        "1.2": lambda p, c, r: brevity_penalty(r, c) * p.prod() ** (1 / p.size),
        "2.3": lambda reports: (reports[:, None] == reports).mean(axis=1).max(),
        "2.4": lambda t, s: 0 if np.all(t + s == 0) else 2 * np.dot(t, s) / np.sum(t + s),
        "2.5": lambda counts: 2 * counts[:, 0].sum() / (counts[:, 0].sum() + counts.sum()),
        "3.2": lambda parts: np.average(parts[:, 0], weights=parts[:, 1]),
        "3.3": lambda model, reference: np.mean(model / reference),
        "3.4": lambda first, second: (first - second).mean(),
        "3.5": lambda a, b: cohen(np.mean(a == b), np.mean(a), np.mean(b)),  # on lists: no error, but a wrong value
        "5.2": lambda scores, n: middle(scores[seeded().integers(len(scores), size=(n, len(scores)))].mean(axis=1)),
    },
    "pandas": {
        "1.2": lambda p, c, r: brevity_penalty(r, c) * p.pow(1 / len(p)).prod(),
        "2.3": lambda reports: reports.value_counts(normalize=True).iloc[0],
        "2.4": lambda t, s: 2 * t.mul(s).sum() / max(1, t.add(s).sum()),
        "2.5": lambda counts: 2 * counts.iloc[:, 0].sum() / counts.sum().dot([2, 1, 1]),
        "3.2": lambda parts: parts.prod(axis="columns").sum() / parts.iloc[:, 1].sum(),
        "3.3": lambda model, reference: model.div(reference).mean(),
        "3.4": lambda first, second: first.sub(second).mean(),
        "3.5": lambda a, b: cohen(a.eq(b).mean(), a.mean(), b.mean()),
        "5.2": lambda s, n: middle(s.sample(n * len(s), replace=True, random_state=0).values.reshape(n, -1).mean(1)),
    },
}


def cohen(agreement, a, b):
    chance = a * b + (1 - a) * (1 - b)
    return (agreement - chance) / (1 - chance)


def seeded():
    return np.random.default_rng(0)


def middle(means):
    return np.percentile(means, [2.5, 97.5])


@pytest.mark.parametrize("lesson", [LESSONS[index] for index in (0, 1, 2, 4)], ids=lambda path: path.name[:2])
def test_a_right_answer_in_any_form_passes_and_serves_the_rest_of_its_cell(lesson, no_data, no_java, capsys):
    names = {}
    for cell in code(lesson, solution_version):
        exec(cell, names)
        printed = capsys.readouterr().out
        checked = re.match(r'course\.check\("(.*)", (\w+)\)', cell)
        if not checked or not EXERCISES[checked[1]].arrays:
            continue
        number, name = checked.groups()
        for answers in WRITTEN_FOR.values():
            names[name] = answers[number]
            exec(cell, names)
            exec(cell, names)  # students run cells again
            assert decimals(capsys.readouterr().out) == pytest.approx(2 * decimals(printed), abs=0.01)


def decimals(text):
    return [float(number) for number in re.findall(r"\d+\.\d+", text)]


def test_an_unpaired_marker_is_refused():
    source = LESSONS[0].read_text(encoding="utf-8").replace("# END SOLUTION", "# END", 1)
    with pytest.raises(me.InputError, match="marker"):
        student_version(source)


@pytest.mark.parametrize(
    ("number", "answer", "hint"),
    [
        ("1.1", lambda p, r, n: sum(word in r for word in p) / len(p), "Clip the counts"),
        ("1.1", lambda p, r, n: sum(min(p.count(w), r.count(w)) for w in set(p)) / len(r), "That is recall"),
        ("1.1", lambda p, r, n: 100 * sum(min(p.count(w), r.count(w)) for w in set(p)) / len(p), "100 times"),
        ("1.2", lambda p, c, r: np.mean(p), "arithmetic mean"),
        ("1.2", lambda p, c, r: np.exp(1 - r / c) * stats.gmean(p), "no bonus"),
        ("1.3", lambda lcs, c, r, beta: lcs / c, "precision alone"),
        ("1.3", lambda lcs, c, r, b: (1 + b * b) * lcs / (r + b * b * c), "changed places"),
        ("1.3", lambda lcs, c, r, b: (1 + b * b) / (c / lcs + b * b * r / lcs), "ZeroDivisionError.*In the line"),
        ("1.4", lambda w, refs: math.log(len(refs) / sum(r.count(w) for r in refs)), "not occurrences"),
        ("1.5", lambda a, b: sum(a[w] * b[w] for w in a), "KeyError.*dict.get"),
        ("1.6", 1000, "How many bigrams"),
        ("1.6", "250", "one number"),
        ("2.1", "The heart is normal in size. There is no pneumothorax on the left side.", "no definite"),
        ("2.1", "Left pneumothorax.", "Keep more"),
        ("2.1", 3, "in quotes"),
        ("2.2", lambda sentence, finding: "no" in sentence, "whole words"),
        ("2.3", lambda reports: print(reports), "end in `return`"),
        ("2.3", 0.5, "function itself"),
        ("2.4", lambda t, s: np.mean(np.equal(t, s)), "That is accuracy"),
        ("2.5", lambda counts: np.mean([2 * a / (2 * a + b + c) for a, b, c in counts]), "macro"),
        ("2.6", 0.7, "one miss for each disease"),
        ("3.1", lambda reply: "no" if "no" in reply.lower() else "yes", "whole words"),
        ("3.2", lambda parts: np.mean([accuracy for accuracy, _ in parts]), "equal weight"),
        ("3.3", lambda model, reference: sum(model) / sum(reference), "ratio of the means"),
        ("3.3", lambda model, reference: np.divide(model, reference), "one number"),
        ("3.4", lambda a, b: np.abs(np.subtract(a, b)).mean(), "Keep the signs"),
        ("3.5", lambda a, b: np.equal(a, b).mean(), "raw agreement"),
        ("4.1", lambda text: re.sub("[^a-z0-9 ]", "", text.lower()).split(), "cuts the word in two"),
        ("4.2", lambda a, b: a.lower() == b.lower(), "Unicode form"),
        (
            "4.3",
            lambda text: re.sub("[\u0300-\u036f\u0640\u064b-\u065f]", "", unicodedata.normalize("NFD", text)),
            "hamza",
        ),
        ("4.5", lambda score, floor: score - floor, "room above the floor"),
        ("5.1", lambda p, n: math.sqrt(p * (1 - p) / n), "one standard error"),
        ("5.2", lambda s, _: stats.binom.interval(0.9, len(s), 0.5) / np.array(len(s)), "holds 90%"),
        ("5.3", lambda a, b: stats.binom.cdf(min(a, b), a + b, 0.5), "one tail"),
        ("5.4", 10 * 0.05, "twice"),
        ("5.5", lambda printed, n: any(abs(100 * k / n - printed) < 0.2 for k in range(n + 1)), "Close is not"),
        ("5.6", ["SLAKE", "VQA-RAD", "PMC-VQA", "OmniMedVQA"], "its sign"),
    ],
)
def test_typical_mistakes_get_their_own_hints(number, answer, hint):
    assert re.search(hint, hint_for(number, answer), re.DOTALL)


@pytest.mark.parametrize(
    ("number", "answer", "hint"),
    [
        ("2.3", lambda reports: reports.value_counts().max(), "on pandas objects, gave 5.*That is a count"),
        ("2.4", lambda truth, said: (truth == said).mean(), "That is accuracy"),
        ("2.4", lambda t, s: 2 * (t & s).sum() / (t + s).sum(), "gave nan.*nothing to divide by"),
        ("2.4", lambda t, s: max(0, 2 * sum(map(min, t, s)) / (sum(t) + sum(s))), "ZeroDivisionError"),
        ("3.3", lambda model, reference: model.mean() / reference.mean(), "on numpy arrays, gave 1.*ratio of the"),
        ("3.3", lambda model, reference: np.mean(reference / model), "upside down"),
        ("3.3", lambda model, reference: model / reference, "one number"),
        ("3.3", lambda model, reference: (model / reference).max(), "gave 2.*one ratio for each question"),
        ("3.4", lambda first, second: (second - first).mean(), "sign is reversed"),
        ("3.4", lambda first, second: first.sub(second).abs().mean(), "Keep the signs"),
        ("3.4", lambda first, second: (first - second).meen(), "no attribute 'meen'"),
        ("3.4", lambda first, second: first.count(8) / second.lenght, "'list' object has no attribute 'lenght'"),
        ("3.5", lambda a, b: np.mean(a == b), "raw agreement"),
        ("5.2", lambda s, _: middle(s[seeded().permutation(len(s))].mean()), "Draw with replacement"),
    ],
)
def test_a_wrong_answer_is_judged_in_the_form_that_it_was_written_for(number, answer, hint):
    assert re.search(hint, hint_for(number, answer), re.DOTALL)


@pytest.mark.parametrize("number", EXERCISES)
def test_each_listed_mistake_is_told_from_the_answer_and_from_the_others(number):
    cases = EXERCISES[number].cases
    for case in cases:
        for hint, wrong in case.wrong.items():
            results = {repr(other.given): other.right for other in cases} | {repr(case.given): wrong}
            answer = (lambda *given, results=results: results[repr(given)]) if case.given else wrong
            assert hint_for(number, answer).endswith(hint)


@pytest.mark.parametrize(
    ("number", "answer"),
    [
        ("1.1", lambda p, r, n: float(modified_precision([r], p, n))),
        ("1.2", lambda p, c, r: brevity_penalty(r, c) * stats.gmean(p)),
        ("1.5", lambda a, b: 1 - spatial.distance.cosine(*([v.get(w, 0) for w in a | b] for v in (a, b))) if a else 0),
        ("4.1", lambda text: tokenize(text, None)),
        ("5.2", lambda s, n: tuple(stats.bootstrap([s], np.mean, method="percentile", rng=1).confidence_interval)),
        ("5.3", lambda a, b: stats.binomtest(a, a + b).pvalue if a + b else 1),
        ("5.4", stats.binom.sf(0, 10, 0.05)),
    ],
)
def test_other_tools_pass_the_checks(number, answer):
    course.check(number, answer)


@pytest.mark.parametrize(
    ("extra_slices", "length", "hint"),
    [
        (1, 3, "gave 0.5714.*past the end"),  # 2 shared, of 2 and 5
        (2, 3, "gave 0.6667.*past the end"),  # 3 shared, of 3 and 6
        (3, 3, "gave 0.7273.*past the end"),  # 4 shared, of 4 and 7
        (-1, 3, "gave 0.*reach the end"),
        (0, 4, "too long"),
        (0, 2, "miss a letter"),
    ],
)
def test_the_trigram_hint_says_which_way_the_slices_are_off(extra_slices, length, hint):
    def overlap(*words):
        a, b = ({word[i : i + length] for i in range(len(word) - 2 + extra_slices)} for word in words)
        return 2 * len(a & b) / (len(a) + len(b)) if a or b else 0

    assert re.search(hint, hint_for("4.4", overlap), re.DOTALL)


def test_a_rouge_l_just_below_the_bar_is_not_rounded_up_to_it():
    """13 of the reference's 14 words, in a report of 15: F = 26 / 29 = 0.89655."""
    report = "The heart is normal in size. There is a small pneumothorax on the left side."
    assert "Its ROUGE-L is 0.8966, which is below 0.9." in hint_for("2.1", report)


def test_a_refused_number_is_not_rounded_to_an_accepted_one():
    """2.6 takes 14 / 23 = 0.608696 within 0.005, so from 0.603696."""
    course.check("2.6", 0.6037)
    assert "You answered 0.60369." in hint_for("2.6", 0.60369)


def test_texts_that_differ_only_in_unicode_form_do_not_look_equal():
    def also_composes(text):
        return unicodedata.normalize("NFC", re.sub("[\u064b-\u0652\u0640]", "", text))

    assert "also_composes('pho\\u0302\\u0309i') gave 'ph\u1ed5i'." in hint_for("4.3", also_composes)


def test_unknown_names_are_refused():
    with pytest.raises(me.InputError, match="Unknown exercise"):
        course.check("9.9", 1)
    with pytest.raises(me.InputError, match="Did you mean 'reports'"):
        course.load("report")


@pytest.mark.parametrize("name", FILES)
def test_the_sample_can_be_asked_for(name):
    assert repr(course.load(name, sample=True)).startswith("INVENTED SAMPLE")


def test_all_notebooks_are_copied(tmp_path, caplog):
    written = copying.copy_notebooks(tmp_path)
    lessons = {f"course/{version}/{lesson.name}" for version in ("student", "solutions") for lesson in LESSONS}
    expected = {path.name for path in NOTEBOOKS.glob("*.ipynb")} | lessons | {"course/README.md"}
    assert {path.relative_to(tmp_path).as_posix() for path in written} == expected
    assert all(path.is_file() for path in written)
    assert copying.copy_notebooks(tmp_path) == written
    assert not caplog.text


@pytest.mark.parametrize("record", ["kept", "lost", "broken"])
def test_copying_keeps_work_and_refreshes_the_rest(tmp_path, monkeypatch, caplog, record):
    with monkeypatch.context() as older:
        older.setattr(copying, "student_version", lambda _: "an older release")
        copying.write_course(tmp_path)
    worked, untouched, deleted = (tmp_path / "student" / lesson.name for lesson in LESSONS[:3])
    worked.write_text("my answers")
    deleted.unlink()
    (hashes,) = tmp_path.glob(".*")
    if record == "lost":
        hashes.unlink()
    elif record == "broken":
        hashes.write_text("[")
    for _ in range(2):
        caplog.clear()
        written = copying.write_course(tmp_path)
        assert worked.read_text() == "my answers"
        assert worked not in written
        assert f"Kept {worked}" in caplog.text
        assert deleted.is_file()
        assert (untouched.read_text(encoding="utf-8") != "an older release") == (record == "kept")


def test_copying_keeps_what_it_never_wrote(tmp_path):
    (tmp_path / "review.ipynb").write_text("mine")
    (tmp_path / "vti.ipynb").mkdir()
    written = copying.copy_notebooks(tmp_path)
    assert (tmp_path / "review.ipynb").read_text() == "mine"
    assert {"review.ipynb", "vti.ipynb"}.isdisjoint(path.name for path in written)
    with pytest.raises(me.InputError, match="Name another folder"):
        copying.write_course(tmp_path / "review.ipynb")


@pytest.mark.slow
@each_lesson
def test_solutions_run_in_a_kernel_within_a_minute(lesson, tmp_path):
    copying.write_course(tmp_path)
    executed = tmp_path / "executed.ipynb"
    executing.execute(tmp_path / "solutions" / lesson.name, executed, {}, tmp_path / "failed.ipynb")
    notebook = json.loads(executed.read_text(encoding="utf-8"))
    outputs = [output for cell in notebook["cells"] for output in cell.get("outputs", ())]
    assert sum("image/png" in output.get("data", ()) for output in outputs) >= 2
    assert notebook["metadata"]["papermill"]["duration"] < 60
