"""The rules that know the field, and the kinds of false alarm. Known rows are as their papers print them."""

import pytest

import medeval_lib as me
from medeval_lib import course
from medeval_lib import notebook as nb

NLG = "Method,BLEU-1,BLEU-2,BLEU-3,BLEU-4,METEOR,ROUGE-L"
RESULTS = (
    "| Model | BLEU-4 | Pos F1 |\n|-|-|-|\n| Alder | 0.131 | 0.238 |\n| Birch | 0.149 | 0.206 |\n"
    "| Ours | 0.162 | 0.307 |"
)


@pytest.fixture
def audit(write):
    def of(table, caption="", **sizes):
        header, *rows = (f"| {row.replace(',', ' | ')} |" for row in table.split("\n"))
        return me.audit(write("t.md", "\n".join([f"# {caption}", header, "|-|-|", *rows])), sizes)

    return of


def rules(found):
    return [each.rule for each in found if each.rule not in ("blind-baseline", "identical-row", "small-lead")]


@pytest.mark.parametrize(
    ("row", "findings", "notes", "words"),
    [
        ("R2Gen (Chen et al. 2020)†,47.0,30.4,21.9,16.5,18.7,37.1", [], ["quoted-row"], "All 6 values"),
        ("R2Gen,0.47,0.30,0.22,0.17,0.19,0.37", [], ["quoted-row"], "All 6 values"),
        ("R2Gen [3],0.470,0.309,0.219,0.165,0.187,0.371", ["misquote"], [], "Other papers print this value too"),
        ("R2Gen,47.0,30.4,21.9,15.6,18.7,37.1", ["misquote"], [], "published row has 16.5"),
        ("R2Gen,0.470,0.304,0.219,0.165,0.371,0.187", ["misquote"], [], "seem to be swapped"),
        ("R2Gen,0.470,0.304,0.219,0.166,0.187,0.371", [], ["misquote"], "rounding may explain"),
        ("R2Gen,0.451,0.293,0.209,0.159,0.181,0.365", [], ["re-run"], "probably a re-run"),
        ("CMN,0.475,0.309,0.222,0.170,0.191,0.375", [], ["quoted-row"], "usual row for R2GenCMN"),
        ("CoAtt,0.517,0.386,0.306,0.247,0.217,0.447", [], ["re-run"], "CoAtt's own paper"),
        ("R2Gen,0.353,0.218,0.145,0.103,0.142,0.277", ["misquote"], [], "the values of R2Gen on MIMIC-CXR"),
        ("R2Gen+,0.470,0.340,0.219,0.165,0.187,0.371", [], [], ""),
    ],
)
def test_quoted_baselines(audit, row, findings, notes, words):
    result = audit(f"{NLG}\n{row}", "Results on IU-Xray")
    assert (rules(result.findings), rules(result.notes)) == (findings, notes)
    assert words in " ".join(found.message for found in result.findings + result.notes)


@pytest.mark.parametrize(
    ("table", "caption", "expected"),
    [
        ("Model,B-4\nx,0.1", "Results on Open-I. Baselines are from work on MIMIC-CXR.", ["IU X-Ray"]),
        ("Model,B-4\nx,0.1", "Trained on MIMIC-CXR and tested on IU X-Ray", ["IU X-Ray"]),
        ("Model,B-4\nx,0.1", "IU X-Ray and MIMIC-CXR", [""]),
        ("Model,B-4\nx,0.1", "Results on MIMIC-ABN and Longitudinal-MIMIC", [""]),
        ("Dataset,Model,B-4\nIU X-Ray,x,0.1\nMIMIC-CXR,x,0.2", "", ["IU X-Ray", "MIMIC-CXR"]),
        ("Model,B-4\nIU X-Ray,\nx,0.1\nOther set,\nx,0.2", "IU X-Ray", ["IU X-Ray", ""]),
        ("Model,SLAKE Closed,Local Closed\nx,80.1,70.2", "SLAKE", ["SLAKE", ""]),
    ],
)
def test_where_the_test_set_comes_from(audit, table, caption, expected):
    assert [cell.test_set for cell in audit(table, caption).paper.cells] == expected


def test_a_row_that_is_marked_as_run_again_is_no_misquote(audit):
    result = audit(f"{NLG}\nR2Gen†,0.470,0.304,0.219,0.159,0.187,0.371", "IU X-Ray. †: reproduced by us.")
    assert (result.findings, rules(result.notes)) == ((), ["misquote"])


def test_known_sizes_are_used_but_accuse_nobody(audit):
    result = audit("Model,VQA-RAD\nx,76.50\ny,76.61\nOurs,76.72")  # 345 and 346 of 451, and nothing between
    assert result.findings == ()
    assert [(note.rule, note.model) for note in result.notes[:2]] == [("count", "y"), ("small-lead", "Ours")]


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("We reach a BLEU-4 of 0.162 and a Positive F1 of 30.7%.", None),
        ("We improve BLEU-4 by 8.7%, or 1.3 points.", None),
        ("BLEU-4 and Positive F1 improve by 1.3 and 6.9 points, respectively.", None),
        ("We reach a BLEU-4 of 0.532 on another task, with 1.5 million reports.", None),
        ("We reach a BLEU-4 of over 0.15.", None),
        ("We reach a BLEU-4 of 0.162 (95% CI 0.151–0.173; p = 0.17).", None),
        ("We reach a Positive F1 of 30.7% with 28.5% fewer parameters.", None),
        ("We reach a BLEU-4 of 0.171 on our own ultrasound dataset.", None),
        ("With half of the data, we get a BLEU-4 of 0.151.", None),
        ("BLEU-4 rises from 0.149 to 0.162.", None),
        ("Our BLEU-4 scores are 0.162 and 0.5, respectively, and we get a Positive F1 of 0.317.", "has 0.307"),
        ("We reach a BLEU-4 of 0.149.", "which is the value of Birch"),
        ("We improve BLEU-4 by 0.034 over Alder.", "(Alder) differ by 0.031"),
        ("We reach a BLEU-4 of 0.165.", "the table has 0.162"),
        ("We gain +6.3 Positive F1.", "differ by 6.9"),
        ("BLEU-4 improves by 9.9% over the best baseline.", "8.7% in relative terms"),
        ("BLEU-4 improves by 8.7 percentage points.", "that is the relative gain"),
    ],
)
@pytest.mark.parametrize("part", ["Abstract", "5. Conclusion"])
def test_the_text_against_the_table(write, part, sentence, words):
    findings = me.audit(write("t.md", f"## {part}\n{sentence}\n## Results\n{RESULTS}")).findings
    assert [words in found.message for found in findings] == ([True] if words else [])


@pytest.mark.parametrize(
    ("table", "sizes", "expected"),
    [
        ("Model,P,R,F1\nx,0.500,0.400,0.444\ny,0.500,0.400,0.410\nz,0.500,0.400,0.460", {}, ["f1"]),
        ("Model,Macro Precision,Macro Recall,Micro F1\nx,0.30,0.20,0.50", {}, []),
        ("Model,SLAKE Open,SLAKE Closed,SLAKE Overall\nx,77.5,81.7,83.0", {}, ["average"]),
        (
            "Model,BLEU-1,BLEU-4,ROUGE-L\nx,0.412,0.131,0.344\ny,43.7,14.9,35.8\nz,0.455,0.162,0.371",
            {},
            ["mixed-scale"],
        ),
        ("Model,Acc\na,10.1\nb,20.2\nc,30.3\nd,40.4", {"Acc": 20}, ["count"]),
        ("Model,F1,Recall,Time mean,Time median\nx,0.81,0.72,17.6,11.9\ny,0.83,0.75,26.7,19.2", {}, []),
        ("Split,CheXpert,VQA-RAD\nTrain,223414,1797\nTest,500,451", {}, []),
        ("Metric,Teacher,Student\nPSNR,40.05,38.12\nSSIM,0.9777,0.9612", {}, []),
    ],
)
def test_one_cause_gives_one_finding_and_no_cause_none(audit, table, sizes, expected):
    assert rules(audit(table, **sizes).findings) == expected


def test_findings_that_quote_a_blind_baseline_say_so_in_their_origins():
    assert nb.findings(me.audit(course.invented_paper())).origins == ["printed", "baseline"]
    assert nb.findings(me.audit("bimedix2")).origins == ["printed"]
