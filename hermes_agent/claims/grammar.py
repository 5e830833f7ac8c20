"""The grammar of expressions: precedence climbing over tokens, in symbols or in words.

Besides mathematics, its terms hold marks that later stages resolve. `unit`, `scale`, `percent`, `degrees`,
`numeral`, `repeating` and `exclaimed` dress a number, `group` is a pair of brackets, `call` is a name with arguments
or an index, and `either` holds the usual reading of ambiguous notation and then the other.
"""

from hermes_agent.claims import phrases, quantities
from hermes_agent.claims.cursor import MODULO, POWER, PRODUCT, SIGN, SUM, WORDS, Cursor, TooLong, Unreadable
from hermes_agent.claims.marks import measured
from hermes_agent.claims.notation import OPERANDS, argument
from hermes_agent.claims.series import DOTS, close_series
from hermes_agent.claims.symbols import CUSTOM_OPERATORS
from hermes_agent.claims.terms import ZERO, Apply, Number, Term, Variable, apply, arguments, operator_of, variables
from hermes_agent.claims.tokens import BREAK, CURRENCY, NAME, NUMBER, WORD, Token

MAX_DEPTH = 60
MAX_OPERANDS = 250
MAX_REMARK = 40

_STRENGTH = {"+": SUM, "-": SUM, "±": SUM, "*": PRODUCT, "/": PRODUCT, "÷": PRODUCT, "of": PRODUCT, "mod": MODULO}
_STRENGTH |= dict.fromkeys(CUSTOM_OPERATORS, PRODUCT)
_OPERATORS = {*_STRENGTH, "=", "≈", "("}
_SUFFIXES = {"!": "factorial", "%": "percent", "°": "degrees"}
_IMPLIED_FACTORS = OPERANDS.keys() - {CURRENCY, "…", "{"}
_MEASURABLE = frozenset({NUMBER, "frac", "(", "π", "√"})


class Parser(Cursor):
    def __init__(self, tokens: list[Token]) -> None:
        super().__init__(tokens)
        self.begin()

    def begin(self) -> None:
        """Starts a new expression."""
        self.depth = self.operands = self.bars = 0
        self.worded = False  # an operator was a word
        self.has_gap = False  # a space stood for a times sign
        self.ambiguous = False  # people disagree about what the notation means

    def expression(self, strength: int = WORDS) -> Term:
        self.depth += 1
        if self.depth > MAX_DEPTH:
            raise TooLong
        left = self._factor()
        while (longer := self._extend(left, strength)) is not None:
            left = close_series(longer) if _ends_series(longer) else longer
        self.depth -= 1
        return left

    def operand(self) -> Term:
        self.operands += 1
        if self.operands > MAX_OPERANDS:
            raise TooLong
        if rule := OPERANDS.get(self.token.kind):
            return rule(self)
        if self.token.text == "the":
            self.take()
        if (term := self.phrase(phrases.OPERANDS, strength=PRODUCT)) is None:
            raise Unreadable
        self.ambiguous |= self.token.kind in ("+", "-")
        return term

    def _factor(self) -> Term:
        kind = self.token.kind
        if kind in ("-", "+", "±"):
            self.take()
            signed = self.expression(SIGN)
            return apply("neg", signed) if kind == "-" else signed if kind == "+" else apply("±", ZERO, signed)
        term = self.operand()
        while True:
            token = self.token
            if token.kind == "^":
                self.take()
                term = apply("^", term, self._exponent())
            elif token.kind in _SUFFIXES and (token.glued or token.kind != "!" or token.math):
                term = self._suffix(term)
            elif token.kind not in (WORD, CURRENCY, "(", "/"):
                return term
            else:
                longer = self.phrase(phrases.TIGHT_SUFFIXES, term, strength=SIGN) or term
                if longer is term and kind in _MEASURABLE and operator_of(term) != "unit":
                    longer = quantities.unit(self, term)
                if longer is term:
                    return term
                term = longer

    def _suffix(self, term: Term) -> Term:
        op = _SUFFIXES[self.take().kind]
        if op == "factorial" and self.token.kind == "!":
            raise Unreadable
        if (
            op == "factorial"
            and not self.tokens[self.at - 1].math
            and self.token.kind not in (*_STRENGTH, *"=)≈<>≤≥", NUMBER, "(")
        ):
            return apply("exclaimed", term)
        if (
            self.token.kind in (NAME, WORD)
            and op == "degrees"
            and self.token.text in ("C", "F", "c", "f", "celsius", "fahrenheit")
        ):
            return measured(term, self.take().text[0].lower() + "°")
        return apply(op, term)

    def _exponent(self) -> Term:
        if self.token.kind in ("-", "+"):
            return self.expression(SIGN)
        exponent = argument(self)
        if self.token.kind == "^":
            self.take()
            self.operands += 1
            return apply("^", exponent, self.expression(POWER))
        return exponent

    def _extend(self, left: Term, strength: int) -> Apply | None:
        """`left` with the next operator and its right operand, or None where the expression ends."""
        token = self.token
        op = token.kind
        if op in _STRENGTH:
            if _STRENGTH[op] < strength:
                return None
            self.take()
            return self._binary(op, left, token)
        if op in (WORD, ","):
            return self._extend_in_words(left, strength)
        if strength <= PRODUCT and self._factor_follows():
            return self._implied_product(left)
        return None

    def _binary(self, op: str, left: Term, token: Token) -> Apply:
        is_tight = op == "/" and token.glued and self.token.glued
        after_number = self.tokens[self.at - 2].kind == NUMBER
        right = self.expression(_STRENGTH[op] + 1)
        if op in CUSTOM_OPERATORS:
            return apply("call", Variable(op), left, right)
        if op in ("÷", "/"):
            return self._division(left, right, is_tight, after_number)
        return apply({"of": "*", "mod": "modulo"}.get(op, op), left, right)

    def _division(self, top: Term, bottom: Term, is_tight: bool, after_number: bool) -> Apply:
        """A slash does not say how far it reaches, so the spaces around it count."""
        if not is_tight and self.follows("/", NUMBER) and self.token.glued and self.peek().glued:
            self.take()
            bottom = self._division(bottom, self.expression(SIGN), True, True)  # 3/4 ÷ 1/2
        usual = apply("/", top, bottom)
        if self._factor_follows():
            self.ambiguous |= not is_tight  # 6 ÷ 2(1 + 2)
            self._note_gap()
            factor = self.expression(SIGN)
            while self._factor_follows():
                factor = apply("*", factor, self.expression(SIGN))
            return apply("either", apply("*", usual, factor), apply("/", top, apply("*", bottom, factor)))
        match top, bottom:
            case Number(), Apply("unit" | "scale" | "degrees" as mark, (Number() as number, *rest)) if is_tight:
                return apply(mark, apply("/", top, number), *rest)  # 1/2 hour
            case Apply("^" | "/" as op, (first, second)), _ if after_number and (is_tight or op == "/"):
                return apply("either", usual, apply(op, first, apply("/", second, bottom)))  # 8^1/3 and 14 / 1 / 4
        return usual

    def _factor_follows(self) -> bool:
        return self.token.kind in _IMPLIED_FACTORS and self._multiplies(self.token)

    def _extend_in_words(self, left: Term, strength: int) -> Apply | None:
        start, worded = self.at, self.worded
        if (operator := self.phrase(phrases.WORD_OPERATORS)) is not None:
            self.ambiguous |= strength > SUM and self.tokens[start].fenced  # $9a - 1$ divided by $a$
            op = operator_of(operator)
            if _STRENGTH[op] >= strength and (op != "of" or _is_share(left)) and self._operand_follows():
                return self._binary(op, left, self.tokens[start])
            self.move(start)
            self.worded = worded
        longer = self.phrase(phrases.LOOSE_SUFFIXES, left) if strength == WORDS else None
        return longer if isinstance(longer, Apply) else None

    def _operand_follows(self) -> bool:
        token = self.peek() if self.token.text == "the" else self.token
        return (
            self.token.kind in OPERANDS
            or self.token.kind == "-"
            or (token.text in phrases.OPERANDS and self._matches(phrases.OPERANDS))
        )

    def _matches(self, table: phrases.Phrases) -> bool:
        start = self.at
        self.move(start + (self.token.text == "the"))
        found = self.phrase(table) is not None
        self.move(start)
        return found

    def _multiplies(self, token: Token) -> bool:
        """Whether an operand that directly follows another is a factor, and not the start of something else."""
        previous = self.tokens[self.at - 1]
        if token.fenced or previous.kind == WORD or (token.kind == "|" and self.bars):
            return False
        if token.kind == "[" and previous.kind == NAME and previous.text.isupper():
            return False  # E[X]
        if token.kind == NUMBER:
            return previous.kind == "!" or ((token.glued or token.math) and previous.kind in (")", "}", "]"))
        if token.kind == "(":
            return not self._opens_remark() and (
                token.glued or token.math or previous.kind == ")" or self.peek().kind in (NUMBER, NAME, "-")
            )
        return token.glued or token.math or token.kind != NAME or self.peek().kind != WORD

    def _opens_remark(self) -> bool:
        """Whether the brackets here hold prose, a relation or a modulus."""
        braces = 0
        for ahead, token in enumerate(self.tokens[self.at + 1 : self.at + MAX_REMARK], 1):
            braces += (token.kind == "{") - (token.kind == "}")
            if token.kind == ")":
                break
            if (token.kind in "=<>≤≥≠" and not braces) or (token.kind in (WORD, "mod") and ahead == 1):
                return True
            if (
                token.kind == WORD
                and not self.token.glued
                and not self.token.math
                and self.tokens[self.at - 1].kind not in _OPERATORS
                and self.at
            ):
                return True
        return False

    def _note_gap(self) -> None:
        self.has_gap |= self.token.kind == NAME and not (self.token.glued or self.token.math)

    def _implied_product(self, left: Term) -> Apply:
        self._note_gap()
        may_annotate = (
            self.token.kind == "("
            and not (self.token.glued or self.token.math)
            and self.tokens[self.at - 1].kind != ")"
        )
        factor = self.expression(SIGN)
        self.ambiguous |= may_annotate and not variables(factor)  # 12 (3 × 4)
        return apply("*", left, factor)

    def phrase(self, table: phrases.Phrases, *given: Term, strength: int = MODULO) -> Term | None:
        """Builds the first pattern of the table that the tokens from here fit."""
        options = table.get(self.token.text)
        if not options:
            return None
        start, depth, bars = self.at, self.depth, self.bars
        for pattern, build in options:
            try:
                term = build(*given, *self._fill(pattern, strength))
            except Unreadable:
                self.move(start)
                self.depth, self.bars = depth, bars
            else:
                self.worded |= (
                    not {"$", "$$", "#"}.isdisjoint(pattern) or table is phrases.WORD_OPERATORS or bool(given)
                )
                return term
        return None

    def _fill(self, pattern: list[str], strength: int) -> list[Term | list[Term]]:
        parts: list[Term | list[Term]] = []
        for at, word in enumerate(pattern):
            if word == "$":
                parts.append(
                    self.expression(strength if at == len(pattern) - 1 and pattern[0] != "derivative" else SUM)
                )
            elif word == "$$":
                parts.append(self._list())
            elif word == "#":
                parts.append(self.expect(NUMBER).term)
            elif self.take().text.lower() != word:
                raise Unreadable
        return parts

    def _list(self) -> list[Term]:
        while self.token.kind == BREAK and self.tokens[self.at - 1].kind in (":", BREAK):
            self.take()
        terms = [self.expression(SUM)]
        while self.token.kind == "," or self.token.text == "and":
            start = self.at
            self.accept(",")
            last = self.token.text == "and" and bool(self.take())
            if self.token.kind not in OPERANDS and self.token.kind != "-":
                self.move(start)
                break
            terms.append(self.expression(SUM))
            if last:
                break
        return terms


def _ends_series(term: Apply) -> bool:
    return term.op in "+*" and arguments(term.args[0])[-1:] == (DOTS,)


def _is_share(term: Term) -> bool:
    """Whether "of" after the term multiplies, as after a fraction or a percentage."""
    while operator_of(term) in ("group", "*") or (operator_of(term) == "+" and operator_of(arguments(term)[1]) == "/"):
        term = arguments(term)[-1]
    return operator_of(term) in ("/", "percent") or (isinstance(term, Number) and 0 < term.digits < 10**term.places)
