"""Replaces the placeholders in a module's cooperative matrix types: see array/cooperative.glsl.

Usage: resolve_types.py IN.spv OUT.inc. The output is a C initialiser, like that of glslc -mfmt=c.
"""

import struct
import sys
from array import array
from collections.abc import Iterator
from pathlib import Path

HEADER_WORDS, ID_BOUND = 5, 3
TYPE_FLOAT, CONSTANT, SPEC_CONSTANT, DECORATE = 22, 43, 50, 71
TYPE_MATRIX = 4456
SPEC_ID = 1  # the decoration
SPECIALISED = 1000

Instruction = list[int]  # its opcode, then its operands


def parse(words: list[int]) -> Iterator[Instruction]:
    at = HEADER_WORDS
    while at < len(words):
        count, opcode = divmod(words[at], 1 << 16)
        yield [opcode, *words[at + 1 : at + count]]
        at += count


def resolve(header: list[int], module: list[Instruction]) -> Iterator[Instruction]:
    """Yields the module again. What replaces a placeholder moves up, ahead of its first use."""
    values = {each[2]: each[3] for each in module if each[0] == CONSTANT}
    floats = {each[2]: each for each in module if each[0] == TYPE_FLOAT}
    ids = {each[3]: each[1] for each in module if each[0] == DECORATE and each[2] == SPEC_ID}
    specialised = {each[2]: each for each in module if each[0] == SPEC_CONSTANT}
    moved: list[Instruction] = []
    passed: list[Instruction] = []

    def define(definition: Instruction) -> Iterator[Instruction]:
        if definition not in passed:
            moved.append(definition)
            passed.append(definition)
            yield definition

    for instruction in module:
        if instruction[0] == TYPE_MATRIX:
            width = int(struct.unpack("f", struct.pack("I", values[instruction[2]]))[0])
            if width not in floats:
                floats[width] = [TYPE_FLOAT, header[ID_BOUND], width]
                header[ID_BOUND] += 1
            yield from define(floats[width])
            instruction[2] = floats[width][1]
            for place in range(3, len(instruction)):
                if (constant_id := values[instruction[place]] - SPECIALISED) >= 0:
                    instruction[place] = ids[constant_id]
                    yield from define(specialised[ids[constant_id]])
        if instruction not in moved:
            passed.append(instruction)
            yield instruction


def main() -> None:
    source, target = map(Path, sys.argv[1:])
    words = array("I", source.read_bytes()).tolist()
    header, body = words[:HEADER_WORDS], []
    for opcode, *operands in resolve(header, list(parse(words))):
        body += [(len(operands) + 1) << 16 | opcode, *operands]
    target.write_text("{" + ",\n".join(map(hex, header + body)) + "}\n")


if __name__ == "__main__":
    main()
