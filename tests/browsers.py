"""Chromium and Firefox, headless and kept off the network, for the tests of pages."""

import os
import shutil
import time
from contextlib import contextmanager

import pytest

PROGRAMS = {"chromium": (["chromium"], "chromedriver"), "firefox": (["firefox-esr", "firefox"], "geckodriver")}
CHROMIUM_FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
FIREFOX_PREFERENCES = {
    "network.dns.disabled": True,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "browser.download.folderList": 2,
    "browser.download.alwaysOpenPanel": False,
}
ENTER_TEXT = """
arguments[0].focus();
arguments[0].value = arguments[1];
for (const kind of ["input", "change"]) arguments[0].dispatchEvent(new Event(kind, { bubbles: true }));
"""  # ChromeDriver's own way to choose leaves out the input event that a student's choice has.


@contextmanager
def started(name, downloads):
    """A Selenium driver that saves files into `downloads`. With no browser or driver, the test is skipped."""
    webdriver = pytest.importorskip("selenium.webdriver", reason='selenium, of the extra "integration", is absent')
    programs, driver_name = PROGRAMS[name]
    program, driver_path = next(filter(None, map(shutil.which, programs)), None), shutil.which(driver_name)
    if not (program and driver_path):
        pytest.skip(f"{programs[0]} and {driver_name} are not both installed")
    if name == "chromium":
        options, service, launch = webdriver.ChromeOptions(), webdriver.ChromeService, webdriver.Chrome
        is_root = hasattr(os, "geteuid") and os.geteuid() == 0
        for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * is_root:
            options.add_argument(flag)
        options.add_experimental_option("prefs", {"download.default_directory": str(downloads)})
    else:
        options, service, launch = webdriver.FirefoxOptions(), webdriver.FirefoxService, webdriver.Firefox
        options.add_argument("--headless")
        own = {"browser.download.dir": str(downloads)}
        for preference, value in (FIREFOX_PREFERENCES | own).items():
            options.set_preference(preference, value)
    options.binary_location, options.enable_bidi, options.unhandled_prompt_behavior = program, True, "ignore"
    with launch(options=options, service=service(driver_path)) as driver:
        yield driver


def resize(driver, width, height):
    """Set the page's own size, which can be smaller than any window."""
    size = {"width": width, "height": height}
    driver.browsing_context.set_viewport(context=driver.current_window_handle, viewport=size)


class Tab:
    """What a student can do and see."""

    def __init__(self, driver, folder):
        self.driver, self.folder, self.run = driver, folder, driver.execute_script

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        return self.driver.find_element("css selector", selector)

    def box(self, label):
        (found,) = self.all(f'[aria-label="{label}"]')
        return found

    def value(self, label):
        return self.box(label).get_property("value")

    def enter(self, box, text):
        """Paste this text into a box, or choose it from a list."""
        self.run(ENTER_TEXT, box, text)

    def press(self, *keys):
        pytest.importorskip("selenium.webdriver").ActionChains(self.driver).send_keys(*keys).perform()

    def focused(self):
        return self.run("return document.activeElement.ariaLabel")

    def text(self, selector="body"):
        """What can be read in the last such element that is shown."""
        script = "return [...document.querySelectorAll(arguments[0])].findLast((e) => e.checkVisibility())?.innerText"
        return " ".join((self.run(script, selector) or "").split())

    def wait_for(self, condition):
        deadline = time.monotonic() + 30
        while not (result := condition()):
            assert time.monotonic() < deadline, self.text()
            time.sleep(0.05)
        return result

    def downloaded(self, name):
        """The file of this name in the tab's folder, once the browser has finished writing it."""
        file, unfinished = self.folder / name, ("*.part", "*.crdownload", ".*")
        self.wait_for(
            lambda: file.exists() and file.stat().st_size and not any(any(self.folder.glob(one)) for one in unfinished)
        )
        return file
