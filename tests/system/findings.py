"""Compares what the sanitizer finds in a kernel with the marks in its source.

A line that ends in `//! KIND...` must have findings of just those kinds.
"""

import kiln
import numpy as np


def load(gpu, source, **options):
    return gpu.kernel(
        "k.comp" if source.startswith("#version") else "k.compute", source=source, **options
    )


def check(gpu, source, /, groups=2, **arguments):
    """Compares the findings with the marks, and gives them by a word of their line."""
    report = load(gpu, source).submit(arguments, groups=groups).report
    lines = source.split("\n")
    marked = {
        (number, kind)
        for number, line in enumerate(lines, 1)
        for kind in line.partition("//!")[2].split()
    }
    found = [(finding.line, finding.kind) for finding in report.findings]
    assert sorted(found) == sorted(marked), "\n".join(map(str, report.findings))
    assert not report.notes
    return lambda word: next(one for one in report.findings if word in lines[one.line - 1])


def is_sound(gpu, source, groups=2, **arguments):
    """No finding, and the same values as without the sanitizer."""
    plain = load(gpu, source, sanitize=False)(arguments, groups=groups)
    future = load(gpu, source).submit(arguments, groups=groups)
    checked = future.result()
    assert plain and future.report == kiln.Report()
    for name, values in plain.items():
        np.testing.assert_array_equal(checked[name], values)
