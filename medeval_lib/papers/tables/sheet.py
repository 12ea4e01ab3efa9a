"""A table as it looks, before anything is known about its meaning."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class Box:
    """One cell. A cell that spans columns is followed by boxes that are `continued`."""

    text: str = ""
    mark: str = ""  # "bold", "underline", or nothing
    continued: bool = False


@dataclass(frozen=True)
class Line:
    """One row. `block` counts the horizontal rules above it."""

    boxes: list[Box]
    number: int
    block: int = 0

    @property
    def filled(self) -> list[str]:
        return [box.text for box in self.boxes if box.text]


@dataclass(frozen=True)
class Sheet:
    title: str = ""
    lines: list[Line] = field(default_factory=list)
