"""A job that the driver has killed is never a success. A layer of ours plays the driver."""

import json
import os
from contextlib import closing
from pathlib import Path

import pytest
from harness import BUILD, Command
from protocol import ADD, FAULTED, QUARANTINED, create, dispatch, glsl, read, refused, span, words
from wire import INFO, KERNEL, Wire

FATAL_GROUPS = 666
LAYER = {
    "name": "VK_LAYER_KILN_driver_reset",
    "type": "GLOBAL",
    "library_path": str(BUILD / "tests" / "libdriver_reset.so"),
    "api_version": "1.3.0",
    "implementation_version": "1",
    "description": "Kills a job as a driver does",
}


def play_driver(driver, tmp_path, monkeypatch):
    manifest = {"file_format_version": "1.1.0", "layer": LAYER}
    (tmp_path / "layer.json").write_text(json.dumps(manifest))
    others = os.environ.get("VK_LAYER_PATH", "/usr/share/vulkan/explicit_layer.d")
    monkeypatch.setenv("VK_LAYER_PATH", f"{tmp_path}:{others}")
    monkeypatch.setenv("VK_INSTANCE_LAYERS", LAYER["name"])
    monkeypatch.setenv("KILN_TEST_DRIVER", driver)


def add_one(daemon, source, groups):
    with closing(Wire(daemon.socket)) as wire:
        create(wire, 1, 16 * groups)
        wire.call(KERNEL, glsl(2, source))
        return wire.job(dispatch(2, values=span(1), amount=1, **{"@groups": [groups]}), read(1))


@pytest.mark.usefixtures("on_cpu")
@pytest.mark.parametrize("driver", ["amd", "intel"])
def test_a_killed_job_fails_and_only_its_kernel_is_blamed(start, tmp_path, monkeypatch, driver):
    play_driver(driver, tmp_path, monkeypatch)
    daemon, guilty = start(), ADD.replace("GAIN = 1", "GAIN = 2")
    for _ in range(2):
        with refused(FAULTED, naming="lost"):
            add_one(daemon, guilty, FATAL_GROUPS)
        assert add_one(daemon, ADD, 1) == [words(1, 1, 1, 1)]
    with closing(Wire(daemon.socket)) as wire:
        assert wire.call(INFO, {})["restarts"] == 2
        with refused(QUARANTINED):
            wire.call(KERNEL, glsl(1, guilty))


@pytest.mark.usefixtures("on_cpu")
def test_a_device_that_is_passed_over_is_named(start, tmp_path, monkeypatch):
    play_driver("old", tmp_path, monkeypatch)
    lavapipe = next(Path("/usr/share/vulkan/icd.d").glob("lvp_icd*.json"))
    (tmp_path / "again.json").write_text(lavapipe.read_text())
    monkeypatch.setenv("VK_ICD_FILENAMES", f"{lavapipe}:{tmp_path / 'again.json'}")
    kiln = Command(start(), tmp_path)
    assert "lacks Vulkan 1.3" in kiln("info")
    assert "which lacks Vulkan 1.3" in kiln.daemon.log()
    device = kiln.info()["device"]
    assert device["passed_over"] == f"{device['name']} lacks Vulkan 1.3"
