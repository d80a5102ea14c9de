"""Compiles and runs C# programs against Kiln's assemblies."""

from harness import ROOT
from programs import run

ASSEMBLIES = ROOT / "build" / "dotnet"


class Mono:
    def __init__(self, folder):
        run(ROOT / "client" / "dotnet" / "build.sh", ASSEMBLIES)
        self.folder = folder
        # Mono cannot load a sanitized library, and the Python package has a plain one.
        (folder / "libkiln.so.1").symlink_to(ROOT / "client" / "python" / "kiln" / "libkiln.so")
        self.variables = {"MONO_PATH": ASSEMBLIES, "LD_LIBRARY_PATH": folder}

    def compile(self, name, *sources):
        references = [f"-reference:{assembly}" for assembly in ASSEMBLIES.glob("*.dll")]
        run("mcs", "-warnaserror", "-debug", f"-out:{self.folder / name}", *references, *sources)
        return self.folder / name

    def run(self, *command, **options):
        return run("mono", "--debug", *command, **self.variables, **options)
