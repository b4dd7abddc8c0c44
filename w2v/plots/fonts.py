"""Finding installed fonts for the characters that Matplotlib's own font lacks."""

import logging
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import regex

from w2v.extras import require

if TYPE_CHECKING:
    from matplotlib.font_manager import FontEntry

logger = logging.getLogger(__name__)

BOX = "\N{WHITE SQUARE}"
PLACEHOLDER_FONT = "Last Resort"
"""This has a box for every character."""
REGULAR_WEIGHT = 400
CHARACTERS_SHOWN = 5
JOINERS = {"\N{ZERO WIDTH NON-JOINER}", "\N{ZERO WIDTH JOINER}"}
POSTSCRIPT_OUTLINES = (".otf", ".ttc", ".otc")
"""Fonts with these suffixes may have outlines that Matplotlib cannot put into a PDF as TrueType."""


@dataclass(frozen=True)
class Fonts:
    """The fonts of a figure."""

    families: list[str]
    """Each character is taken from the first of these that has it."""
    missing: frozenset[str]
    """The characters that none has."""
    are_truetype: bool

    def drawable(self, text: str) -> str:
        """Return the text with a box for each missing character."""
        return "".join(BOX if character in self.missing else character for character in text)

    def warn_of_missing(self) -> None:
        """Say once which characters cannot be drawn, and what to do."""
        if not self.missing:
            return
        examples = " ".join(
            f"{character} (U+{ord(character):04X})" for character in sorted(self.missing)[:CHARACTERS_SHOWN]
        )
        logger.warning(
            "no installed font has %d of the figure's characters, such as %s, so they are drawn as boxes; install a "
            "font for their script, such as a Noto font, or write .svg or .html, which use the viewer's fonts",
            len(self.missing),
            examples,
        )


def _characters_in(path: str, wanted: set[str]) -> set[str]:
    try:
        font = require("matplotlib.ft2font", "plot").FT2Font(path)
    except (OSError, RuntimeError):  # the font was removed after Matplotlib listed it, or is damaged
        return set()
    return {character for character in wanted if font.get_char_index(ord(character))}


def _usual_region(characters: set[str]) -> str:
    """Return how the names of fonts end whose forms of Chinese characters suit the writing among these characters."""
    text = "".join(characters)
    if regex.search(r"\p{Hiragana}|\p{Katakana}", text):
        return " JP"
    if regex.search(r"\p{Hangul}", text):
        return " KR"
    return " SC"


def _distance_from_regular(font: "FontEntry") -> int:
    weights = require("matplotlib.font_manager", "plot").weight_dict
    return abs(int(weights.get(font.weight, font.weight)) - REGULAR_WEIGHT)


def _installed_fonts(region: str) -> list["FontEntry"]:
    """Return the plainest font of each family, those without serifs and of the region first."""
    font_manager = require("matplotlib.font_manager", "plot")
    manager = font_manager.fontManager
    # Matplotlib lists the fonts once, on its first use, and never notices those that are installed later.
    for path in sorted(set(font_manager.findSystemFonts()) - {font.fname for font in manager.ttflist}):
        with suppress(OSError, RuntimeError, ValueError):  # it cannot draw every font, such as one of coloured emoji
            manager.addfont(path)

    plainest: dict[str, FontEntry] = {}
    for font in sorted(manager.ttflist, key=_distance_from_regular):
        if font.style == "normal" and not font.name.startswith(PLACEHOLDER_FONT):
            plainest.setdefault(font.name, font)
    names = sorted(plainest, key=lambda name: ("Sans" not in name, "Mono" in name, not name.endswith(region), name))
    return [plainest[name] for name in names]


def fonts_for(texts: Iterable[str]) -> Fonts:
    """Return the fonts that Matplotlib is set to use, and as few others as it takes to draw these texts."""
    font_manager = require("matplotlib.font_manager", "plot")
    families = list(require("matplotlib", "plot").rcParams["font.family"])
    paths = [font_manager.findfont(font_manager.FontProperties(family=[family])) for family in families]
    missing = set("".join(texts)) - JOINERS
    for path in paths:
        missing -= _characters_in(path, missing)

    other_fonts = _installed_fonts(_usual_region(missing)) if missing else []
    offers = [(font, _characters_in(font.fname, missing)) for font in other_fonts]
    while offers:
        font, characters = max(offers, key=lambda offer: len(offer[1] & missing))
        if not characters & missing:
            break
        families.append(font.name)
        paths.append(font.fname)
        missing -= characters
    are_truetype = not any(path.lower().endswith(POSTSCRIPT_OUTLINES) for path in paths)
    return Fonts(families, frozenset(missing), are_truetype)


def _is_worth_saying(record: logging.LogRecord) -> bool:
    """Some fonts for Chinese come only in a medium weight, which is no fault."""
    return "Failed to find font weight" not in record.getMessage()


@contextmanager
def using(fonts: Fonts) -> Iterator[None]:
    """Give the text that is made or saved in here these fonts, as plain text even if it has dollar signs."""
    settings = {
        "font.family": fonts.families,
        "text.parse_math": False,
        "text.usetex": False,
        "text.hinting": "none",  # so that a text is as wide as it was measured, at any resolution
        "svg.fonttype": "none",  # text stays text, which can be searched and edited
        "pdf.fonttype": 42 if fonts.are_truetype else 3,
    }
    font_logger = logging.getLogger("matplotlib.font_manager")
    font_logger.addFilter(_is_worth_saying)
    try:
        with require("matplotlib", "plot").rc_context(settings), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph .* missing from|Matplotlib currently does not support")
            yield
    finally:
        font_logger.removeFilter(_is_worth_saying)
