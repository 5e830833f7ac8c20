"""Number theory by python-flint, which is slow to import and so is loaded only when a claim needs it."""

from typing import Any


def _flint(number: int) -> Any:
    from flint import fmpz

    return fmpz(number)


def prime_factors(number: int) -> dict[int, int]:
    """Each prime with its exponent."""
    return {int(prime): int(count) for prime, count in _flint(number).factor()}


def is_prime(number: int) -> bool:
    return bool(_flint(number).is_prime())


def totient(number: int) -> int:
    return int(_flint(number).euler_phi())


def divisor_count(number: int) -> int:
    return int(_flint(number).divisor_sigma(0))


def root_below(index: int, radicand: int) -> int:
    return int(_flint(radicand).root(index))
