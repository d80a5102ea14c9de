"""Numbers as text: what people type and export is read, and what is ambiguous is refused."""

import numpy as np
import pytest


@pytest.mark.parametrize(
    "text",
    [
        "1,-2.5,30",
        "1 -2.5\t30\n",
        "1;-2.5;30;\n;;\n",
        '\ufeffvalue\r\n"1"\r\n\r\n\u22122.5\r\n3e1\r\n',
        "Sales, 2024 report\rvalue\r1\r-2.5\r30",
        "# by hand\n1, -2.5 # two\n30\n",
        "sep=|\na|b|c\n1|-2.5|30\n",
        "[ 1.  -2.5\n 30. ]",
        "array([ 1. , -2.5, 30. ], dtype=float32)",
        "[\n [1],\n [-2.5],\n [30]\n]",
        "tensor([1, -2.5, 30], device='cuda:0')",
        "> x\n[1]  1.0 -2.5\n[3] 30.0\n",
        "[1] 1 -2.5 30",
        'Report\n\nvalue\n1\n#by "hand\n-2.5\n#\n30\n',
        "t,u,v\ns,m,m/s\n1,-2.5,30\n",
    ],
)
def test_spellings(kiln, text):
    assert kiln("scan", kiln.put("a.csv", text), "-o", "-") == "1\n-1.5\n28.5\n"


@pytest.mark.parametrize(
    ("text", "named", "fix", "total"),
    [
        ("1,5\n2,25\n3\n", "line 1: '1,5'", ["--decimal-comma"], 6.75),
        ("1,5\n2,25\n", "line 1: '1,5'", ["--separator", "comma"], 33),
        ("1;2,5\n", "line 1: '2,5'", ["--decimal-comma"], 3.5),
        ("2;1.250\n", "line 1: '1.250'", ["--decimal-point"], 3.25),
        (",price\n0,4\n1,5\n", "index", ["--column", "price"], 9),
        ("name,n\nAda,4\nBo,5\n", "line 2: 'Ada'", ["--column", "2"], 9),
        ("1,2,3\n4,,6\n", "line 2", ["--column", "3"], 9),
    ],
)
def test_an_option_settles_what_is_ambiguous(kiln, text, named, fix, total):
    message = kiln.refuses("sum", kiln.put("a.csv", text))
    assert named in message
    assert fix[0] in message
    assert float(kiln("sum", "a.csv", *fix)) == total


@pytest.mark.parametrize(
    ("text", "named"),
    [
        ("1,234.5\n2,000.5\n", "thousands"),
        ("1 234\n12\n", "thousands"),
        ("1\n#N/A\n2\n", "line 2"),
        ("1\n#WERT!\n2\n", "line 2"),
        ("#\u0417\u041d\u0410\u0427!\n2\n", "line 1"),
        ("v\npending\n2\n", "line 2"),
        ("a,b\n1,234,5\n4,5.5\n", "line 3"),
        ("[1, 2] 3", "outside the brackets"),
        ("NA\n1\n", "line 1"),
        ("v\nabout 1.5\n2\n", "heading or a value"),
        ("v\n\uff11\n2\n", "line 2"),
        ('v\n1\n""\n2\n', "empty cell"),
        ("[1 2 ... 8 9]", "numpy.save"),
        ("[1, 2", "brackets"),
        ("1e999", "too large"),
        ("1\n2\n".encode("utf-16"), "UTF-16"),
    ],
)
def test_refusals(kiln, text, named):
    assert named in kiln.refuses("sum", kiln.put("a.csv", text))


@pytest.mark.parametrize("column", ["AMOUNT", "2"])
@pytest.mark.parametrize(
    "text",
    [
        "name,amount\nApt #1,10\nB,20\nC,30",
        "name,amount\n#1001,10\n#1002,20\nmanual,30",
        "name;amount\n#ff0000;10\n#FF00FF;20\n#00ff00;30",
        "id,amount\n1,10\n2,20\n# checked\n3,30 # twice",
        'name,amount,note\n"Doe, J",10,"two;\n5; lines"\n5" disk,20,\n"# 1 ""fan""",30,x',
        "Amount\n# amount in euros\nname amount\namount 10\nB 50",
        "Report,,\n,,\nname,amount,\nA,10,\nB,50,",
        "# id amount\n1 10\n2 50",
    ],
)
def test_a_column_has_every_row(kiln, text, column):
    assert kiln("sum", kiln.put("a.csv", text), "--column", column) == "60\n"


@pytest.mark.parametrize("column", ["amount", "2"])
@pytest.mark.parametrize(
    "row", ["A,", "A", "A,pending", "A,#WERT!", "A,1,234", "# 1 fan,10", 'A,"1', '"A,1\n"B",2']
)
def test_a_row_that_cannot_be_read_is_named(kiln, row, column):
    for line, text in [(2, f"{row}\nB,20\n"), (3, f"B,20\n{row}\n")]:
        table = kiln.put("a.csv", f"name,amount\n{text}")
        assert f"line {line}" in kiln.refuses("sum", table, "--column", column)


def test_long_leading_text(kiln):
    """A quadratic reader would not finish."""
    text = "# remark 1\n" * 100_000 + 'a "title\n' * 100_000 + "name,amount\nA,5\n"
    assert kiln("sum", kiln.put("a.csv", text), "--column", "amount") == "5\n"


def test_integers_are_exact(kiln):
    assert kiln("sum", "-", input="4000000001\n16777217\n") == "4016777218\n"


def test_tables(kiln):
    kiln("buffer", "put", "table", kiln.put("a.tsv", "x\ty\n1\t2\n3\t4\n"))
    np.testing.assert_array_equal(kiln.array("buffer", "get", "table"), [[1, 2], [3, 4]])
    assert "line 2" in kiln.refuses("matmul", kiln.put("b.txt", "1 2\n3\n"), "a.tsv", "-o", "-")
