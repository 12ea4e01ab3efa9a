"""Invented reports. The findings are those that MultiMedEval's `section_text` (d9ac283) gives for them."""

import pytest

from medeval_lib.predicting.benchmarks.mimic_findings import findings_of


@pytest.mark.parametrize(
    ("body", "findings"),
    [
        ("FINDINGS:  Clear\n lungs.\n \n IMPRESSION:  Well.", "Clear lungs."),
        ("HISTORY:  Cough.\n \n CHEST, TWO VIEWS:  Clear.\n \n IMPRESSION:  Well.", "Clear."),
        ("PA AND LATERAL VIEWS OF THE CHEST:  Clear.\n", "Clear."),
        ("PORTABLE AP:  Clear.\n \n FINDINGS:  Later.\n", "Clear."),
        ("FINDINGS:\n \n FRONTAL VIEW:  Clear.\n", "Clear."),
        ("CHEST, PA LATERAL:\n \n INDICATION:  Cough.\n \n FINDNGS:  Clear.\n", "Clear."),
        ("FINDINGS:\n LUNGS:  Clear.\n HEART:  Small.\n", "LUNGS: Clear."),
        ("FINDINGS AND IMPRESSION:  Well.\n", ""),
        ("COMPARISON CHEST:  None.\n \n IMPRESSION:  Well.\n", ""),
    ],
)
def test_findings_are_chosen_as_multimedeval_chooses_them(body, findings):
    assert findings_of(f"  FINAL REPORT\n {body}") == findings
