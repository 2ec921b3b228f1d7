"""The report, in a real browser with no network."""

import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from support import NAMES, cli

from multimodal_perception.episodes import Episode
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.report.page import write_report

pytestmark = pytest.mark.browser

DECODE = """
const bytes = Uint8Array.from(atob(speaker.src.split(",")[1]), (each) => each.charCodeAt(0));
new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes.buffer).then(
  (sound) => arguments[0]([sound.duration, Math.max(...sound.getChannelData(0))]));
"""


@pytest.fixture
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


def test_a_person_can_see_hear_and_walk_the_concepts(browser, taught, lesson, tmp_path):
    model = load_model(taught)
    for class_id, name in zip(model.catalogue.concepts(), NAMES, strict=False):
        model.teacher.name(class_id, name)
    save_model(model, tmp_path / "model")
    assert [line.split()[2] for line in cli("concepts", tmp_path / "model").stdout.splitlines()[1:4]] == NAMES
    cli("report", tmp_path / "model", "--labels", lesson(20, 1), "--out", tmp_path / "report.html")
    browser.get((tmp_path / "report.html").as_uri())

    def find(selector):
        return browser.find_elements("css selector", selector)

    assert [title.text for title in find(".card h3")[:3]] == NAMES
    counts = model.catalogue.concepts()
    assert (len(find(".card")), len(find("#map circle"))) == (len(counts), sum(counts.values()))
    assert sum(int(cell.text or 0) for cell in find("#scores td[style]")) == 20
    assert browser.execute_script("return [...document.images].every((image) => image.naturalWidth > 0)")

    def look():
        pictures = [image.screenshot_as_png for image in find(".card:first-child img")]
        find(".card button")[0].click()
        return [*pictures, browser.execute_script("return speaker.src")]

    before = look()
    find(".card input")[0].send_keys(Keys.END)
    assert [one != other for one, other in zip(before, look(), strict=True)] == [True] * 4
    seconds, peak = browser.execute_async_script(DECODE)
    assert (0.1 < seconds < 2, peak > 0.2) == (True, True)

    phone = {"width": 375, "height": 700, "deviceScaleFactor": 1, "mobile": True}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", phone)
    assert browser.execute_script("return document.documentElement.scrollWidth") <= 375
    assert browser.get_log("browser") == []


def test_the_report_of_a_hundred_concepts_is_under_20_mb(taught, tmp_path):
    """The concepts are taught, not learned: each is a remembered episode with noise."""
    source, random = load_model(taught), np.random.default_rng(0)
    model = Model(source.config)
    for index, (_, features) in enumerate(source.binder.remembered()[:100]):
        for _ in range(6):
            varied = {name: each * random.normal(1, 0.1, each.shape) for name, each in features.items()}
            model.teach(f"thing {index}", Episode(0, 1, varied))
    write_report(model, tmp_path / "report.html")
    print(f"{(tmp_path / 'report.html').stat().st_size / 1e6:.1f} MB")
    assert (tmp_path / "report.html").read_text().count('class="card"') == 100
    assert (tmp_path / "report.html").stat().st_size < 20e6
