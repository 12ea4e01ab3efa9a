"""Choose the metrics that suit a run, for a user who names none."""

from medeval_lib.metrics import imported
from medeval_lib.metrics.answers import accuracy, repeats
from medeval_lib.metrics.task import has_short_answers
from medeval_lib.metrics.video import grounding, tool_use
from medeval_lib.protocols.protocol import Protocol
from medeval_lib.runs import toolkit_tags
from medeval_lib.runs.label_files import OBSERVATIONS, OF_PREDICTIONS
from medeval_lib.runs.run import Run
from medeval_lib.scoring.registry import RADCLIQ_INVERSE, SIDE_ROOMS, attached_scores, family_of

_OVERLAP = ("bleu-1", "bleu-2", "bleu-3", "bleu-4", "rouge-1", "rouge-2", "rouge-l", "cider")


def suitable(run: Run, protocol: Protocol, *, judged: bool = False) -> list[str]:
    """The light metrics for this kind of data, whatever was imported or stored, and if `judged` the judge's."""
    if holds_lesions(run):
        return list(SIDE_ROOMS["lesions"][1])
    given = _for_attached(run) + _for_marks(run, judged) + _for_video(run)
    written = (
        run.has_texts and any(texts[0].strip() for texts in run.references) and not grounding.has_interval_golds(run)
    )
    if given and not written:
        return list(dict.fromkeys(given))
    light = _for_answers(run, protocol) if has_short_answers(run) else _for_long_texts(run, protocol)
    return list(dict.fromkeys(light + given))


def holds_lesions(run: Run) -> bool:
    if not any("{" in texts[0] for texts in run.references[:20]):  # lesions are written as JSON
        return False
    from medeval_lib.judges import lesions

    return lesions.holds_lesions(run)


def _for_attached(run: Run) -> list[str]:
    scores = attached_scores(run.imported)
    has_labels = len(scores) < len(run.imported)
    if "radcliq-v1" in scores:
        scores.append(RADCLIQ_INVERSE)
    names = [f"{name}:{imported.VARIANT}" for name in scores]
    if has_labels:
        rows = (row for side in run.imported.values() for row in side.values if isinstance(row, dict))
        variant = ":micro-5" if any(len(row) < len(OBSERVATIONS) for row in rows) else ""
        names += [f"chexpert-{measure}{variant}" for measure in ("precision", "recall", "f1")]
    return names


def _for_marks(run: Run, judged: bool) -> list[str]:
    if toolkit_tags.stored_reviews(run) or (judged and toolkit_tags.is_chat(run)):
        return ["relative-score", "judge-mark"]
    if judged and any(accuracy.options_of(run)):
        return ["accuracy-judged", "accuracy-judged:unparsed"]
    if judged and has_short_answers(run):
        return ["accuracy-judged"]
    if judged:
        return list(SIDE_ROOMS["aspects"][1]) if {"video", "videos", "tag"} & run.tags.keys() else []
    if toolkit_tags.green_replies(run):
        return ["green"]
    if not any(map(toolkit_tags.is_about_a_reply, run.tags)):
        return []
    from medeval_lib.judges.aspects import stored_aspects

    return stored_aspects(run)


def _for_video(run: Run) -> list[str]:
    names = list(grounding.NAMES) if grounding.is_grounded(run) else []
    if tool_use.holds_calls(run):
        names.append("tool-rate")
    return names


def _for_long_texts(run: Run, protocol: Protocol) -> list[str]:
    """Those that the protocol defines."""
    names = [name for name in _OVERLAP if family_of(name) in protocol.recipes]
    if "labels" in protocol.recipes and OF_PREDICTIONS not in run.imported:
        from medeval_lib.labeler.chexpert import about_chest_x_rays

        if about_chest_x_rays(run):
            names.append("chexpert-f1")
    return names


def _for_answers(run: Run, protocol: Protocol) -> list[str]:
    names = ["accuracy"]
    if not all(accuracy.options_of(run)):
        names += ["accuracy-closed", "accuracy-open", "token-f1", "token-recall", "recall-open"]
        names += protocol.more_for_answers
    if repeats.has_rotations(run):
        names.append("accuracy:circular")
    if run.stored:
        names.append("accuracy:stored")
    return names
