"""Runs programs other than kiln, with more variables in their environment."""

import os
import subprocess

from harness import BUILD

SQUARES = [str(n * n) for n in range(1, 9)]  # what client/examples/first.c prints


def attempt(*command, cwd=None, **variables):
    environment = {**os.environ, **{name: str(value) for name, value in variables.items()}}
    options = {"capture_output": True, "text": True, "errors": "replace", "timeout": 300}
    return subprocess.run(command, cwd=cwd, env=environment, check=False, **options)


def run(*command, **options):
    done = attempt(*command, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def sanitizer_flags():
    sanitized = "KILN_SANITIZE:BOOL=ON" in (BUILD / "CMakeCache.txt").read_text()
    return ["-fsanitize=address,undefined"] if sanitized else []
