"""kiln buffer: named arrays."""

import json
from unittest.mock import ANY

import numpy as np


def test_put_list_replace_and_remove(kiln):
    kiln("buffer", "put", "b", kiln.put("b.npy", np.zeros((2, 3), "f4")))
    kiln("buffer", "put", "a", kiln.put("a.bin", b"12345"))
    assert [" ".join(line.split()) for line in kiln("buffer", "list").splitlines()] == [
        "a 5 bytes raw (5,)",
        "b 24 bytes float32 (2, 3)",
    ]
    assert kiln.array("buffer", "get", "a").tobytes() == b"12345"

    kiln("buffer", "put", "b", kiln.put("b.npy", np.array([-1, 2], "i2")))
    assert kiln("buffer", "get", "b", "-o", "-") == "-1\n2\n"

    kiln("buffer", "rm", "a")
    kiln("buffer", "rm", "b")
    assert kiln("buffer", "list") == ""
    assert "'b'" in kiln.refuses("buffer", "rm", "b")
    assert "'b'" in kiln.refuses("buffer", "get", "b", "-o", "gone.npy")
    assert not (kiln.folder / "gone.npy").exists()


def test_durable_name_stays_durable(kiln):
    kiln("buffer", "put", "kept", kiln.put("k.npy", np.zeros((2, 3), "f4")), "--durable")
    done = kiln.attempt("buffer", "put", "kept", kiln.put("k.npy", np.zeros((4, 1), "i2")))
    assert done.returncode == 0
    assert "stays so" in done.stderr
    assert kiln("buffer", "list").split()[-1] == "durable"
    assert json.loads(kiln("buffer", "list", "--json")) == [
        {
            "name": "kept",
            "owner": kiln.info()["owner"],
            "durable": True,
            "grants": {},
            "damage": None,
            "version": ANY,
            "changed": ANY,
            "mappable": False,
            "size": 8,
            "type": "int16",
            "shape": [4, 1],
            "texture": None,
            "format": None,
        }
    ]
    kiln("buffer", "rm", "kept")


def test_failed_put_keeps_the_old_buffer(start, kiln):
    kiln.daemon = start("--client-memory", "1M")
    kiln("buffer", "put", "kept", kiln.put("small.npy", np.arange(3)))
    kiln.refuses("buffer", "put", "kept", kiln.put("large.npy", np.zeros(1 << 20)))
    kiln.refuses("buffer", "put", "kept", kiln.put("junk.npy", "junk"))
    np.testing.assert_array_equal(kiln.array("buffer", "get", "kept"), np.arange(3))


def test_bad_name_is_refused(kiln):
    assert "letters" in kiln.refuses("buffer", "put", "a b", kiln.put("a.bin", b"1234"))


def test_more_than_one_frame_holds(start, kiln):
    kiln.daemon = start()
    content = np.random.default_rng(1).bytes((256 << 20) + 5)
    kiln("buffer", "put", "large", kiln.put("in.bin", content))
    (kiln.folder / "in.bin").unlink()
    kiln("buffer", "get", "large", "-o", "out.bin")
    same = kiln.take("out.bin") == content  # pytest would print both
    assert same
