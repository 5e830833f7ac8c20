"""Cuts text into tokens. Plain text, Unicode, Markdown and LaTeX all come out alike."""

import re
import unicodedata

from hermes_agent.claims import symbols
from hermes_agent.claims.damage import UNSEEN, move_back, with_backslashes
from hermes_agent.claims.letters import settle_letters
from hermes_agent.claims.patterns import pattern
from hermes_agent.claims.terms import Number, Term, apply, positional
from hermes_agent.claims.tokens import (
    BREAK,
    BULLET,
    CURRENCY,
    END,
    FUNCTION,
    JUNK,
    NAME,
    NUMBER,
    OPERATORS,
    WORD,
    Token,
)
from hermes_agent.claims.words import UNITS, word_set

MAX_DIGITS = 2_000

_SPELLED = "|".join(
    re.escape(spelling) + ("(?![A-Za-z])" if spelling[-1].isascii() and spelling[-1].isalpha() else "")
    for spelling in sorted(symbols.SYMBOLS, key=len, reverse=True)
    if not (spelling[0] == "\\" and spelling[1:].isalpha())
)
_PATTERN = pattern(
    r"""
      (?P<space>(?:[^\S\n]|\\[,;:! ]|[&`"“”\u200b\ufeff]|\\(?:tag|label|hspace|phantom)\*?\{[^{}]*\})+)
    | (?P<hexadecimal>(?P<nibbles>(?=[0-9]{0,31}[A-F])[0-9A-F]{2,32})(?:_16|_\{16\}|₁₆))
    | (?P<ordinal>[0-9]+(?:st|nd|rd|th)\b)
    | (?P<clock>[0-9]+(?::[0-9]+)+|0[0-9]{3}(?![0-9_.])|[0-9]+(?:\.[0-9]+){2,})
    | (?P<number>(?:(?:[1-9][0-9]{0,2}(?:(?:,\\!\ ?|,|\{,\}|\\,)[0-9]{3})+(?![0-9])|[0-9]+)(?:\.[0-9]+)?
                   |(?<![a-wyzA-Z0-9).])\.[0-9]+)(?:[eE][+-]?[0-9]{1,3}\b)?)
    | (?P<abbreviation>(?i:e\.g|i\.e)\.)
    | (?P<heading>(?i:step)\ [0-9]+(?:\*\*)?[:.)])
    | (?P<angle>(?:m\ ?)?(?:\\angle|∠)\ ?(?P<vertices>(?:[A-Z](?:_\{?[0-9]\}?|')*){1,3}|[0-9])(?![A-Za-z]))
    | (?P<letters>[A-Za-zÀ-ÖØ-öø-ÿ]+(?:['’](?:s|t|ll|re|ve|d|m)\b)?)
    | (?P<newline>\n|\\\\(?:\[[0-9]+\w\w\])?)
    | (?P<delimiter>\$\$|\\[\[\]()])
    | (?P<currency>\\?\$|[€£¥₹])
    | (?P<stars>\*\*+)
    | (?P<prose>\\(?:text|textbf|textit|textrm|mathrm|mbox|operatorname)\s*\{(?P<inside>[^{}]*)\})
    | (?P<environment>\\(?P<edge>begin|end)\{(?P<name>[A-Za-z]+)\*?\})
    | (?P<box>\\(?:boxed|fbox|mathbf(?=\{[-0-9]))\s*\{)
    | (?P<unequal>(?<=\ )!=)
    | (?P<symbol>SYMBOLS)
    | (?P<command>\\[A-Za-z]+)
    | (?P<raised>[⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻ⁿ]+|[₀₁₂₃₄₅₆₇₈₉ₙ]+)
    | (?P<other>\\?.)
    """.replace("SYMBOLS", _SPELLED),
    re.VERBOSE,
)
_BULLET = pattern(r"[ \t]*(?:[-*•+]|\#+|>|(?:\*\*)?[0-9]{1,2}[.)](?:\*\*)?|\([a-z0-9]\))[ \t]+(?![=×÷*/+])")
# A dollar sign opens mathematics only if a later one can close it: prices are followed by digits.
_INLINE_MATH = pattern(
    r"(?![ ]?\u200b*\.?[0-9])(?:\\.|[^$\\]){1,2000}\$"
    r"|(?:\\.|[^$\\\n]){0,2000}(?:[^-\s+*/=×(~$\\]|\\[%}]|(?<=[0-9})]) )\$(?![ ]?\u200b*\.?[0-9])"
)
_CARRIED_LINE = pattern(r"[\s&]{0,80}(?:(?:\\q?quad\s{0,9}){1,3}[-+]|\+|\\times|\\cdot\b)")
_SIGNED_LINE = pattern(r"\s{0,80}-[^=\n]{0,200}\n")
_CALCULATOR_MARK = pattern(r"<<([^<>\n]*)>>")
_BARE_FUNCTIONS = frozenset({"sin", "cos", "tan", "ln", "sqrt"})
_SIGNS = {
    "∴": "therefore",
    "✓": "correct",
    "✔": "correct",
    "✅": "correct",
    "✗": "false",
    "❌": "false",
    "¢": "cents",
    "~": "about",
}
_DISPLAYS = word_set("align aligned alignat equation eqnarray gather gathered split multline cases")


def tokenize(text: str) -> list[list[Token]]:
    """The text's tokens, after those of each of its GSM8K calculator marks, `<<2*3=6>>`."""
    text, added = with_backslashes(text)
    marks = list(_CALCULATOR_MARK.finditer(text)) if "<<" in text else []
    passages = [_Lexer(text).run(*mark.span(1)) for mark in marks]
    if marks:
        text = _CALCULATOR_MARK.sub(lambda mark: UNSEEN * len(mark[0]), text)
    passages.append(_Lexer(text).run(0, len(text)))
    for tokens in passages:
        move_back(tokens, added)
    return passages


class _Lexer:
    def __init__(self, text: str) -> None:
        self.text = text
        self.tokens: list[Token] = []
        self.math = self.glued = self.fenced = self.has_letters = self.is_prose = False
        self.boxes: list[bool] = []  # for each open brace, whether it only draws a box

    def run(self, start: int, end: int) -> list[Token]:
        self.scan(self.bullet(start) if start == 0 else start, end)
        self.glued = False
        self.add(END, "", end, end)
        return settle_letters(self.tokens) if self.has_letters else self.tokens

    def add(self, kind: str, text: str, start: int, end: int) -> Token:
        token = Token(kind, text, start, end, self.glued, self.math, self.fenced)
        self.tokens.append(token)
        self.glued, self.fenced = True, False
        return token

    def scan(self, at: int, end: int) -> None:
        while match := _PATTERN.match(self.text, at, end):
            at = match.end()
            if match.lastgroup == "space":
                self.glued = False
            else:
                at = getattr(self, f"on_{match.lastgroup}")(match) or at

    def bullet(self, at: int) -> int:
        match = None if self.math else _BULLET.match(self.text, at)
        if match:
            self.add(BULLET, match[0].strip(), *match.span())
            self.glued = False
        return match.end() if match else at

    def on_number(self, match: re.Match[str]) -> None:
        text = match[0]
        if len(text) > MAX_DIGITS:
            self.add(JUNK, "", *match.span())
        elif text.isdigit():
            self.add(NUMBER, text, *match.span()).term = Number(int(text))
        else:
            mantissa, _, exponent = text.lower().partition("e")
            term: Term = Number(int(re.sub(r"\D", "", mantissa)), len(mantissa.partition(".")[2]))
            if exponent:
                size = Number(abs(int(exponent)))
                term = apply("*", term, apply("^", Number(10), apply("neg", size) if "-" in exponent else size))
            self.add(NUMBER, text, *match.span()).term = term

    def on_symbol(self, match: re.Match[str]) -> None:
        symbol = symbols.SYMBOLS[match[0]]
        if symbol == "{":
            self.boxes.append(False)
        elif symbol == "}" and self.boxes and self.boxes.pop():
            return
        self.add(symbol, match[0], *match.span())

    def on_unequal(self, match: re.Match[str]) -> None:
        self.add("≠", match[0], *match.span())

    def on_box(self, _: re.Match[str]) -> None:
        self.boxes.append(True)

    def on_letters(self, match: re.Match[str]) -> None:
        self.has_letters = True
        text, start = match[0].replace("’", "'"), match.start()
        lower = text.lower()
        if lower in symbols.FUNCTIONS and (
            self.math
            or self.text[match.end() : match.end() + 1] in ("(", "_")
            or lower in _BARE_FUNCTIONS
            or (text == "log" and self.text[match.end() + 1 : match.end() + 2].isdigit())
        ):
            self.add(FUNCTION, lower, *match.span())
        elif text in ("mod", "pi"):
            self.add("π" if text == "pi" else text, text, *match.span())
        elif len(text) == 1 or (text.isupper() and len(text) <= 3 and self.math):
            self.add(NAME, text, *match.span())
        elif (
            (self.math or self._is_in_argument())
            and (len(text) <= 3 or _is_alphabetical(text))
            and (lower not in UNITS or self.glued)
            and lower not in ("and", "or", "for", "if", "the")
        ):
            for offset, letter in enumerate(text):
                self.add(NAME, letter, start + offset, start + offset + 1)
        else:
            self.add(WORD, text, *match.span())

    def _is_in_argument(self) -> bool:
        """Whether braces are open, as in a `\\frac{1}{ab}` that was written without delimiters."""
        return not self.is_prose and False in self.boxes[-1:] and self.tokens[-1].kind != WORD

    def on_prose(self, match: re.Match[str]) -> None:
        first, math, self.math = len(self.tokens), self.math, False
        self.glued = False
        if match["inside"].strip().lower() in symbols.FUNCTIONS - UNITS.keys():
            self.add(FUNCTION, match["inside"].strip().lower(), *match.span())
        elif match[0].startswith("\\operatorname"):
            self.add(JUNK, match[0], *match.span())
        else:
            self.is_prose = True
            self.scan(*match.span("inside"))
            self.is_prose = False
        self.math = math
        for token in self.tokens[first:]:
            token.kind = WORD if token.kind == NAME else token.kind
        if len(self.tokens) > first:
            self.tokens[first].start, self.tokens[-1].end = match.span()

    def on_command(self, match: re.Match[str]) -> None:
        name = match[0][1:]
        if match[0] in symbols.SYMBOLS:
            self.add(symbols.SYMBOLS[match[0]], match[0], *match.span())
        elif name in symbols.FUNCTIONS:
            self.add(FUNCTION, name, *match.span())
        elif name in symbols.GREEK:
            self.add(NAME, symbols.GREEK[name], *match.span())
        elif name in symbols.COMMAND_WORDS:
            self.add(WORD, symbols.COMMAND_WORDS[name], *match.span())
        elif name in ("quad", "qquad"):
            self.glued, self.fenced = False, True
        elif name not in symbols.LAYOUT:
            self.add(JUNK, match[0], *match.span())

    def on_newline(self, match: re.Match[str]) -> int | None:
        self.glued = False
        awaits_operand = not self.tokens or self.tokens[-1].kind in OPERATORS - {")"}
        carries_on = _CARRIED_LINE.match(self.text, match.end()) or (
            match[0] == "\n" and _SIGNED_LINE.match(self.text, match.end())
        )
        if self.math and (awaits_operand or carries_on):
            return None  # one formula runs over two lines
        self.add(BREAK, match[0], *match.span())
        self.glued = False
        return self.bullet(match.end())

    def on_delimiter(self, match: re.Match[str]) -> None:
        self.math = not self.math if match[0] == "$$" else match[0][1] in "[("
        if match[0][1] not in "()":
            self.add(BREAK, match[0], *match.span())
        self.glued, self.fenced = False, True

    def on_currency(self, match: re.Match[str]) -> None:
        if match[0] == "$" and (
            self.math or (not self._follows_digit() and _INLINE_MATH.match(self.text, match.end()))
        ):
            self.math, self.glued, self.fenced = not self.math, False, True
        else:
            self.add(CURRENCY, symbols.CURRENCIES[match[0]], *match.span())

    def _follows_digit(self) -> bool:
        return self.glued and self.tokens[-1].kind == NUMBER

    def on_stars(self, match: re.Match[str]) -> None:
        """Python's power between two operands, and otherwise Markdown's bold."""
        after = self.text[match.end() : match.end() + 2]
        operand = re.match(r"[-(0-9]|[a-z]\b" if self.glued else r" [-(0-9a-z]", after)
        if match[0] == "**" and operand and self.tokens and self.tokens[-1].kind in (NUMBER, NAME, ")"):
            self.add("^", "**", *match.span())

    def on_environment(self, match: re.Match[str]) -> int | None:
        name, opens = match["name"], match["edge"] == "begin"
        piecewise = name == "cases" and opens and bool(self.tokens) and self.tokens[-1].kind == "="
        if name in _DISPLAYS and not piecewise:
            self.math = opens or (self.math and name in ("aligned", "cases", "gathered", "split"))
            self.add(BREAK, "", *match.span())
            return None
        close = self.text.find(f"\\end{{{name}", match.end()) if opens else match.start()
        end = len(self.text) if close < 0 else self.text.find("}", close) + 1 or len(self.text)
        if name == "vmatrix" and opens and close > 0:
            self.add(FUNCTION, "determinant", *match.span())
            self.add("(", "(", *match.span())
            for cell in re.finditer(r"((?:[^&\\]|\\[^\\])+)(&|\\\\)?", self.text[match.end() : close].rstrip(" \n\\")):
                self.scan(match.end() + cell.start(1), match.end() + cell.end(1))
                self.add("," if cell[2] else ")", cell[2] or "", close, end)
        else:
            self.add(JUNK, self.text[match.start() : end], match.start(), end)
        return end

    def on_raised(self, match: re.Match[str]) -> None:
        raised = match[0].translate(symbols.SUPERSCRIPTS)
        self.add("_" if raised == match[0] else "^", "", *match.span())
        self.add("{", "", *match.span())
        for piece in re.findall(r"[0-9]{1,9}|.", raised.translate(symbols.SUBSCRIPTS)):
            token = self.add(NUMBER if piece.isdigit() else NAME if piece == "n" else piece, piece, *match.span())
            token.term = Number(int(piece)) if piece.isdigit() else token.term
        self.add("}", "", *match.span())

    def on_other(self, match: re.Match[str]) -> None:
        character = match[0][-1]
        if "FRACTION" in unicodedata.name(character, "") and "⁄" in (parts := unicodedata.normalize("NFKC", character)):
            top, bottom = parts.split("⁄")
            self.add(NUMBER, character, *match.span()).term = apply("/", Number(int(top)), Number(int(bottom or 1)))
        elif character in symbols.GREEK.values():
            self.add(NAME, character, *match.span())
        elif character in _SIGNS:
            self.add(WORD, _SIGNS[character], *match.span())
        else:
            self.add(JUNK, match[0], *match.span())

    def on_hexadecimal(self, match: re.Match[str]) -> None:
        self.add(NUMBER, match[0], *match.span()).term = positional([int(digit, 16) for digit in match["nibbles"]], 16)

    def on_angle(self, match: re.Match[str]) -> None:
        self.add(NAME, "∠" + match["vertices"], *match.span())

    def on_ordinal(self, match: re.Match[str]) -> None:
        self.add(WORD, match[0], *match.span())

    def on_abbreviation(self, match: re.Match[str]) -> None:
        self.add(WORD, match[0].lower().replace(".", " ").strip(), *match.span())

    def on_heading(self, match: re.Match[str]) -> None:
        self.add(BULLET, match[0], *match.span())

    def on_clock(self, match: re.Match[str]) -> None:
        self.add(JUNK, match[0], *match.span())


def _is_alphabetical(letters: str) -> bool:
    """Whether a longer run in a formula, such as abcd, is a product and not a word."""
    return len(letters) <= 6 and (
        (list(letters) == sorted(set(letters)) and set(letters) <= set("abcdefg"))
        or set(letters) <= set("pqrstuvwxyz") - {"u"}
    )
