"""Maps of words: from what the user asks for to a figure or a page."""

import logging
from collections.abc import Hashable, Iterable, Mapping
from typing import IO, TYPE_CHECKING

from w2v.files import PathLike, check_writable, is_path, suffix_of, writing
from w2v.formats.facts import visible
from w2v.plots.choosing import choose, keys_are_words
from w2v.plots.drawing import NO_GROUP, Drawing
from w2v.plots.figures import check_format, title_text
from w2v.plots.given_keys import arrows_by_key, as_key, groups_by_key, report_unseen
from w2v.plots.layout import FEWEST_FOR_TSNE, lay_out
from w2v.plots.map_figure import as_figure
from w2v.plots.page import as_page, contents_of
from w2v.plots.page_neighbours import among_themselves, in_whole_model
from w2v.plots.styles import Style, style_of
from w2v.vectors import Key, KeyedVectors, VectorsLike, as_vectors
from w2v.workflows.reporting import say

if TYPE_CHECKING:
    from matplotlib.figure import Figure

logger = logging.getLogger(__name__)

PAGE_SUFFIXES = (".html", ".htm")
FEWEST_FOR_LONG_WAIT = 10_000


def _styles_of_groups(keys: list[Key], group_of: dict[Key, Hashable]) -> dict[Hashable, Style]:
    """Return the style of each group that has a key on the map. All maps with the same groups give it the same."""
    present = {group_of[key] for key in keys if key in group_of}
    all_groups = dict.fromkeys(group_of.values())
    return {group: style_of(number) for number, group in enumerate(all_groups) if group in present}


def _write_page(
    target: PathLike | IO[bytes], drawing: Drawing, wv: KeyedVectors, keys: list[Key], off_map: bool, verbose: bool
) -> None:
    neighbours = in_whole_model(wv, keys) if off_map else among_themselves(wv, keys)
    page = as_page(drawing, neighbours)
    with writing(target) as stream:
        stream.write(page.encode())
    say(verbose, contents_of(drawing, neighbours))
    if neighbours.off_map_keys:
        say(verbose, "To share only those on the map, pass --no-off-map (in Python, off_map=False).")


def plot(
    vectors: VectorsLike,
    path: PathLike | IO[bytes] | None = None,
    words: Iterable[Key] | None = None,
    *,
    top: int | None = None,
    groups: Mapping[Key, Hashable] | None = None,
    arrows: Iterable[tuple[Key, Key]] = (),
    method: str | None = None,
    title: str = "",
    seed: int = 1,
    off_map: bool | None = None,
    caption: bool = True,
    noun: str | None = None,
    verbose: bool = True,
) -> "Figure | None":
    """Draw a map of words in two dimensions, as a figure or as a page to explore. This needs the plot extra.

    Parameters
    ----------
    vectors : model or KeyedVectors
        The words' vectors.
    path : path or binary stream, optional
        An .html file or a stream gets a page, which works offline. A .png, .svg or .pdf file gets a figure.
    words : iterable of keys, optional
        The words to show.
    top : int, optional
        Add this many of the most frequent words. Without `words` or `arrows`, a page has the 2,000 most frequent, and
        a figure has up to 150 frequent ones that are not function words. With 0, only `groups` are shown.
    groups : dict, optional
        Each word's group, which gives it a colour and a shape. These words are added to the map, except that they
        only colour it if you give `words` without `top`, or give `top` and group more words than that and than 150.
        Those that have no vector are left off, with a warning.
    arrows : iterable of pairs of keys, optional
        Draw an arrow from the first word of each pair to the second. These words are shown too.
    method : {"tsne", "pca"}, optional
        t-SNE keeps neighbours together, and PCA keeps directions. The default is PCA for arrows or under 60 words.
    title : str, optional
        The text above the map.
    seed : int, default 1
        The seed of t-SNE.
    off_map : bool, optional
        Whether a page also holds each word's ten nearest in the whole model, which anyone who has the page can read.
        By default it does, unless you named every word on the map.
    caption : bool, default True
        Say under a figure, or a picture saved from the page, what it shows and how to read it.
    noun : str, optional
        What the caption and the page call the points, in the plural. The default is "words" or "items".
    verbose : bool, default True
        Say on standard error which words a page holds, and when a map will take long.

    Returns
    -------
    matplotlib.figure.Figure or None
        The figure, or None for a page.

    Raises
    ------
    ValueError
        If a word to show has no vector, there are under 2 or over 50,000 words, or the path has another suffix.

    Examples
    --------
    >>> w2v.plot(model, "map.html")
    >>> w2v.plot(model, "royals.svg", arrows=[("man", "woman"), ("king", "queen")])
    """
    wv = as_vectors(vectors).settled()
    page_target = path
    figure_path = None
    if is_path(path) and suffix_of(path) not in PAGE_SUFFIXES:
        check_format(path)
        page_target = None
        figure_path = path
    if is_path(path):
        check_writable(path)
    if off_map and page_target is None:
        raise ValueError("only an .html page can hold words that are off the map")
    if isinstance(words, str):
        raise TypeError(f"words is a list, not the string {words!r:.60}")
    if top is not None and top < 0:
        raise ValueError(f"top must be at least 0, not {top}")
    if not noun:
        noun = "words" if keys_are_words(wv) else "items"
    noun = visible(noun)

    word_keys = [] if words is None else [as_key(wv, word) for word in words]
    arrow_keys = arrows_by_key(wv, arrows)
    arrow_ends = [key for arrow in arrow_keys for key in arrow]
    group_of = {} if groups is None else groups_by_key(wv, groups)
    choice = choose(wv, word_keys, arrow_ends, list(group_of), top=top, for_page=page_target is not None, noun=noun)
    keys = choice.keys
    about_unseen = report_unseen(wv, keys)
    places = {key: place for place, key in enumerate(keys)}
    n_left_off = sum(key not in places for key in group_of)
    if n_left_off:
        logger.warning(
            "%d of the %d grouped %s are not among those asked for, and are left off", n_left_off, len(group_of), noun
        )

    if not method:
        method = "pca" if arrow_keys or len(keys) < FEWEST_FOR_TSNE else "tsne"
    if method == "tsne" and len(keys) >= FEWEST_FOR_LONG_WAIT:
        say(verbose, f"Placing {len(keys):,} {noun} by t-SNE, which can take minutes. The method pca takes seconds.")
    layout = lay_out(wv[keys], method, seed, noun)
    styles = _styles_of_groups(keys, group_of)
    group_numbers = {group: number for number, group in enumerate(styles)}
    drawing = Drawing(
        title=title_text(title),
        description=f"{choice.description}. {layout.explanation} {about_unseen}".rstrip(),
        has_caption=caption,
        noun=noun,
        labels=[visible(key) for key in keys],
        n_named=choice.n_named,
        points=layout.points,
        groups=[group_numbers[group_of[key]] if key in group_of else NO_GROUP for key in keys],
        group_names=[visible(group) for group in styles],
        group_styles=list(styles.values()),
        arrows=[(places[start], places[end]) for start, end in arrow_keys],
    )
    if page_target is None:
        return as_figure(drawing, figure_path)
    if off_map is None:
        off_map = len(keys) > choice.n_named
    _write_page(page_target, drawing, wv, keys, off_map, verbose)
    return None
