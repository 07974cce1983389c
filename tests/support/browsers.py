"""Firefox and WebKit, as Debian packs them, driven by Selenium."""

import os
import shutil
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver
from selenium.common.exceptions import (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    StaleElementReferenceException,
    TimeoutException,
)
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from descentlab.server.app import FRONTEND
from tests.support.server import PATIENCE, Server

WINDOW = (1400, 1000)
_NOT_YET = (
    ElementClickInterceptedException,
    ElementNotInteractableException,
    StaleElementReferenceException,
)
_TAKE_ERRORS = """
const errors = JSON.parse(sessionStorage.errors ?? "[]");
sessionStorage.removeItem("errors");
return errors;
"""
# A canvas is blank if all its pixels are the same, and a chart if it has drawn no data.
_PICTURES = """
const shown = (selector) =>
  [...document.querySelectorAll(selector)].filter((one) => one.checkVisibility());
const isBlank = (canvas) => {
  const { data } = canvas.getContext("2d").getImageData(0, 0, canvas.width, canvas.height);
  return new Uint32Array(data.buffer).every((pixel, _, all) => pixel === all[0]);
};
const name = (one) => one.closest("[aria-label]").ariaLabel;
const [canvases, charts] = [shown("canvas"), shown(".chart")];
const blank = [
  ...canvases.filter((canvas) => !canvas.width || !canvas.height || isBlank(canvas)),
  ...charts.filter((chart) => !chart.querySelector(".cartesianlayer .overplot :is(path, image)")),
];
return { count: canvases.length + charts.length, blank: blank.map(name) };
"""


def recording_server(folder, **options):
    """A server whose pages record their errors, since WebKit's driver does not pass them on."""
    pages = shutil.copytree(FRONTEND, folder / "frontend")
    first = pages / "js" / "lib" / "browser-check.js"
    first.write_bytes(
        Path(__file__).with_name("record-errors.js").read_bytes() + first.read_bytes()
    )
    program = (
        "import pathlib, descentlab.cli, descentlab.server.app as app; "
        f"app.FRONTEND = pathlib.Path({str(pages)!r}); descentlab.cli.main()"
    )
    return Server(folder / "data", program=("-c", program), **options)


class Browser:
    """A user's steps on a `recording_server`. Each waits until it can be taken."""

    def __init__(self, driver):
        self.driver = driver
        driver.set_window_size(*WINDOW)

    def take_errors(self):
        """The script errors since the last call."""
        return self.run(_TAKE_ERRORS)

    def until(self, condition, what):
        """The first true value of `condition()`. A script error ends the wait."""

        def met(_):
            errors = self.take_errors()
            assert not errors, errors
            return condition()

        return WebDriverWait(self.driver, PATIENCE, 0.1, _NOT_YET).until(met, f"no {what}")

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def open(self, url):
        self.driver.get(url)

    def find(self, selector, text=""):
        """The first visible match whose text or label has the pattern `text`."""
        script = """return [...document.querySelectorAll(arguments[0])].find((one) =>
            one.checkVisibility() && RegExp(arguments[1]).test(one.ariaLabel ?? one.textContent))"""
        return self.until(lambda: self.run(script, selector, text), f"{selector} {text}")

    def press(self, name):
        def pressed():
            self.find(":is(button, a):not(:disabled, [inert] *)", f"^{name}$").click()
            return True

        self.until(pressed, f"way to press {name}")

    def choose_file(self, path):
        chooser = self.until(
            lambda: self.driver.find_element(By.CSS_SELECTOR, "input[type=file]"), "file chooser"
        )
        chooser.send_keys(str(path))

    def pictures(self):
        """The `count` of canvases and charts on show, and the names of those that are `blank`."""
        return self.run(_PICTURES)

    def expect_pictures(self):
        """Wait until there are pictures, and none is blank."""
        try:
            self.until(lambda: (seen := self.pictures())["count"] and not seen["blank"], "pictures")
        except TimeoutException:
            pytest.fail(f"Pictures are missing or blank: {self.pictures()}")


def _program(*names):
    found = next(filter(None, map(shutil.which, names)), None)
    return found or pytest.skip(f"{names[0]} is not installed: see .ci/browsers")


@contextmanager
def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = _program("firefox-esr", "firefox")
    options.add_argument("-headless")
    with webdriver.Firefox(options, webdriver.FirefoxService(_program("geckodriver"))) as driver:
        yield Browser(driver)


@contextmanager
def _display():
    """The name of a screen in memory, since WebKit has no headless mode."""
    size = "x".join(map(str, WINDOW))
    command = [_program("Xvfb"), "-displayfd", "1", "-screen", "0", f"{size}x24"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as screen:
        try:
            yield f":{int(screen.stdout.readline())}"
        finally:
            screen.terminate()


@contextmanager
def webkit():
    program = _program("WebKitWebDriver")
    options = webdriver.WebKitGTKOptions()
    options.binary_location = _program(
        "MiniBrowser", *map(str, Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser"))
    )
    options.add_argument("--automation")
    with _display() as display:
        env = os.environ | {"DISPLAY": display, "GDK_BACKEND": "x11"}
        service = webdriver.WebKitGTKService(program, env=env)
        with webdriver.WebKitGTK(options, service) as driver:
            yield Browser(driver)
