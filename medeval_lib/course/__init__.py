"""What the lessons call: `load` for their data, and `check` for their exercises."""

from medeval_lib.course.checking import check
from medeval_lib.course.data import load

__all__ = ["check", "load"]
