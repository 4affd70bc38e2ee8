"""Uses the phone app and the desk in Firefox and WebKitGTK, and keeps a picture of each step.

    xvfb-run --server-args "-screen 0 1600x1200x24" python packaging/check_browsers.py PICTURES

It needs riceleaf[data] and selenium; Debian's firefox-esr, webkit2gtk-driver and xvfb; and
geckodriver on PATH.
"""

import argparse
import base64
import csv
import io
import os
import shutil
import subprocess
import sys
import tempfile
import time
import zipfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image
from selenium import webdriver
from selenium.common.exceptions import StaleElementReferenceException, TimeoutException
from selenium.webdriver.common.by import By
from selenium.webdriver.remote.webelement import WebElement
from selenium.webdriver.support.select import Select
from selenium.webdriver.support.wait import WebDriverWait

import riceleaf

ROOT = Path(__file__).resolve().parents[1]
sys.path.insert(0, str(ROOT / "tests"))
from web.hosts import StaticHost  # noqa: E402

LEAF = ROOT / "examples" / "drawn-leaf.jpg"
PHONE, LAPTOP = (500, 900), (1366, 680)
PATIENCE_SECONDS = 240
# WebDriver reports neither a page's errors nor its downloads.
WATCH = """
    window.faults = [];
    addEventListener("error", (event) => faults.push(event.message));
    addEventListener("unhandledrejection", (event) => faults.push(String(event.reason)));
    addEventListener("securitypolicyviolation", ({ blockedURI: blocked }) => {
        if (!/(favicon.ico|touch-icon.*)$/.test(blocked)) faults.push(blocked); // the browser's own
    });
    const makeAddress = URL.createObjectURL;
    URL.createObjectURL = (blob) => makeAddress((window.lastBlob = blob));
    HTMLAnchorElement.prototype.click = () => {
        const reader = new FileReader();
        reader.onload = () => (window.saved = reader.result.split(",")[1]);
        reader.readAsDataURL(lastBlob);
    };
"""
PICTURES_LOADED = """return [...document.images].every((image) => {
    const [box] = image.getClientRects();
    return !box || box.top > innerHeight || image.naturalWidth;
})"""


def firefox() -> webdriver.Remote:
    options = webdriver.FirefoxOptions()
    options.binary_location = shutil.which("firefox-esr")
    return webdriver.Firefox(options, webdriver.FirefoxService(shutil.which("geckodriver")))


def webkit() -> webdriver.Remote:
    service = webdriver.WebKitGTKService(shutil.which("WebKitWebDriver"))
    return webdriver.WebKitGTK(webdriver.WebKitGTKOptions(), service)


class User:
    def __init__(self, driver: webdriver.Remote, pictures: Path) -> None:
        self.driver, self._pictures = driver, pictures
        pictures.mkdir(parents=True, exist_ok=True)

    def open(self, address: str, size: tuple[int, int]) -> None:
        self.driver.get(address)
        self.driver.execute_script(WATCH)
        frame = self.driver.execute_script("return outerHeight - innerHeight")
        self.driver.set_window_size(size[0], size[1] + frame)

    def wait(self, get: Callable[[], Any], what: str) -> Any:
        waiting = WebDriverWait(None, PATIENCE_SECONDS, 0.5, [StaleElementReferenceException])
        try:
            return waiting.until(lambda _: get())
        except TimeoutException:
            self.driver.save_screenshot(self._pictures / "failed.png")
            sys.exit(f"Failed: no {what}.")

    def find(self, selector: str, text: str = "") -> WebElement:
        """The first such element that shows, once there is one."""
        script = """return [...document.querySelectorAll(arguments[0])].find(
            (one) => one.getClientRects().length && one.textContent.includes(arguments[1]))"""
        return self.wait(
            lambda: self.driver.execute_script(script, selector, text), f"{selector} {text}"
        )

    def press(self, text: str) -> None:
        self.find("a, button:enabled", text).click()

    def choose(self, selector: str, file: Path) -> None:
        self.driver.find_element(By.CSS_SELECTOR, selector).send_keys(str(file))

    def look(self, state: str) -> None:
        self.wait(lambda: self.driver.execute_script(PICTURES_LOADED), f"pictures at {state}")
        time.sleep(2)  # WebKit's screenshot may be of an earlier frame
        self.driver.save_screenshot(self._pictures / f"{state}.png")
        if faults := self.driver.execute_script("return window.faults"):
            sys.exit(f"Failed at {state}: {faults}")
        if self.driver.execute_script("return document.documentElement.scrollWidth > innerWidth"):
            sys.exit(f"Failed at {state}: the page is wider than the window.")


def use_app(user: User, site: Path, scratch: Path) -> Path:
    """Checks a phone's photo with no signal, and returns the export."""
    exif = Image.Exif()
    exif[0x0112] = 6  # as a phone that is held upright stores it
    sideways = Image.open(LEAF).resize((4000, 3000)).transpose(Image.Transpose.ROTATE_90)
    sideways.save(photo := scratch / "পাতা 1.jpg", exif=exif)
    with StaticHost(site) as host:
        user.open(host.url, PHONE)
        user.find("#status", "Works with no signal")
        user.look("app-home")
        host.online = False
        user.open(host.url, PHONE)
        user.find("#status", "Works with no signal")
        user.choose("input[multiple]", photo)
        user.find("#confirm")
        user.look("app-answer")
        user.press("History")
        user.press("Export all photos (1)")
        saved = user.wait(lambda: user.driver.execute_script("return window.saved"), "export")
        user.look("app-history")
        Select(user.find("#language")).select_by_value("bn")
        user.find("html[lang=bn] a[href='#/guide']").click()
        user.look("app-guide-in-bangla")
    (export := scratch / "export.zip").write_bytes(base64.b64decode(saved))
    compare_with_python(export, photo)
    return export


def compare_with_python(export: Path, photo: Path) -> None:
    with zipfile.ZipFile(export) as packed:
        [row] = csv.DictReader(io.StringIO(packed.read("riceleaf-history.csv").decode("utf-8-sig")))
    [ours] = riceleaf.diagnose([photo])
    print(f"  The app: {row['label']} {row['confidence']}. Python: {ours.label} {ours.confidence}.")
    if row["label"] != ours.label or abs(float(row["confidence"]) - ours.confidence) > 0.05:
        sys.exit("Failed: they differ.")


@contextmanager
def desk_started(desks: Path) -> Iterator[str]:
    command = [sys.executable, "-m", "riceleaf", "desk", "--no-browser"]
    environment = os.environ | {"RICELEAF_DESKS": str(desks)}
    with subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, text=True) as desk:
        try:
            yield desk.stdout.readline().strip()
        finally:
            desk.terminate()


def use_desk(user: User, address: str, export: Path) -> None:
    user.open(address, LAPTOP)
    user.find("#name").send_keys("আমন 2027")
    user.look("desk-home")
    user.press("Start")
    user.find("#sample")
    user.open(user.driver.current_url, LAPTOP)
    user.look("desk-empty")
    user.press("Try it with drawn leaves")
    user.find("#count-photos", "48")
    user.choose("#file-input", export)
    user.find("#count-photos", "49")
    user.wait(lambda: not user.driver.find_element(By.ID, "activity").text, "end of the answers")
    user.look("desk-files")
    user.find("nav a[href='#photos']").click()
    user.find("#grid .accept").click()
    user.find("#saved", "Saved 1 photo")
    user.look("desk-photos")
    user.driver.switch_to.active_element.send_keys("z")
    user.find("#closer[open]")
    user.look("desk-closer")
    user.press("Close")
    user.find("nav a[href='#label']").click()
    user.find("#grid .accept")
    user.driver.switch_to.active_element.send_keys("s")
    user.find("#saved", "skipped")
    user.look("desk-label")
    user.find("nav a[href='#survey']").click()
    user.press("Make the survey")
    user.find(".result .figures")
    user.look("desk-survey")
    user.driver.execute_script("arguments[0].scrollIntoView()", user.find(".charts"))
    user.look("desk-charts")
    report = user.find("a", "Open the report").get_attribute("href")
    for view in ("model", "app"):
        user.find(f"nav a[href='#{view}']").click()
        user.look(f"desk-{view}")
    user.open(report, LAPTOP)
    user.look("desk-report")


def main() -> None:
    browsers = {"firefox": firefox, "webkit": webkit}
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("pictures", type=Path, help="a folder for the screenshots")
    parser.add_argument("--only", choices=browsers)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        site = riceleaf.site(Path(folder, "site"))
        for name in [arguments.only] if arguments.only else browsers:
            (scratch := Path(folder, name)).mkdir()
            with browsers[name]() as driver, desk_started(scratch) as address:
                print(name, driver.capabilities["browserVersion"])
                user = User(driver, arguments.pictures / name)
                use_desk(user, address, use_app(user, site, scratch))
    print("Both pages work.")


if __name__ == "__main__":
    main()
