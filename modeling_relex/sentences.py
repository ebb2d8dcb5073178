"""Finding sentence ends by rule. Where a full stop may close an abbreviation, the sentence goes on."""

import re
from collections.abc import Iterator
from itertools import pairwise

_CANDIDATE = re.compile(
    r"(?P<stop>[.!?।؟][\"'”’)\]]{0,3})\s++"  # needs a space after it
    r"|(?P<wide>[。！？][」』”’）]{0,3})\s*+"
    r"|\n\s*+"
)
_LAST_WORD = re.compile(r"[\w.]*\Z")
_SHORT_FORMS = frozenset({"al", "approx", "ca", "cf", "eq", "fig", "figs", "no", "ref", "refs", "st", "vs", "wt"})
_OPENER = re.compile(r"(?:The|Then|This|These|That|A|An|After|Finally|For|In|It|He|She|They|We|But|When|To)\s")


def sentence_spans(text: str) -> list[tuple[int, int]]:
    """The (start, end) of each sentence, without the whitespace around it."""
    cuts = [0, *sentence_starts(text), len(text)]
    spans = []
    for start, end in pairwise(cuts):
        piece = text[start:end]
        if stripped := piece.strip():
            start += len(piece) - len(piece.lstrip())
            spans.append((start, start + len(stripped)))
    return spans


def sentence_starts(text: str) -> Iterator[int]:
    """The offsets at which a sentence follows another."""
    for match in _CANDIDATE.finditer(text):
        start = match.end()
        if start == len(text):
            return
        if match["wide"] or match[0].count("\n") > 1:
            yield start
        elif text[start].islower() or text[start] in ".,;:)]":
            continue
        elif "\n" in match[0] or not _may_be_abbreviation(text, match.start()) or _OPENER.match(text, start):
            yield start


def _may_be_abbreviation(text: str, stop: int) -> bool:
    """True for an initial, `U.S.`, `Sen.`, `Calif.` or `cf.`"""
    if text[stop] != ".":
        return False
    word = _LAST_WORD.findall(text[max(0, stop - 8) : stop])[0]
    letters = word.replace(".", "")
    return letters.isalpha() and (letters != word or (word.istitle() and len(word) <= 5) or word in _SHORT_FORMS)
