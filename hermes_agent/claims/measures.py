"""The units in a term. A label is `family:size` for a known unit, else a plain word, or two joined by /.

Within a term, the label of a square unit ends in one ^, and that of a cubic unit in two.
"""

from collections.abc import Iterator
from fractions import Fraction

from hermes_agent.claims.marks import plain
from hermes_agent.claims.terms import Apply, Number, Term, addends, apply, arguments, operator_of, operators, subterms
from hermes_agent.claims.values import value, value_or_none
from hermes_agent.claims.words import UNITS


def labels(*terms: Term) -> set[str]:
    return {op[1:-1].replace("^", "") for op in operators(*terms) if op.startswith("[")}


def _measures(*terms: Term) -> set[str]:
    return {measure for label in labels(*terms) for measure in label.split("/") if ":" in measure}


def counted(term: Term) -> set[str]:
    """The labels that name no known unit."""
    return {label for label in labels(term) if ":" not in label}


def _families(measures: set[str]) -> set[str]:
    return {measure.partition(":")[0] for measure in measures}


def sizes_in(term: Term) -> set[int]:
    return {int(measure.partition(":")[2]) for measure in _measures(term)}


def mixes_units(left: Term, right: Term) -> bool:
    """Whether two units of one family occur, such as hours and minutes."""
    measures = _measures(left, right)
    return len(_families(measures)) < len(measures)


def changes_unit(left: Term, right: Term) -> bool:
    """Whether the result is in a new unit, though no number on the left converts to it: 2 kg × 3 = 6 g."""
    given = _measures(left)
    for family, _, size in (measure.partition(":") for measure in _measures(right) - given):
        rates = {max(ratio := Fraction(other) / int(size), 1 / ratio) for other in _sizes(family)} - {1}
        if family in _families(given) and rates.isdisjoint(_numbers(left, family)):
            return True
    return False


def _sizes(family: str) -> list[int | Fraction]:
    return [1, 100] if family == "money" else [size for kin, size in UNITS.values() if kin == family]


def _numbers(term: Term, family: str) -> Iterator[Fraction]:
    """Those that are not in the units of another family."""
    if isinstance(term, Number):
        yield value(term)
    elif operator_of(term) != "unit":
        yield from (number for part in arguments(term) for number in _numbers(part, family))
    elif family in _families(_measures(term)) or not _measures(term):
        yield from _numbers(arguments(term)[0], family)


def has_odd_dimensions(left: Term, right: Term) -> bool:
    """Whether unlike measures are added, as in $5 + 3 hours, or a length is equated with an area."""
    for term in (*subterms(left), *subterms(right)):
        if operator_of(term) in ("+", "-") and len(set(map(_dimension, addends(term))) - {None}) > 1:
            return True
    one, other = _dimension(left), _dimension(right)
    return bool(one and other and "length" in one[0] and "length" in other[0] and one[1] != other[1])


def _dimension(term: Term) -> tuple[str, int] | None:
    """The family and its power, where every number has a unit of that one family."""
    match term:
        case Apply("unit", (_, Apply(label), Number())) if ":" in label and "/" not in label:
            return label[1:].partition(":")[0], 1 + label.count("^")
        case Apply("^", (base, Number(power, 0))) if found := _dimension(base):
            return found[0], found[1] * power
        case Apply("+" | "-" | "*" as op, (a, b)) if (one := _dimension(a)) and (other := _dimension(b)):
            return None if one[0] != other[0] else (one[0], one[1] + other[1]) if op == "*" else one
        case Apply("group", (inner,)):
            return _dimension(inner)
    return None


def adds_measures(term: Term) -> bool:
    """Whether the term is a plain sum of quantities in known units."""
    return all(operator_of(part) == "unit" for part in addends(term)) and labels(term) == _measures(term)


def is_conversion(left: Term, right: Term) -> bool:
    """Whether counts of one thing are equated with a count of another: 2 boxes + 3 pens = 27 pens."""
    given, wanted = labels(left), labels(right)
    if operator_of(left) == "unit" and not wanted and given != {"money:100"}:
        return True  # a name for the value: 8 batches = 5.5 × 8
    if not given or not wanted or given == wanted or any(operator_of(part) != "unit" for part in addends(left)):
        return False
    if operator_of(left) == "unit" and operator_of(right) != "unit" and not adds_measures(right):
        return True  # a scale: 1 inch = 2 × 20 miles
    measures = _measures(left, right)
    if measures == given | wanted:
        return len(_families(measures)) > 1
    return len(given) == 1 or bool(measures) or (wanted <= given and _has_whole_rate(left, right))


def _has_whole_rate(left: Term, right: Term) -> bool:
    """Whether the sum comes right if each of the other things holds some whole number of those on the right."""
    others = [part for part in addends(left) if labels(part) != labels(right)]
    if len(others) > 1:
        return True
    rate = apply("/", apply("-", right, left), others[0])
    return bool(value_or_none(apply("integer", plain(rate))))


def unstated_factors(left: Term, right: Term) -> set[Fraction]:
    """Factors between a unit that one side names and those that the other may have left unsaid: 8 × 25 = $2."""
    if adds_measures(left) and _measures(right):
        return set()
    factors = set()
    for measure in _measures(left) ^ _measures(right):
        family, _, size = measure.partition(":")
        factors |= {Fraction(other) / int(size) for other in _sizes(family)}
    return factors - {Fraction(1)}
