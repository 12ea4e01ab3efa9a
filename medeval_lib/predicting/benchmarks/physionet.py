"""Readers of MIMIC-CXR and MIMIC-III, from PhysioNet's files or from a prepared list."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

from medeval_lib.basics.wording import count, shorten
from medeval_lib.errors import InputError
from medeval_lib.predicting.benchmarks import hub_copy
from medeval_lib.predicting.benchmarks.entries import Absent, ListedItem
from medeval_lib.predicting.benchmarks.mimic_findings import findings_of
from medeval_lib.predicting.benchmarks.sources import Source
from medeval_lib.runs import formats
from medeval_lib.runs.decoding import decode

_TEST_IDS = hub_copy.Hub("croyer/MIMIC-III-split")
_HEADING = re.compile(r"^[ \t]*([A-Z][A-Z ()/,&-]{1,80}):", re.MULTILINE)
_PAGE_BREAK = re.compile(r"\(Over\).{0,2000}?\(Cont\)", re.DOTALL)
_NOT_FINDINGS = re.compile("HISTORY|INDICATION|TECHNIQUE|COMPARISON|EXAM|STUDY|REASON|DOSE|DLP|CLINICAL|NOTIF|RECOMM")


def cxr(source: Source) -> Iterator[ListedItem]:
    path = source.lists("test.json", "mimic-cxr-*-split.csv", "mimic-cxr-*-split.csv.gz")[0]
    if path.suffix not in (".json", ".jsonl"):
        yield from _physionet_cxr(source, path)
        return
    for row in source.rows(path):
        names, sections = row.names("image"), {name: row.text(name) for name in ("findings", "impression")}
        name = row.text("id", optional=True) or row.text("study_id", optional=True) or str(row.number)
        record = {"image": names, **sections, **row.only("subject_id")}
        yield ListedItem(name, "report", record, source.later(*names), has_reference=any(sections.values()))


def _physionet_cxr(source: Source, split: Path) -> Iterator[ListedItem]:
    """MultiMedEval's task: the official test studies that have findings, with the findings as the reference."""
    studies = defaultdict(list)
    for row in source.rows(split):
        if row.text("split") == "test":
            studies[row.filled("subject_id"), row.filled("study_id")].append(row.filled("dicom_id"))
    without = 0
    for (subject, study), images in studies.items():
        folder = f"files/p{subject[:2]}/p{subject}/s{study}"
        try:
            report = source.find(f"{folder}.txt", "report")
        except Absent:
            yield ListedItem(study, "findings", {}, has_reference=False)
            continue
        text, warnings = decode(report, formats.read_bytes(report), source.encoding)
        for warning in warnings:
            source.warn(warning)
        findings = findings_of(text.replace("\r\n", "\n"))
        if not findings:
            without += 1
            continue
        names = [f"{folder}/{image}.jpg" for image in images]
        record = {"subject_id": subject, "image": names, "findings": findings}
        yield ListedItem(study, "findings", record, source.later(*names))
    if without:
        source.warn(f"Left out of the test set, for want of findings: {count(without, 'study', 'studies')}.")


def summaries(source: Source) -> Iterator[ListedItem]:
    path = source.lists("test.json", "test.jsonl", "test.csv", "NOTEEVENTS.csv", "NOTEEVENTS.csv.gz")[0]
    if path.name.upper().startswith("NOTEEVENTS"):
        yield from _notes(source, path)
        return
    for row in source.rows(path):
        name = row.text("id", optional=True) or str(row.number)
        yield _summary(name, row.filled("findings"), row.text("impression"), row.text("subject_id", optional=True))


def _summary(name: str, findings: str, impression: str, subject: str) -> ListedItem:
    # Under their own name the findings would be scored as part of the reference.
    record = {"question": findings, "impression": impression}
    if subject:
        record["subject_id"] = subject
    return ListedItem(name, "summary", record, has_reference=bool(findings and impression))


def _notes(source: Source, path: Path) -> Iterator[ListedItem]:
    import pandas

    lists = source.matches("test_ids.csv") or sorted(hub_copy.folder(_TEST_IDS, "test_ids.csv").glob("*.parquet"))
    wanted = {row.filled("ids") for file in lists for row in source.rows(file)}
    source.files[path] = None
    columns = ["ROW_ID", "SUBJECT_ID", "TEXT"]
    try:  # the file has 4 GB, so it is read in pieces
        with pandas.read_csv(path, usecols=columns, dtype=str, na_filter=False, chunksize=20_000) as pieces:
            notes = [note for piece in pieces for note in piece[piece["ROW_ID"].isin(wanted)][columns].to_numpy()]
    except (ValueError, OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path}: cannot read the notes ({shorten(str(error), 120)}). Download it again.") from None
    for name, subject, text in notes:
        sections = _sections(re.sub(r"\[\*\*.{0,200}?\*\*\]", "___", _PAGE_BREAK.sub("", text)))
        at = next((index for index, (heading, _) in enumerate(sections) if heading.startswith("IMPRESSION")), 0)
        before = sections[:at]
        # Many reports head their findings with the body part, as in "CT OF THE CHEST:".
        first = next((index for index, (heading, _) in enumerate(before) if heading.startswith("FINDING")), 0)
        findings = " ".join(body for heading, body in before[first:] if body and not _NOT_FINDINGS.search(heading))
        yield _summary(name, findings, sections[at][1] if at else "", subject)


def _sections(report: str) -> list[tuple[str, str]]:
    """Each upper-case heading of the final report, with its text on one line."""
    _, *pieces = _HEADING.split(report.partition("FINAL REPORT")[2] or report)
    return [(heading.strip(), " ".join(body.split())) for heading, body in zip(pieces[::2], pieces[1::2], strict=True)]
