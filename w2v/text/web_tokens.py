"""The patterns of what stays one token although it holds marks: addresses, mentions, hashtags, emoji and initials."""

from w2v.text.words import pattern

EMOJI_STYLE = "\ufe0f"
"""The variation selector that asks for a symbol to be drawn as an emoji."""

_LETTERS = r"\p{L}\p{N}\p{M}"
_NOT_IN_A_WORD = rf"(?<![{_LETTERS}_])"

# A mark at the end of an address belongs to the sentence, and so does a bracket that the address did not open.
_URL_END = rf"{_LETTERS}/_=#%&+~\-"
_URL_INSIDE = rf"{_URL_END}.,:;!?@$*'|"
_URL_REST = rf"(?:[.,:;!?@$*'|]*+(?:[{_URL_END}]++|\([{_URL_INSIDE}]*+\)))*+"
_HOST = r"(?:[A-Za-z0-9][A-Za-z0-9\-]{0,62}+\.){1,8}"
_URL_START = "|".join(
    [
        r"[A-Za-z]{2,10}+://[\p{L}\p{N}]",
        r"(?:www|WWW)\.[\p{L}\p{N}]",
        rf"{_HOST}[a-z]{{2,10}}+/(?=[A-Za-z0-9])",
    ]
)
_SITE = rf"{_HOST}(?:com|org|net|edu|gov|io)(?:\.[a-z]{{2}})?(?![{_LETTERS}])"
_EMAIL = rf"[\p{{L}}\p{{N}}](?:[.+%'\-]?[{_LETTERS}_]){{0,63}}+@[{_LETTERS}\-]++(?:\.[{_LETTERS}\-]++)++"
_MENTION = rf"@[{_LETTERS}_]++(?:@{_HOST}[a-z]++)?"
_HASHTAG = rf"(?<!&)#[\p{{N}}_]*+\p{{L}}[{_LETTERS}_]*+"  # not #1, and not HTML's &#x27;
_CASED = r"[\p{Lu}\p{Ll}]"
_INITIALS = rf"(?<![{_LETTERS}]\.){_CASED}(?:\.{_CASED})+(?![{_LETTERS}_])\.?"  # U.S. and e.g.

# These are emoji only with the selector. Without it, they are the marks of ordinary text.
_TEXT_SYMBOLS = "©®™‼⁉ℹ↔-↪▪▫▶◀〰〽"
_PICTURE = rf"\p{{Extended_Pictographic}}[\p{{Emoji_Modifier}}{EMOJI_STYLE}\U000e0020-\U000e007f]*+"
_EMOJI = "|".join(
    [
        rf"(?![{_TEXT_SYMBOLS}](?!{EMOJI_STYLE})){_PICTURE}(?:\u200d{_PICTURE})*+",
        r"\p{Regional_Indicator}{2}",  # a flag
        rf"[0-9#*]{EMOJI_STYLE}?\u20e3",  # a key
    ]
)

NAME = "name"
URL = "url"
EMOJI = "emoji"
INITIALS = "initials"
WEB_TOKEN = (
    rf"(?P<{EMOJI}>{_EMOJI})|{_NOT_IN_A_WORD}"
    rf"(?:(?P<{NAME}>{_EMAIL}|{_MENTION}|{_HASHTAG})|(?P<{URL}>(?:{_URL_START}){_URL_REST})|(?P<site>{_SITE})"
    rf"|(?P<{INITIALS}>{_INITIALS}))"
)
"""A match's last group says what it is. The case of a URL matters, and that of a name or a site does not."""

URL_MARKS = "./"
"""In every URL, site or run of initials, one of these stands directly before a letter or a digit."""
_SIGN = r"[@#\p{Extended_Pictographic}\p{Regional_Indicator}\u20e3]"


def is_sign(character: str) -> bool:
    """Return whether this is a character of which every mention, e-mail address, hashtag and emoji has one."""
    return pattern(_SIGN).match(character) is not None


def plain_emoji(emoji: str) -> str:
    """Return one spelling for a single symbol, which some keyboards write with the selector and some without."""
    return emoji[0] if emoji[1:] == EMOJI_STYLE else emoji
