"""The report, in a real browser with no network."""

import shlex
import shutil

import numpy as np
import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys
from selenium.webdriver.support.select import Select
from support import NAMES, World, cli, world_robot
from test_room import BLUE, RED, scene

from multimodal_perception import Perception
from multimodal_perception.episodes import Episode
from multimodal_perception.models import Model, load_model, save_model
from multimodal_perception.report.page import write_report

pytestmark = pytest.mark.browser

LONG = "とても長い名前のコップ " * 4 + "cup"
DECODE = """
const bytes = Uint8Array.from(atob(speaker.src.split(",")[1]), (each) => each.charCodeAt(0));
new OfflineAudioContext(1, 1, 16000).decodeAudioData(bytes.buffer).then(
  (sound) => arguments[0]([sound.duration, Math.max(...sound.getChannelData(0))]));
"""


class Page:
    def __init__(self, driver, width):
        self.driver, self.width, self.run = driver, width, driver.execute_script

    def open(self, path):
        self.driver.get(path.as_uri())

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def one(self, selector):
        element = self.driver.find_element("css selector", selector)
        self.run("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def texts(self, selector):
        return self.run("return [...document.querySelectorAll(arguments[0])].map((e) => e.textContent)", selector)

    def point_at(self, selector):
        """With a finger on a phone, and otherwise with the mouse."""
        box = self.run("return arguments[0].getBoundingClientRect().toJSON()", self.one(selector))
        place, send = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}, self.driver.execute_cdp_cmd
        if self.width < 500:
            send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [place]})
            send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        else:
            for kind in ("mousePressed", "mouseReleased"):
                send("Input.dispatchMouseEvent", {"type": kind, "button": "left", "clickCount": 1} | place)
        self.driver.execute_async_script("setTimeout(arguments[0], 200)")


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for argument in ("--headless", "--no-sandbox", "--disable-dev-shm-usage", "--window-size=1280,900"):
        options.add_argument(argument)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(shutil.which("chromedriver"))) as driver:
        driver.set_network_conditions(offline=True, latency=0, throughput=0)
        yield driver


@pytest.fixture(params=[1280, 375], ids=["desktop", "phone"])
def page(browser, request):
    """Whatever a test does, the page fits the screen, its pictures load, its controls have names and nothing fails."""
    width = request.param
    screen = {"width": width, "height": 800, "deviceScaleFactor": 1, "mobile": width < 500}
    browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
    browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": width < 500})
    yield (page := Page(browser, width))
    assert page.run("return document.documentElement.scrollWidth") <= width
    assert page.run("return Promise.all([...document.images].map((image) => image.decode())).then(() => true)")
    unnamed = "(e) => !(e.ariaLabel || e.textContent || e.labels.length)"
    assert page.run(f"return [...document.querySelectorAll('button, input, select')].filter({unnamed})") == []
    assert browser.get_log("browser") == []


@pytest.fixture(scope="module")
def folder(taught, lesson, tmp_path_factory):
    """A model with awkward names, one concept merged and one forgotten; and its reports."""
    folder, model = tmp_path_factory.mktemp("it's a report"), load_model(taught)
    cli("replay", lesson(20, 1), "--model", taught, "--frozen", "--out", folder / "before.jsonl")
    for class_id, name in zip(model.catalogue.concepts(), [*NAMES, LONG, "seven", "gone"], strict=False):
        model.teacher.name(class_id, name)
    model.teacher.merge("seven", LONG)
    model.teacher.classify(NAMES[1], "sums")
    model.forget("gone")
    save_model(model, folder / "model")
    cli("report", folder / "model", "--labels", lesson(20, 1), "--out", folder / "new.html")
    scored = ["--labels", lesson(20, 1), "--percepts", folder / "before.jsonl"]
    cli("report", folder / "model", *scored, "--concept", LONG, "--out", folder / "earlier.html")
    return folder


def test_a_person_can_see_hear_and_walk_the_concepts(page, folder):
    page.open(folder / "new.html")
    assert page.texts(".card h3")[:3] == NAMES

    def look():
        page.one(".card .play").click()
        return [
            *(each.get_attribute("innerHTML") for each in page.all(".card:first-child .prototype .enlarge")),
            page.run("return speaker.src"),
        ]

    before, slider = look(), page.one(".card input")
    slider.send_keys(Keys.END)
    assert [one != other for one, other in zip(before, look(), strict=True)] == [True] * 4
    assert slider.accessible_name == f"Parameter 1 of {NAMES[0]}"
    seconds, peak = page.driver.execute_async_script(DECODE)
    assert (0.1 < seconds < 2, peak > 0.2) == (True, True)

    page.point_at(".card .enlarge")
    assert "r_elbow" in page.one("dialog .legend").text
    assert {"time", "rad (m for a sliding joint), from the start"} <= set(page.texts("dialog text"))
    page.one("dialog button").send_keys(Keys.ESCAPE)
    assert not page.all("dialog[open]")


def test_an_episode_can_be_inspected_and_its_command_corrects_it(page, folder, tmp_path):
    page.open(folder / "new.html")
    episodes, remembered = page.run("return data.episodes"), load_model(folder / "model").binder.remembered()
    assert len(page.all("#map circle")) == len(episodes) == sum(each.class_id >= 0 for each in remembered)
    assert page.texts("#unbound dd") == [f"{len(remembered) - len(episodes)} of {len(remembered)}"]

    def shown():
        return [page.one("#episode h3").text.partition(":")[0]]

    page.point_at("#map circle:nth-child(30)")
    numbers = shown()
    at = [f"Episode {each['number']}" for each in episodes].index(numbers[0])
    wanted, chosen = (page.all("#map circle")[each].rect for each in (29, at))
    assert chosen == pytest.approx(wanted, abs=3)
    page.one("#map").send_keys(Keys.ARROW_RIGHT)
    numbers += shown()
    page.point_at("#next")
    assert numbers + shown() == [f"Episode {each['number']}" for each in episodes[at : at + 3]]
    assert [len(page.all(f"#episode {each}")) for each in ("svg", "img", ".play")] == [1, 2, 1]

    _, command, model, _, *rest = shlex.split(page.one("#episode code").text)
    cli(command, shutil.copy(model, tmp_path), "something else", *rest)
    after = load_model(tmp_path / "model")
    moved = [
        each.number for each in after.binder.remembered() if each.class_id == after.catalogue.named("something else")
    ]
    assert episodes[at + 2]["number"] in moved


def test_each_concept_tells_its_history_and_a_merged_one_does_not_vanish(page, folder):
    page.open(folder / "new.html")
    page.point_at(".card:nth-child(4) .past summary")
    story = page.one(".card:nth-child(4) .story").text
    assert all(words in story for words in (f"Named “{LONG}”", "A person merged “seven”"))
    assert "Born" in story or "Split from" in story
    merged, forgotten = page.texts("#gone summary")
    assert (merged.startswith("seven (gone)"), LONG in merged, forgotten.endswith("Forgotten on request")) == (
        True,
    ) * 3


def test_scores_say_what_they_are_and_their_columns_follow_merges(page, folder):
    page.open(folder / "new.html")
    assert "of model as it is now, frozen, on lesson_20_1" in page.one("#scores p").text
    assert page.texts("#figures th[scope=row]") == ["all senses", "joints alone", "vision alone", "audio alone"]
    assert sum(map(int, page.texts("#confusion td[style]"))) == 20
    colours = {card.get_attribute("data-id"): card.get_attribute("style") for card in page.all(".card")}

    page.open(folder / "earlier.html")
    assert "the percepts in before.jsonl" in page.one("#scores p").text
    columns = page.texts("#confusion th[scope=col] div")
    assert (columns.count(LONG), columns.count("gone (gone)"), [each for each in columns if "seven" in each]) == (
        1,
        1,
        [],
    )
    (card,) = page.all(".card")
    assert card.get_attribute("style") == colours[card.get_attribute("data-id")]
    assert f"id {card.get_attribute('data-id')}" in page.texts("#confusion th span")
    label = page.one("#confusion th[scope=row]")
    before = label.rect["x"]
    page.run("document.getElementById('confusion').parentNode.scrollLeft = 500")
    assert label.rect["x"] == pytest.approx(before, abs=1)
    assert page.run("return [...document.querySelectorAll('th div')].every((e) => e.scrollWidth <= e.clientWidth)")


def test_imagining_is_shown_on_new_episodes_where_there_are_any(page, folder):
    page.open(folder / "new.html")
    page.point_at(".card:nth-child(4) .trial summary")
    assert "an episode of lesson_20_1, which it has not learned from" in page.one(".card:nth-child(4) .trial p").text
    assert page.texts(".card:nth-child(4) .given figcaption") == ["given joints", "given vision", "given audio"]
    page.open(folder / "earlier.html")
    assert "which it has learned from" in page.texts(".trial p")[0]


def test_concepts_can_be_searched_sorted_and_followed_to_their_kinds(page, folder):
    page.open(folder / "new.html")
    Select(page.one("#sort")).select_by_visible_text("episodes")
    counts = [int(card.get_attribute("data-episodes")) for card in page.all(".card")]
    assert counts == sorted(counts, reverse=True)
    page.one("#search").send_keys("SUMS")
    assert sorted(page.texts(".card:not([hidden]) h3")) == [NAMES[1], "sums"]
    page.point_at(".kin a")
    assert (len(page.all(".card:target")), page.all(".card[hidden]")) == (1, [])


@pytest.fixture(scope="module", params=["concept", "gated", "gwr"])
def patchy(request, tmp_path_factory):
    """The reports of a binder, empty and after 80 episodes. One sense never came, and another sometimes did not."""
    robot, folder = world_robot(request.param), tmp_path_factory.mktemp("patchy")
    robot.report(folder / "empty.html")
    for index, thing in enumerate(things := World().things(80)[0]):
        robot.learn(**{name: thing[name] for name in ("ab" if index % 9 else "a")})
    robot.finish()
    robot.report(folder / "learned.html")
    return folder, things


def test_every_binder_shows_real_episodes_even_with_senses_missing(page, patchy):
    folder, things = patchy
    page.open(folder / "learned.html")
    assert 60 < sum(int(card.get_attribute("data-episodes")) for card in page.all(".card")) <= 80
    page.one("#map").send_keys(Keys.ARROW_LEFT)
    assert page.texts("#episode .none")[-1] == "absent"
    page.point_at(".trial summary")
    assert page.texts(".card:first-child .given figcaption") == ["given a", "given b"]
    number = int(page.texts(".trial p")[0].split("episode ")[1].split(",")[0])
    given = page.run("return data.cards[document.querySelector('.card').dataset.id].trial.rows.a.a")
    on_map = [each["views"]["a"] for each in page.run("return data.episodes") if each["number"] == number]
    assert (on_map, number <= len(things)) == ([given], True)


def test_an_empty_model_says_so(page, patchy):
    page.open(patchy[0] / "empty.html")
    assert ("There are none yet" in page.one("#concepts").text, page.all(".card, #map")) == (True, [])


def test_a_room_shows_each_things_views_and_its_word(page, tiny, tmp_path):
    robot, word = Perception("room", tiny), np.hanning(6000) * np.sin(np.arange(6000) ** 1.5 / 300)
    for left in (0.1, 0.4):
        robot.teach("red", vision=scene((RED, (left, 0.3, left + 0.3 + left / 4, 0.7))), audio=(word, 16_000))
    robot.teach("blue", vision=scene((BLUE, (0.2, 0.4, 0.45, 0.8))))
    robot.learn(vision=scene(), audio=(np.random.default_rng(0).normal(0, 0.1, 32_000), 16_000))
    robot.report(tmp_path / "room.html")
    page.open(tmp_path / "room.html")
    page.point_at(".kept summary")
    assert page.texts(".card:first-child .kept figcaption") == ["vision", "vision", "audio"]
    assert page.texts("#unbound dd") == ["1 of 4"]
    assert page.run("return data.views.filter((view) => view.sound).length") == 1


@pytest.fixture(scope="module")
def thousand(taught, tmp_path_factory):
    """The concepts are adopted, not learned: each is a remembered episode with noise."""
    source, random, path = load_model(taught), np.random.default_rng(0), tmp_path_factory.mktemp("large") / "a.html"
    model, episodes = Model(source.config), source.binder.remembered() * 10
    varied = [
        {name: x * random.normal(1, 0.1, x.shape).astype("f4") for name, x in each.codes.items()} for each in episodes
    ]
    model.binder.adopt(list(enumerate(varied[:999])), 999)
    model.teach("the last", Episode(0, 1, varied[999]))
    write_report(model, path)
    print(f"{path.stat().st_size / 1e6:.1f} MB")
    return path


def test_a_thousand_concepts_take_under_30_mb_and_are_drawn_as_they_come_into_view(page, thousand):
    assert thousand.stat().st_size < 30e6
    page.open(thousand)
    assert (len(page.all(".card")), len(page.all(".prototype:empty")) > 900) == (1000, True)
    page.one("#search").send_keys("the last")
    page.point_at(".card:not([hidden]) h3")
    assert len(page.all(".card:not([hidden]) .prototype figure")) == 3
    assert page.all(".card:not([hidden]) .play")
