"""Reads the manual's Markdown: its blocks of code, its links and its anchors."""

import re
import textwrap
from dataclasses import dataclass

from harness import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(
    r"^ *```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$|(?<=\n\n)(?P<indented>(?: {4}.*\n)+)",
    re.MULTILINE,
)


@dataclass
class Block:
    place: str
    language: str
    code: str
    lead: str  # the paragraph before it

    def remark(self, key):
        """The value of a comment such as <!-- key: value --> just before the block, or None."""
        found = re.search(rf"<!-- {key}: (\S.*) -->$", self.lead)
        return found and found[1]

    def file_name(self):
        found = re.match(r"(?://|#) (\w+\.\w+)\n", self.code)
        found = found or re.search(r"Save this as `(.+?)`", self.lead)
        return found and found[1]


def blocks(page):
    text = page.read_text()
    for found in BLOCK.finditer(text):
        before = text[: found.start()]
        line = before.count("\n") + 1
        yield Block(
            place=f"{page.name}:{line}",
            language="sh" if found["indented"] else found["language"],
            code=textwrap.dedent(found["indented"] or found["fenced"]),
            lead=before.rstrip().rpartition("\n\n")[2],
        )


def prose(page):
    return BLOCK.sub("", page.read_text())


def links(page):
    """Gives each link within the project as a path and an anchor, which may be empty."""
    for target in re.findall(r"\]\(([^)\s]+)\)", re.sub(r"`[^`]*`", "", prose(page))):
        if "://" not in target:
            path, _, anchor = target.partition("#")
            yield (page.parent / path).resolve() if path else page, anchor


def anchors(page):
    """Names the headings as GitHub does."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
