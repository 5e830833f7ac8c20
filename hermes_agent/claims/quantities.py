"""The grammar of numbers as people write them: mixed, repeating, in other bases, with units."""

from hermes_agent.claims.cursor import Cursor, Unreadable
from hermes_agent.claims.marks import measured
from hermes_agent.claims.terms import ONE, Number, Term, apply, literal, operator_of, positional
from hermes_agent.claims.tokens import CURRENCY, NAME, NUMBER, WORD, Token
from hermes_agent.claims.words import PREPOSITIONS, SCALES, STOP_WORDS, UNIT_POWERS, UNITS

MAX_UNIT_WORDS = 5
# After one of these, the words before it belonged to the calculation.
_CONTINUES = frozenset("+-*/÷=≈<>≤≥≠)]}")
_OPERATOR_WORDS = frozenset({"plus", "minus", "times", "divided", "multiplied", "equals"})


def _integer(token: Token) -> int | None:
    return (
        token.term.digits if token.kind == NUMBER and token.text.isdigit() and isinstance(token.term, Number) else None
    )


def number(cursor: Cursor) -> Term:
    token = cursor.take()
    kind = cursor.token.kind
    if kind == "_":
        return _in_base(cursor, token)
    if kind in (".", "overline") and cursor.token.glued:
        return _repeating(cursor, token)
    if kind == "…" and cursor.token.glued and "." in token.text:
        cursor.take()
        return apply("repeating", token.term)
    if _integer(token) is None:
        return token.term
    if cursor.follows(NAME, NUMBER) and cursor.token.text in "CP" and cursor.token.glued and cursor.peek().glued:
        return apply("choose" if cursor.take().text == "C" else "permutations", token.term, cursor.take().term)
    return _mixed(cursor, token.term) if kind in (NUMBER, "frac") and not cursor.token.fenced else token.term


def _mixed(cursor: Cursor, whole: Term) -> Term:
    if cursor.token.kind == NUMBER and operator_of(cursor.token.term) == "/" and len(cursor.token.text) == 1:
        return apply("+", whole, cursor.take().term)
    if cursor.follows("frac", NUMBER) and len(digits := cursor.peek().text) == 2 and "0" < digits[0] < digits[1]:
        cursor.move(cursor.at + 2)
        return apply("+", whole, apply("/", Number(int(digits[0])), Number(int(digits[1]))))
    for shape, top, bottom in (((NUMBER, "/", NUMBER), 0, 2), (("frac", "{", NUMBER, "}", "{", NUMBER, "}"), 2, 5)):
        if cursor.follows(*shape) and 0 < (_integer(cursor.peek(top)) or 0) < (_integer(cursor.peek(bottom)) or 0):
            part = apply("/", cursor.peek(top).term, cursor.peek(bottom).term)
            cursor.move(cursor.at + len(shape))
            mixed = apply("+", whole, part)
            return apply("either", mixed, apply("*", whole, part)) if top else mixed
    return whole


def _in_base(cursor: Cursor, token: Token) -> Term:
    cursor.take()
    braced = cursor.accept("{")
    base = _integer(cursor.expect(NUMBER)) or 0
    if braced:
        cursor.expect("}")
    if base == 10:
        return token.term
    if _integer(token) is None or len(token.text) > 64 or base <= max(1, int(max(token.text))):
        raise Unreadable
    return positional([int(digit) for digit in token.text], base)


def _repeating(cursor: Cursor, token: Token) -> Term:
    shape = (".",) * ("." not in token.text) + ("overline", "{", NUMBER, "}")
    if not cursor.follows(*shape) or not isinstance(token.term, Number):
        return token.term
    period = cursor.peek(len(shape) - 2)
    cursor.move(cursor.at + len(shape))
    return apply("+", token.term, apply("/", period.term, Number((10 ** len(period.text) - 1) * 10**token.term.places)))


def price(cursor: Cursor) -> Term:
    currency = cursor.take().text
    amount = apply("neg", cursor.operand()) if cursor.accept("-") else cursor.operand()
    if cursor.token.kind == WORD and cursor.token.text in SCALES:
        amount = apply("scale", amount, Number(SCALES[cursor.take().text]))
    return _with_unit(amount, [currency, *_per(_description(cursor))])


def _per(words: list[str]) -> list[str]:
    return words[words.index("per") :] if "per" in words else []


def unit(cursor: Cursor, amount: Term) -> Term:
    """Takes the words that say what `amount` counts, and returns it unchanged where there are none."""
    if cursor.token.kind == CURRENCY and cursor.token.glued:
        return _with_unit(amount, [cursor.take().text])
    if cursor.token.kind == WORD and cursor.token.text in SCALES:
        return apply("scale", amount, Number(SCALES[cursor.take().text]))
    words = _description(cursor)
    if not words:
        return amount
    ahead = int(cursor.token.text == "and")
    family, size = UNITS.get(words[-1], ("", 0))
    next_family, next_size = UNITS.get(cursor.peek(ahead + 1).text, ("", 0))
    if (
        family and cursor.peek(ahead).kind == NUMBER and next_family == family and next_size < size
    ):  # 2 hours 30 minutes
        cursor.move(cursor.at + ahead)
        return apply("group", apply("+", _with_unit(amount, words), unit(cursor, cursor.take().term)))
    return _with_unit(amount, words)


def _description(cursor: Cursor) -> list[str]:
    """All the words up to the next operator. With no operator after them, only those that name a unit."""
    words: list[str] = []
    unit_ends, unit_words = cursor.at, list[str]()
    while len(words) < MAX_UNIT_WORDS and _take_word(cursor, words):
        is_measure = (
            words and words[-1] in UNITS and all(word in UNITS or word in (*UNIT_POWERS, "per") for word in words)
        )
        if is_measure or (len(words) == 1 and words[0] not in PREPOSITIONS):
            unit_ends, unit_words = cursor.at, list(words)
    token = cursor.token
    if token.kind in _CONTINUES or (
        token.text in _OPERATOR_WORDS and (cursor.peek().kind != WORD or cursor.peek().text == "by")
    ):
        return words
    cursor.move(unit_ends)
    return unit_words


def _take_word(cursor: Cursor, words: list[str]) -> bool:
    token, following = cursor.token, cursor.peek()
    if token.kind == WORD:
        if token.text in STOP_WORDS or following.text == "than" or (token.text == "of" and not words):
            return False
        words.append(cursor.take().text)
    elif token.kind == "/" and (following.kind == WORD or (following.kind == NAME and words)):
        cursor.take()
        words += ["per", cursor.take().text]
    elif token.kind == "^" and words and (power := _unit_power(cursor)):
        words.insert(-1, "square" if power == 2 else "cubic")
    else:
        return _skip_remark(cursor)
    return True


def _unit_power(cursor: Cursor) -> int | None:
    shape = ("^", "{", NUMBER, "}") if cursor.peek().kind == "{" else ("^", NUMBER)
    power = _integer(cursor.peek(len(shape) // 2))
    if power not in (2, 3) or not cursor.follows(*shape):
        return None
    cursor.move(cursor.at + len(shape))
    return power


def _skip_remark(cursor: Cursor) -> bool:
    """Passes over brackets that hold only words: `$40 (the deposit) + $5`."""
    length = 1
    while cursor.token.kind == "(" and cursor.peek(length).kind == WORD:
        length += 1
    if (
        length == 1
        or cursor.token.glued
        or cursor.peek(length).kind != ")"
        or cursor.peek(length + 1).kind not in _CONTINUES
    ):
        return False
    cursor.move(cursor.at + length + 1)
    return True


def _with_unit(amount: Term, words: list[str]) -> Term:
    """`unit(amount, label, size)`, where `size` converts to the smallest unit of its family."""
    size: Term = ONE
    op, power, labels = "*", 1, list[str]()
    for word in words:
        if word in UNIT_POWERS:
            power = UNIT_POWERS[word]
        elif word in ("per", "a", "an", "each"):
            op = "/"
        elif word in UNITS and (not labels or op == "/"):
            family, factor = UNITS[word]
            size = apply(op, size, literal(factor**power)) if size != ONE or op == "/" else literal(factor**power)
            labels.append(f"{family}:{factor}" + "^" * (power - 1))
        elif not labels:
            labels.append(word.removesuffix("s"))
    return measured(amount, "/".join(labels), size)
