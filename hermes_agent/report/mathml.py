"""TeX to MathML, which browsers typeset with no script or download. Only the layout of a formula gets through."""

import functools
import html
import itertools
import re
from xml.etree.ElementTree import Element

from latex2mathml.converter import convert_to_element
from markupsafe import Markup, escape

MAX_FORMULA = 4_000

_ARITIES = dict.fromkeys(("mfrac", "mroot", "msub", "msup", "munder", "mover"), 2) | {"msubsup": 3, "munderover": 3}
_TAGS = {*_ARITIES, *"math mrow mi mn mo mtext mspace msqrt mstyle menclose mtable mtr mtd".split()}
# No link, colour, style or size, with which a formula could leave the page, or hide or cover a part of it.
_ATTRIBUTES = set(
    "accent accentunder columnalign display displaystyle fence form largeop mathvariant movablelimits notation "
    "stretchy".split()
)
_LENGTHS, _SMALL_LENGTH = {"width", "linethickness", "minsize", "maxsize"}, re.compile(r"[0-3](\.[0-9]+)?(em|pt)?")
_MACRO = re.compile(r"\\(?:[gex]?def|let|(?:re)?new(?:command|environment)|DeclareMathOperator)(?![a-zA-Z])")
_ALIGNED = re.compile(r"(\\(?:begin|end))\{(?:aligned|align|eqnarray\*?|gather(?:ed|\*)?)\}")
_EQUATION = re.compile(r"\\(?:begin|end)\{equation\*?\}")
_CHARACTER = re.compile(r"&#x[0-9A-Fa-f]{1,6};")
_FUNCTION = re.compile(r"[a-z]{2,}")
_MINUS, *_OPERAND_FOLLOWS = (f"&#x{ord(sign):05X};" for sign in "−=≈≠<>≤≥([,×⋅")


@functools.lru_cache(maxsize=4096)
def mathml(tex: str, is_display: bool = False) -> Markup | None:
    """None for TeX that is malformed or too long, or that defines a macro, which could grow without end."""
    if len(tex) > MAX_FORMULA or _MACRO.search(tex):
        return None
    tex = _EQUATION.sub("", _ALIGNED.sub(r"\1{align*}", tex))
    try:
        return Markup(_written(convert_to_element(tex, display="block" if is_display else "inline")))
    except Exception:  # the converter's errors have no common base
        return None


def _written(element: Element) -> str:
    tag = element.tag if element.tag in _TAGS else "mrow"
    extra = len(element) - _ARITIES.get(tag, len(element))
    if extra < 0:
        raise ValueError(f"{tag} lacks a part")
    if extra:  # the base of a power is a matrix and its brackets
        base = Element("mrow")
        base.extend(element[: extra + 1])
        element[: extra + 1] = [base]
    if tag == "mi" and element.text in ("&", r"\hline"):  # in a part cut from a table
        return ""
    for before, sign in itertools.pairwise(element):
        if sign.text == _MINUS and before.tag == "mo" and before.text in _OPERAND_FOLLOWS:
            sign.set("form", "prefix")  # or it is spaced like a subtraction
    # The converter leaves its own characters as references, and the user's as they came.
    text = _CHARACTER.sub(lambda found: html.unescape(found[0]), element.text or "")
    attributes = "".join(
        f' {name}="{escape(value)}"'
        for name, value in element.attrib.items()
        if name in _ATTRIBUTES or (name in _LENGTHS and _SMALL_LENGTH.fullmatch(value))
    )
    attributes += ' class="function"' * bool(tag == "mi" and _FUNCTION.fullmatch(text))
    return f"<{tag}{attributes}>{escape(text)}{''.join(map(_written, element))}</{tag}>"
