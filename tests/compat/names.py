"""The names that people's scripts rely on: commands, options, settings, metrics and macros.

Each line of the list is a subject, a colon and its words. An option that takes a value ends in `=`.
"""

import re
import subprocess
import urllib.request
from collections.abc import Iterator
from pathlib import Path

from abi import HEADER

COMMAND = re.compile(r"^  ([a-z][a-z-]*)  ", re.MULTILINE)
OPTION = re.compile(r"^ {2,6}(?:(-\w), )?(--[\w-]+)( \S)?", re.MULTILINE)


def commands(program: Path, *words: str) -> Iterator[str]:
    text = subprocess.check_output([program, *words, "--help"], text=True)
    options = [
        name + ("=" if value else "")
        for *spellings, value in OPTION.findall(text)
        for name in filter(None, spellings)
    ]
    yield f"{' '.join([program.name, *words])}: {' '.join(sorted(set(options)))}"
    for word in COMMAND.findall(text.partition("\nCommands")[2].partition("\n\n")[0]):
        yield from commands(program, *words, word)


def metrics(port: int) -> Iterator[str]:
    """Gives each one's type, and its labels."""
    opener = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    with opener.open(f"http://127.0.0.1:{port}/metrics") as response:
        page = response.read().decode()
    for name, kind in re.findall(r"^# TYPE (\w+) (\w+)", page, re.MULTILINE):
        samples = " ".join(re.findall(rf"^{name}(\{{.*\}})", page, re.MULTILINE))
        labels = sorted(set(re.findall(r'[{,](\w+=)"', samples)))
        yield f"metric {name}: {' '.join([kind, *labels])}"


def macros() -> Iterator[str]:
    """These leave no trace in the library, so abidw cannot see them."""
    text = subprocess.check_output(["cc", "-E", "-dM", HEADER], text=True)
    for name, value in sorted(re.findall(r"^#define (KILN_\w+)(\(\S+| \S+)", text, re.MULTILINE)):
        yield f"macro {name}: {value.strip()}"


def describe(programs: Path, metrics_port: int) -> str:
    lines = [*commands(programs / "kiln"), *commands(programs / "kilnd")]
    return "\n".join([*lines, *metrics(metrics_port), *macros()]) + "\n"


def missing(old: str, new: str) -> list[str]:
    def flatten(text: str) -> set[str]:
        lines = (line.split(": ") for line in text.splitlines())
        return {f"{subject} {word}" for subject, words in lines for word in words.split()}

    return sorted(flatten(old) - flatten(new))
