"""Invented source files with the shape of the toolkits' own, and a fixture that catalogues them in their place."""

import hashlib
from dataclasses import replace

import pytest

from medeval_lib.data import catalogue


def _branches(name, start='question + "\\n"'):
    return f'''
    if lang == "en":
        if is_reasoning:
            prompt = {start} + "{name}, boxed"
        else:
            prompt = {start} + "{name}, plain"
    elif lang == "zh":
        if is_reasoning:
            prompt = {start} + "{name}, 框"
        else:
            prompt = {start} + "{name}, 中文"
    return prompt
'''


def _vqa_task(name):
    return f'''
class {name}(VQA):
    def format_question(self, sample, prompt=False):
        """A docstring is not counted."""
        asked = f"<img> {{sample['question']}}"
        gold = f"{{sample['answer']}}"
        if gold in ["yes", "no"]:
            asked = "Invented lead. " + asked
'''


NEVER_RUN = "raise SystemExit('this file must only be parsed')\n"
FILES = {
    "medevalkit/question_formats.py": f'''{NEVER_RUN}
def get_multiple_choice_prompt(question, choices, is_reasoning=False, lang="en"):
    options = "\\n".join(choices)
    if lang == "en":
        prompt = f"""
Q {{question}}
O {{options}}"""
        if is_reasoning:
            prompt = prompt + "\\n" + "choice, boxed"
        else:
            prompt = prompt + "\\n" + "choice, plain"

def get_judgement_prompt(question, is_reasoning=False, lang="en"):{_branches("yes or no")}
def get_close_ended_prompt(question, is_reasoning=False, lang="en"):{_branches("closed")}
def get_open_ended_prompt(question, is_reasoning=False, lang="en"):{_branches("open")}
def get_report_generation_prompt():
    return "Invented report: {{}} and {{}}."
''',
    "medevalkit/utils.py": f'''{NEVER_RUN}
def get_compare_messages(question, response, answer):
    prompt = f"""
Asked {{question}}; gold {{answer}}; said {{response}}; <judge>{{{{0/1}}}}</judge>
    """
    return [{{"role": "user", "content": prompt}}]
''',
    "multimedeval/vqa.py": NEVER_RUN + _vqa_task("VQARad") + _vqa_task("SLAKE"),
    "multimedeval/mimic.py": f"""{NEVER_RUN}
class MIMICCXRReportgen:
    def format_question(self, sample):
        paths = {["unused"] * 14}
        return f"Invented request? {{img_tags}}"
""",
    "multimedeval/mimic_iii.py": f"""{NEVER_RUN}
class MIMICIII:
    def format_question(self, sample):
        return sample["findings"] + "\\nInvented summary."
""",
    "green/utils.py": f'''{NEVER_RUN}
def make_prompt(text1, text2, max_len=300):
    """A docstring is not counted."""
    text1, text2 = " ".join(text1.split()), " ".join(text2.split())
    return f"Invented aim.\\nReference {{text1}}\\nCandidate {{text2}}\\n"
''',
}


@pytest.fixture
def look_alikes(monkeypatch, tmp_path, write):
    monkeypatch.setenv("MEDEVAL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("MEDEVAL_DATA", raising=False)
    entries = dict(catalogue.entries())
    for name, source in FILES.items():
        content = write(f"cache/data/{name}", source).read_bytes()
        entries[name] = replace(entries[name], size=len(content), sha256=hashlib.sha256(content).hexdigest())
    monkeypatch.setattr(catalogue, "entries", lambda: entries)
