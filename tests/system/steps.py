"""Short ways to make objects and steps on a Wire. An object is its whole range: {"id": n}."""

import itertools

import numpy as np
from protocol import read, write
from wire import BUFFER, KERNEL, PREPARE

ids = itertools.count(1)


def allocate(wire, data=None, **request):
    """Makes a buffer or a texture, which holds the array `data` if that is given."""
    made = {"id": next(ids)}
    if "texture" not in request and "size" not in request:
        request["size"] = data.nbytes
    wire.call(BUFFER, {**made, **request})
    if data is not None:
        wire.job(write(made), bulk=data.tobytes())
    return made


def fetch(wire, source, dtype, *steps):
    """Runs the steps, then reads `source` as a flat array."""
    return np.frombuffer(wire.job(*steps, read(source))[-1], dtype)


def prepare(wire, *steps):
    number = next(ids)
    wire.call(PREPARE, {"id": number, "steps": steps})
    return number


class Kernel:
    def __init__(self, wire, source, language="glsl"):
        self.id = next(ids)
        text = "#version 450\n" + source if language == "glsl" else source
        if language == "hlsl":
            text = "#pragma kernel Main\n" + text
        files = [{"name": f"test.{language}", "text": text}]
        self.interface = wire.call(KERNEL, {"id": self.id, "language": language, "files": files})
        self.resources = {item["name"]: item for item in self.interface["resources"]}

    def __call__(self, *threads, indirect=None, **args):
        """Gives the step that dispatches it."""
        size = {"@indirect": indirect} if indirect else {"@threads": threads or [1]}
        return {"op": "dispatch", "kernel": self.id, "args": {**args, **size}}
