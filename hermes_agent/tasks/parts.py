"""Takes an answer apart: into the things that it lists, and each of those into its name, value and unit."""

import re
from fractions import Fraction
from itertools import product
from typing import NamedTuple

from hermes_agent.tasks.spelling import UNITS, bracketed, outermost, split

MAX_PLUS_MINUS = 4

_TEXT = re.compile(r"\\text\{([^{}]*)\}(?:\^\{?([23])\}?)?")
_THOUSANDS = re.compile(r"(?<![0-9.,])[1-9][0-9]{0,2}(?:,[0-9]{3})+(?![0-9]|,[0-9])")
_CONJUNCTION = re.compile(r"\b(and|or)\b|[,;]")
_SEPARATOR = r"[,;]|\\text\{(?:and|or)\}"
_QUANTIFIER = re.compile(
    r",?\s*(?:\\text\{\s*(?:for (?:all|any|every|some)|where)\b|\\forall).*"
    r"|[,(]\s*[kn]\s*\\in\s*(?:\\mathbb\{Z\}|Z)\s*\)?$"
)
_NAME = re.compile(r"(?:\\(?!frac|sqrt|pi)[a-zA-Z]+ ?)?[a-zA-Z]?(?:_\{[^{}]*\}|_\w)?'*(?:\(([a-z, ]+)\))?|[A-Z]{2,3}")
_VARIABLE = re.compile(r"(?<![\\a-zA-Z])[a-zA-Z]|\\(?:alpha|beta|gamma|theta|lambda|mu|rho|phi|varphi|omega)")
_QUALIFIER = re.compile(
    r"\b(?:not|no|neither|nor|never|cannot|except|than|least|most|over|under|above|below|between|up to|if|unless"
    r"|times|twice|half|plus|minus|negative|^(?:squared|cubed)|root|multiples?|divisible|mod|factorial|more|less"
    r"|fewer|thirds?|fourths?|fifths?|tenths?|dozen)\b|n't"
)
_SCALES = {"hundred": 2, "thousand": 3, "million": 6, "billion": 9, "trillion": 12}
_POWERS = {**dict.fromkeys(("2", "sq", "square", "squared"), "^2"), **dict.fromkeys(("3", "cubic", "cubed"), "^3")}
_TAKES_ANGLES = re.compile(r"\\(?:sin|cos|tan|cot|sec|csc|circ)")
_NUMERALS = "zero one two three four five six seven eight nine ten eleven twelve".split()
_DECIMAL = r"(?:[0-9]+\.?[0-9]*|\.[0-9]+)"
_NUMBER = re.compile(
    rf"(?P<sign>[-+]?)(?:(?P<whole>[0-9]*)\\frac\{{(?P<top>-?{_DECIMAL})\}}\{{(?P<bottom>-?{_DECIMAL})\}}"
    rf"|(?P<fixed>[0-9]*\.[0-9]*)\\(?:overline|bar)\{{(?P<period>[0-9]+)\}}"
    rf"|(?P<plain>{_DECIMAL})(?:/(?P<divisor>{_DECIMAL})|\\cdot10\^\{{?(?P<power>-?[0-9]{{1,3}})\}}?)?)"
)


class Part(NamedTuple):
    """One thing in an answer. `x = \\sqrt{2} \\approx 1.41` has a name and two values."""

    values: tuple[str, ...]
    name: str = ""
    unit: str = ""


def parts(text: str, has_thousands: bool = True) -> list[Part]:
    """The parts of a tidy answer. `has_thousands` says how to read the comma of `1,100`."""
    text = _QUANTIFIER.sub("", text).strip() or text
    if (group := bracketed(text)) and text.startswith(("\\{", "{")) and not re.search(r"[|:]", text):
        text, has_thousands = ", ".join(group[1]), False
    if has_thousands:
        for match in reversed(list(outermost(_THOUSANDS.pattern, text))):
            text = text[: match.start()] + match[0].replace(",", "") + text[match.end() :]
    pieces = split(_SEPARATOR, separate_conjunctions(text))
    found = [_part(signed) for piece in pieces if piece for signed in _signed(piece)]
    if len(found) == 1 and (inner := bracketed(value := found[0].values[0])):
        if all("=" in entry for entry in inner[1]):
            return parts(", ".join(inner[1]))
        if inner[0] == "{}" and value != text:
            return parts(value)
    return found


def separate_conjunctions(text: str) -> str:
    """Gives each "and", "or" and comma among the words a place of its own."""

    def separated(words: re.Match[str]) -> str:
        marked = _CONJUNCTION.sub(
            lambda match: f"}}\\text{{{match[1]}}}\\text{{" if match[1] else "},\\text{", words[0]
        )
        return re.sub(r"\\text\{\s*\}", " ", marked)

    return _TEXT.sub(separated, text)


def _signed(text: str) -> list[str]:
    """The values that ± stands for. The signs go together beside a ∓, and are free otherwise."""
    first, *rest = re.split(r"\\(pm|mp)(?![a-z])\s*", text)
    signs, tails = rest[::2], rest[1::2]
    if not 0 < len(signs) <= MAX_PLUS_MINUS:
        return [text]
    linked = [tuple("+" if sign == upper else "-" for sign in signs) for upper in ("pm", "mp")]
    choices = linked if "mp" in signs else product("+-", repeat=len(signs))
    return [first + "".join(sign + tail for sign, tail in zip(choice, tails, strict=True)) for choice in choices]


def _part(text: str) -> Part:
    if choice := re.fullmatch(r"\(\s*([A-E])\s*\)(?:\s+([^-+*/^=].*)|\s*)", text):
        return Part((choice[1], *(_part(choice[2]).values if choice[2] else ())))
    text, name, unit = _without_words(text)
    if base := re.fullmatch(r"\(?([0-9][0-9A-F.]*)\)?_\{?\(?([0-9]+)\)?\}?", text):
        return Part((base[1],), name, f"base {base[2]}")
    exact, *rounded = split(r"\\approx", text)
    sides = split(r"=|\\in(?![a-z])", exact)
    if (len(sides) > 1 or rounded) and _is_name(sides[0]):
        name, values = sides[0], [*sides[1:][-1:], *rounded[-1:]]
    else:
        values = [exact if _VARIABLE.search(exact) else sides[-1], *rounded[-1:]]
    return Part(tuple(filter(None, values)) or (text,), name, unit)


def _is_name(text: str) -> bool:
    group = bracketed(text)
    return all(_NAME.fullmatch(name) for name in (group[1] if group else [text]))


def _without_words(text: str) -> tuple[str, str, str]:
    """The mathematics, the name before it and its unit. Words that may change its meaning are left in place."""
    words = " ".join(match[1] for match in _TEXT.finditer(text)).lower().strip()
    if words in _NUMERALS and _TEXT.fullmatch(text):
        return str(_NUMERALS.index(words)), "", ""
    units = ["dollar"] if "\\$" in text else []
    text = text.replace("\\$", "").strip()
    if _QUALIFIER.search(words):
        return text, "", " ".join(units)
    lead = re.match(r"(?:A )?\\text\{[^{}]*\}(?:\s*[A-Z]\s*\\text\{[^{}]*\})*\s*(?:[A-Z]?\s*[:=]|[0-9]: )?", text)
    tail = re.search(
        r"(?>\^\{\\circ\}\s*[CF]?|/?\(?\\text\{[^{}]*\}(?:\^\{?[23]\}?)?\)?|(?<=\})\s*/\s*[a-z]\b| )*$", text
    )
    assert tail
    value = text[lead.end() if lead else 0 : tail.start()].strip()
    is_angle = "\\circ" in tail[0]
    if not re.search(r"[0-9\\+=^]", value) or "\\text" in value or (is_angle and _TAKES_ANGLES.search(value)):
        return text, "", " ".join(units)
    if is_angle:
        units.append("degree")
    following = re.findall(r"[a-z]+|[23]", wording(tail[0]).lower())
    for word in following:
        if word in _SCALES:
            value = f"{value}\\cdot 10^{{{_SCALES[word]}}}"
        elif word in UNITS and (word != "in" or following[-1] in ("in", "2", "3")):
            units.append(UNITS[word])
    units += [_POWERS[word] for word in following if word in _POWERS and units]
    name = lead[0].rstrip(":= ") if lead and lead[0].endswith((":", "=")) else ""
    return value, name, " ".join(dict.fromkeys(units))


def parameters(name: str) -> list[str]:
    """The letters that a name such as `f(x, y)` binds."""
    match = _NAME.fullmatch(name)
    return split(",", match[1]) if match and match[1] else []


def wording(text: str) -> str:
    r"""The text with its `\text{}` unwrapped."""
    return " ".join(re.sub(r"\\text\{([^{}]*)\}", r" \1 ", text).split())


def is_qualified(words: str) -> bool:
    return bool(_QUALIFIER.search(words))


def squeezed(text: str) -> str:
    """Without the spaces and braces that mean nothing."""
    return re.sub(r"(?<![0-9]) | (?![0-9])", "", re.sub(r"(?<=[_^])\{(\w)\}", r"\1", text))


def number(text: str) -> Fraction | None:
    """The value of an integer, a decimal, a fraction or a mixed number."""
    if not (match := _NUMBER.fullmatch(squeezed(text))):
        return None
    try:
        if match["top"]:
            size = Fraction(match["top"]) / Fraction(match["bottom"])
            if match["whole"]:
                size = int(match["whole"]) + size if 0 < size < 1 else int(match["whole"]) * size
        elif match["period"]:
            places = len(match["fixed"].partition(".")[2])
            period = Fraction(int(match["period"]), (10 ** len(match["period"]) - 1) * 10**places)
            size = Fraction(f"0{match['fixed']}0") + period
        else:
            size = Fraction(match["plain"]) / Fraction(match["divisor"] or 1) * Fraction(10) ** int(match["power"] or 0)
    except ZeroDivisionError:
        return None
    return -size if match["sign"] == "-" else size


def rounding_error(text: str) -> Fraction:
    """How far a decimal may lie from the exact value that it stands for. A short one stands only for itself."""
    match = re.fullmatch(r"[-+]?([0-9]*)\.([0-9]{2,})", text)
    is_long = match and len((match[1] + match[2]).lstrip("0")) >= 4
    return Fraction(1, 2 * 10 ** len(match[2])) if match and is_long else Fraction(0)
