"""Tools count offsets in different units. This turns each kind into code points."""

from bisect import bisect_right
from collections.abc import Callable

# A pattern matches what its counting does not measure in code points:
# a match of one code point counts two units, and a longer match counts one.
COUNTINGS = {
    "code-points": None,
    "utf-16": "[\U00010000-\U0010ffff]",
    "crlf": "\r\n",
    "utf-16-crlf": "\r\n|[\U00010000-\U0010ffff]",
    "graphemes": r"\X",
}


def converter(text: str, counting: str) -> Callable[[int], int]:
    """A function from an offset in `counting` to one in code points, or to -1 for the middle of a character."""
    pattern = COUNTINGS[counting]
    if pattern is None or (text.isascii() and "\r" not in text):
        return int
    import regex

    ends, shifts, halves = [0], [0], set()
    for match in regex.finditer(pattern, text):
        length = match.end() - match.start()
        if length == 1 and counting == "graphemes":
            continue
        shifts.append(shifts[-1] + (length - 1 if length > 1 else -1))
        ends.append(match.end() - shifts[-1])
        if length == 1:
            halves.add(ends[-1] - 1)
    return lambda offset: -1 if offset < 0 or offset in halves else offset + shifts[bisect_right(ends, offset) - 1]
