"""Finds where a solution gives its final answer."""

import re

from hermes_agent.models.thinking import without_thinking
from hermes_agent.tasks.parts import number, parts, wording
from hermes_agent.tasks.spelling import UNITS, tidy

MAX_ANSWER_LENGTH = 1000

_BOX = re.compile(r"\\(?:boxed|fbox)(?:\s*\{|\s+(?=[^\s{]))")
_BETWEEN_BOXES = re.compile(r"(?:[\s$,;]|\\[()\[\], ]|\\q?quad|\\text\{|\}|\band\b|\bor\b|\b[a-z](?:_\w)? ?=)*")
_CONCLUSION = re.compile(
    r"\banswer(?:\**(?: to [^.:\n]{1,60}?)? (?:is|would be|will be)\b|s are\b|\W{0,2}[:=]|\**\s*\n)"
    r"|^#### (?=\$?-?[0-9.,]+\s*$)|<answer>(?!\W*$)",
    re.IGNORECASE | re.MULTILINE,
)
_NUMBER = (
    r"(?:(?<![\w)])[-−])?(?:\\?\$)?(?<![\w.^_])-?(?:[0-9]+(?:,[0-9]{3}|[\u00a0\u2009\u202f][0-9]{3}\b)*(?:\.[0-9]+)?|\.[0-9]+)"
    r"(?:(?: [0-9]+)?/[0-9]+|:[0-9]{2}(?: ?[apAP]\.?[mM]\b)?)?"
)
_QUANTITY = re.compile(rf"({_NUMBER})(?: ?(\\?%|°|[A-Za-z]+\b))?")
_FORMULA = re.compile(r"\$\$(.+?)\$\$|(?<!\\)\$([^$\n]*[^$\n\\])\$(?![0-9])|\\\((.+?)\\\)|\\\[(.+?)\\\]", re.DOTALL)
_JSON_VALUE = re.compile(r'("[^"\n]+"|[-0-9.eE]+)\s*[,}]')
_MIXED_UNITS = re.compile(r"[0-9]+ ?([a-z]+),?(?: and)? [0-9]+ ?([a-z]+)")
_NUMBERING = re.compile(r"\bstep [0-9]+|^[#* ]*[0-9]+[.)](?= +\S)", re.IGNORECASE | re.MULTILINE)
_SENTENCE_END = re.compile(r"(?<![ap]\.m)[.?]\"?(?:\s|$)|\n|</answer>|,? (?:because|since|which|as|so)\b")
_NO_ANSWER = re.compile(
    r"\b(?:cannot|can't|unable|impossible|not (?:possible|sure|enough|known|clear)|unknown|unclear|don't know"
    r"|do not know|no idea|insufficient)\b",
    re.IGNORECASE,
)
_PLACEHOLDER = re.compile(r"<\w+>|\[[a-z ]+\]|(?:\\text\{)?(?:(?:your |final )*answer|number)\}?|\W*", re.IGNORECASE)


def stated_answer(solution: str, is_cut_off: bool = False) -> str | None:
    """The final answer as it was written, with its unit.

    It is in the last box, else after the last "the answer is", else it is the value that the text ends on. A solution
    that was cut off needs one of the first two, complete.
    """
    text = without_thinking(solution)
    answer = _boxed(text) or _concluded(text, is_cut_off)
    if not answer and not is_cut_off and not _BOX.search(text[-MAX_ANSWER_LENGTH:]):
        answer = _last_value(text)
    return answer or None


def bare(answer: str) -> str:
    """Without its unit, its name or its sentence. A time of day and a number in another base keep their mark."""
    text = tidy(answer)
    found = parts(text)
    if len(found) > 1 and not any(part.name or part.unit or "\\text" in part.values[0] for part in found):
        text = ", ".join(part.values[0] for part in found) if "\\text" in text else text
    if len(found) != 1 or found[0].unit.startswith(("base", "am", "pm")):
        return wording(text) or answer
    value = wording(found[0].values[0])
    size = number(value)
    if size is not None and size.denominator == 1 and ("\\cdot" not in value or abs(size) < 10**15):
        return str(size)
    return value.rstrip("0") if re.fullmatch(r"-?[0-9]*\.[0-9]+", value) else value or answer


def unit_of(answer: str) -> str:
    found = parts(tidy(answer))
    return found[0].unit if len(found) == 1 else ""


def _boxed(text: str) -> str | None:
    """The last box, with those that are listed just before it."""
    boxes: list[str] = []
    following = len(text)
    for box in reversed(list(_BOX.finditer(text))[-20:]):
        content, end = _box_content(text, box)
        if _PLACEHOLDER.fullmatch(content) and "{" not in content:
            continue
        between = text[end:following]
        if boxes and not (end <= following and _BETWEEN_BOXES.fullmatch(between) and re.search(",|and|or", between)):
            break
        boxes.insert(0, content)
        following = box.start()
    distinct = {number(tidy(content)) or content: content for content in boxes}
    return ", ".join(distinct.values())[:MAX_ANSWER_LENGTH]


def _box_content(text: str, box: re.Match[str]) -> tuple[str, int]:
    rest, depth = text[box.end() : box.end() + MAX_ANSWER_LENGTH], 1
    if not box[0].endswith("{"):
        content = re.split(r"[\s$]", rest)[0].rstrip(".")
        return content, box.end() + len(content)
    for brace in re.finditer(r"\\.|[{}]", rest):
        depth += (brace[0] == "{") - (brace[0] == "}")
        if not depth:
            return rest[: brace.start()].strip(" \n"), box.end() + brace.end()
    return "", box.end()


def _concluded(text: str, is_cut_off: bool) -> str | None:
    for marker in reversed(list(_CONCLUSION.finditer(text))[-5:]):
        rest = text[marker.end() : marker.end() + MAX_ANSWER_LENGTH].lstrip(" :*\r\n")
        if marker[0].endswith('":') and (field := _JSON_VALUE.match(rest)):
            return field[1].strip('"')
        masked = _FORMULA.sub(lambda formula: "x" * len(formula[0]), rest)
        end = _SENTENCE_END.search(masked)
        # "The answer is 12" and "The answer is 12." may both have been on their way to 12.5.
        if is_cut_off and (not end or (end[0] == "." and rest[-2:-1].isdigit())):
            continue
        sentence = rest[: end.start() if end else None].strip(" *")
        if _PLACEHOLDER.fullmatch(sentence) or _BOX.search(sentence) or re.match(r"not\b|correct|wrong", sentence):
            continue
        if answer := _value_in(sentence):
            return answer
    return None


def _value_in(sentence: str) -> str | None:
    """The answer that a concluding sentence gives."""
    sentence = re.sub(r"^<(.*)>$|\s\([^()]*[a-z]{2} [^()]*\)$", r"\1", sentence.replace("**", ""))
    found = parts(tidy(sentence))
    if found and all("\\text" not in part.values[0] for part in found):
        quantity = _QUANTITY.fullmatch(sentence)
        return _written(quantity) if quantity and " " in sentence and quantity[2] in UNITS else sentence
    if (mixed := _MIXED_UNITS.search(sentence)) and mixed[1] in UNITS and mixed[2] in UNITS and "=" not in sentence:
        return mixed[0]
    formula, quantity = _FORMULA.search(sentence), _QUANTITY.search(sentence, sentence.rfind("=") + 1)
    if formula and not (quantity and quantity.start() < formula.start()):
        return formula[0]
    if quantity:
        return _written(quantity)
    return sentence if len(sentence.split()) <= 4 and not _NO_ANSWER.search(sentence) else None


def _last_value(text: str) -> str | None:
    """The last formula or number of the last three lines, unless they give up. A reply of one value is that value."""
    ending = "\n".join([line for line in text[-MAX_ANSWER_LENGTH:].splitlines() if line.strip()][-3:])
    ending = _NUMBERING.sub("", ending).strip()
    if not ending or _NO_ANSWER.search(ending.rpartition("\n")[2]):
        return None
    if "\n" not in ending and "=" not in ending and "\\text" not in tidy(ending) and re.search(r"[0-9\\]", ending):
        return ending
    formulas, quantities = list(_FORMULA.finditer(ending)), list(_QUANTITY.finditer(ending))
    formulas = [formula for formula in formulas if re.search(r"[0-9]|\\pi", formula[0])]
    if formulas and (not quantities or quantities[-1].start() < formulas[-1].end()):
        return next(filter(None, formulas[-1].groups())).rpartition("=")[2].strip()
    return _written(quantities[-1]) if quantities else None


def _written(quantity: re.Match[str]) -> str:
    """A number of the prose, with the word after it if that is a unit."""
    digits, word = quantity.groups()
    is_unit = word and (word.lower() in UNITS or not word.isalpha() or word.endswith("illion")) and word != "in"
    return digits if not is_unit else f"{digits} \\text{{{word}}}" if word.isalpha() else digits + word
