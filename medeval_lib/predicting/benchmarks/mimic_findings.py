"""A MIMIC-CXR report's findings, chosen as MultiMedEval chooses them (multimedeval/utils.py at d9ac283)."""

import re

_HEADING = re.compile(r"\n ([A-Z ()/,-]+):\s")
_MISSPELT = ("finding", "findins", "findindgs", "findgings", "findngs", "findnings", "finidngs")
# A heading that names the study stands for its findings, as in `PA AND LATERAL CHEST:`.
_STUDY = re.compile(
    "chest|portable|ribs|bone window|two views|(?:frontal|pa|ap|one|lateral) view"
    "|pa and lat|ap and lateral|lateral and (?:pa|ap)|frontal (?:and|upright|semi-upright)"
)


def findings_of(report: str) -> str:
    """The first section that counts as findings and is not empty, on one line."""
    heading = _HEADING.search(report)
    while heading:
        # The line on which a section's text begins is never searched, so a subheading there is part of the text.
        following = _HEADING.search(report, max(report.find("\n", heading.end()), heading.end()))
        text = report[heading.end() : following.start() if following else None]
        if _is_findings(heading[1].lower().strip()) and text.strip():
            return " ".join(text.split())
        heading = following
    return ""


def _is_findings(heading: str) -> bool:
    if "impression" in heading:
        return False
    if "findings" in heading or heading in _MISSPELT:
        return True
    return not re.search("history|comparison|addendum", heading) and bool(_STUDY.search(heading))
