"""The English that the reader knows: numbers, units, and the words that bound a quantity."""

import re
from fractions import Fraction

from hermes_agent.claims.patterns import pattern


def word_set(text: str) -> frozenset[str]:
    return frozenset(text.split())


def any_of(phrases: str) -> re.Pattern[str]:
    """Finds any of the comma-separated phrases. A phrase that ends in * is a stem."""
    options = sorted((phrase.strip() for phrase in phrases.split(",")), key=len, reverse=True)
    choice = re.escape(",".join(options)).replace(r"\*", r"\w*").replace(",", "|")
    return pattern(rf"(?<![\w'])(?:{choice})(?![\w'])")


_UP_TO_NINETEEN = (
    "zero one two three four five six seven eight nine ten "
    "eleven twelve thirteen fourteen fifteen sixteen seventeen eighteen nineteen"
)
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
NUMBER_WORDS = {word: n for n, word in enumerate(_UP_TO_NINETEEN.split())}
NUMBER_WORDS |= {word: 10 * n for n, word in enumerate(_TENS.split(), 2)}
SCALES = {"dozen": 12, "hundred": 100, "thousand": 10**3, "million": 10**6, "billion": 10**9, "trillion": 10**12}
PARTS = {word: n for n, word in enumerate("half third fourth fifth sixth seventh eighth ninth tenth".split(), 2)}
PARTS |= {"quarter": 4, "twelfth": 12, "hundredth": 100, "thousandth": 1000}
PARTS |= {word + "s": n for word, n in PARTS.items()} | {"halves": 2}
# What one of each is worth, where numbers are themselves counted: 2 tens + 3 ones. As in labels, there is no final s.
_GROUPS = {"whole": 1, "unit": 1, "pair": 2, "couple": 2, "score": 20, "grand": 1000, "lakh": 10**5, "crore": 10**7}
_STEMS = {re.sub("ty$", "tie", word): n for word, n in (NUMBER_WORDS | SCALES).items() if n}  # twentie-th
_PARTS = PARTS | {stem + "th": n for stem, n in _STEMS.items() if n > 10}
WORTHS = {word: Fraction(n) for word, n in (_STEMS | _GROUPS).items()}
WORTHS |= {word.removesuffix("s"): Fraction(1, n) for word, n in _PARTS.items()}
ALSO_THINGS = word_set("pair couple score grand quarter")

# Units convert within a family only. Months and years, whose lengths vary, are kept apart from days.
_FAMILIES: dict[str, dict[str, int | Fraction]] = {
    "time": {"second sec": 1, "minute min": 60, "hour hr h": 3600, "day": 86400, "week": 604800},
    "calendar": {"month": 1, "year yr": 12, "decade": 120},
    "metric length": {
        "millimeter millimetre mm": 1,
        "centimeter centimetre cm": 10,
        "meter metre m": 1000,
        "kilometer kilometre km": 10**6,
    },
    "imperial length": {"inch inches": 1, "foot feet ft": 12, "yard yd": 36, "mile mi": 63360},
    "metric mass": {"milligram mg": 1, "gram g": 1000, "kilogram kg": 10**6},
    "imperial mass": {"ounce oz": 1, "pound lb": 16},
    "metric volume": {"milliliter millilitre ml": 1, "liter litre l": 1000},
    "imperial volume": {"cup": 1, "pint": 2, "quart": 4, "gallon gal": 16},
    "money": {"cent penny pennies": 1, "nickel": 5, "dime": 10, "dollar": 100},
}
UNITS = {
    spelling: (family, size)
    for family, units in _FAMILIES.items()
    for names, size in units.items()
    for name in names.split()
    for spelling in (name, name + "s")
    if spelling not in ("ms", "hs", "gs", "ls")
}
UNIT_POWERS = {"square": 2, "sq": 2, "cubic": 3}

# Words that end the description of a quantity: "3 red boxes | and …".
STOP_WORDS = word_set(
    """and or but so then thus therefore hence which that who where when while if since because as is are was were be
    been equals equal gives give yields makes get gets we he she it they you i this these there has have had will would
    can must to by from with than at into plus minus times over out not also becomes means leaves after before
    mod modulo remainder r squared cubed divided multiplied rounded increased decreased choose factorial simplifies
    reduces evaluates expands factors divides added subtracted intersect meet decimal does raised
    satisfies solves implies holds fails contradicts lies comes exactly cannot can't isn't doesn't wouldn't
    might may could should true false wrong incorrect impossible negative"""
)
PREPOSITIONS = word_set("a an the in on for of per each about between under against")
# Short runs of letters that are words even beside an operator. Others, such as xy, are products.
SHORT_WORDS = word_set("am an as at be by do go he if in is it me mr ms my no of oh ok on or pm so to up us vs we")
