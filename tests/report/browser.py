"""Headless Chromium and Firefox, for pages on disk. Neither contacts another host."""
import contextlib
import json
import os
import pathlib
import shutil
import subprocess
import tempfile
import time

from selenium import webdriver
from selenium.webdriver.chrome.service import Service

from marionette import Marionette

WIDTH, HEIGHT = 1280, 720
PATIENCE = 180  # seconds, for a loaded machine
CHROMIUM_FLAGS = ("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking",
                  "--disable-component-update", "--disable-sync", "--disable-dev-shm-usage",
                  "--disable-smooth-scrolling", "--host-resolver-rules=MAP * ~NOTFOUND", "--no-proxy-server")
FIREFOX_PREFERENCES = {
    "marionette.port": 0, "general.smoothScroll": False, "network.dns.disabled": True, "network.proxy.type": 0,
    "network.trr.mode": 5, "services.settings.server": "data:,#remote-settings-dummy/v1",
    "browser.region.network.url": "", "browser.startup.page": 0, "browser.startup.homepage_override.mstone": "ignore",
    "app.update.disabledForTesting": True,
    **dict.fromkeys((
        "app.normandy.enabled", "app.update.auto", "browser.newtabpage.enabled", "browser.newtab.preload",
        "browser.region.update.enabled", "browser.safebrowsing.downloads.enabled",
        "browser.safebrowsing.malware.enabled", "browser.safebrowsing.phishing.enabled", "browser.search.update",
        "browser.topsites.contile.enabled", "datareporting.healthreport.uploadEnabled",
        "datareporting.policy.dataSubmissionEnabled", "datareporting.usage.uploadEnabled",
        "dom.ipc.processPrelaunch.enabled", "dom.push.connection.enabled", "extensions.getAddons.cache.enabled",
        "extensions.systemAddon.update.enabled", "extensions.update.enabled", "media.gmp-manager.updateEnabled",
        "network.captive-portal-service.enabled", "network.connectivity-service.enabled", "toolkit.telemetry.enabled",
        "toolkit.telemetry.unified"), False)}


def installed(program):
    path = shutil.which(program)
    assert path, f"{program} is not installed; share/packages lists what the tests need"
    return path


@contextlib.contextmanager
def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = installed("chromium")
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        for flag in (*CHROMIUM_FLAGS, f"--user-data-dir={profile}", *(["--no-sandbox"] if os.geteuid() == 0 else [])):
            options.add_argument(flag)
        with webdriver.Chrome(service=Service(installed("chromedriver")), options=options) as driver:
            driver.set_script_timeout(PATIENCE)
            driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride",
                                   {"width": WIDTH, "height": HEIGHT, "deviceScaleFactor": 1, "mobile": False})
            driver.execute_cdp_cmd("Emulation.setFocusEmulationEnabled", {"enabled": True})
            yield driver


def marionette_port(process, profile):
    file, deadline = profile / "MarionetteActivePort", time.monotonic() + PATIENCE
    while not (file.exists() and file.read_text()):
        assert process.poll() is None and time.monotonic() < deadline, "Firefox did not start"
        time.sleep(0.05)
    return int(file.read_text())


@contextlib.contextmanager
def firefox():
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        profile = pathlib.Path(home)
        (profile / "user.js").write_text("".join(
            f"user_pref({json.dumps(name)}, {json.dumps(value)});\n" for name, value in FIREFOX_PREFERENCES.items()))
        # System access is for reading the console. The variable makes any connection to another host fatal.
        process = subprocess.Popen(
            [installed("firefox-esr"), "--headless", "--marionette", "--remote-allow-system-access", "--no-remote",
             "--profile", home], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL,
            env=os.environ | {"HOME": home, "MOZ_DISABLE_NONLOCAL_CONNECTIONS": "1", "MOZ_CRASHREPORTER_DISABLE": "1"})
        try:
            with contextlib.closing(Marionette(marionette_port(process, profile))) as connection:
                driver = webdriver.Remote(connection, options=webdriver.FirefoxOptions())
                driver.set_script_timeout(PATIENCE)
                driver.get("about:blank")
                frame = driver.execute_script("return [outerWidth - innerWidth, outerHeight - innerHeight]")
                driver.set_window_rect(width=WIDTH + frame[0], height=HEIGHT + frame[1])
                yield driver
        finally:
            process.kill()
            process.wait()


def settle(driver):
    """Returns once the page has drawn what it was asked to, and its address says so."""
    driver.execute_async_script("""
        const done = arguments[0], look = frames => requestAnimationFrame(() =>
          document.querySelector("[aria-busy], [data-unsaved]") ? look(2) : frames > 1 ? look(frames - 1) : done());
        setTimeout(look, 0, 2);""")


def errors(driver):
    """Those of pages, since the last call."""
    if driver.name != "firefox":
        return [entry["message"] for entry in driver.get_log("browser") if entry["level"] == "SEVERE"]
    driver.execute("setContext", {"value": "chrome"})
    messages = driver.execute_script("""
        const all = Services.console.getMessageArray();
        Services.console.reset();
        return all.filter(each => each instanceof Ci.nsIScriptError && !(each.flags & each.warningFlag) &&
                                  each.sourceName.startsWith("file:")).map(each => each.message);""")
    driver.execute("setContext", {"value": "content"})
    return messages
