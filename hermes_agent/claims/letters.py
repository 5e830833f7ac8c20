"""Decides what letters are from their neighbours: a word, a number, a variable, a product or a times sign."""

from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.terms import Number, Term, apply
from hermes_agent.claims.tokens import (
    CURRENCY,
    NAME,
    NUMBER,
    OPERATORS,
    WORD,
    Token,
)
from hermes_agent.claims.words import NUMBER_WORDS, PARTS, SCALES, SHORT_WORDS, UNITS, word_set

_AFTER_VARIABLES = word_set("is and or be into from by must can equals has")
_OPERAND_ENDS = frozenset({NUMBER, ")", "]", "}", "%", WORD})
_LETTERS = pattern(r"ab[cxy]|[b-df-hj-np-z]+")  # no English word looks like these


def settle_letters(tokens: list[Token]) -> list[Token]:
    settled: list[Token] = []
    for token, following in zip(tokens, [*tokens[1:], tokens[-1]], strict=True):
        previous = settled[-1] if settled else tokens[-1]
        if token.kind == NAME:
            _settle_letter(previous, token, following)
        elif (
            token.kind == "-"
            and token.glued
            and following.glued
            and following.kind == WORD
            and len(following.text) > 2
            and previous.kind in (WORD, NAME, NUMBER)
        ):
            following.glued = False
            previous.kind = WORD if previous.kind == NAME else previous.kind
            continue
        elif token.kind == WORD:
            # In "1/2 bh" they are factors too, as if the fraction stood in brackets.
            after_fraction = len(settled) > 1 and settled[-2].kind == "/" and previous.kind == NUMBER
            if _is_product(settled[-2] if after_fraction and not token.glued else previous, token, following):
                settled += [
                    Token(NAME, letter, token.start, token.end, token.glued or offset > 0, False, False)
                    for offset, letter in enumerate([token.text] if token.text.isupper() else token.text)
                ]
                continue
            token.capital, token.text = token.text[0].isupper(), token.text.lower()
            if _joins_number(previous, token):
                continue
        settled.append(token)
    return settled


def _settle_letter(previous: Token, token: Token, following: Token) -> None:
    evenly_spaced = token.glued == following.glued and not token.fenced and not following.fenced
    if token.text in "xX" and previous.kind in _OPERAND_ENDS and evenly_spaced:
        after_number = previous.kind != WORD or previous.text not in SHORT_WORDS
        if after_number and (
            following.kind in (NUMBER, CURRENCY)
            or (following.kind == "(" and not token.glued and not token.math and previous.kind != WORD)
        ):
            token.kind = "*"
    elif token.math:
        return
    elif (
        token.text in "aAI"
        and following.kind in (WORD, NUMBER, CURRENCY)
        and not following.glued
        and previous.kind not in OPERATORS - {"("}
        and not (previous.kind in (NUMBER, NAME) and token.glued)
        and following.text not in _AFTER_VARIABLES
    ) or (
        previous.kind == NUMBER and not token.glued and not token.fenced and token.text.lower() in (*UNITS, "s", "r")
    ):
        token.kind, token.text = WORD, token.text.lower()


def _is_product(previous: Token, token: Token, following: Token) -> bool:
    """Whether letters outside LaTeX, such as the ab of 2ab, are variables."""
    text = token.text
    # Only a number has a unit, so letters that follow π or a bracket are factors.
    follows_factor = not token.fenced and (previous.kind in ("π", ")", "}") or (previous.kind == NAME and token.glued))
    if follows_factor and token.glued and previous.kind in ("π", NAME) and text.isalpha():
        return token.end - token.start == len(text)
    if (
        len(text) > 3
        or not text.isalpha()
        or text.lower() in (*UNITS, "am", "pm", "mph", "kph", "rpm", "tsp", "pcs", "qt", "sq")
        or token.end - token.start != len(text)
    ):
        return False
    if (previous.kind == NUMBER or follows_factor) and token.glued:
        return True
    if len(text) == 3 and not text.isupper() and not _LETTERS.fullmatch(text):
        return False
    is_operand = follows_factor or previous.kind in OPERATORS or following.kind in OPERATORS - {"(", ")"}
    return following.kind == "^" or (is_operand and text.lower() not in SHORT_WORDS)


def _joins_number(previous: Token, token: Token) -> bool:
    """Turns a number word into a number, or adds it to the number in words before it."""
    word = token.text
    before = (
        previous.term.digits
        if previous.kind == NUMBER and previous.text.isalpha() and isinstance(previous.term, Number)
        else None
    )
    term: Term
    if word in NUMBER_WORDS and before and before % (10 if NUMBER_WORDS[word] < 10 else 100) == 0 and before >= 20:
        term = Number(before + NUMBER_WORDS[word])
    elif word in SCALES and before:
        low = before % SCALES[word] if word != "dozen" else before
        term = Number(before - low + low * SCALES[word])
    elif word in PARTS and before and (before > 1) == word.endswith("s"):
        term = apply("/", Number(before), Number(PARTS[word]))
    elif word in PARTS and previous.kind == WORD and previous.text == "a":
        term = apply("/", Number(1), Number(PARTS[word]))
    else:
        if word in NUMBER_WORDS or word == "half":
            token.kind, token.term = (
                NUMBER,
                Number(NUMBER_WORDS[word]) if word != "half" else apply("/", Number(1), Number(2)),
            )
        return False
    previous.kind, previous.term, previous.text, previous.end = NUMBER, term, word, token.end
    return True
