"""Checks the source's structure: the order of its layers, include cycles and the size of folders.

Run it from the project's root. docs/architecture.md says what each layer is for.
"""

import re
import sys
from collections import Counter
from collections.abc import Iterator
from graphlib import CycleError, TopologicalSorter
from pathlib import Path

# Within a program, a folder may include itself and the folders before it. All may include proto/.
LAYERS = {
    "proto": ".",
    "server": """
        base spirv gpu store
        compile/common compile/reflect compile/passes compile/sanitize compile/loops compile/glsl
        compile/hlsl/preprocess compile/hlsl/emit compile/hlsl/values compile/hlsl/intrinsics
        compile/hlsl/parse compile/hlsl compile
        resource job debug
        ops ops/transfer ops/array ops/depth ops/fusion ops/render ops/terrain
        schedule named net session monitor daemon
    """,
    "client/lib": "base shader transport core resource job daemon",
    "client/cli": """
        support array geometry text formats core debug resources
        calibration depth fusion render bench jobfile view commands .
    """,
}
MOST_SOURCES = 25  # in one folder, not counting headers
SOURCE_SUFFIXES = {".c", ".cs", ".cu", ".py", ".comp", ".vert", ".frag"}
SOURCE_ROOTS = ["proto", "server", "client", "shaders", "tests"]

INCLUDE = re.compile(r'^#include [<"](.+\.h)[>"]', re.MULTILINE)


def check_program(root: Path, layers: list[Path]) -> Iterator[str]:
    modules: dict[Path, set[Path]] = {}  # a module is a header with its source
    for file in sorted(root.rglob("*.[ch]")):
        if file.parent not in layers:
            yield f"{file}: its folder is not among the layers in tests/layers.py"
            continue
        allowed = [Path("proto"), *layers[: layers.index(file.parent) + 1]]
        module = file.with_suffix("")
        for header in map(Path, INCLUDE.findall(file.read_text())):
            if header.parts[0] == "vulkan" and file.parent != Path("server/gpu"):
                yield f"{file}: only server/gpu may include {header}"
            if header.parts[0] not in SOURCE_ROOTS:
                continue
            if header.parent not in allowed:
                yield f"{file}: includes {header}, which is not in its layer or an earlier one"
            if header.with_suffix("") != module:
                modules.setdefault(module, set()).add(header.with_suffix(""))
    try:
        TopologicalSorter(modules).prepare()
    except CycleError as error:
        yield "these include each other: " + ", ".join(map(str, error.args[1][1:]))


def check_folders() -> Iterator[str]:
    files = (file for root in SOURCE_ROOTS for file in Path(root).rglob("*"))
    counts = Counter(file.parent for file in files if file.suffix in SOURCE_SUFFIXES)
    for folder, count in sorted(counts.items()):
        if count > MOST_SOURCES:
            yield f"{folder}: has {count} sources, and may have {MOST_SOURCES}"


def main() -> int:
    faults = list(check_folders())
    for root, layers in LAYERS.items():
        faults += check_program(Path(root), [Path(root, layer) for layer in layers.split()])
    for fault in faults:
        print(fault, file=sys.stderr)
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
