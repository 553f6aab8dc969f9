"""The report in Chromium. `chromium` and `chromedriver` must be on the PATH."""

import json
import os
import shutil

import numpy as np
import pytest

import netsim
from netsim.reporting import write_report
from tests.reporting.example import fields

MARKUP = "</title></script><img src=x onerror=\"document.title='run'\"><b>&amp; 'so'</b>"
FLAGS = (
    *("--headless", "--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)
PICTURES = "return [...arguments[0].querySelectorAll('canvas')].map((it) => it.toDataURL())"


@pytest.fixture(scope="module")
def result():
    spec = fields(about=MARKUP, measures={"largest": {"value": "max(G.w)", "about": MARKUP}})
    spec |= {"title": MARKUP, "about": MARKUP, "source": MARKUP}
    spec["figures"] = {MARKUP: {"mosaic": "G.w", "title": MARKUP}}
    result = netsim.run(spec, progress=False)
    result.notes.append(MARKUP)
    result["train"].measures[MARKUP] = result["train"].measures["largest"]
    return result


@pytest.fixture(scope="module")
def browser(result, tmp_path_factory):
    program, driver = shutil.which("chromium"), shutil.which("chromedriver")
    if not (program and driver):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("needs chromium and chromedriver")
    from selenium import webdriver

    folder, options = tmp_path_factory.mktemp("browser"), webdriver.ChromeOptions()
    options.binary_location = program
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    for flag in (*FLAGS, *["--no-sandbox"] * is_root):
        options.add_argument(flag)
    options.set_capability("goog:loggingPrefs", {"browser": "ALL", "performance": "ALL"})
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as browser:
        browser.get(write_report(result, folder / "report.html").as_uri())
        yield browser


@pytest.fixture(autouse=True)
def quiet_console(browser):
    yield
    assert browser.get_log("browser") == []


def find(holder, selector):
    return holder.find_element("css selector", selector)


def test_it_asks_for_nothing_but_itself(browser):
    events = (json.loads(it["message"])["message"] for it in browser.get_log("performance"))
    urls = [
        it["params"]["request"]["url"]
        for it in events
        if it["method"] == "Network.requestWillBeSent"
    ]
    assert [it for it in urls if not it.startswith("data:")] == [browser.current_url]


def test_markup_is_shown_as_text(browser):
    assert browser.title == find(browser, "h1").text == find(browser, "#notes li").text == MARKUP
    assert f"train.{MARKUP}" in find(browser, "#results table").text
    counts = "return ['b', 'img', 'script'].map((it) => document.querySelectorAll(it).length)"
    assert browser.execute_script(counts) == [0, 1, 1]
    assert find(browser, "img").get_attribute("alt") == MARKUP


def test_figures_diagram_and_formulas_are_drawn(browser):
    assert find(browser, "img").get_property("naturalWidth") > 0
    assert "cause" in find(browser, "#circuit svg").text
    above, below = find(browser, "mfrac").find_elements("xpath", "*")
    assert above.rect["y"] + above.rect["height"] <= below.rect["y"] + 1


@pytest.mark.parametrize(
    ("section", "first", "last"),
    [
        ("learning", "at the start", "train: after trial 110"),
        ("trial", "train: 0 s into its last trial", "train: 50 ms into its last trial"),
    ],
)
def test_sliders_and_play(browser, section, first, last):
    from selenium.webdriver import Keys
    from selenium.webdriver.support.wait import WebDriverWait

    film, seen = find(browser, f"#{section} .film"), []
    for key, caption in ((Keys.HOME, first), (Keys.END, last), (Keys.HOME, first)):
        find(film, "input").send_keys(key)
        assert find(film, "output").text == caption
        seen.append(browser.execute_script(PICTURES, film))
    assert seen[0] == seen[2] != seen[1]
    find(film, "button").click()
    WebDriverWait(browser, 20, 0.05).until(lambda _: find(film, "output").text != first)


def test_the_pixels_are_the_weights(browser, result):
    from selenium.webdriver import Keys

    find(browser, "#learning input").send_keys(Keys.END)
    read = "return [...arguments[0].getContext('2d').getImageData(5, 0, 4, 4).data]"
    second_tile = np.reshape(
        browser.execute_script(read, find(browser, "#learning canvas")), (16, 4)
    )
    weights = result.state["G.w"].values
    clear = np.abs(weights[:, 1]) > 0.05 * np.abs(weights).max()
    is_red = second_tile[:, 0] > second_tile[:, 2]
    assert clear.any() and (is_red == (weights[:, 1] > 0))[clear].all()
