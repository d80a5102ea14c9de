"""The check of the source's structure, which `./dev lint` runs."""

import subprocess
import sys
from pathlib import Path

import pytest

CHECK = Path(__file__).parents[2] / "layers.py"

SOUND = {"server/base/list.h": "", "server/job/job.c": '#include "server/base/list.h"\n'}


def check(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    command = [sys.executable, CHECK]
    return subprocess.run(command, cwd=folder, capture_output=True, text=True, check=False)


def test_an_include_of_an_earlier_layer_passes(tmp_path):
    assert check(tmp_path, SOUND).returncode == 0


@pytest.mark.parametrize(
    ("files", "fault"),
    [
        ({"server/ops/sum.c": '#include "server/net/connection.h"\n'}, "not in its layer"),
        ({"client/lib/base/x.c": '#include "server/base/list.h"\n'}, "not in its layer"),
        ({"server/job/x.c": "#include <vulkan/vulkan.h>\n"}, "only server/gpu"),
        ({"server/heap/x.c": ""}, "not among the layers"),
        ({f"server/job/{i}.c": "" for i in range(25)}, "has 26 sources"),
        (
            {
                "server/job/a.c": '#include "server/job/b.h"\n',
                "server/job/b.c": '#include "server/job/a.h"\n',
            },
            "include each other",
        ),
    ],
)
def test_faults_are_named(tmp_path, files, fault):
    result = check(tmp_path, SOUND | files)
    assert result.returncode == 1
    assert fault in result.stderr
