"""Makes SPIR-V with the tools that users have."""

import shutil
import subprocess

import pytest


def tool(name, *words, source):
    if not shutil.which(name):
        pytest.skip(f"{name} is not installed")
    command = [name, *words, "-o", "-", "-"]
    return subprocess.run(command, input=source.encode(), capture_output=True, check=True).stdout


def glslc(source, *flags, stage="comp"):
    return tool("glslc", f"-fshader-stage={stage}", *flags, source=source)


def assemble(source):
    return tool("spirv-as", "--target-env", "vulkan1.1", source=source)
