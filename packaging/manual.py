"""Writes man pages from the programs' own --help, and from the library's header."""

import argparse
import gzip
import re
import shutil
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

COMMAND = re.compile(r"  ([a-z][a-z-]*) +(.*)")
OPTION = re.compile(r" +((?:-\w, )?--[\w-]+)(?: (\S+))? +(.*)")
SERVICE = {
    "kilnd.socket": "Listens at /run/kiln/kiln.sock for the group kiln, and starts kilnd.service.",
    "kilnd@DEVICE.socket": "The same for one GPU, at /run/kiln/kiln-DEVICE.sock.",
    "/etc/kiln/kilnd.conf": "The service's settings, as lines of OPTION = VALUE with no dashes.",
    "/var/lib/kiln": "The service's state folder. An instance has /var/lib/kiln-DEVICE.",
}


def escape(text: str) -> str:
    for plain, roff in {"\\": r"\e", "-": r"\-", "'": r"\(aq", "`": r"\(ga", "~": r"\(ti"}.items():
        text = text.replace(plain, roff)
    return re.sub(r"(?m)^\.", r"\\&.", text)


def heading(title: str) -> str:
    return f'.SH "{escape(title.upper())}"'


def verbatim(text: str) -> str:
    return f".PP\n.EX\n{escape(text)}\n.EE"


def paragraph(text: str) -> str:
    """Indented lines are tables or examples, and keep their layout."""
    return verbatim(text) if re.search(r"(?m)^  ", text) else f".PP\n{escape(text)}"


def item(term: str, value: str | None, meaning: str) -> str:
    operand = rf" \fI{escape(value)}\fR" if value else ""
    return f".TP\n\\fB{escape(term)}\\fR{operand}\n{escape(meaning)}"


@dataclass
class Page:
    name: str
    section: int
    summary: str
    body: list[str]
    related: list[str]

    def write(self, folder: Path, release: str) -> None:
        lines = [
            ".nr HY 0",  # a hyphen in a name would be taken for part of it
            f'.TH "{escape(self.name.upper())}" {self.section} "" "Kiln {release}" "Kiln manual"',
            heading("name"),
            escape(f"{self.name} - {self.summary}"),
            *self.body,
            heading("see also"),
            escape(", ".join(self.related)),
        ]
        text = re.sub(r"(?m)^(\.SH .*\n)\.PP\n", r"\1", "\n".join(lines) + "\n")
        path = folder / f"man{self.section}" / f"{self.name}.{self.section}.gz"
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(gzip.compress(text.encode(), mtime=0))


def read_help(program: Path, words: list[str]) -> tuple[str, list[str], list[str]]:
    """Gives a command's summary, the body of its page, and its subcommands."""
    text = subprocess.check_output([program, *words, "--help"], text=True)
    usage, *blocks = text.strip().split("\n\n")
    summary = re.split(r"\.(?:\s|$)", blocks[0])[0].replace("\n", " ")
    body = [heading("synopsis"), escape(usage.split(" ", 1)[1]), heading("description")]
    commands = []
    for block in blocks:
        first, *rest = block.splitlines()
        if first.startswith("Commands"):
            body.append(heading("commands"))
            for name, meaning in COMMAND.findall("\n".join(rest)):
                commands.append(name)
                body.append(item(name, None, meaning))
        elif first == "Options:" or OPTION.fullmatch(first):
            body.append(heading("options"))
            for line in rest if first == "Options:" else [first, *rest]:
                option = OPTION.fullmatch(line)
                body.append(item(*option.groups()) if option else escape(line.strip()))
        elif first.lower().startswith("example:"):
            body += [heading("example"), verbatim(block.split(":", 1)[1].strip())]
        else:
            body.append(paragraph(block))
    return summary[0].lower() + summary[1:], body, commands


def command_pages(program: Path, words: list[str]) -> Iterator[Page]:
    summary, body, commands = read_help(program, words)
    name = "-".join(["kiln", *words])
    related = [f"{name}-{command}(1)" for command in commands]
    yield Page(name, 1, summary, body, related + (["kiln(1)"] if words else ["kilnd(8)"]))
    for command in commands:
        yield from command_pages(program, [*words, command])


def daemon_page(program: Path) -> Page:
    summary, body, _ = read_help(program, [])
    body += [heading("files"), *(item(name, None, meaning) for name, meaning in SERVICE.items())]
    return Page("kilnd", 8, summary, body, ["kiln(1)", "libkiln(3)", "systemctl(1)"])


def library_page(header: Path) -> Page:
    opening, rest = header.read_text().split("*/", 1)
    overview = re.sub(r"(?m)^[ /]\* ?", "", opening).strip().split("\n\n")
    body = [
        heading("synopsis"),
        verbatim("#include <kiln/kiln.h>\n\ncc program.c $(pkg-config --cflags --libs kiln)"),
        heading("description"),
        *map(paragraph, overview),
    ]
    declarations = rest.split("#pragma GCC visibility pop")[0]
    _, *parts = re.split(r"/\* ---- (.*?) -+ \*/", declarations)
    for title, code in zip(parts[::2], parts[1::2], strict=True):
        body += [heading(title.split(":")[0]), *map(paragraph, title.split(": ")[1:])]
        for block in code.strip().split("\n\n"):
            # A declaration comes first, and the comment above it becomes its text.
            described = re.fullmatch(r"/\* (.*?) \*/\n(.*)", block, re.DOTALL)
            body.append(verbatim(described[2] if described else block))
            if described:
                body.append(".IP\n" + escape(re.sub(r"\n \* *", " ", described[1])))
    summary = "run compute jobs on the GPU of a Kiln daemon"
    return Page("libkiln", 3, summary, body, ["kiln(1)", "kilnd(8)"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("subject", choices=["kiln", "kilnd", "libkiln"])
    parser.add_argument("source", type=Path, help="the program, or the header")
    parser.add_argument("folder", type=Path, help="is emptied, and gets man1, man3 or man8")
    parser.add_argument("release")
    arguments = parser.parse_args()
    if arguments.subject == "kiln":
        pages = list(command_pages(arguments.source, []))
    elif arguments.subject == "kilnd":
        pages = [daemon_page(arguments.source)]
    else:
        pages = [library_page(arguments.source)]
    shutil.rmtree(arguments.folder, ignore_errors=True)
    for page in pages:
        page.write(arguments.folder, arguments.release)


if __name__ == "__main__":
    main()
