"""The page of `kiln view`, in a real browser."""

import shutil

import numpy as np
import pytest
from harness import eventually
from viewer import COUNTER, put_counter, view

webdriver = pytest.importorskip("selenium.webdriver")
pytestmark = pytest.mark.skipif(not shutil.which("chromedriver"), reason="there is no Chromium")

FLAGS = """--headless=new --no-sandbox --disable-gpu --disable-dev-shm-usage --no-proxy-server
           --disable-background-networking --disable-component-update --window-size=1200,800"""


class Page:
    def __init__(self, browser):
        self.browser = browser

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def evaluate(self, selector, expression):
        script = f"const it = document.querySelector(arguments[0]); return it && {expression}"
        return self.browser.execute_script(script, selector)

    def wait_for(self, selector, words):
        eventually(
            lambda: words in " ".join((self.evaluate(selector, "it.innerText") or "").split())
        )

    def click(self, words):
        self.browser.find_element("xpath", f"//button[starts-with(., '{words}')]").click()

    def pixels(self):
        data = "it.getContext('2d').getImageData(0, 0, it.width, it.height).data"
        return self.evaluate("canvas", f"[...{data}.subarray(0, 64)]")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    for flag in FLAGS.split():
        options.add_argument(flag)
    service = webdriver.chrome.service.Service(shutil.which("chromedriver"))
    with webdriver.Chrome(service=service, options=options) as driver:
        yield driver


@pytest.fixture
def page(browser):
    yield Page(browser)
    browser.get("about:blank")
    errors = [line for line in browser.get_log("browser") if line["level"] == "SEVERE"]
    assert all(line["source"] == "network" for line in errors)  # from after the server's end


def test_a_job_is_stepped_probed_tuned_and_mended(kiln, page):
    with view(kiln, put_counter(kiln), "--paused") as viewer:
        page.browser.get(viewer.url)
        page.wait_for("#sources", "Before")
        field = page.find("input[type=text][aria-label=gain]")
        field.send_keys(webdriver.Keys.BACKSPACE, "10", webdriver.Keys.ENTER)
        page.click("Step")
        eventually(lambda: page.pixels()[0:16:4] == [64, 128, 191, 255])

        # The picture is flipped, so its row 1 is on top.
        pointer = webdriver.ActionChains(page.browser)
        pointer.move_to_element_with_offset(page.find("#stage"), 20, -20).perform()
        page.wait_for("#readout", "(2, 1) r 30 g 1 b 0 a 1")

        page.click("Before")
        page.wait_for("table", "0 10 1 20 2 30 3 40")
        kiln.put("counter.compute", COUNTER.replace("+ unset;", "+ mistake; // <img src=x>"))
        page.wait_for(".at-fault", "7 After[i] = Before[i]")
        page.wait_for(".at-fault", "<img src=x>")
        page.click("Play")
        page.wait_for("#rate", "fps")
    page.wait_for("#notice", "has stopped")


def test_the_mouse_turns_a_cloud(kiln, page):
    cloud = np.random.default_rng(1).random((50, 3), "f4")
    with view(kiln, kiln.put("cloud.npy", cloud)) as viewer:
        page.browser.get(viewer.url)
        eventually(lambda: page.evaluate(".orbit", "it.width > 300"))
        before = page.evaluate(".orbit", "it.toDataURL()")
        pointer = webdriver.ActionChains(page.browser)
        pointer.drag_and_drop_by_offset(page.find(".orbit"), 80, 0).perform()
        eventually(lambda: page.evaluate(".orbit", "it.toDataURL()") != before)
        pointer.double_click().perform()
        eventually(lambda: page.evaluate(".orbit", "it.toDataURL()") == before)
