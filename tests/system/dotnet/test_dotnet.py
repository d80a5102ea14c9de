"""Runs the C# tests of this folder, and the example, under Mono."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest
from harness import ROOT, Command
from mono import Mono
from network import free_port

HERE = Path(__file__).parent
SUITES = sorted(HERE.glob("*Tests.cs"))


@pytest.fixture(scope="module")
def mono(tmp_path_factory):
    return Mono(tmp_path_factory.mktemp("mono"))


@pytest.fixture(scope="module")
def tests(mono):
    return mono.compile("Tests.exe", *HERE.glob("*.cs"))


@pytest.mark.parametrize("suite", SUITES, ids=lambda path: path.stem)
def test_suite(suite, mono, tests, daemon, start, tmp_path):
    shutil.copytree(HERE / "Assets", tmp_path / "Assets")
    variables = {"KILN_ADDR": daemon.address}
    if "TCP_ADDR" in suite.read_text():
        variables["TCP_ADDR"] = f"tcp:127.0.0.1:{free_port()}"
        remote = Command(start("--listen", variables["TCP_ADDR"]), tmp_path)
        remote.put("token", remote("token", "new", "test"))
    output = mono.run(tests, suite.stem, cwd=tmp_path, **variables)
    expected = re.findall(r"public static void (\w+)", suite.read_text())
    assert sorted(re.findall(r"^passed (\w+)", output, re.MULTILINE)) == sorted(expected)


@pytest.mark.skipif(not shutil.which("dotnet"), reason="there is no .NET")
@pytest.mark.parametrize("suite", ["ComputeTests", "MathTests", "SceneTests", "TextureTests"])
def test_monos_assemblies_run_under_dotnet(suite, mono, tests, daemon):
    assert "passed" in mono.run_under_dotnet(tests, suite, cwd=HERE, KILN_ADDR=daemon.address)


def test_example_follows_the_formula(mono, daemon):
    example = mono.compile("Example.exe", *(ROOT / "examples" / "unity").glob("*.cs"))
    output = mono.run(example, cwd=ROOT, KILN_ADDR=daemon.address)
    printed = np.array(re.findall(r"at (\S+) s the crest is (\S+) high", output), float)
    assert len(printed) == 3
    x, z = np.meshgrid(*[(np.arange(64) - 31.5) * 0.1] * 2)
    radius = np.hypot(x - 1.5, z + 1)
    for time, crest in printed:
        ring = np.sin(2 * np.pi * np.maximum(2.5 * time - radius, 0) / 0.8)
        heights = 0.3 * np.sin(x + time) * np.cos(z + time) + 0.25 * ring * np.exp(-0.35 * radius)
        assert crest == pytest.approx(heights.max(), abs=2e-3)
