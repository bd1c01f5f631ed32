"""Starts `tickline view`, asks its API, and drives its page in Chromium."""

import contextlib
import http.client
import json
import os
import signal
import urllib.parse

from support.process import TIMEOUT, finish, read_line, started
from support.programs import need, need_module

CHROMIUM_FLAGS = ["--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync",
                  "--disable-background-networking", "--disable-component-update", "--disable-dev-shm-usage",
                  "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--window-size=1400,900"]


class Server:
    def __init__(self, url):
        self.url = url
        self.address = urllib.parse.urlsplit(url)

    def request(self, target, method="GET", **headers):
        """The status, headers and body for a target that is sent as it is."""
        connection = http.client.HTTPConnection(self.address.netloc, timeout=TIMEOUT)
        with contextlib.closing(connection):
            connection.request(method, target, headers=headers)
            response = connection.getresponse()
            return response.status, response.headers, response.read()

    def route(self, route, **parameters):
        return self.request(f"{self.address.path}api/{route}?{urllib.parse.urlencode(parameters)}")

    def ask(self, route, **parameters):
        status, _, body = self.route(route, **parameters)
        assert status == 200, body
        return json.loads(body)


@contextlib.contextmanager
def serving(tickline, *arguments):
    """The server must end cleanly afterwards."""
    with started([tickline.binary, "view", "--no-open", *arguments], **tickline.options) as process:
        yield Server(read_line(process))
        process.send_signal(signal.SIGTERM)
        assert finish(process).status == 0


def start_chromium():
    webdriver = need_module("selenium", "webdriver")
    options = webdriver.ChromeOptions()
    options.binary_location = need("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "SEVERE"})
    # Chromium does not start as root with its sandbox.
    for flag in CHROMIUM_FLAGS + ["--no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(flag)
    return webdriver.Chrome(service=webdriver.chrome.service.Service(need("chromedriver")), options=options)


class Page:
    """Selectors are CSS."""

    def __init__(self, driver):
        self.driver = driver

    def open(self, url):
        self.driver.get("about:blank")
        self.driver.get_log("browser")
        self.driver.get(url)
        self.settle()
        return self

    def run(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def settle(self):
        """Waits until the page shows something, and has what it asked for."""
        self.driver.execute_async_script("""
            const done = arguments[0];
            let quiet = 0;
            (function look() {
              const ready = document.querySelector("header, .notice");
              quiet = ready && !document.querySelector('[aria-busy="true"]') ? quiet + 1 : 0;
              quiet > 1 ? done() : requestAnimationFrame(look);
            })();""")

    def find(self, selector):
        return self.driver.find_element("css selector", selector)

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)",
                        selector)

    def click(self, selector):
        self.find(selector).click()
        self.settle()

    def actions(self):
        from selenium.webdriver import ActionChains
        return ActionChains(self.driver, duration=0)

    def press(self, keys):
        self.actions().send_keys(keys).perform()
        self.settle()

    def errors(self):
        return [entry["message"] for entry in self.driver.get_log("browser")]
