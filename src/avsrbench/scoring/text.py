"""The text rules, applied alike to references and hypotheses."""

import re
import unicodedata

_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")
_SPELLED = str.maketrans({str(digit): f" {word} " for digit, word in enumerate(_DIGITS)})
_APOSTROPHES = str.maketrans(dict.fromkeys("\u2018\u2019\u02bc\u00b4`", "'"))
_PLAIN = re.compile(r"[a-z0-9 ]*")
_DIGIT = re.compile(r"[0-9]")
# An ellipsis, or a mark between two words that lacks its space; but not the marks in "U.S." and "1,000".
_BETWEEN_WORDS = re.compile(r"\.{2,}|[;!?]|(?<!\d)[,:]|[,:](?!\d)|(?<=\w\w)\.(?=[^\W\d]{2})")
_OUTER_APOSTROPHES = re.compile(r"(?<![^ ])'+|'+(?![^ ])")


class _Punctuation(dict[int, str]):
    """Dashes, slashes and white space part words; other punctuation and symbols vanish."""

    def __missing__(self, code: int) -> str:
        character = chr(code)
        category = unicodedata.category(character)
        if character.isspace() or category == "Pd" or character == "/":
            self[code] = " "
        else:
            self[code] = character if category[0] in "LMN" or character == "'" else ""
        return self[code]


_PUNCTUATION = _Punctuation()


def normalise(text: str, spell_digits: bool = False) -> str:
    """Lower case, without punctuation but for apostrophes inside words. Fillers such as "hmm" stay."""
    text = text.lower()
    if not _PLAIN.fullmatch(text):
        text = unicodedata.normalize("NFKC", text.translate(_APOSTROPHES)).lower().translate(_APOSTROPHES)
        text = unicodedata.normalize("NFC", _BETWEEN_WORDS.sub(" ", text).translate(_PUNCTUATION))
    if spell_digits and _DIGIT.search(text):
        text = text.translate(_SPELLED)
    return " ".join((_OUTER_APOSTROPHES.sub("", text) if "'" in text else text).split())
