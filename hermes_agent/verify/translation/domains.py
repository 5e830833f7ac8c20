"""The kinds of number that a statement's variables range over.

`x^2 ≠ 2` and `x^2 ≥ x` can be proved only because of a type, so the text must give a reason for a narrow one.
"""

import re

from hermes_agent.claims.words import any_of
from hermes_agent.lean.survey import INTEGERS, NATURALS, RATIONALS
from hermes_agent.verify.translation.question import Question, letters

_WHOLE = any_of(
    "integer*, natural*, whole, prime*, even, odd, divis*, divid*, digit*, mod, modulo, pmod, remainder*, multiple*, "
    "factor, factors, factorial, consecutive, count*, induction, coprime, gcd, lcm, mathbb{n}, mathbb{z}, "
    "ℕ, ℤ, nat, int"
)
_RATIONAL = any_of("rational*, irrational*, mathbb{q}, ℚ")
_BINDER = re.compile(r"((?:[({∀∃]|fun)\s*(?:[^\W\d][\w']*\s+)*?[^\W\d][\w']*\s*:\s*)(ℚ|Rat|ℤ|Int|ℕ|Nat)(?=\s*[)},])")
_WHOLE_BY_CUSTOM = frozenset("ijkmn")


def unfounded(signature: str, question: Question) -> frozenset[str]:
    """The narrow types that the text gives no reason for."""
    text = f"{question.background}\n{question.step}".lower()
    binders = _BINDER.findall(signature)
    whole = {name for binder, kind in binders if kind not in RATIONALS for name in re.findall(r"\w+", binder)}
    if whole - {"fun"} - (_WHOLE_BY_CUSTOM & letters(text)) and not _WHOLE.search(text):
        return NATURALS | INTEGERS | RATIONALS
    is_rational = any(kind in RATIONALS for _, kind in binders)
    return RATIONALS if is_rational and not _RATIONAL.search(text) else frozenset()


def widened(signature: str, question: Question) -> str:
    types = "|".join(["Real", *unfounded(signature, question)])
    return re.sub(rf"(?<![\w.])(?:{types})(?![\w.+])", "ℝ", signature)
