"""Readers of the question-answering benchmarks."""

import hashlib
from collections.abc import Callable, Iterator

from medeval_lib.predicting.benchmarks import cell_values
from medeval_lib.predicting.benchmarks.entries import ListedItem
from medeval_lib.predicting.benchmarks.sources import Source, SourceRow
from medeval_lib.predicting.media import Medium, Still, Video
from medeval_lib.runs.option_letters import split_label
from medeval_lib.runs.toolkit_tags import CAPTION, MENTIONS

PARQUET = ("test*.parquet", "test/*.parquet")
_BROKEN_VIDEOS = ("lt03enkeller002", "vd01en3812")


def vqa_rad(source: Source) -> Iterator[ListedItem]:
    lists = source.lists("testset.json", "release.json", "VQA_RAD Dataset Public.json", *PARQUET)
    rows = [row for path in lists for row in source.rows(path)]
    # The full release marks its test questions; the files of a single split do not.
    tested = [row for row in rows if row.text("phrase_type", optional=True).startswith("test")] or rows
    return (_short_answer(source, row, number) for number, row in enumerate(tested, 1))


def path_vqa(source: Source) -> Iterator[ListedItem]:
    rows = (row for path in source.lists(*PARQUET) for row in source.rows(path))
    return (_short_answer(source, row, number) for number, row in enumerate(rows, 1))


def _short_answer(source: Source, row: SourceRow, number: int) -> ListedItem:
    """The papers call a question closed if its gold is yes or no, whatever the dataset's own label says."""
    answer = row.text("answer")
    closed = answer.lower() in ("yes", "no")
    image, media = _image(source, row, "image_name" if "image_name" in row.cells else "image")
    record = {"question": row.filled("question"), "answer": answer, "answer_type": "CLOSED" if closed else "OPEN"}
    record |= {"image": image, **row.only("question_type", "image_organ")}
    name = row.text("qid", optional=True) or str(number)
    return ListedItem(name, "yes_no" if closed else "open", record, media, has_reference=bool(answer))


def _image(source: Source, row: SourceRow, column: str) -> tuple[str, Callable[[], list[Medium]]]:
    """An image's name and finder. The hub stores an image anew in each row, so equal bytes get one name."""
    cell = row[column]
    data = cell.get("bytes") if isinstance(cell, dict) else cell
    if isinstance(data, bytes):
        return hashlib.sha256(data).hexdigest()[:16], lambda: [Still(data)]
    name = (cell.get("path") or "") if isinstance(cell, dict) else row.text(column)
    return name, source.later(name)


def slake(source: Source, languages: tuple[str, ...] = ("en", "zh")) -> Iterator[ListedItem]:
    for row in (row for path in source.lists("test.json", *PARQUET) for row in source.rows(path)):
        language, kind, answer = row.filled("q_lang"), row.filled("answer_type").upper(), row.text("answer")
        if language not in ("en", "zh"):
            raise row.fault(f"q_lang is {language!r}, but SLAKE has only en and zh.")
        if language in languages:
            record = {"lang": language, "answer_type": kind, "question": row.filled("question"), "answer": answer}
            record |= {"image": row.text("img_name"), **row.only("modality", "location", "content_type")}
            template = "open" if kind == "OPEN" else "closed"
            if language == "zh":
                template += "_zh"
            _, media = _image(source, row, "image" if "image" in row.cells else "img_name")
            yield ListedItem(row.filled("qid"), template, record, media, has_reference=bool(answer))


def pmc_vqa(source: Source) -> Iterator[ListedItem]:
    rows = (row for path in source.lists("test_2.csv", *PARQUET) for row in source.rows(path))
    for number, row in enumerate(rows, 1):
        choices = [row.text(f"Choice {letter}") for letter in "ABCD"]
        options = cell_values.lettered(choices)
        answer = row.text("Answer_label" if "Answer_label" in row.cells else "Answer")  # version 1 has both
        record = {"question": row.text("Question"), "choices": choices, "answer": answer}
        record["image"] = row.text("Figure_path")
        _, media = _image(source, row, "image" if "image" in row.cells else "Figure_path")
        untrimmed = [str(row[f"Choice {letter}"] or "") for letter in "ABCD"]
        verbatim = {"question": str(row["Question"] or ""), "options": "\n".join(untrimmed)}
        is_lettered = all(split_label(choice) for choice in choices)
        yield ListedItem(str(number), "choice", record, media, options, bool(answer), verbatim if is_lettered else {})


def _filled(options: dict[str, str]) -> dict[str, str]:
    return {letter: text for letter, text in options.items() if text}


def omnimedvqa(source: Source) -> Iterator[ListedItem]:
    for row in (row for path in source.lists("Open-access/*.json", *PARQUET) for row in source.rows(path)):
        options = _filled({letter: row.text(f"option_{letter}", optional=letter in "CD") for letter in "ABCD"})
        gold = row.text("gt_answer")
        record = row.only("dataset", "question_type", "modality_type", "image_path")
        # As in MedEvalKit, a gold that is none of the options stays a text.
        answer = cell_values.by_text(gold, options) or gold
        record |= {"question": row.filled("question"), "choices": cell_values.listed(options), "answer": answer}
        _, media = _image(source, row, "image" if "image" in row.cells else "image_path")
        yield ListedItem(row.filled("question_id"), "choice", record, media, options, bool(gold))


def m3d_vqa(source: Source) -> Iterator[ListedItem]:
    rows = (row for path in source.lists("M3D_VQA_test.csv", *PARQUET) for row in source.rows(path))
    for number, row in enumerate(rows, 1):
        options = _filled({letter: row.text(f"Choice {letter}") for letter in "ABCD"})
        answer, volume = row.text("Answer Choice"), row.text("Image Path")
        record = {"question": row.filled("Question"), "choices": cell_values.listed(options), "answer": answer}
        record |= {"question_type": row.text("Question Type", optional=True), "image": volume}
        yield ListedItem(str(number), "choice", record, source.later(volume), options, bool(answer))


def bimed_mbench(source: Source, lists: tuple[str, ...], catalogued: str = "") -> Iterator[ListedItem]:
    for row in (row for path in source.lists(*lists, catalogued=catalogued) for row in source.rows(path)):
        gold, caption = row.text("gpt4_answer", optional=True), row.text("fig_caption", optional=True)
        # Both names stand in every record, so that a file with few golds or none is still readable.
        record = {"question": cell_values.without_markers(row.filled("text")), "gpt4_answer": gold, "answer": gold}
        record |= {CAPTION: caption, "image": row.text("image")}
        record |= row.only("fig_label", MENTIONS, "type", "domain")
        media = source.later(row.text("image"))
        yield ListedItem(row.filled("question_id"), "chat", record, media, has_reference=bool(gold or caption))


def svu_31k(source: Source) -> Iterator[ListedItem]:
    for row in (row for path in source.lists("*test*.json", "test/*.json") for row in source.rows(path)):
        videos, turns = row.names("videos"), row["messages"]
        if not isinstance(turns, list) or not all(isinstance(turn, dict) for turn in turns):
            raise row.fault("'messages' must be a list of objects with a role and a content.")
        said = [
            SourceRow(turn, row.number, row.where).text("content") for turn in turns if turn.get("role") != "system"
        ]
        if len(videos) != 1 or len(said) != 2:
            raise row.fault("expected one video, one question and one answer. Split the item, or delete it.")
        if any(name in videos[0] for name in _BROKEN_VIDEOS):
            source.warn(f"Items on the broken videos {' and '.join(_BROKEN_VIDEOS)} are left out, as in SurgVidLM.")
            continue
        start, end = _timecodes(row)
        record = {"video": videos[0], "question": cell_values.without_markers(said[0]), "answer_gt": said[1]}
        # Whole videos and clips are numbered apart.
        name = row.filled("id") if "id" in row.cells else f"video-{row.filled('total_id')}"
        media = _clip(source, videos[0], start, end)
        yield ListedItem(name, "chat", record | row.only("tag", "timecodes"), media, has_reference=bool(said[1]))


def _clip(source: Source, name: str, start: float, end: float | None) -> Callable[[], list[Medium]]:
    return lambda: [Video(source.find(name, "video"), start, end)]


def _timecodes(row: SourceRow) -> tuple[float, float | None]:
    """A clip's start and end in seconds. An end of -1 is the end of the video."""
    codes = row.cells.get("timecodes") or [0, -1]
    if isinstance(codes, list) and len(codes) == 2:
        start, end = map(cell_values.seconds, codes)
        if start is not None and end is not None:
            return start, None if end == -1 else end
    raise row.fault("'timecodes' must be a start and an end in seconds, such as [30, 60].")
