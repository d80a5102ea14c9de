"""Follows the manual as a reader would. docs/development.md says how examples are marked."""

import grp
import os
import re
import shutil
import signal
import subprocess
import sys

import pytest
from harness import BUILD, COMPLAINT, ROOT
from manual import PAGES, anchors, blocks, links
from network import free_port
from programs import sanitizer_flags

# These two are followed by the tests of the Python package.
FOLLOWED = [page for page in PAGES if page.name not in ("python.md", "scaling.md")]

# Declares what the manual's C takes for granted. It fails if any call did, or if nothing happened.
PROGRAM = """
#include <kiln/kiln.h>
#include <stdio.h>

static int shown;

static void show(void *user, uint64_t frame, const kiln_result *result)
{
    shown += result->status == KILN_OK;
}

int main(void)
{
    kiln_client *client;
    kiln_buffer *frame, *positions, *hits, *texture = NULL;
    uint32_t count;
    kiln_connect(NULL, &client);
    kiln_buffer_create(client, &KILN_DESC(kiln_buffer_desc, .size = 640 * 480 * 2), &frame);
    kiln_buffer_create(client, &KILN_DESC(kiln_buffer_desc, .size = 640 * 480 * 12), &positions);
    kiln_buffer_create(client, &KILN_DESC(kiln_buffer_desc, .size = 256), &hits);
    kiln_job *job = kiln_job_create(client);
    kiln_step *step = kiln_job_builtin(job, "wave");
    kiln_step_bind(step, "positions", hits);
    kiln_step_set_number(step, "resolution", 2);
    {
        EXAMPLE
    }
    bool failed = *kiln_message(client) || (!shown && kiln_job_run(job));
    puts(kiln_message(client));
    kiln_close(client);
    return failed;
}
"""

# For each <!-- part of: NAME -->, the job file that completes it and the files that it names.
SURROUNDINGS = {
    "shader": {
        "job.json": '{"shaders": {"blur": EXAMPLE}, "steps": [{"run": "blur", "groups": [1]}]}',
        "lib/weights.glsl": "const int taps = RADIUS * FAST;",
        "blur.comp": """#version 450
            #include "weights.glsl"
            layout(constant_id = 0) const int TILE = 1;
            layout(local_size_x = taps) in;
            shared float tile[TILE];
            void main() { tile[0] = 1; }""",
    },
    "steps": {
        "job.json": """{
            "shaders": {"sim": "sim.compute"},
            "resources": {"Live": {"count": 8, "counter": 2}, "Arguments": {"values": [0, 1, 1]}},
            "steps": [EXAMPLE]}""",
        "sim.compute": """AppendStructuredBuffer<uint> Live;
            [numthreads(1, 1, 1)] void Move() { Live.Append(1); }""",
    },
}


class Reader:
    """Has a checkout, a build and a daemon, and no input files."""

    def __init__(self, daemon, start, folder):
        self.start, self.folder = start, folder
        shutil.copytree(ROOT / "examples", folder / "examples")
        (folder / "build").symlink_to(BUILD)
        variables = {
            "PATH": f"{BUILD}/bin:{os.environ['PATH']}",
            "PYTHONPATH": f"{ROOT}/client/python",
            "KILN_ADDR": daemon.address,
        }
        self.options = {
            "cwd": folder,
            "env": {**os.environ, **variables},
            "stdin": subprocess.DEVNULL,
            "text": True,
        }

    def run(self, *command):
        done = subprocess.run(
            command, capture_output=True, check=False, timeout=600, **self.options
        )
        assert done.returncode == 0, done.stdout + done.stderr
        assert not COMPLAINT.search(done.stderr), done.stderr
        return done.stdout

    def save(self, name, text):
        path = self.folder / name
        path.parent.mkdir(exist_ok=True)
        path.write_text(text)
        return path

    def interrupt(self, command):
        """Presses Ctrl-C at the command's first line of output, which must not be an error."""
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        script = f"exec timeout --foreground 600 {command}"
        with subprocess.Popen(["bash", "-c", script], **pipes, **self.options) as process:
            first = process.stdout.readline()
            process.send_signal(signal.SIGINT)
            output = first + process.stdout.read()
        assert process.returncode in (0, -signal.SIGINT), output
        assert re.match(r"\d+$|kiln: done;", first), output

    def follow_shell(self, block):
        lines = block.code.replace("\\\n", "").splitlines()
        endless = [line for line in lines if line.endswith("# until Ctrl-C")]
        script = "\n".join(line for line in lines if line not in endless)
        output = " ".join(self.run("bash", "-euo", "pipefail", "-c", script).split())
        for promised in re.findall(r"# prints (.*)", script):
            assert f" {promised} " in f" {output} "
        for command in endless:
            self.interrupt(command)

    def follow_job(self, block):
        name = block.remark("part of")
        for path, text in (SURROUNDINGS[name] if name else {"job.json": "EXAMPLE"}).items():
            self.save(path, text.replace("EXAMPLE", block.code))
        self.run("kiln", "job", "job.json")

    def compile(self, block):
        flags = [f"-I{ROOT}/client/include", f"-L{BUILD}/lib", f"-Wl,-rpath,{BUILD}/lib"]
        source = self.save("example.c", PROGRAM.replace("EXAMPLE", block.code))
        self.run(
            "cc",
            "-std=c11",
            "-Werror",
            source,
            *sanitizer_flags(),
            *flags,
            "-lkiln",
            "-o",
            "example",
        )

    def follow_c(self, block):
        self.compile(block)
        self.run("./example")

    def follow_python(self, block):
        self.run(sys.executable, "-c", block.code)

    def follow_settings(self, block):
        """Flags replace the file's addresses, and what it assumes of the machine."""
        flags = ["--config", self.save("kilnd.conf", block.code), "--device", "auto"]
        flags += ["--metrics", f"127.0.0.1:{free_port()}"]
        flags += ["--socket-group", grp.getgrgid(os.getgid()).gr_name]
        self.run("kiln", "--connect", self.start(*flags).address, "info")

    def follow_usage(self, block):
        for synopsis in re.split(r"^kiln ", block.code, flags=re.MULTILINE)[1:]:
            for command in re.match(r"[a-z| ]*", synopsis)[0].split("|"):
                described = self.run("kiln", *command.split(), "--help")
                option = r"(?<![\w-])--?[A-Za-z][\w-]*"
                assert set(re.findall(option, synopsis)) <= set(re.findall(option, described))

    def check_syntax(self, block):
        if block.language == "sh":
            self.run("bash", "-n", "-c", block.code)
        elif block.language == "c":
            self.compile(block)

    def follow(self, block, later):
        ways = {
            "sh": self.follow_shell,
            "json": self.follow_job,
            "c": self.follow_c,
            "python": self.follow_python,
            "ini": self.follow_settings,
            "usage": self.follow_usage,
        }
        if block.remark("not run"):
            self.check_syntax(block)
        elif name := block.file_name():
            commands = [other.code for other in later if not other.remark("not run")]
            assert any(name in code for code in commands), f"no later example uses {name}"
            self.save(name, block.code)
        elif block.language != "text":
            assert block.language in ways, "name its file, or add <!-- not run: REASON -->"
            ways[block.language](block)


def name_of(page):
    return page.name


@pytest.mark.parametrize("page", [page for page in FOLLOWED if any(blocks(page))], ids=name_of)
def test_examples_work_as_printed(page, daemon, start, tmp_path):
    reader, examples = Reader(daemon, start, tmp_path), list(blocks(page))
    for index, block in enumerate(examples):
        print(f"{block.place}\n{block.code}")
        reader.follow(block, examples[index + 1 :])


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_links_lead_somewhere(page):
    broken = [
        f"{path}#{anchor}"
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert not broken


@pytest.mark.parametrize("page", PAGES, ids=name_of)
def test_the_functions_that_are_named_exist(page):
    header = (ROOT / "client/include/kiln/kiln.h").read_text()
    metrics = "".join(path.read_text() for path in (ROOT / "server").rglob("*metrics*.[ch]"))
    named = set(re.findall(r"`(kiln_\w+)(?:\([^`]*)?`", page.read_text()))
    missing = named - {"kiln_noun_verb", *re.findall(r"\bkiln_\w+", header)}
    assert not {name for name in missing if name.removeprefix("kiln_") not in metrics}


def test_readme_lists_every_page():
    readme, *others = PAGES
    assert set(others) <= {path for path, _ in links(readme)}
