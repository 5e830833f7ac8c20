"""Takes the grammar's marks off a term, in one style of reading or another."""

from hermes_agent.claims.terms import (
    ONE,
    PI,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    literal,
    operator_of,
    operators,
    rewrite,
)
from hermes_agent.claims.words import WORTHS

HUNDRED = Number(100)
DRESSING = frozenset({"unit", "scale", "percent", "degrees", "repeating", "exclaimed"})


def measured(amount: Term, label: str, size: Term = ONE) -> Term:
    """The label stands in brackets, so that no word is taken for an operator."""
    return apply("unit", amount, Apply(f"[{label}]"), size)


def bare(term: Term) -> Term:
    """The number inside its sign and dressing."""
    while operator_of(term) in DRESSING or operator_of(term) == "neg":
        term = arguments(term)[0]
    return term


def is_fraction(term: Term) -> bool:
    """Whether it is one numeral over another, which people take for a number and not a calculation."""
    return operator_of(bare(term)) == "/" and all(isinstance(part, Number) for part in arguments(bare(term)))


def plain(term: Term, style: str = "") -> Term:
    """The term without its marks. The empty style is the usual reading, and each other changes one thing."""

    def undress(node: Apply) -> Term:
        match node.op, node.args:
            case "either", (usual, other):
                return other if style == "other" else usual
            case "unit", (amount, Apply(label), _) if style == "worth" and label[1:-1] in WORTHS:
                return apply("*", amount, literal(WORTHS[label[1:-1]]))
            case "unit", (amount, _, size):
                return apply("*", amount, size) if style == "converted" and size != ONE else amount
            case "scale", (amount, factor):
                return amount if style == "unscaled" else apply("*", amount, factor)
            case "percent", (amount,):
                return amount if style == "points" else apply("/", amount, HUNDRED)
            case "degrees", (angle,):
                return _in_radians(angle) if style == "radians" else angle
            case "exclaimed", (number,):
                return number if style == "exclamation" else apply("factorial", number)
            case "repeating" | "numeral", (number,):
                return number
            case "common log", (inside,):
                base = Number(2 if style == "binary log" else 10)
                return (
                    apply("log", inside)
                    if style == "natural log"
                    else apply("/", apply("log", inside), apply("log", base))
                )
        return node

    def settle_angles(node: Apply) -> Term:
        if node.op in ("sin", "cos"):
            marks = operators(*node.args)
            if "degrees" in marks or (style == "degrees" and "π" not in marks):
                return apply(node.op, _in_radians(plain(node.args[0])))
        if style == "relative" and node.op in "+-" and operator_of(node.args[1]) == "percent":
            return apply(node.op, node.args[0], apply("*", *node.args))
        return node

    if style == "relative" or operators(term) & {"sin", "cos"}:
        term = rewrite(term, settle_angles)
    return rewrite(term, undress)


def _in_radians(angle: Term) -> Term:
    return apply("/", apply("*", angle, PI), Number(180))
