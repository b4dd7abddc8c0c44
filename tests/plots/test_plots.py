import os
import shutil
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

import w2v

ODD = ["</script><script>document.title='broken'</script>", "$x$", "<b>bold</b>", "$\\frac{$", "a\x01&amp;"]


@pytest.fixture(scope="module")
def model(sentences):
    renamed = dict(zip(sorted({word for line in sentences for word in line}), ODD, strict=False))
    corpus = [[renamed.get(word, word) for word in line] for line in sentences]
    return w2v.Word2Vec(corpus, vector_size=16, sample=0, workers=1, validation=corpus[:99])


def test_a_figure_has_readable_labels_that_stay_text(model, tmp_path):
    figure = w2v.plot(model, tmp_path / "a.svg", ODD, top=70, groups={"$x$": "$g$"}, title="$t$")
    texts = {element.text for element in ElementTree.parse(tmp_path / "a.svg").iter("{http://www.w3.org/2000/svg}text")}
    assert texts >= {*ODD[1:4], "a\\x01&amp;", "$g$", "$t$"}
    boxes = [text.get_window_extent() for text in figure.axes[0].texts]
    assert len(boxes) > 50
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_parallel_offsets_give_parallel_arrows():
    wv = w2v.KeyedVectors.from_arrays(list("abcd"), np.array([[1, 1, 9], [1, -1, 9], [-2, 1, 9], [-2, -1, 9]], "f4"))
    one, other = (np.subtract(arrow.xy, arrow.xyann) for arrow in w2v.plot(wv, arrows=["ab", "cd"]).axes[0].texts[:2])
    np.testing.assert_allclose(one, other, atol=0.02)


def test_the_command(run, model, tmp_path):
    model.save("a.w2v")
    run("plot", "a.w2v", "-o", "a.png", "--arrow", *ODD[:2], "--top", 9)
    run("plot", "a.w2v", "-o", "loss.svg", "--loss")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "a.w2v held out" in (tmp_path / "loss.svg").read_text()
    assert "did you mean '$x$'" in run("plot", "a.w2v", "$X$", "-o", "b.png", fails=True)
    assert "must end in" in run("plot", "a.w2v", "-o", "b.doc", fails=True)
    assert list(w2v.plot_loss(model).axes[0].lines[0].get_ydata()) == [row["loss"] for row in model.history]


@pytest.fixture
def browser(tmp_path):
    chromium = shutil.which("chromium")
    driver = shutil.which("chromedriver")
    if not chromium or not driver:
        pytest.skip("needs chromium and chromedriver")
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = chromium
    flags = ["headless", "disable-gpu", "disable-quic", "no-first-run", "disable-background-networking", "disable-sync"]
    flags += ["disable-component-update", "window-size=1100,800", f"user-data-dir={tmp_path}/profile"]
    if os.name == "posix" and os.geteuid() == 0:
        flags.append("no-sandbox")
    for flag in flags:
        options.add_argument(f"--{flag}")
    with webdriver.Chrome(options, webdriver.ChromeService(driver)) as opened:
        yield opened


def test_the_page_in_a_browser(browser, model, tmp_path):
    from selenium.webdriver import ActionChains, Keys

    w2v.plot(model, tmp_path / "a.html", title="</title><i>{{}}")
    browser.get((tmp_path / "a.html").as_uri())
    assert browser.title == "</title><i>{{}}"
    heading, search, canvas = (browser.find_element("tag name", name) for name in ("h2", "input", "canvas"))

    search.send_keys("</SCRIPT", Keys.ENTER)
    assert heading.text == ODD[0]
    listed = [element.text for element in browser.find_elements("css selector", "#list bdi:first-child")]
    assert listed == [word.replace("\x01", "\\x01") for word, _ in model.wv.most_similar(ODD[0])]
    assert not browser.find_elements("css selector", "b, i")

    browser.find_element("id", "reset").click()
    ActionChains(browser).scroll_to_element(canvas).scroll_by_amount(0, 60).perform()
    assert browser.execute_script("return view.zoom") < 1
    label, x, y = browser.execute_script("const s = shown.at(-1); return [labels[s.i], s.left + 12, s.y]")
    ActionChains(browser).move_to_element_with_offset(
        canvas, x - canvas.size["width"] / 2, y - canvas.size["height"] / 2
    ).click().perform()
    assert heading.text == label
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert not browser.get_log("browser")
