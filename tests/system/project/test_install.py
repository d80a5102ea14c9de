"""What `cmake --install` leaves: programs, units, man pages and completions."""

import gzip
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import harness
import numpy as np
import pytest
from harness import BUILD, KILN, KILND, ROOT, Command, Daemon

SERVICES = ["kilnd.service", "kilnd@0.service"]
HLSL = """#pragma kernel Twice
RWStructuredBuffer<float> v;
[numthreads(8, 1, 1)] void Twice(uint3 id : SV_DispatchThreadID) { v[id.x] *= 2; }
"""


def run(*command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    done = subprocess.run(
        command, cwd=cwd, env=environment, capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def install(prefix, *options, **variables):
    run("cmake", "--install", BUILD, "--prefix", prefix, *options, **variables)


@pytest.fixture(scope="module")
def prefix(tmp_path_factory):
    folder = tmp_path_factory.mktemp("install") / "my kiln"
    install(folder)
    yield folder
    shutil.rmtree(folder)


def test_installed_programs_run_depth_and_hlsl(prefix, tmp_path, monkeypatch):
    monkeypatch.setattr(harness, "KILN", prefix / "bin" / "kiln")
    monkeypatch.setattr(harness, "KILND", prefix / "bin" / "kilnd")
    depth = np.random.default_rng(1).random((4, 8), "f4")
    with tempfile.TemporaryDirectory() as folder:
        daemon = Daemon(folder, "--config", prefix / "etc/kiln/kilnd.conf")
        try:
            kiln = Command(daemon, tmp_path)
            grid = kiln.array("depth", kiln.put("d.npy", depth), "--offset", 1)
            kiln.put("v.npy", depth[0])
            shader = kiln.put("twice.compute", HLSL)
            kiln("run", shader, "--groups", 1, "--in", "v=v.npy", "--out", "v=twice.npy")
        finally:
            daemon.stop()
    np.testing.assert_array_equal(grid[..., 2], depth)
    np.testing.assert_array_equal(kiln.take("twice.npy"), 2 * depth[0])


def test_the_c_examples_are_where_the_installed_manual_points(prefix):
    page = prefix / "share/doc/kiln/docs/library.md"
    links = re.findall(r"\]\((\.\./client/[^)#]+)", page.read_text())
    assert links
    assert [link for link in links if not (page.parent / link).exists()] == []


def test_a_wheel_from_the_source_distribution_runs_on_its_own(daemon, tmp_path):
    """pip fetches the build's tools."""
    python = tmp_path / "venv/bin/python"
    run(sys.executable, "-m", "venv", "--system-site-packages", tmp_path / "venv")
    run(python, "-m", "pip", "install", "--quiet", "build")
    run(python, "-m", "build", "--outdir", tmp_path, ROOT / "client/python")
    (wheel,) = tmp_path.glob("kiln_gpu-*.whl")
    run(python, "-m", "pip", "install", "--quiet", "--no-deps", wheel)
    program = f"import kiln; print(kiln.connect({daemon.address!r}).sum([1, 2]), kiln.__path__[0])"
    total, folder = run(python, "-I", "-c", program, cwd=tmp_path).stdout.split()
    assert total == "3"
    assert tmp_path in Path(folder).parents
    assert not re.search("sodium|msgpack", run("ldd", f"{folder}/libkiln.so").stdout)


def test_sample_settings_are_options():
    names = re.findall(r"(?m)^#([a-z-]+) =", (ROOT / "systemd/kilnd.conf").read_text())
    assert names
    assert set(names) <= set(re.findall(r"--([a-z-]+)", run(KILND, "--help").stdout))


def test_installing_again_keeps_the_settings(prefix):
    settings = prefix / "etc/kiln/kilnd.conf"
    settings.write_text("job-timeout = 5\n")
    install(prefix, "--component", "daemon")
    assert settings.read_text() == "job-timeout = 5\n"


@pytest.mark.parametrize("unit", [*SERVICES, "kilnd.socket", "kilnd@0.socket"])
def test_units_verify(prefix, unit):
    path = prefix / "lib/systemd/system" / unit
    done = run("systemd-analyze", "verify", path, MANPATH=prefix / "share/man")
    assert "kiln" not in done.stdout + done.stderr


@pytest.mark.parametrize("unit", SERVICES)
def test_services_are_hardened_and_name_the_prefix(prefix, unit):
    folder = prefix / "lib/systemd/system"
    report = run("systemd-analyze", "security", "--offline=true", folder / unit).stdout
    assert float(re.search(r"exposure level for \S+ ([\d.]+)", report)[1]) <= 3.0
    text = (folder / unit.replace("@0", "@")).read_text()
    assert f'ExecStart="{prefix}/bin/kilnd"' in text
    assert f"{prefix}/etc/kiln/kilnd.conf" in text


def test_user_is_made_where_the_gpu_groups_are_missing(prefix, tmp_path):
    (tmp_path / "etc").mkdir()
    run("systemd-sysusers", "--root", tmp_path, prefix / "lib/sysusers.d/kiln.conf")
    groups = (tmp_path / "etc/group").read_text()
    assert sorted(re.findall(r"(?m)^(\w+):x:\d+:kiln$", groups)) == ["render", "video"]
    assert (tmp_path / "etc/passwd").read_text().startswith("kiln:")


def manual(prefix, name):
    page = gzip.decompress(next(prefix.glob(f"share/man/*/{name}.?.gz")).read_bytes())
    command = ["groff", "-man", "-ww", "-Tascii", "-P-cbou"]
    done = subprocess.run(command, input=page.decode(), capture_output=True, text=True, check=True)
    assert not done.stderr
    return done.stdout


def commands(*words):
    yield words
    listing = re.search(r"(?s)\nCommands.*?\n\n", run(KILN, *words, "--help").stdout)
    for name in re.findall(r"\n  (\S+)", listing[0] if listing else ""):
        yield from commands(*words, name)


def test_man_pages_hold_all_of_the_help(prefix):
    pages = {"-".join(["kiln", *words]): [KILN, *words] for words in commands()}
    assert "kiln-buffer-put" in pages
    for name, command in (pages | {"kilnd": [KILND]}).items():
        labels = r"(?im)^(usage:|commands.*|options:|example:)"
        words = re.sub(labels, "", run(*command, "--help").stdout).split()
        assert set(words) <= set(manual(prefix, name).split()), name


def test_library_page_holds_every_name(prefix):
    names = re.findall(r"\bkiln_\w+", (prefix / "include/kiln/kiln.h").read_text())
    assert set(names) == set(re.findall(r"\bkiln_\w+", manual(prefix, "libkiln")))


def completions(prefix, shell, line, folder):
    words = line.split(" ")
    quoted = shlex.join(words)
    pattern, script = {
        "bash": (
            "bash-completion/*/kiln",
            (
                f'. "$FILE"; COMP_WORDS=({quoted}); COMP_CWORD={len(words) - 1};'
                f"_kiln kiln {shlex.join([words[-1], words[-2]])};"
                f'printf "%s\\n" "${{COMPREPLY[@]}}"'
            ),
        ),
        # zsh completes only in a terminal, so its two helpers are replaced.
        "zsh": (
            "zsh/*/_kiln",
            (
                f"words=({quoted}); CURRENT=$#words; PREFIX=$words[-1]; _files() {{ }};"
                '_describe() { print -l -- ${(M)${${(P)2}%%:*}:#$PREFIX*} }; () { . "$FILE" }'
            ),
        ),
        "fish": ("fish/*/kiln.fish", f"source $FILE; complete -C {shlex.quote(line)}"),
    }[shell]
    file = next((prefix / "share").glob(pattern))
    path = f"{prefix}/bin:{os.environ['PATH']}"
    done = run(shell, "-c", script, cwd=folder, FILE=file, PATH=path, HOME=folder.parent)
    assert not done.stderr
    return [choice.split("\t")[0] for choice in done.stdout.splitlines() if choice]


@pytest.mark.parametrize("shell", ["bash", "zsh", "fish"])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("kiln holo", ["hologram"]),
        ("kiln --connect unix:x buffer pu", ["put"]),
        ("kiln depth run --intr", ["--intrinsics"]),
        ("kiln depth --outp", ["--output"]),
        ("kiln depth holo", []),
        ("kiln --connect holo", []),
    ],
)
def test_completion(prefix, tmp_path, shell, line, expected):
    assert completions(prefix, shell, line, tmp_path) == expected


def test_components_of_the_packages(tmp_path):
    """Each file is in one package, and the service's paths are the system's."""
    files = {}
    for component in ["runtime", "development", "cli", "daemon"]:
        root = tmp_path / component
        install("/usr", "--component", component, DESTDIR=root)
        files[component] = {path.relative_to(root) for path in root.rglob("*") if not path.is_dir()}
    assert len(set().union(*files.values())) == sum(map(len, files.values()))
    assert all(path.name.startswith("libkiln.so.1") for path in files["runtime"])
    assert {"kiln.h", "kiln.pc", "libkiln.so"} <= {path.name for path in files["development"]}
    assert Path("usr/bin/kiln") in files["cli"]
    if Path("/usr/share/doc/libshaderc-dev/copyright").exists():
        assert Path("usr/share/doc/kilnd/copyright.shaderc") in files["daemon"]
    conffile = (ROOT / "packaging/debian/conffiles").read_text().strip()
    assert Path(conffile).relative_to("/") in files["daemon"]
    unit = tmp_path / "daemon/usr/lib/systemd/system/kilnd.service"
    assert unit.read_text() == (ROOT / "systemd/kilnd.service").read_text()
    shutil.rmtree(tmp_path)
