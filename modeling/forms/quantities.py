"""Numbers, clock times and absolute dates, as people write them in English."""

from __future__ import annotations

import re
from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal
from functools import lru_cache

from dateutil import parser as dates
from text_to_num import alpha2digit

MAX_WORDS = 9
_MONTH = (
    r"jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|(nov|dec)(ember)?"
)
_SCALES = {"k": 1000, "1000": 1000, "1000000": 10**6, "1000000000": 10**9}
_NUMBER = re.compile(
    r"(?P<sign>[-−]|minus |negative )?(?:a (?=100))?(?P<digits>\d{1,3}(?:,\d{3})+(?:\.\d+)?|\d*\.?\d+)(?:st|nd|rd|th)?"
    r"(?P<half> and a half)?(?: ?(?P<scale>k|(?<= )1(?:000){1,3}))?"
)
_TIME = re.compile(
    r"(?:(?P<offset>half|quarter|\d\d?)(?: minutes)? (?P<way>past|after|to|till|before) )?"
    r"(?:(?P<named>noon|midday|midnight)|(?P<hour>\d\d?)(?:(?:[:. h]| oh? (?=\d\b))(?P<minute>\d\d?)|(?P<glued>\d\d))?)"
    r"(?: ?o['’ ]?clock)?"
    r"(?: ?(?P<half>[ap])\.? ?m\.?| (?:in the |at |this )?(?P<part>morning|afternoon|evening|night|tonight))?"
)
_DATE = re.compile(
    rf"(({_MONTH})\.? (the )?\d\d?(st|nd|rd|th)?|\d\d?(st|nd|rd|th)? (of )?({_MONTH}))(,? \d{{4}})?"
    r"|(?P<iso>\d{4}[-/]\d\d?[-/]\d\d?)|(?P<numeric>\d\d?/\d\d?(/\d\d(\d\d)?)?|\d\d?[-.]\d\d?[-.]\d{4})"
)
TIME_FORMATS = ("HH:MM", "HH:MM:SS", "H:MM", "HHMM", "HMM")
DATE_FORMATS = ("%Y-%m-%d", "%Y/%m/%d", "%m/%d/%Y", "%d/%m/%Y", "%d.%m.%Y", "--%m-%d", "%m-%d", "%m/%d")


@lru_cache(maxsize=1 << 14)
def _digits(text: str) -> str:
    return str(alpha2digit(" ".join(text.lower().encode(errors="replace").decode().split()), "en", threshold=0))


def is_quantity_word(word: str) -> bool:
    """Every quantity holds at least one such word."""
    return re.search(r"\d|^(noon|midday|midnight)$", _digits(word)) is not None


def _numbers(text: str, said: str) -> Iterator[tuple[str, str]]:
    if not (match := _NUMBER.fullmatch(text)) or len(match["digits"]) > 24:
        return
    if match["scale"] not in (None, "k") and not said[-1].isalpha():  # '1.5 million' reads '1.5 1000000'
        return
    value = Decimal(match["digits"].replace(",", "")) + (Decimal("0.5") if match["half"] else 0)
    value *= _SCALES.get(match["scale"], 1) * (-1 if match["sign"] and value else 1)
    plain = f"{value.normalize():f}"
    yield "number", plain
    yield "number.0", plain if "." in plain else plain + ".0"
    if value == round(value, 2 if abs(value) < 1e20 else None):
        yield "number.00", f"{value:.2f}"
    if text.isdigit():
        yield "digits", text


def _times(text: str) -> Iterator[tuple[str, str]]:
    """The 'pm' readings put an hour without am or pm in the afternoon, as in 'dinner at seven'."""
    if not (match := _TIME.fullmatch(text)):
        return
    hour, minute = int(match["hour"] or 12), int(match["minute"] or match["glued"] or 0)
    half = match["half"] or {None: None, "morning": "a"}.get(match["part"], "p")
    if match["named"]:
        half = "a" if match["named"] == "midnight" else "p"
    elif match["part"] in ("night", "tonight") and hour % 12 < 5:
        half = "a"
    offset = {None: 0, "half": 30, "quarter": 15}.get(match["offset"])
    offset = int(match["offset"]) if offset is None else offset
    if hour > 23 or minute > 59 or offset > 59 or (hour > 12 and half == "a"):
        return
    for name, assumed in (("time", half), ("time pm", half or ("p" if 0 < hour < 12 else None))):
        start = {"a": hour % 12, "p": hour % 12 + 12, None: hour}[assumed] * 60 + minute
        h, m = divmod((start + (offset if match["way"] in ("past", "after") else -offset)) % 1440, 60)
        h = 12 if (assumed, hour, h) == (None, 1, 0) else h  # quarter to one
        spellings = f"{h:02}:{m:02}", f"{h:02}:{m:02}:00", f"{h}:{m:02}", f"{h:02}{m:02}", f"{100 * h + m}"
        yield from ((f"{name} {form}", value) for form, value in zip(TIME_FORMATS, spellings, strict=True))


def _dates(text: str) -> Iterator[tuple[str, str]]:
    """A date in digits alone is read month first by 'date' and day first by 'date dmy'; the data shows which."""
    if not (match := _DATE.fullmatch(text)):
        return
    for name, day_first in (("date", False), ("date dmy", bool(match["numeric"]))):
        try:  # two leap years as defaults: they agree only where the text has its own year
            first, second = (
                dates.parse(text.replace("the ", ""), default=datetime(year, 1, 1), dayfirst=day_first)
                for year in (2000, 2004)
            )
        except (ValueError, OverflowError):
            continue
        yield from (
            (f"{name} {form}", first.strftime(form)) for form in DATE_FORMATS if ("%Y" in form) == (first == second)
        )


@lru_cache(maxsize=1 << 14)
def readings(text: str) -> dict[str, str]:
    """Every value that the whole of `text` converts to, by the conversion's name."""
    digits = _digits(text)
    return dict([*_numbers(digits, text), *_times(digits), *_dates(digits)])


def is_quantity(conversion: str) -> bool:
    return conversion.startswith(("number", "digits", "time ", "date "))
