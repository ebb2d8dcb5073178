"""Headless Chromium, driven through the few WebDriver calls that the page's tests need."""

import base64
import http.client
import json
import os
import re
import shutil
import subprocess
from contextlib import closing, contextmanager

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
DRIVER = shutil.which("chromedriver")
FLAGS = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-dev-shm-usage",
    "--disable-sync",
    "--no-first-run",
    "--host-resolver-rules=MAP * ~NOTFOUND",
    "--window-size=1400,1000",
    *(["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []),
]


class Browser:
    def __init__(self, port):
        self.port, self.prefix = port, "/session"
        options = {"goog:chromeOptions": {"binary": CHROMIUM, "args": FLAGS}, "goog:loggingPrefs": {"browser": "ALL"}}
        self.prefix += "/" + self.call("", capabilities={"alwaysMatch": options})["sessionId"]

    def call(self, path, method="POST", /, **body):
        with closing(http.client.HTTPConnection("127.0.0.1", self.port, timeout=120)) as connection:
            connection.request(method, self.prefix + path, json.dumps(body) if method == "POST" else None)
            response = connection.getresponse()
            value = json.load(response)["value"]
        assert response.status == 200, value
        return value

    def open(self, path):
        self.call("/url", url=path.as_uri())

    def run(self, script, *arguments):
        return self.call("/execute/sync", script=script, args=arguments)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((node) => node.textContent)", selector)

    def click(self, selector):
        (identifier,) = self.call("/element", using="css selector", value=selector).values()
        self.call(f"/element/{identifier}/click")

    def enter(self, selector, value):
        """Set a control. Timers fire in order, so the page's own shorter delay is over when this returns."""
        script = """
            const control = Object.assign(document.querySelector(arguments[0]), {value: arguments[1]});
            control.dispatchEvent(new Event("input"));
            return new Promise((resolve) => setTimeout(resolve, 150));
        """
        self.run(script, selector, value)

    def complaints(self):
        """What the console received since the last call: script errors, and requests that the page's policy refused."""
        return [entry["message"] for entry in self.call("/se/log", type="browser")]

    def screenshot(self, path):
        path.write_bytes(base64.b64decode(self.call("/screenshot", "GET")))


@contextmanager
def launch():
    with subprocess.Popen([DRIVER, "--port=0"], stdout=subprocess.PIPE, text=True) as driver:
        try:
            started = next(filter(None, (re.search(r"successfully on port (\d+)", line) for line in driver.stdout)))
            browser = Browser(int(started[1]))
            try:
                yield browser
            finally:
                browser.call("", "DELETE")
        finally:
            driver.terminate()
