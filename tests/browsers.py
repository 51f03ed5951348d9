"""Chromium and Firefox behind the few actions that the calculator's tests need.

Playwright cannot drive Debian's Firefox, so that one is driven through WebDriver BiDi.
Both dismiss a request to confirm, and agree to leave a page.
"""

import json
import subprocess
import time
from contextlib import contextmanager
from itertools import count

CENTRE = """selector => {
  const element = document.querySelector(selector);
  element.scrollIntoView({block: "center"});
  const box = element.getBoundingClientRect();
  return [Math.round(box.x + box.width / 2), Math.round(box.y + box.height / 2)];
}"""


class Chromium:
    def __init__(self, page):
        page.set_viewport_size({"width": 360, "height": 700})
        self.goto, self.evaluate, self.click = page.goto, page.evaluate, page.click
        self.reload, self.back, self.press_keys = page.reload, page.go_back, page.keyboard.type


class Firefox:
    """A new tab."""

    def __init__(self, send):
        self._send = send
        self._tab = {"context": send("browsingContext.create", type="tab")["context"]}
        send("browsingContext.setViewport", viewport={"width": 360, "height": 700}, **self._tab)

    def goto(self, url):
        self._send("browsingContext.navigate", url=url, wait="complete", **self._tab)

    def reload(self):
        self._send("browsingContext.reload", wait="complete", **self._tab)

    def back(self):
        left = self.evaluate("() => location.href")
        self._send("browsingContext.traverseHistory", delta=-1, **self._tab)
        for _ in range(200):
            if self.evaluate("() => document.readyState === 'complete' && location.href") not in (
                left,
                False,
            ):
                return
            time.sleep(0.05)
        raise TimeoutError("Firefox did not go back")

    def evaluate(self, function, argument=None):
        call = f"(async () => JSON.stringify(await ({function})({json.dumps(argument)}) ?? null))()"
        done = self._send("script.evaluate", expression=call, target=self._tab, awaitPromise=True)
        assert done["type"] == "success", done
        return json.loads(done["result"]["value"])

    def click(self, selector):
        x, y = self.evaluate(CENTRE, selector)
        presses = [{"type": kind, "button": 0} for kind in ("pointerDown", "pointerUp")]
        self._perform("pointer", [{"type": "pointerMove", "x": x, "y": y}, *presses])

    def press_keys(self, text):
        self._perform("key", [{"type": t, "value": k} for k in text for t in ("keyDown", "keyUp")])

    def close(self):
        self._send("browsingContext.close", **self._tab)

    def _perform(self, device, actions):
        source = {"type": device, "id": device, "actions": actions}
        self._send("input.performActions", actions=[source], **self._tab)


@contextmanager
def firefox_session(program, profile):
    """Start Firefox without a window, and yield a function that sends it one command."""
    from websockets.sync.client import connect

    numbers, address = count(), profile / "WebDriverBiDiServer.json"

    def send(method, **params):
        socket.send(
            json.dumps({"id": (number := next(numbers)), "method": method, "params": params})
        )
        while (reply := json.loads(socket.recv(timeout=120))).get("id") != number:
            pass
        assert reply["type"] == "success", reply
        return reply["result"]

    command = [program, "--headless", "--profile", profile, "--remote-debugging-port", "0"]
    quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, **quiet) as process:
        try:
            for _ in range(1200):
                if process.poll() is not None or (address.exists() and address.stat().st_size):
                    break
                time.sleep(0.1)
            port = json.loads(address.read_text())["ws_port"]
            with connect(f"ws://127.0.0.1:{port}/session", proxy=None, max_size=None) as socket:
                prompts = {"default": "dismiss", "beforeUnload": "accept"}
                send(
                    "session.new",
                    capabilities={"alwaysMatch": {"unhandledPromptBehavior": prompts}},
                )
                yield send
        finally:
            process.terminate()
