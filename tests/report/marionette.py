"""Selenium's commands, sent over Firefox's own protocol: Debian has no geckodriver."""
import json
import socket

from selenium.common.exceptions import WebDriverException

COMMANDS = {
    "newSession": "WebDriver:NewSession", "quit": "Marionette:Quit", "setContext": "Marionette:SetContext",
    "get": "WebDriver:Navigate", "goBack": "WebDriver:Back", "goForward": "WebDriver:Forward",
    "refresh": "WebDriver:Refresh", "getCurrentUrl": "WebDriver:GetCurrentURL",
    "w3cExecuteScript": "WebDriver:ExecuteScript", "w3cExecuteScriptAsync": "WebDriver:ExecuteAsyncScript",
    "findElement": "WebDriver:FindElement", "getElementText": "WebDriver:GetElementText",
    "clickElement": "WebDriver:ElementClick", "sendKeysToElement": "WebDriver:ElementSendKeys",
    "actions": "WebDriver:PerformActions", "screenshot": "WebDriver:TakeScreenshot",
    "setWindowRect": "WebDriver:SetWindowRect", "setTimeouts": "WebDriver:SetTimeouts",
}
FIXED_PARAMETERS = {"screenshot": {"full": False}}


class Marionette:
    """A command executor for `webdriver.Remote`. A packet is its length, a colon and JSON."""

    def __init__(self, port):
        self.socket = socket.create_connection(("127.0.0.1", port), timeout=300)
        self.stream = self.socket.makefile("rb")
        self.receive()  # the greeting

    def receive(self):
        length = b""
        while (digit := self.stream.read(1)) != b":":
            if not digit:
                raise WebDriverException("Firefox has closed the connection")
            length += digit
        return json.loads(self.stream.read(int(length)))

    def execute(self, command, parameters):
        parameters = {} if command == "newSession" else parameters | FIXED_PARAMETERS.get(command, {})
        parameters.pop("sessionId", None)
        packet = json.dumps([0, 0, COMMANDS[command], parameters]).encode()
        self.socket.sendall(b"%d:%s" % (len(packet), packet))
        _, _, error, result = self.receive()
        if error:
            raise WebDriverException(f"{error['error']}: {error['message']}")
        return result if isinstance(result, dict) and "value" in result else {"value": result}

    def close(self):
        self.stream.close()
        self.socket.close()
