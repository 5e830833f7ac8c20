"""Theorems about formulas without variables."""

from hermes_agent.claims.integers import prime_factors
from hermes_agent.claims.terms import (
    COMPARISONS,
    FIELD_OPERATIONS,
    IMAGINARY,
    TWO,
    Apply,
    Number,
    Term,
    apply,
    arguments,
    operator_of,
    operators,
    rewrite,
    subterms,
)
from hermes_agent.claims.values import close, is_exact, value
from hermes_agent.lean import syntax
from hermes_agent.lean.algebra import derivation
from hermes_agent.lean.exact import Rewriter, exact_term
from hermes_agent.lean.logic import conjunction, guards, negation
from hermes_agent.lean.syntax import Sort, Unstatable
from hermes_agent.lean.theorem import REALS, Theorem, block, complex_numbers

MAX_PRIME = 2**32
_EXACTLY_BOUNDED = FIELD_OPERATIONS | {"root", "real floor"}
_NEEDS_SEARCH = frozenset({"abs", "max", "min", "derivative"})


def calculation(formulas: list[Term]) -> Theorem:
    """The formulas hold, and everything in them is defined."""
    formula = conjunction([*formulas, *guards(*formulas)])
    if arithmetic := syntax.prefix(formula):
        return Theorem("", syntax.proposition(formula, _rational), "by decide +kernel", arithmetic)
    statement = syntax.proposition(formula, _atom)
    if _sort(formula) is Sort.REAL and (found := derivation([], formula)):
        return Theorem(REALS, statement, block([f"exact {found.proof({})}"]), found.words)
    return Theorem(_binders(formula), statement, _proof(formula))


def _rational(formula: Apply) -> str:
    return syntax.atom(formula, Sort.RATIONAL)


def _sort(formula: Term) -> Sort:
    return Sort.COMPLEX if "i" in operators(formula) else Sort.RATIONAL if syntax.is_rational(formula) else Sort.REAL


def _binders(formula: Term) -> str:
    atoms = [part for part in subterms(formula) if operator_of(part) in COMPARISONS]
    in_complex = [atom for atom in atoms if _sort(atom) is Sort.COMPLEX]
    systems = [REALS] * any(_sort(atom) is Sort.REAL for atom in atoms) + [complex_numbers(*in_complex)] * bool(
        in_complex
    )
    return " ".join(systems)


def _atom(formula: Apply) -> str:
    return syntax.atom(formula, _sort(formula))


def _proof(formula: Term) -> str:
    op, args = operator_of(formula), arguments(formula)
    sort = _sort(formula)
    if sort is Sort.RATIONAL and "prime" not in operators(formula):
        return "by decide +kernel"
    if op == "and":
        return f"⟨{_proof(args[0])},\n  {_proof(args[1])}⟩"
    if op == "or":
        return f"Or.inl ({_proof(args[0])})" if value(args[0]) else f"Or.inr ({_proof(args[1])})"
    if op == "prime":
        if (number := int(value(args[0]))) > MAX_PRIME:
            raise Unstatable
        return f"prime_of_trial {(number.bit_length() + 1) // 2} (by decide +kernel)"
    if op == "not":
        return _denial(args[0])
    if op == "=" and args[0] == args[1]:
        return "rfl"
    return _in_complex(formula) if sort is Sort.COMPLEX else _comparison(op, *args)


def _in_complex(formula: Term) -> str:
    """Each division becomes a product with the inverse, since `grind` is slow to find those."""
    tactics: dict[str, None] = {}

    def multiplied(node: Apply) -> Term:
        if node.op == "^" and node.args[0] == IMAGINARY and syntax.is_natural(node.args[1]):
            turns, rest = divmod(value(node.args[1]), 4)
            tactics[f"try rewrite [show i ^ {4 * turns + rest} = i ^ {rest} from pow_of_i ‹_› {turns} {rest}]"] = None
            return apply("^", IMAGINARY, Number(rest))
        if (
            node.op != "/"
            or "i" not in operators(node.args[1])
            or (inverse := exact_term(1 / value(node.args[1]))) is None
        ):
            return node
        product = apply("*", node.args[0], inverse)
        equation = syntax.atom(apply("=", node, product), Sort.COMPLEX)
        tactics[f"try rewrite [show {equation} from div_eq_mul _ (by grobner)]"] = None
        return product

    rewrite(formula, multiplied)
    return block([*tactics, "first | grobner | grind"])


def _denial(formula: Term) -> str:
    if operator_of(formula) == "prime":
        number = int(value(arguments(formula)[0]))
        return f"not_prime_of_factor {min(prime_factors(number)) if number > 1 else 0} (by decide +kernel)"
    if operator_of(formula) == "and":
        return (
            f"by\n    have : {syntax.proposition(negation(formula), _atom)} := {_proof(negation(formula))}\n    grind"
        )
    raise Unstatable


def _comparison(op: str, left: Term, right: Term) -> str:
    # Bounds are exact where every root is rational, and then they settle an equation too.
    roots = (part for side in (left, right) for part in subterms(side) if operator_of(part) == "root")
    is_exact_throughout = operators(left, right) <= _EXACTLY_BOUNDED and all(
        is_exact(value(part)) for part in (left, right, *roots)
    )
    is_equality = close(value(left), value(right)) and not is_exact_throughout
    rewriter = Rewriter([left, right], for_algebra=is_equality)
    sides = rewriter.rewritten(left), rewriter.rewritten(right)
    opening = ["show _ < _" if op == ">" else "show _ ≤ _"] if op in ">≥" and not is_equality else []
    opening += ["differentiate"] * ("derivative" in operators(left, right))
    if not is_equality:
        return block([*opening, *rewriter.tactics, "estimate"])
    ending = _equality(rewriter, *sides)
    if op != "=":
        opening.append("refine Std.le_of_eq (Eq.symm ?_)" if op == "≥" else "apply Std.le_of_eq")
    return block([*opening, *rewriter.tactics, ending])


def _equality(rewriter: Rewriter, left: Term, right: Term) -> str:
    used = operators(left, right)
    if not used & _NEEDS_SEARCH:
        if proof := rewriter.by_algebra(left, right):
            return f"exact {proof}"
        if "root" in used and (proof := rewriter.by_algebra(apply("^", left, TWO), apply("^", right, TWO))):
            return f"exact eq_of_sq_eq (by estimate) (by exact {proof})"
        raise Unstatable
    return "grind [Hermes.max, Hermes.min, Hermes.abs]"
