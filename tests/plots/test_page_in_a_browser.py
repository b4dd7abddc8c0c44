"""The page as a visitor uses it, in one Chromium. Tests wait for conditions, and never for a length of time."""

import os
import shutil
import struct
from itertools import combinations
from urllib.parse import parse_qs, quote
from xml.etree import ElementTree

import numpy as np
import pytest

import w2v

CHROMIUM = shutil.which("chromium")
DRIVER = shutil.which("chromedriver")
if not CHROMIUM or not DRIVER:
    pytest.skip("needs chromium and chromedriver", allow_module_level=True)

from selenium import webdriver  # noqa: E402
from selenium.webdriver import ActionChains, Keys  # noqa: E402
from selenium.webdriver.support.wait import WebDriverWait  # noqa: E402

PATIENCE_SECONDS = 120
TITLE = "</title><i>$data & {{}}"
MARKUP = "</script><b>a&view=#%20+</b>"
COUNTRIES = ["spain", "france", "Österreich", "new_zealand", MARKUP]
GROUPS = dict.fromkeys(COUNTRIES, "<i>lands</i>") | {"w010": "other", "w011": "other"}
ON_MAP = 300
DESKTOP = {"width": 1100, "height": 700, "deviceScaleFactor": 1, "mobile": False}


@pytest.fixture(scope="module")
def wv():
    """Portugal, the last word, is off the map and the nearest to Spain."""
    keys = [*COUNTRIES, *(f"w{number:03}" for number in range(400)), "portugal"]
    vectors = np.random.default_rng(0).normal(size=(len(keys), 8)).astype(np.float32)
    vectors[-1] = vectors[0] + 0.05
    return w2v.KeyedVectors.from_arrays(keys, vectors)


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    options = webdriver.ChromeOptions()
    options.binary_location = CHROMIUM
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync"]
    flags += ["disable-component-update", "window-size=1200,900", f"user-data-dir={tmp_path_factory.mktemp('profile')}"]
    if os.name == "posix" and os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(DRIVER)) as opened:
        opened.set_script_timeout(PATIENCE_SECONDS)
        yield opened


@pytest.fixture(scope="module")
def url(wv, tmp_path_factory):
    path = tmp_path_factory.mktemp("page") / "map.html"
    w2v.plot(wv, path, top=ON_MAP, groups=GROUPS, arrows=[("w001", "w002")], title=TITLE, noun="words")
    return path.as_uri()


class Page:
    """What a visitor can do and see."""

    def __init__(self, browser, url):
        self.browser = browser
        self.url = url

    def open(self, fragment="", screen=DESKTOP):
        self.browser.get("about:blank")
        self.browser.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", screen)
        self.browser.execute_cdp_cmd("Emulation.setTouchEmulationEnabled", {"enabled": screen["mobile"]})
        self.browser.get(self.url + fragment)
        self.wait_for(lambda: self.value("innerWidth") == screen["width"])
        self.settle()

    def value(self, expression, *arguments):
        return self.browser.execute_script(f"return {expression}", *arguments)

    def wait_for(self, condition):
        return WebDriverWait(self.browser, PATIENCE_SECONDS, poll_frequency=0.05).until(lambda _: condition())

    def settle(self):
        """Wait until the picture and the address have caught up with all that was done."""
        self.browser.execute_async_script("requestAnimationFrame(() => requestAnimationFrame(arguments[0]))")
        self.wait_for(lambda: self.value("!explorer.isDrawingDue && explorer.address.timer === null"))

    def find(self, selector):
        return self.browser.find_element("css selector", selector)

    def press(self, *keys):
        ActionChains(self.browser).send_keys(*keys).perform()

    def text(self, selector):
        return self.value("document.querySelector(arguments[0]).textContent", selector)

    def shows(self, heading):
        return self.wait_for(lambda: self.text("#heading") == heading)

    def rows(self, part=".name"):
        return self.value("[...document.querySelectorAll(arguments[0])].map(cell => cell.textContent)", f"#list {part}")

    def address(self):
        self.settle()
        return {name: text for name, (text,) in parse_qs(self.value("location.hash")[1:]).items()}

    def view(self):
        self.settle()
        return self.value("[explorer.view.x, explorer.view.y, explorer.view.zoom]")

    def labels(self):
        """The box of each label on the map."""
        self.settle()
        return {label["text"]: label["box"] for label in self.value("explorer.scene.labels")}

    def corner(self):
        frame = self.value("explorer.canvas.getBoundingClientRect()")
        return np.array([frame["left"], frame["top"]])

    def place_of(self, word):
        """Where a word's mark is in the window."""
        self.settle()
        spot = self.value("explorer.view.spotOf(explorer.atlas.labels.indexOf(arguments[0]))", word)
        return self.corner() + np.array([spot["x"], spot["y"]])

    def touch(self, kind, *places):
        points = [{"x": float(x), "y": float(y), "id": finger} for finger, (x, y) in enumerate(places)]
        self.browser.execute_cdp_cmd("Input.dispatchTouchEvent", {"type": kind, "touchPoints": points})

    def mouse(self, kind, place, **fields):
        x, y = map(float, place)
        self.browser.execute_cdp_cmd("Input.dispatchMouseEvent", {"type": kind, "x": x, "y": y, **fields})

    def has_at(self, word, place):
        return self.wait_for(lambda: np.allclose(self.place_of(word), place, atol=1.5))


@pytest.fixture
def page(browser, url):
    """A test that leaves an error in the browser's log, or makes the page fetch anything, fails."""
    page = Page(browser, url)
    yield page
    assert page.value("performance.getEntriesByType('resource').length") == 0
    assert [entry for entry in browser.get_log("browser") if entry["level"] == "SEVERE"] == []


def phone(width=375, height=667):
    return {"width": width, "height": height, "deviceScaleFactor": 2, "mobile": True}


def test_neighbours_can_be_followed_off_the_map_and_back(page, wv):
    page.open()
    page.press("spain", Keys.ENTER)
    page.shows("spain")
    assert page.rows() == [word for word, _ in wv.most_similar("spain")]
    assert page.rows(".number")[0] == f"{wv.similarity('spain', 'portugal'):.3f}"
    assert page.find("#numbers").is_displayed()
    assert set(page.labels()) >= {"spain", *page.rows()}
    view_of_spain = page.view()

    page.press(Keys.ENTER)  # the focus is on the nearest neighbour
    page.shows("portugal")
    assert "Off the map" in page.text("#note")
    assert set(page.labels()) >= {"portugal", *page.rows()}
    last_neighbour = page.rows()[-1]
    page.find("#list li:last-child button").click()
    page.shows(last_neighbour)

    page.browser.back()
    page.shows("portugal")
    page.browser.back()
    page.shows("spain")
    assert page.view() == pytest.approx(view_of_spain, abs=1e-3)
    page.browser.back()
    page.shows("")
    assert page.view() == [0, 0, 1]
    page.browser.forward()
    page.shows("spain")

    page.find("#list button").click()
    page.shows("portugal")
    page.find("#search").send_keys(Keys.ENTER)  # the box still says spain
    page.shows("spain")


def test_the_address_holds_the_word_the_search_and_the_view(page):
    page.open()
    page.press("/</SCRIPT", Keys.ENTER, "+", Keys.ARROW_LEFT)
    page.shows(MARKUP)
    assert page.address().items() >= {"word": MARKUP, "search": "</SCRIPT"}.items()
    place = page.place_of(MARKUP)
    page.open(page.value("location.hash"))
    assert page.text("#heading") == MARKUP
    assert page.find("#search").get_property("value") == "</SCRIPT"
    assert page.place_of(MARKUP) == pytest.approx(place, abs=1)
    assert page.browser.title == page.text("h1") == TITLE
    assert not page.browser.find_elements("css selector", "b, i")


def test_addresses_written_by_hand(page):
    page.open("#view=1,oops&word=" + quote("<b>nothing</b>"))
    assert page.text("#heading") == "Not in this page"
    assert "<b>nothing</b>" in page.text("#note")
    assert page.view() == [0, 0, 1]
    page.browser.get(page.url + "#word=portugal")
    page.shows("portugal")
    assert "portugal" in page.labels()


def test_searching(page):
    page.open()
    for typed, word in [
        ("portugal", "portugal"),
        ("oster", "Österreich"),
        ("New Zea", "new_zealand"),
        ("spian", "spain"),
    ]:
        page.press("/", typed)
        page.wait_for(lambda word=word: page.rows() == [word])
        page.press(Keys.ENTER)
        page.shows(word)
    assert "nearest spelling" in page.text("#note")
    page.browser.back()  # a search and its result are one step
    page.shows("new_zealand")

    page.press("w01", Keys.ARROW_DOWN, Keys.ARROW_DOWN)
    page.shows("10 found")
    second_result = page.rows()[1]
    page.press(Keys.ENTER)
    page.shows(second_result)

    page.press("giraffe", Keys.ENTER)
    page.shows("Not in this page")
    assert page.value("explorer.box.selectionEnd - explorer.box.selectionStart") == len("giraffe")


def test_keys(page):
    page.open()
    start = page.place_of("spain")
    page.press(Keys.ARROW_RIGHT, Keys.ARROW_DOWN, Keys.ARROW_DOWN, Keys.ARROW_UP)
    page.has_at("spain", start - 60)
    page.press("+", "+", "-")
    assert page.view()[2] == pytest.approx(1.6)
    page.press(Keys.HOME)
    assert page.view() == [0, 0, 1]
    page.press(Keys.ENTER)
    chosen = page.address()["word"]
    middle = page.value("[explorer.view.width / 2, explorer.view.height / 2]")
    assert np.linalg.norm(page.place_of(chosen) - middle) < 60
    page.press(Keys.ESCAPE)
    assert page.address() == {}


def test_the_mouse(page):
    page.open()
    start = page.place_of("spain")
    page.mouse("mouseWheel", start, deltaX=0, deltaY=-120)
    page.wait_for(lambda: page.view()[2] > 1.1)
    page.has_at("spain", start)

    end = start + np.array([30, -20])
    page.mouse("mousePressed", start, button="left", clickCount=1)
    page.mouse("mouseMoved", end, button="left", buttons=1)
    page.mouse("mouseReleased", end, button="left", clickCount=1)
    page.has_at("spain", end)
    assert list(page.address()) == ["view"]

    box = page.labels()["spain"]
    page.mouse("mousePressed", (box["x"], box["y"]), button="left", clickCount=1)
    page.mouse("mouseReleased", (box["x"], box["y"]), button="left", clickCount=1)
    page.shows("spain")


def test_touch(page):
    page.open("#view=0,0,1", phone())
    word = page.value("explorer.atlas.labels[explorer.scene.nearestWord(explorer.scene.spots, {x: 170, y: 170}, 999)]")
    start = page.place_of(word)
    across = np.array([30, 0])
    page.touch("touchStart", start - across, start + across)
    for spread in (1.5, 2, 3):
        page.touch("touchMove", start - spread * across, start + spread * across)
    page.touch("touchEnd")
    page.wait_for(lambda: page.view()[2] == pytest.approx(3, rel=0.03))
    page.has_at(word, start)  # what was between the fingers has stayed there
    assert page.value("visualViewport.scale") == 1

    end = start + np.array([40, 30])
    page.touch("touchStart", start)
    page.touch("touchMove", end)
    page.touch("touchEnd")
    page.has_at(word, end)
    assert list(page.address()) == ["view"]

    label, box = next(iter(page.labels().items()))
    page.touch("touchStart", page.corner() + np.array([box["x"], box["y"]]))
    page.touch("touchEnd")
    page.shows(label)


@pytest.mark.parametrize("screen", [phone(320, 568), phone(667, 375)], ids=["upright", "on its side"])
def test_a_phone_shows_every_control(page, screen):
    page.open("#word=spain", screen)
    boxes = page.value(
        "[...document.querySelectorAll('input, canvas, footer button, #list li:first-child')]"
        ".map(element => element.getBoundingClientRect())"
    )
    assert len(boxes) == 8
    for box in boxes:
        assert 0 <= box["left"] < box["right"] <= screen["width"]
        assert 0 <= box["top"] < box["bottom"] <= screen["height"]
        assert min(box["width"], box["height"]) >= 30
    assert page.value("explorer.view.width * explorer.view.height") > 0.3 * screen["width"] * screen["height"]


def test_groups(page):
    page.open()
    labels = page.labels()
    assert set(labels) >= {*GROUPS, "w001", "w002"}
    for a, b in combinations(labels.values(), 2):
        assert abs(a["x"] - b["x"]) >= (a["width"] + b["width"]) / 2 or abs(a["y"] - b["y"]) >= a["height"]
    page.find("#legend button").click()
    assert page.address()["group"] == "<i>lands</i>"
    assert page.find("#legend button").get_attribute("aria-pressed") == "true"
    assert set(page.labels()) == set(COUNTRIES)


def test_saving_pictures(page, tmp_path):
    page.browser.execute_cdp_cmd("Browser.setDownloadBehavior", {"behavior": "allow", "downloadPath": str(tmp_path)})

    def saved(suffix, ending):
        page.find(f"#save-{suffix}").click()
        path = tmp_path / f"map.{suffix}"
        page.wait_for(lambda: path.exists() and ending in path.read_bytes()[-12:])
        return path.read_bytes()

    page.open(f"#word={quote(MARKUP)}&view=0,0,1")
    svg = ElementTree.fromstring(saved("svg", b"</svg>"))
    texts = [element.text for element in svg.iter("{http://www.w3.org/2000/svg}text")]
    assert set(texts) >= {TITLE, "<i>lands</i>", *page.labels(), *page.rows()}
    assert f"The first {ON_MAP} of the model's 406 words" in " ".join(texts)
    tags = {element.tag.partition("}")[2] for element in svg.iter()}
    assert tags == {"svg", "g", "clipPath", "rect", "circle", "polygon", "polyline", "text"}

    width, height = struct.unpack(">II", saved("png", b"IEND")[16:24])
    assert width == 3000
    assert height / width == pytest.approx(float(svg.get("height")) / float(svg.get("width")), rel=0.01)
