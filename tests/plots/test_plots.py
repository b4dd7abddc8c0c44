import json
import logging
import pickle
import re
from itertools import combinations
from xml.etree import ElementTree

import numpy as np
import pytest

import w2v
from w2v.plots.layout import lay_out, share_of_neighbours_kept
from w2v.plots.styles import style_of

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
    np.testing.assert_allclose(one, other, atol=0.03 * np.linalg.norm(one))


def test_the_command(run, model, tmp_path):
    model.save("a.w2v")
    run("plot", "a.w2v", "-o", "a.png", "--arrow", *ODD[:2], "--top", 9)
    run("plot", "a.w2v", "-o", "loss.svg", "--loss")
    assert (tmp_path / "a.png").read_bytes().startswith(b"\x89PNG")
    assert "a.w2v held out" in (tmp_path / "loss.svg").read_text("utf-8")
    assert "did you mean '$x$'" in run("plot", "a.w2v", "$X$", "-o", "b.png", fails=True)
    assert "must end in" in run("plot", "a.w2v", "-o", "b.doc", fails=True)
    assert "--top applies to a map" in run("plot", "a.w2v", "-o", "b.png", "--loss", "--top", 9, fails=True)
    assert list(w2v.plot_loss(model).axes[0].lines[0].get_ydata()) == [row["loss"] for row in model.history]


def labels_of(figure):
    return {text.get_text() for text in figure.axes[0].texts} - {""}


def legend_of(figure):
    return [text.get_text() for text in figure.legends[0].get_texts()]


def caption_of(figure):
    return " ".join(figure.texts[0].get_text().split())


def data_of(page):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', page.read_text("utf-8"))[1])


def spelt(number):
    return "".join("abcdefghij"[int(digit)] for digit in f"{number:03}")


def random_vectors(keys, counts=None):
    keys = list(keys)
    vectors = np.random.default_rng(0).normal(size=(len(keys), 16)).astype(np.float32)
    return w2v.KeyedVectors.from_arrays(keys, vectors, counts)


@pytest.fixture(scope="module")
def zipf():
    """600 words with the counts of running text. Those from the 300th to the 419th form twelve tight families."""
    wv = random_vectors(map(spelt, range(600)), 100_000 // np.arange(1, 601))
    wv.vectors[300:420] = np.repeat(wv.vectors[300:312], 10, axis=0) + 0.05 * wv.vectors[300:420]
    return wv


def test_the_default_figure_has_families_of_words_and_no_function_words(zipf):
    figure = w2v.plot(zipf)
    assert labels_of(figure) >= set(zipf.index_to_key[300:420])
    assert not labels_of(figure) & set(zipf.index_to_key[:18])
    assert caption_of(figure).startswith("150 of the model's 600 words")
    assert "t-SNE" in caption_of(figure)


def test_top_still_means_the_most_frequent(zipf):
    figure = w2v.plot(zipf, top=20)
    assert labels_of(figure) == set(zipf.index_to_key[:20])
    assert caption_of(figure).startswith("The 20 most frequent of the model's 600 words. PCA")
    assert not w2v.plot(zipf, top=20, caption=False).texts


def test_nodes_are_chosen_by_their_counts_and_none_is_a_function_word():
    counts = (100_000 // np.arange(1, 401))[::-1]
    figure = w2v.plot(random_vectors(range(400), counts), method="pca")
    assert caption_of(figure).startswith("The 150 most frequent of the model's 400 items")
    assert "399" in labels_of(figure)
    assert min(map(int, labels_of(figure))) >= 250


def test_long_names_make_the_default_figure_smaller():
    wv = random_vectors(f"the rather long name of product {spelt(number)}" for number in range(200))
    assert caption_of(w2v.plot(wv, method="pca", noun="products")).startswith(
        "The first 60 of the model's 200 products"
    )


def test_very_long_labels_keep_both_ends():
    figure = w2v.plot(random_vectors(f"letters/{'folder/' * 20}{name}.txt" for name in "ab"))
    assert {(label[:8], label[-6:], len(label)) for label in labels_of(figure)} == {
        ("letters/", "/a.txt", 59),
        ("letters/", "/b.txt", 59),
    }


def test_grouped_words_are_shown_and_labelled_beside_arrows(zipf):
    groups = {word: f"family {number // 10}" for number, word in enumerate(zipf.index_to_key[300:320])}
    figure = w2v.plot(zipf, groups=groups, arrows=[("aaa", "aab")])
    assert labels_of(figure) == {"aaa", "aab", *groups}
    assert legend_of(figure) == ["family 0", "family 1"]
    assert labels_of(w2v.plot(zipf, groups=groups, top=0)) == set(groups)
    assert labels_of(w2v.plot(zipf, groups=groups, top=3)) == {"aaa", "aab", "aac", *groups}


@pytest.mark.parametrize("choice", [{"words": ["aaa", "aab", "aac"]}, {"top": 3}])
def test_groups_of_the_whole_vocabulary_only_colour_what_was_asked_for(zipf, choice, caplog):
    figure = w2v.plot(zipf, groups={word: word[0] for word in zipf.index_to_key}, **choice)
    assert labels_of(figure) == {"aaa", "aab", "aac"}
    assert legend_of(figure) == ["a"]
    assert "597 of the 600 grouped words" in caplog.text


def test_grouped_words_without_a_vector_are_left_off(zipf, caplog):
    figure = w2v.plot(zipf, groups={"aaa": "x", "aab": "x", "zebra": "y"}, top=0)
    assert labels_of(figure) == {"aaa", "aab"}
    assert legend_of(figure) == ["x"]
    assert "1 of the 3 grouped words have no vector, and are left off; 'zebra'" in caplog.text


def test_unseen_words_are_placed_only_by_subwords_that_the_model_knows(sentences, tmp_path, caplog):
    wv = w2v.FastText(sentences, vector_size=8, min_n=4, max_n=4, bucket=100, epochs=1, workers=1).wv
    figure = w2v.plot(wv, words=["misspelt"], top=3)
    assert "misspelt" in labels_of(figure)
    assert caption_of(figure).endswith("placed by spelling alone: misspelt.")
    w2v.plot(wv, tmp_path / "a.html", groups={f"typo{number}": "x" for number in range(12)}, top=3)
    assert data_of(tmp_path / "a.html")["description"].endswith("typo9 and 2 more.")
    assert "1 of its words by spelling alone; 'misspelt' is not in the vocabulary" in caplog.text
    for name in "a.html", "a.png":
        with pytest.raises(ValueError, match="'é' is not in the vocabulary"):
            w2v.plot(wv, tmp_path / name, words=["é"], top=3)


def test_names_with_underscores_and_titles_with_other_spaces_stay_as_they_are(zipf, model):
    title = "Mots\N{NO-BREAK SPACE}: un\N{IDEOGRAPHIC SPACE}deux"
    figure = w2v.plot(zipf, groups={"aaa": "__label__x", "aab": "y"}, top=0, title=title)
    assert legend_of(figure) == ["__label__x", "y"]
    losses = w2v.plot_loss({"_a": model}, title=title)
    assert legend_of(losses) == ["_a training", "_a held out"]
    assert figure.axes[0].get_title() == losses.axes[0].get_title() == "Mots : un deux"


def test_a_dark_style_does_not_hide_the_labels(zipf, tmp_path):
    from matplotlib import image, style

    w2v.plot(zipf, tmp_path / "usual.png", top=3, groups={"aaa": "x"}, title="A title")
    with style.context("dark_background"):
        w2v.plot(zipf, tmp_path / "dark.png", top=3, groups={"aaa": "x"}, title="A title")
    assert np.array_equal(image.imread(tmp_path / "dark.png"), image.imread(tmp_path / "usual.png"))


def test_a_row_number_is_labelled_with_its_key(zipf):
    assert labels_of(w2v.plot(zipf, words=[0, "aaa", 1])) == {"aaa", "aab"}


def test_a_notebook_can_show_a_figure_before_pyplot_is_used(zipf, model):
    for figure in w2v.plot(zipf, top=5), w2v.plot_loss(model):
        assert figure._repr_png_().startswith(b"\x89PNG")
        assert pickle.loads(pickle.dumps(figure))._repr_png_().startswith(b"\x89PNG")


@pytest.mark.parametrize(
    ("arguments", "error", "message"),
    [
        ({"words": ["aaa"]}, ValueError, "two words or more, not 1"),
        ({"arrows": ("aaa", "aab")}, ValueError, "list of pairs.* holds 'aaa'"),
        ({"groups": {"first": ["aaa", "aab"]}}, TypeError, "gives each word its group"),
        ({"groups": {"zebra": "x"}}, ValueError, "none of the grouped words"),
        ({"path": "missing/a.png", "method": "only checked later"}, OSError, "cannot write there"),
    ],
)
def test_mistakes_are_explained(zipf, arguments, error, message):
    with pytest.raises(error, match=message):
        w2v.plot(zipf, **arguments)


def test_a_group_keeps_its_look_when_others_are_left_off(zipf):
    figure = w2v.plot(zipf, words=["aac", "aad"], groups={"aaa": "x", "aab": "y", "aac": "z"})
    assert legend_of(figure) == ["z"]
    assert figure.legends[0].get_lines()[0].get_color() == style_of(2).colour


def test_no_two_groups_look_the_same(zipf):
    looks = [(style.colour, style.numeral or str(style.corners)) for style in map(style_of, range(500))]
    assert len(set(looks)) == 500
    figure = w2v.plot(zipf, groups={word: word for word in zipf.index_to_key[:90]}, top=0, method="pca")
    marks = [(line.get_color(), line.get_marker().vertices.tobytes()) for line in figure.legends[0].get_lines()]
    assert len(set(marks)) == 90


def test_all_text_is_inside_the_figure(zipf):
    groups = {word: f"the group of {word}" for word in zipf.index_to_key[:14]}
    figure = w2v.plot(zipf, groups=groups, top=30, title="A title that is far too long for one line. " * 4)
    parts = [figure.axes[0].title, figure.legends[0], *figure.texts, *figure.axes[0].texts]
    boxes = [part.get_window_extent() for part in parts]
    assert all(figure.bbox.contains(*box.min) and figure.bbox.contains(*box.max) for box in boxes)
    assert not any(a.overlaps(b) for a, b in combinations(boxes, 2))


def test_a_crowded_figure_labels_the_named_words():
    figure = w2v.plot(random_vectors(range(1200)), words=[1199], top=1100, groups={7: "a", 1198: "a"}, method="pca")
    assert {"7", "1198", "1199"} < labels_of(figure)
    assert len(labels_of(figure)) < 500
    assert caption_of(figure).endswith(f"room to label {len(labels_of(figure))}.")


def test_the_caption_measures_what_the_map_keeps():
    rng = np.random.default_rng(0)
    vectors = rng.normal(size=(40, 4))
    unit = (vectors / np.linalg.norm(vectors, axis=1, keepdims=True)).astype(np.float32)
    layout = lay_out(vectors, "pca", 1, "words")

    def nearest(rows):
        return [set(np.argsort(np.linalg.norm(rows - row, axis=1))[1:6]) for row in rows]

    kept = np.mean([len(a & b) / 5 for a, b in zip(nearest(unit), nearest(layout.points), strict=True)])
    assert share_of_neighbours_kept(unit, layout.points) == pytest.approx(kept)
    variances = np.linalg.svd(unit - unit.mean(axis=0), compute_uv=False) ** 2
    assert f"{variances[:2].sum() / variances.sum():.0%} of the variance" in layout.explanation


def test_the_seed_decides_the_layout(zipf):
    one, same, other = (lay_out(zipf.vectors[:30], "tsne", seed, "words").points for seed in (1, 1, 2))
    np.testing.assert_allclose(one, same, atol=1e-3)
    assert np.abs(one - other).max() > 0.1


@pytest.mark.parametrize("rows", [[[1, 0], [0, 1]], [[1, 1], [2, 2], [3, 3]], [[0, 0], [0, 0]], [[1], [-1], [2]]])
@pytest.mark.parametrize("method", ["pca", "tsne"])
def test_the_smallest_maps(rows, method, tmp_path):
    wv = w2v.KeyedVectors.from_arrays(list("abc"[: len(rows)]), np.array(rows, np.float32))
    assert labels_of(w2v.plot(wv, method=method)) == set(wv.index_to_key)
    w2v.plot(wv, tmp_path / "a.html")
    assert np.isfinite(data_of(tmp_path / "a.html")["xs"]).all()


def test_every_neighbour_in_a_page_has_neighbours(zipf, tmp_path, capsys):
    w2v.plot(zipf, tmp_path / "a.html", top=20)
    data = data_of(tmp_path / "a.html")
    held = data["labels"]
    assert set(held[:20]) == set(zipf.index_to_key[:20])
    assert set(held[20:]) == {other for word in held[:20] for other, _ in zipf.most_similar(word)} - set(held[:20])
    for number, word in enumerate(held):
        expected = zipf.most_similar(word, only=None if number < 20 else held)
        assert [held[other] for other in data["neighbours"][number]] == [other for other, _ in expected]
        np.testing.assert_allclose(data["thousandths"][number], [1000 * cosine for _, cosine in expected], atol=0.6)
    nearest_on_map = [zipf.most_similar(word, topn=1, only=held[:20])[0][0] for word in held[20:]]
    assert [held[anchor] for anchor in data["anchors"]] == nearest_on_map
    assert f"holds {len(held)} words: the 20 on the map" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "n_held"),
    [("aaa aab aac", 3), ("--arrow aaa aab", 2), ("--top 4 --no-off-map", 4), ("--groups groups.txt --top 0", 2)],
)
def test_a_page_holds_no_other_words_than_those_named(run, zipf, tmp_path, flags, n_held):
    zipf.save("a.w2v")
    (tmp_path / "groups.txt").write_bytes(b"aaa x\naab y\n")
    assert f"holds only the {n_held} words on the map" in run("plot", "a.w2v", "-o", "a.html", *flags.split())
    assert sorted(data_of(tmp_path / "a.html")["labels"]) == zipf.index_to_key[:n_held]


def test_named_words_bring_their_neighbours_on_request(run, zipf, tmp_path):
    zipf.save("a.w2v")
    assert run("plot", "a.w2v", "aaa", "aab", "-o", "a.html", "--off-map", "-q") == ""
    assert zipf.most_similar("aaa")[0][0] in data_of(tmp_path / "a.html")["labels"]
    assert "only an .html page" in run("plot", "a.w2v", "-o", "a.png", "--off-map", fails=True)


@pytest.fixture
def installed_fonts(monkeypatch):
    """Leave Matplotlib only its own fonts. The list stands for the paths of those that are installed afterwards."""
    import matplotlib
    from matplotlib import font_manager

    own_fonts = [font for font in font_manager.fontManager.ttflist if font.fname.startswith(matplotlib.get_data_path())]
    paths = []
    monkeypatch.setattr(font_manager.fontManager, "ttflist", own_fonts)
    monkeypatch.setattr(font_manager, "findSystemFonts", lambda: paths)
    return paths


def write_font(path, characters):
    """Write a font in which each of these characters is a triangle."""
    from fontTools.fontBuilder import FontBuilder
    from fontTools.pens.ttGlyphPen import TTGlyphPen

    pen = TTGlyphPen(None)
    pen.moveTo((0, 0))
    pen.lineTo((400, 700))
    pen.lineTo((800, 0))
    pen.closePath()
    glyphs = dict.fromkeys([".notdef", "triangle"], pen.glyph())
    font = FontBuilder(1000)
    font.setupGlyphOrder(list(glyphs))
    font.setupCharacterMap(dict.fromkeys(map(ord, characters), "triangle"))
    font.setupGlyf(glyphs)
    font.setupHorizontalMetrics(dict.fromkeys(glyphs, (900, 0)))
    font.setupHorizontalHeader(ascent=800, descent=-200)
    font.setupNameTable({"familyName": "Triangles", "styleName": "Regular", "psName": "Triangles"})
    font.setupOS2()
    font.setupPost()
    font.save(path)


@pytest.mark.filterwarnings("error::UserWarning")
def test_labels_take_an_installed_font_that_has_their_script(installed_fonts, tmp_path, caplog):
    write_font(tmp_path / "good.ttf", "红楼梦")
    (tmp_path / "damaged.ttf").write_bytes(b"not a font")
    installed_fonts += [str(tmp_path / "damaged.ttf"), str(tmp_path / "good.ttf")]
    figure = w2v.plot(random_vectors(["红", "楼", "oak"]), tmp_path / "a.png", title="梦")
    assert labels_of(figure) == {"红", "楼", "oak"}
    figure.savefig(tmp_path / "again.png")  # here Matplotlib would warn of any character that it lacks
    assert not [record for record in caplog.records if record.levelno >= logging.WARNING]


@pytest.mark.filterwarnings("error::UserWarning")
def test_a_script_without_a_font_gets_one_message(installed_fonts, model, tmp_path, caplog):
    wv = random_vectors(["红", "楼", "oak"])
    assert labels_of(w2v.plot(wv, tmp_path / "a.svg")) == {"红", "楼", "oak"}
    assert not caplog.messages
    w2v.plot(wv, tmp_path / "a.png")
    w2v.plot_loss({"梦": model}, tmp_path / "loss.pdf")
    for_map, for_losses = caplog.messages
    assert "no installed font has 2 of the figure's characters" in for_map
    assert "U+68A6" in for_losses
