"""Chromium and Firefox behind the same few methods, with real key presses."""

import json
import socket
import subprocess
import time
from contextlib import contextmanager

# WebDriver's codes for the keys that the tests press
KEYS = {"Enter": "\ue007", "Escape": "\ue00c", "ArrowUp": "\ue013", "ArrowDown": "\ue015"}
PREFERENCES = {
    "marionette.port": 0,  # any free one, which Firefox writes to its profile
    "network.dns.disabled": True,  # so that the browser stays offline
    "network.proxy.type": 0,
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "datareporting.policy.dataSubmissionEnabled": False,
    "browser.preonboarding.enabled": False,
}


def wait_for(condition, seconds=10):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the browser never got there"
        time.sleep(0.02)


class Browser:
    def until(self, expression):
        wait_for(lambda: self.evaluate(expression))

    def text(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).innerText")

    def value(self, selector):
        return self.evaluate(f"document.querySelector({selector!r}).value")

    def press_on(self, selector, *keys):
        self.evaluate(f"document.querySelector({selector!r}).focus()")
        self.press(*keys)

    def back(self):
        before = self.evaluate("location.href")
        self.evaluate("history.back()")
        self.until(f"location.href !== {before!r}")


class Chromium(Browser):
    def __init__(self, page):
        self.page, self.go, self.evaluate, self.reload = page, page.goto, page.evaluate, page.reload

    def press(self, *keys):
        for key in keys:
            self.page.keyboard.press(key)


class Firefox(Browser):
    """Playwright cannot drive a stock Firefox, so this speaks Marionette, its own protocol."""

    def __init__(self, stream):
        self.stream = stream
        self._receive()  # a greeting
        self._send("NewSession")

    def go(self, url):
        self._send("Navigate", url=url)

    def reload(self):
        self._send("Refresh")

    def evaluate(self, expression):
        script = f"return {expression}"
        return self._send("ExecuteScript", script=script, args=[])["value"]

    def press(self, *keys):
        moves = [
            {"type": move, "value": KEYS.get(key, key)}
            for key in keys
            for move in ("keyDown", "keyUp")
        ]
        self._send("PerformActions", actions=[{"type": "key", "id": "keys", "actions": moves}])

    def _send(self, command, **parameters):
        message = json.dumps([0, 0, f"WebDriver:{command}", parameters]).encode()
        self.stream.write(b"%d:%s" % (len(message), message))
        self.stream.flush()
        _, _, error, result = self._receive()
        assert not error, error
        return result

    def _receive(self):
        length = b""
        while (digit := self.stream.read(1)).isdigit():
            length += digit
        return json.loads(self.stream.read(int(length)))


@contextmanager
def running_firefox(program, profile):
    lines = [f'user_pref("{name}", {json.dumps(value)});' for name, value in PREFERENCES.items()]
    (profile / "user.js").write_text("\n".join(lines))
    arguments = [program, "--headless", "--marionette", "--no-remote", "--profile", profile]
    port = profile / "MarionetteActivePort"
    with subprocess.Popen(arguments) as process:
        try:
            wait_for(lambda: port.exists() and port.read_text(), seconds=60)
            address = "127.0.0.1", int(port.read_text())
            with socket.create_connection(address, 60) as link, link.makefile("rwb") as stream:
                yield Firefox(stream)
        finally:
            process.terminate()
