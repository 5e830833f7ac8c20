"""Seeded mathematics to time Hermes on. The numbers differ each time, so that no cache can help."""

import random
from collections.abc import Iterator


def calculations(seed: int) -> Iterator[tuple[str, int]]:
    """Each with its value."""
    dice = random.Random(seed)
    while True:
        a, b, c = (dice.randint(11, 9999) for _ in range(3))
        yield dice.choice(
            [(f"{a} * {b} + {c}", a * b + c), (f"({a} + {b}) * {c}", (a + b) * c), (f"{a * b} / {b} - {c}", a - c)]
        )


def solution(dice: random.Random) -> list[str]:
    """A right solution in a model's style: prose, arithmetic, an identity and an equation."""
    rows, seats, price, fee = dice.randint(12, 98), dice.randint(12, 98), dice.randint(3, 60), dice.randint(11, 900)
    total, n = rows * seats, dice.randint(2, 999)
    return [
        "First we find how many seats the hall has, and then what a ticket must cost.",
        rf"There are {rows} rows of {seats} seats, so the hall has \( {rows} \times {seats} = {total} \) seats.",
        rf"Expanding the square gives \( (y + {n})^2 = y^2 + {2 * n}y + {n * n} \).",
        rf"Let \( p \) be the price. The takings less the fee are \( {total}p - {fee} = {total * price - fee} \).",
        rf"Adding {fee} to both sides gives \( {total}p = {total * price} \), so \( p = {price} \).",
        rf"The answer is \( \boxed{{{price}}} \).",
    ]
