"""A shell command for a report to show, with the sentence that leads to it."""

from dataclasses import dataclass

from medeval_lib.report import templates


@dataclass(frozen=True, repr=False)
class Command:
    introduction: str
    text: str

    def __repr__(self) -> str:
        return f"{self.introduction}\n{self.text}"

    def to_html(self) -> str:
        return templates.part("command", self.introduction, self.text)
