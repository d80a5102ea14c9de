"""PLY as other programs write it, and PCD."""

import numpy as np
import pytest

TYPES = {"f4": "float", "f8": "float64", "u1": "uchar", "u2": "uint16", "i4": "int"}
VERTEX = [("x", "f8"), ("y", "f8"), ("z", "f8"), ("red", "u1"), ("green", "u1"), ("blue", "u1")]
FACES = [[0, 1, 2], [1, 2, 3, 4]]


def random_records(members):
    records = np.zeros(5, members)
    for name in records.dtype.names:
        records[name] = np.random.default_rng(list(name.encode())).random(5) * 200
    return records


def ply_of(records, form, newline="\n"):
    """With a comment, an element before the vertices, and faces after them."""
    lines = ["ply", f"format {form} 1.0", "comment element vertex 9", "element camera 1"]
    lines += ["property int id", f"element vertex {len(records)}"]
    lines += [f"property {TYPES[kind[1:]]} {name}" for name, kind in records.dtype.descr]
    lines += ["element face 2", "property list uchar int vertex_indices", "end_header"]
    if form == "ascii":
        rows = [[7], *records.tolist(), *([len(face), *face] for face in FACES)]
        return newline.join(lines + [" ".join(map(repr, row)) for row in rows]).encode()
    order = ">" if "big" in form else "<"
    body = bytes(4) + records.astype(records.dtype.newbyteorder(order)).tobytes()
    for face in FACES:
        body += bytes([len(face)]) + np.array(face, order + "i4").tobytes()
    return (newline.join(lines) + newline).encode() + body


def convert(kiln, name, content, output):
    kiln("buffer", "put", "cloud", kiln.put(name, content))
    kiln("buffer", "get", "cloud", "-o", output)
    return kiln.take(output)


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("form", ["ascii", "binary_little_endian", "binary_big_endian"])
def test_vertices_are_read(kiln, form, newline):
    records = random_records([*VERTEX, ("quality", "f4"), ("label", "u2")])
    got = convert(kiln, "in.ply", ply_of(records, form, newline), "out.npy")
    assert got.dtype == records.dtype
    np.testing.assert_array_equal(got, records)


def test_plain_points_come_back_as_they_went(kiln):
    points = np.random.default_rng(2).random((9, 3), "f4")
    written = convert(kiln, "in.npy", points, "out.ply")
    np.testing.assert_array_equal(convert(kiln, "in.ply", written, "out.npy"), points)


@pytest.mark.parametrize(
    ("form", "spoil", "named"),
    [
        ("binary_little_endian", lambda data: data[:-3], "face 2 of 2: the file is cut short"),
        ("binary_little_endian", lambda data: data + bytes(27), "27 bytes more"),
        ("ascii", lambda data: data.replace(b"vertex 5", b"vertex 4000000000"), "cut short"),
        ("ascii", lambda data: data.replace(b"\n7\n", b"\n7,5\n"), "'7,5' is not a number"),
        ("ascii", lambda data: data.replace(b"uchar red", b"byte red"), "line 10: 'byte'"),
        ("ascii", lambda data: data.replace(b"end_header", b""), "end_header"),
    ],
)
def test_damage_is_named(kiln, form, spoil, named):
    name = kiln.put("in.ply", spoil(ply_of(random_records(VERTEX), form)))
    assert named in kiln.refuses("buffer", "put", "cloud", name)


def test_a_cloud_is_no_depth_map(kiln):
    name = kiln.put("in.ply", ply_of(random_records(VERTEX[:3]), "ascii"))
    assert "not a depth map" in kiln.refuses("depth", name, "-o", "-")


def test_pcd(kiln):
    records = random_records([*VERTEX, ("nx", "f4"), ("ny", "f4"), ("nz", "f4")])
    header, body = convert(kiln, "in.npy", records, "out.pcd").split(b"DATA binary\n")
    assert b"\nFIELDS x y z normal_x normal_y normal_z rgb\nSIZE 4 4 4 4 4 4 4\n" in header
    assert header.endswith(b"\nWIDTH 5\nHEIGHT 1\nVIEWPOINT 0 0 0 1 0 0 0\nPOINTS 5\n")
    vectors = [(name, "f4") for name in ("x", "y", "z", "nx", "ny", "nz")]
    got = np.frombuffer(body, [*vectors, *((c, "u1") for c in ("blue", "green", "red", "unused"))])
    for name in records.dtype.names:
        np.testing.assert_array_equal(got[name], records[name].astype(got[name].dtype))
