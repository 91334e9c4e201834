"""Headless Chromium, for the tests of the page that `galpi explain` writes."""

import os
import shutil
from pathlib import Path
from typing import Any

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

LAPTOP, PHONE = (1366, 768), (375, 740)

# Without most of these, Chromium calls home.
FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
         "--disable-background-networking", "--disable-component-update",
         "--disable-dev-shm-usage"]


def program(name: str) -> str:
    path = shutil.which(name)
    if path is None:
        raise RuntimeError(f"{name} is not on PATH; run scripts/install browser")
    return path


class Browser:
    def __init__(self) -> None:
        options = webdriver.ChromeOptions()
        options.binary_location = program("chromium")
        for flag in FLAGS + (["--no-sandbox"] if os.geteuid() == 0 else []):
            options.add_argument(flag)
        options.set_capability("goog:loggingPrefs", {"browser": "WARNING"})
        self.driver = webdriver.Chrome(service=Service(program("chromedriver")), options=options)

    def close(self) -> None:
        self.driver.quit()

    def open(self, page: Path, size: tuple[int, int] = LAPTOP, scheme: str = "light") -> None:
        self.driver.execute_cdp_cmd("Input.dispatchMouseEvent",
                                    {"type": "mouseMoved", "x": 0, "y": 0})
        self.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", {
            "width": size[0], "height": size[1], "deviceScaleFactor": 1, "mobile": size == PHONE})
        self.driver.execute_cdp_cmd("Emulation.setEmulatedMedia", {
            "features": [{"name": "prefers-color-scheme", "value": scheme}]})
        self.driver.get(page.resolve().as_uri())

    def evaluate(self, expression: str, *arguments: Any) -> Any:
        return self.driver.execute_script(f"return {expression}", *arguments)

    def each(self, selector: str, expression: str = "e.textContent") -> list[Any]:
        """The value of the expression for each element `e` that matches."""
        return list(self.evaluate(
            f"[...document.querySelectorAll(arguments[0])].map(e => {expression})", selector))

    def text(self, selector: str) -> str:
        return "".join(self.each(selector))

    def moving_to(self, selector: str) -> Any:
        element = self.driver.find_element("css selector", selector)
        self.evaluate("arguments[0].scrollIntoView({block: 'center'})", element)
        return webdriver.ActionChains(self.driver, duration=0).move_to_element(element)

    def point(self, selector: str) -> None:
        self.moving_to(selector).perform()

    def click(self, selector: str) -> None:
        self.moving_to(selector).click().perform()

    def press(self, keys: str) -> None:
        webdriver.ActionChains(self.driver).send_keys(keys).perform()

    def complaints(self) -> list[str]:
        """Errors in scripts, and attempts to load anything, since the last call."""
        return [entry["message"] for entry in self.driver.get_log("browser")]
