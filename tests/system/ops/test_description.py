"""The daemon's description of its built-ins, held to what they do and to the manual."""

import re

import numpy as np
import pytest
from harness import ROOT
from wire import BUFFER, BUILTINS

GRID = {"width": 4, "height": 4}
SETTINGS = {
    "fill": {"value": 7},
    "clear": {"r": 1},
    "matmul": {"m": 4, "k": 4, "n": 4},
    "wave": {"resolution": 4},
    "cloud": {**GRID, "intrinsics": [1, 1, 0, 0]},
    "fuse": {**GRID, "intrinsics": [1, 1, 0, 0], "voxel": 0.25},
    "volume_copy": {"holds": "points"},
    "inliers": {"radius": 0.1, "neighbors": 1},
    **{op: {"voxel": 0.25} for op in ("downsample", "points_add")},
    "terrain": {"size": 4},
    "planet": {"size": 2},
    **dict.fromkeys(["cubes", "depth", "depth_camera"], GRID),
    **dict.fromkeys(["terrain_load", "terrain_normals", "terrain_picture"], GRID),
}
RIVALS = {("draw", "point_colors")}  # these cannot go with some other argument
SIZE = 1536
SIZES = {("draw", "colors"): 2 * SIZE}
VOLUME_SIZE = 1 << 20
TEXTURE = {"texture": "2d", "format": "rgba8", "extent": [24, 16, 1], "mips": 2}


@pytest.fixture
def builtins(wire):
    return {b["name"]: {a["name"]: a for a in b["arguments"]} for b in wire.call(BUILTINS, {})}


def test_steps_change_their_outputs_and_no_input(wire, builtins):
    random, last_id, last_volume = np.random.default_rng(1), 0, b""
    for op, arguments in builtins.items():
        args, before = dict(SETTINGS.get(op, {})), {}
        for name, argument in arguments.items():
            if argument["kind"] not in ("range", "texture", "data") or (op, name) in RIVALS:
                continue
            last_id += 1
            is_volume = name == "volume" or op == "volume_copy"
            size = VOLUME_SIZE if is_volume or op == "mesh" else SIZES.get((op, name), SIZE)
            shape = TEXTURE if argument["kind"] == "texture" else {"size": size}
            wire.call(BUFFER, {"id": last_id, **shape})
            args[name] = {"id": last_id}
            before[name] = bytes(size) if name == "framing" else random.random(size // 4, "f4").data
            if is_volume:  # a step that reads one gets what an earlier step has filled
                before[name] = last_volume if argument["direction"] == "in" else bytes(size)
            wire.job({"op": "write", "args": {"to": args[name]}}, bulk=bytes(before[name]))
        wire.job({"op": op, "args": args}, bulk=bytes(SIZE if op == "write" else 0))
        if op == "mips":  # it leaves the first level, and changes the second from zero
            args["texture"]["mip"], before["texture"] = 1, bytes(SIZE // 4)
        for name, old in before.items():
            [new] = wire.job({"op": "read", "args": {"from": args[name]}})
            last_volume = new if name == "volume" else last_volume
            is_kept = arguments[name]["direction"] == "in" or op == "touch"
            assert (new == bytes(old)) == is_kept, (op, name)


def test_element_rules_refer_to_arguments_of_their_step(builtins):
    for arguments in builtins.values():
        for argument in arguments.values():
            assert {argument["like"], argument["unless"]} <= {None, *arguments}
            if chooser := argument["chosen_by"]:
                assert len(argument["types"]) == len(arguments[chooser]["choices"])
    assert builtins["sum"]["type"]["choices"] == ["float32", "int32", "uint32"]
    assert builtins["sum"]["result"]["types"] == ["float32", "int64", "uint64"]


def quoted(text):
    return set(re.findall(r"`(\w+)\??`", text))


def test_the_manual_agrees_on_names(builtins):
    pages = ["builtins", "protocol", "depth", "fusion", "hologram", "terrain"]
    texts = [(ROOT / "docs" / f"{page}.md").read_text() for page in pages]
    for op, arguments in builtins.items():
        names = {op, *arguments}
        if op == "terrain_load":  # its page refers the reader to `depth` for these
            names -= set(builtins["depth"])
        if op == "fuse":  # likewise, to `cloud`
            names -= set(builtins["cloud"])
        missing = [names - quoted(text) - set(re.findall(r"## (\w+)", text)) for text in texts]
        assert min(missing, key=len) == set(), op

    rows = re.findall(r"^\| (`.*?) \| (`input`.*?) \|", texts[0], re.MULTILINE)
    assert rows
    for ops, arguments in rows:
        assert all(quoted(arguments) == set(builtins[op]) for op in quoted(ops)), ops
    draw = re.findall(r"^\| (`.*?) \|", texts[0].split("## draw")[1], re.MULTILINE)
    assert quoted(" ".join(draw)) == set(builtins["draw"])
