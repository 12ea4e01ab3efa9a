"""What toolkits' own columns mean. They travel in `Run.tags` under the names that their files gave them."""

import re

from medeval_lib.basics.text import name_key
from medeval_lib.runs.run import Run, Texts

CAPTION = "fig_caption"  # LLaVA-Med: the figure's caption, from which a judge can write a reference
MENTIONS = "in_text_mention"  # LLaVA-Med: what the article says about the figure
REVIEW = "gpt_eval"  # LLaVA-Med: the judge's reply
GREEN_REPLY = "green_analysis"  # GREEN: its judge's reply
VERDICT = "correct"  # MedEvalKit: its own verdict
PROBLEM = "problem"  # `medeval predict`: why a reply is incomplete
TRANSCRIPT = "transcript"  # `medeval predict`: the turns of a tool loop

_MENTION = re.compile(rf"{MENTIONS}(?:\.\d+\.tokens)?")
_ABOUT_A_REPLY = re.compile(rf"{REVIEW}|{GREEN_REPLY}|result|{PROBLEM}|(?:score|{TRANSCRIPT})(?:\..+)?")


def in_any_case(run: Run, name: str) -> Texts:
    """A column such as `answer_type`, which some releases write in capitals. Empty if the run has none."""
    return next((values for tag, values in run.tags.items() if tag.lower() == name), ())


def is_chat(run: Run) -> bool:
    """Whether the items are LLaVA-Med's or BiMed-MBench's conversations about a figure."""
    return CAPTION in run.tags


def caption(run: Run, item: int) -> str:
    return run.tags[CAPTION][item] if is_chat(run) else ""


def figure_label(run: Run, item: int) -> str:
    return run.tags["fig_label"][item] if "fig_label" in run.tags else ""


def mentions(run: Run, item: int) -> list[str]:
    return [values[item] for name, values in run.tags.items() if _MENTION.fullmatch(name) and values[item]]


def stored_reviews(run: Run) -> Texts | None:
    """The judge's stored replies. LLaVA-Med's first release calls them `result`."""
    if REVIEW in run.tags:
        return run.tags[REVIEW]
    return run.tags.get("result") if "type" in run.tags and any(run.questions) else None


def green_replies(run: Run) -> Texts:
    """The replies of GREEN's judge, however the column is spelt. Empty if the run has none."""
    return next((values for tag, values in run.tags.items() if name_key(tag) == name_key(GREEN_REPLY)), ())


def stored_marks(run: Run, aspect: str | None = None) -> Texts | None:
    """A judge's marks in Video-ChatGPT's layout: `score`, or `score.<aspect>` where a file holds several."""
    return run.tags.get(f"score.{aspect}" if aspect else "score")


def has_medevalkit_verdicts(run: Run) -> bool:
    return VERDICT in run.tags


def problems(run: Run) -> Texts:
    """For each item, what went wrong when its reply was made. Empty if the run does not say."""
    return run.tags.get(PROBLEM, ())


def assistant_turns(run: Run) -> list[list[str]] | None:
    """The model's own turns in each item's transcript, if the run has transcripts."""
    roles = (re.fullmatch(rf"{TRANSCRIPT}\.(\d+)\.role", name) for name in run.tags)
    turns = []
    for number in sorted(int(role[1]) for role in roles if role):
        texts = run.tags.get(f"{TRANSCRIPT}.{number}.text") or run.tags.get(f"{TRANSCRIPT}.{number}.content")
        if texts:
            turns.append((run.tags[f"{TRANSCRIPT}.{number}.role"], texts))
    if not turns:
        return None
    return [[texts[item] for speakers, texts in turns if speakers[item] == "assistant"] for item in range(len(run))]


def is_about_a_reply(name: str) -> bool:
    """Whether a column belongs to one system's replies, as a judge's marks do, and not to the items."""
    return _ABOUT_A_REPLY.fullmatch(name) is not None
