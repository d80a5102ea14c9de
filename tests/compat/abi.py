"""Describes libkiln's ABI with abidw, and compares two such descriptions with abidiff."""

import subprocess
import tempfile
from pathlib import Path
from xml.etree import ElementTree

HEADER = Path(__file__).resolve().parents[2] / "client" / "include" / "kiln" / "kiln.h"
OMISSIONS = ["architecture", "comp-dir-path", "corpus-path", "elf-needed", "parameter-names"]


def describe(library: Path) -> str:
    command = ["abidw", "--headers-dir", str(HEADER.parent), "--exported-interfaces-only"]
    command += ["--drop-private-types", "--drop-undefined-syms", "--short-locs", "--no-show-locs"]
    command += [f"--no-{detail}" for detail in OMISSIONS]
    description = subprocess.check_output([*command, library], text=True)
    if "<data-member" not in description:
        raise ValueError(f"{library} has no debugging information: build it with -g")
    return description


def without_later_attributes(description: str) -> str:
    """Drops what abidw 2.6 writes and 2.2 does not, which abidiff would take for changes."""
    tree = ElementTree.fromstring(description)
    for element in tree.iter():
        element.attrib.pop("hash", None)
        if element.tag == "enum-decl":  # its underlying type has these too
            element.attrib.pop("size-in-bits", None)
            element.attrib.pop("alignment-in-bits", None)
    return ElementTree.tostring(tree, encoding="unicode")


def without_growth(new: str, old: str) -> str:
    """Cuts each struct and enumeration back to as many members as it had.

    abidiff's own rule for growth at the end would also hide any other change to the same struct.
    """
    tree, earlier = ElementTree.fromstring(new), ElementTree.fromstring(old)
    for kind, member in [("class-decl", "data-member"), ("enum-decl", "enumerator")]:
        for before in earlier.iterfind(f".//{kind}[{member}]"):
            for after in tree.iterfind(f".//{kind}[@name='{before.get('name')}']"):
                added = after.findall(member)[len(before.findall(member)) :]
                for element in added:
                    after.remove(element)
                if added and "size-in-bits" in before.attrib:
                    after.set("size-in-bits", before.attrib["size-in-bits"])
    return ElementTree.tostring(tree, encoding="unicode")


def breaks(old: str, new: str) -> str:
    """Gives abidiff's report of all that is not an addition, which is empty if there is nothing."""
    old, new = without_later_attributes(old), without_later_attributes(new)
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "old").write_text(old)
        Path(folder, "new").write_text(without_growth(new, old))
        # What it calls harmless includes a renamed field, which stops a program from compiling.
        command = ["abidiff", "--no-default-suppression", "--no-added-syms", "--harmless"]
        done = subprocess.run(
            [*command, "old", "new"], cwd=folder, capture_output=True, text=True, check=False
        )
    return f"{done.stdout}{done.stderr}status {done.returncode}" if done.returncode else ""
