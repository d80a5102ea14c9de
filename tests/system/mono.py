"""Compiles and runs C# programs against Kiln's assemblies."""

import json
import shutil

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

    def run_under_dotnet(self, program, *words, **options):
        framework = {"name": "Microsoft.NETCore.App", "version": "6.0.0"}
        settings = {"runtimeOptions": {"framework": framework, "rollForward": "LatestMajor"}}
        program.with_suffix(".runtimeconfig.json").write_text(json.dumps(settings))
        for assembly in ASSEMBLIES.glob("*.dll"):
            shutil.copy(assembly, self.folder)
        return run("dotnet", program, *words, **self.variables, **options)
