r"""Brings the many ways to write an answer to one: plain LaTeX, with all its words in `\text{}`."""

import re
from collections.abc import Iterator

_UNITS = {
    "mm": "mm millimeter millimetre",
    "cm": "cm centimeter centimetre",
    "m": "m meter metre",
    "km": "km kilometer kilometre",
    "in": "in inch inche",
    "ft": "ft foot feet",
    "yd": "yd yard",
    "mi": "mi mile",
    "mg": "mg milligram",
    "g": "g gram",
    "kg": "kg kilogram",
    "lb": "lb pound",
    "oz": "oz ounce",
    "ton": "ton tonne",
    "ml": "ml milliliter millilitre",
    "l": "l liter litre",
    "gal": "gal gallon",
    "s": "s sec second",
    "min": "min minute",
    "h": "h hr hour",
    "day": "day",
    "week": "week",
    "month": "month",
    "year": "yr year",
    "mi h": "mph",
    "km h": "kph kmh",
    "dollar": "dollar usd",
    "cent": "cent",
    "euro": "euro",
    "degree": "deg degree",
    "radian": "rad radian",
    "percent": "percent",
    "am": "am",
    "pm": "pm",
    **{way: way for way in "north south east west left right".split()},
}
UNITS = {name + plural: unit for unit, names in _UNITS.items() for name in names.split() for plural in ("s", "")}
del UNITS["ms"]

_FUNCTIONS = "(?:arc)?(?:sin|cos|tan|cot|sec|csc)h?|log|ln|exp"
_SHORT_WORDS = set("an any as at be by for he if is it no not of on or so to we".split())
_SIGNS = {
    **dict.fromkeys("−–", "-"),
    **dict.fromkeys("×·⋅", r"\cdot "),
    **dict(zip("，；：（）÷’′", ",;:()/''", strict=True)),
    **dict(zip("πθαβλ∞", (r"\pi ", r"\theta ", r"\alpha ", r"\beta ", r"\lambda ", r"\infty "), strict=True)),
    **dict(zip("≤≥≠≈±∓", (r"\le ", r"\ge ", r"\ne ", r"\approx ", r"\pm ", r"\mp "), strict=True)),
    **dict(zip("∪∈∅ℝ°…", (r"\cup ", r"\in ", r"\{\}", r"\mathbb{R}", r"^\circ ", r"\dots "), strict=True)),
    **dict(zip("½⅓⅔¼¾", (rf"\frac{{{n}}}{{{d}}}" for n, d in ("12", "13", "23", "14", "34")), strict=True)),
    **dict(zip("０１２３４５６７８９．－／％", "0123456789.-/%", strict=True)),
    **{"²": "^2", "³": "^3", "√": "sqrt", "€": r"\$", "£": r"\$", "¥": r"\$"},
}
_ARGUMENT = r"\s*(\{[^{}]*\}|[0-9a-zA-Z]|\\pi)"
_REWRITES = [
    (re.compile(pattern), replacement)
    for pattern, replacement in (
        # Escapes that were read once too often, or once too seldom, on their way through JSON.
        (r"\t(?=ext|imes|heta|an\b|frac)", r"\\t"),
        (r"\f(?=rac)", r"\\f"),
        (r"\x08(?=egin|oxed|eta|inom)", r"\\b"),
        (r"\r(?=ight)", r"\\r"),
        (r"\\\\(?=(?:[dt]?frac|sqrt|pi|big+|left|right|text|cdot|infty)\b)", r"\\"),
        (r"(?<=[0-9])(?:\{,\}|,\\!\s*|\\,)(?=[0-9]{3}(?![0-9]))", ""),
        (r"(?<![\w.^])[1-9][0-9]{0,2}(?:[^\S\n][0-9]{3})+(?![0-9/])", lambda groups: "".join(groups[0].split())),
        (r"\\(?:left|right)\b\.?|\\[bB]igg?[lr]?\b|\\(?:display|text)style|\\!", ""),
        (r"(?<!\\)\\[,;: ]|~|\\q?quad\b", " "),
        (r"\\[dtc]frac", r"\\frac"),
        (r"\\[dt]binom", r"\\binom"),
        (r"\\([lg])eq(?:slant)?(?![a-z])", r"\\\1e"),
        (r"<=", r"\\le "),
        (r">=", r"\\ge "),
        (r"\\neq(?![a-z])", r"\\ne"),
        (r"\\lt(?![a-z])", "<"),
        (r"\\gt(?![a-z])", ">"),
        (r"\\times(?![a-z])", r"\\cdot"),
        (r"\\[lc]dots|\.\.\.", r"\\dots "),
        (r"\\(?:emptyset|varnothing)", r"\\{\\}"),
        (r"\\langle", "("),
        (r"\\rangle", ")"),
        (r"\\(?:mid|[lr]?vert)(?![a-z])", "|"),
        (r"\\bigcup", r"\\cup"),
        (r"\\backslash", r"\\setminus"),
        (r"\\(?:mathbf|boldsymbol|mathit|boxed|vec)\s*\{((?:[^{}]|\{[^{}]*\})*)\}", r"\1"),
        (r"\\(?:text(?:bf|it|rm|normal)?|mbox|mathrm|operatorname)\s*\{", r"\\text{"),
        (rf"\\text\{{\s*({_FUNCTIONS})\}}(?=\s*[\\(a-z0-9^_])", r"\\\1 "),
        (r"\\text\{\s*([eiA-Z]|\(?[A-E]\)|[-+0-9.,/ ]*)\s*\}", r" \1 "),
        (r"\b([apAP])\.\s?([mM])\b\.?", r"\1\2"),
        (r"(?<=[0-9])(?:\^\{?)?(?:\\text\{(?:st|nd|rd|th)\}|(?:st|nd|rd|th)\b)(?:\}(?=\s|$))?", ""),
        (r"\\?%", r"\\text{percent}"),
        (r"(?<=[\w)])\*\*(?=[\w(])", "^"),
        (r"\*\*|[\"“”`]", ""),
        (r"\^\(([^()]*)\)", r"^{\1}"),
        (r"\^(-?[0-9]{2,}|-[0-9])", r"^{\1}"),
        (r"(?<![\\a-z])sqrt\s*(?:\(([^()]*)\)|\{([^{}]*)\}|([0-9]+|[a-z]))", r"\\sqrt{\1\2\3}"),
        (r"(?<![\\a-zA-Z])pi\b", r"\\pi"),
        (r"(?<![\\a-zA-Z])(?:infinity|inf|oo)\b", r"\\infty"),
        (rf"(?<![\\a-zA-Z])({_FUNCTIONS})(?=\s*[(\\^_]| [a-z0-9]\b)", r"\\\1"),
        (r"\+\s*\\infty", r"\\infty"),
        (r"(?<![\w.^/])([0-9]+) ([0-9]+)/([0-9]+)", r"\1\\frac{\2}{\3}"),
        (r"(?<![\w.])([0-9]+(?:\.[0-9]+)?)[eE]\+?(-?[0-9]+)\b(?<!e[-+][0-9])", r"\1\\cdot 10^{\2}"),
        (r"(?<![\w.])([0-9]+\.[0-9]+|1)e\+?(-?[0-9])\b", r"\1\\cdot 10^{\2}"),
        (r"(?<=[0-9]) ?(\\cdot|\*) ?(?=10\^)", r"\\cdot "),
    )
]
_DEGREE = re.compile(r"\^\s*(?:\{\s*\\(?:text)?circ\s*\}|\\(?:text)?circ)|\\degree")
_FRACTION = re.compile(rf"\\frac{_ARGUMENT}{_ARGUMENT}")
_MATRIX = re.compile(
    r"[(\[]\s*\\begin\{(?:array\}\s*\{[lcr| ]*|matrix)\}(.*?)\\end\{\w+\}\s*[)\]]"
    r"|\\begin\{[pb]matrix\}(.*?)\\end\{\w+\}"
)
_DELIMITER = re.compile(r"(?<!\\)(?:\$+|\\[()\[\]])")
_WORD = re.compile(r"\\text\{[^{}]*\}|\\(?:begin|end|mathbb)\{\w*\}|\\[a-zA-Z]+|[_^]\{[^{}]*\}|(?P<word>[^\W\d_]{2,})")
_NEIGHBOURS = re.compile(r"\\text\{([^{}]*)\}(?:([ '/-]*(?:[aI] )?)\\text\{([^{}]*)\})")


def tidy(answer: str) -> str:
    text = answer.translate(str.maketrans(_SIGNS))
    for pattern, replacement in _REWRITES:
        text = pattern.sub(replacement, text)
    text = _DEGREE.sub(r"^{\\circ}", " ".join(_DELIMITER.sub(" ", _with_prices(text)).split()))
    text = _FRACTION.sub(lambda match: "\\frac" + "".join(f"{{{part.strip('{} ')}}}" for part in match.groups()), text)
    text = _WORD.sub(_marked, _MATRIX.sub(_as_tuples, text))
    merged = 1
    while merged:
        text, merged = _NEIGHBOURS.subn(lambda match: f"\\text{{{match[1]}{match[2] or ' '}{match[3]}}}", text)
    return re.sub(r"\.(?=\s*[\])}]?$)", "", text).strip()


def _with_prices(text: str) -> str:
    """A lone `$` before a number is a currency."""
    return re.sub(r"(?<!\\)\$(?=[0-9])", r"\\$", text) if text.count("$") == 1 else text


def _as_tuples(matrix: re.Match[str]) -> str:
    rows = [row.replace("&", ",").strip() for row in (matrix[1] or matrix[2] or "").split("\\\\") if row.strip()]
    return "(" + ", ".join(f"({row})" if "," in row and len(rows) > 1 else row for row in rows) + ")"


def _marked(match: re.Match[str]) -> str:
    """Tells a word from a product of letters, such as `abc` or `2mn`."""
    word, text = match["word"], match.string
    if not word:
        return match[0]
    before, after = text[: match.start()], text[match.end() :]
    if word.lower() in UNITS and re.search(r"[0-9}] ?$", before) and not re.match(r" ?[-+(\\]", after):
        return f"\\text{{{word}}}"
    is_joined = re.search(r"[0-9)}^_{]$|[-+*] ?$", before) or re.match(r"[(^_}0-9]| ?[+*]", after)
    is_product = len(word) < 3 or not re.search("[aeiouy]", word.lower()) or word.isupper()
    is_product = is_product or (len(word) == 3 and word[0] < word[1] < word[2] and word not in UNITS)
    is_word = not word.isascii() or word.lower() in _SHORT_WORDS or not is_product
    return f"\\text{{{word}}}" if is_word and (len(word) > 4 or not is_joined) else word


def outermost(pattern: str, text: str) -> Iterator[re.Match[str]]:
    """The matches that lie in no brackets."""
    depth = position = 0
    for match in re.finditer(pattern, text):
        passed = text[position : match.start()]
        depth += sum(map(passed.count, "([{")) - sum(map(passed.count, ")]}"))
        position = match.start()
        if not depth:
            yield match


def split(pattern: str, text: str) -> list[str]:
    """Splits at the matches that lie in no brackets."""
    edges = [0, *(edge for match in outermost(pattern, text) for edge in match.span()), len(text)]
    return [text[start:end].strip() for start, end in zip(edges[::2], edges[1::2], strict=True)]


def bracketed(text: str) -> tuple[str, list[str]] | None:
    """The two brackets and the entries of a tuple, an interval or a set."""
    match = re.fullmatch(r"\\?([(\[{])(.*?)\\?([)\]}])", text)
    if not match or len(list(outermost(r"[(\[{]|.$", text.lstrip("\\")))) > 1:
        return None
    entries = split(",", match[2])
    return (match[1] + match[3], entries) if len(entries) > 1 or text.startswith("\\{") else None
