"""Run pycocoevalcap's jars: all input at once, a time limit, a fixed locale, and a line out for each line in."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from medeval_lib.errors import NotComputed, shorten

_FIXED = ["-Dfile.encoding=UTF-8", "-Duser.language=en", "-Duser.country=US"]
_FIXED += ["-Duser.language.format=en", "-Duser.country.format=US"]
_BASE_LIMIT_S = 180
_CHARACTERS_PER_S = 10_000


def executable() -> str | None:
    home = os.environ.get("JAVA_HOME")
    return shutil.which("java") or (shutil.which("java", path=Path(home, "bin")) if home else None)


def meteor(requests: Sequence[str]) -> list[str]:
    jar = _jar("meteor/meteor-1.5.jar")
    return _run("METEOR 1.5", ["-Xmx2G", "-jar", jar, "-", "-", "-stdio", "-l", "en", "-norm"], requests)


def ptb_tokenise(texts: Sequence[str]) -> list[str]:
    """Lower-cased Stanford PTB tokens joined by spaces, without the punctuation that COCO drops."""
    from pycocoevalcap.tokenizer.ptbtokenizer import PUNCTUATIONS

    dropped = set(PUNCTUATIONS)
    lines = _ptb_lines([" ".join(text.splitlines()) for text in texts])
    return [" ".join(word for word in line.rstrip().split(" ") if word not in dropped) for line in lines]


def _ptb_lines(texts: list[str]) -> list[str]:
    jar = _jar("tokenizer/stanford-corenlp-3.4.1.jar")
    arguments = ["-cp", jar, "edu.stanford.nlp.process.PTBTokenizer", "-preserveLines", "-lowerCase"]
    lines = _run("The PTB tokeniser", arguments, texts)
    if len(lines) == len(texts):
        return lines
    if len(texts) == 1:
        return [" ".join(lines)]
    # Something like an SGML tag ran from one text into the next. Part them, so that no row shifts.
    half = len(texts) // 2
    return _ptb_lines(texts[:half]) + _ptb_lines(texts[half:])


def _jar(name: str) -> str:
    import pycocoevalcap

    return str(Path(next(iter(pycocoevalcap.__path__)), name))


def _run(tool: str, arguments: list[str], lines: Sequence[str]) -> list[str]:
    remedy = "Install Java (`apt install default-jre-headless`, `brew install openjdk`, or environment.yml)."
    java = executable()
    if java is None:
        raise NotComputed(f"{tool} needs Java, and there is none on the PATH. {remedy}")
    environment = dict(os.environ)
    if "_JAVA_OPTIONS" in environment:  # this variable overrides the command line
        environment["_JAVA_OPTIONS"] += " " + " ".join(_FIXED)
    data = "".join(f"{line}\n" for line in lines).encode(errors="replace")
    limit = _BASE_LIMIT_S + len(data) // _CHARACTERS_PER_S
    try:
        done = subprocess.run(
            [java, *_FIXED, *arguments], input=data, capture_output=True, timeout=limit, env=environment, check=False
        )
    except subprocess.TimeoutExpired:
        raise NotComputed(f"{tool} was stopped after {limit} s. Look for a very long, looping text.") from None
    except OSError as error:
        raise NotComputed(f"{tool} could not start {java} ({error.strerror}). {remedy}") from None
    if done.returncode:
        said = shorten(" ".join((done.stderr or done.stdout).decode(errors="replace").split()), 200)
        raise NotComputed(f"{tool} failed in Java ({said}). Check that `java -version` works. {remedy}")
    return [line.decode(errors="replace") for line in done.stdout.splitlines()]
