"""Runs twenty steps that the grammar misses through a translator and a prover, and counts verdicts and calls.

    python benchmarks translation [TRANSLATOR [PROVER]] [--no-backwards-check]

Both default to the bundled local model. The steps are model-written and model-labelled.
"""

import sys
from collections import Counter

from hermes_agent import HermesReasoner, Step, Verdict

PENS = "Mia has 14 pens. Noah has three times as many."
GARDEN = "A rectangular garden is 9 m long and 4 m wide."
TRUE = [
    Step("The sum of two odd integers is even."),
    Step("Every prime greater than two is odd."),
    Step("No square of a real number is negative."),
    Step("The product of two consecutive integers is even."),
    Step("There are 8 primes below 20."),
    Step("The sum of the first 10 positive integers is 55."),
    Step("The cube of any positive real number is positive."),
    Step("So Noah has 42 pens.", PENS),
    Step("The area of the garden is 36 square metres.", GARDEN),
    Step("A number whose triple is 21 must be 7."),
]
FALSE = [
    Step("The sum of two even integers is odd."),
    Step("Every prime number is odd."),
    Step("The square of any real number is greater than the number itself."),
    Step("The sum of three consecutive integers is always even."),
    Step("There are 9 primes below 20."),
    Step("The sum of the first 10 positive integers is 50."),
    Step("The product of two negative numbers is negative."),
    Step("So together they have 52 pens.", PENS),
    Step("The perimeter of the garden is 36 metres.", GARDEN),
    Step("A number whose double is 18 must be 8."),
]


def main() -> None:
    translator, prover, *_ = [*(name for name in sys.argv[1:] if not name.startswith("--")), "local", "local"]
    tool = HermesReasoner(None, translator, prover, backwards_check="--no-backwards-check" not in sys.argv)
    counts = Counter[str]()
    for step, result in zip([*TRUE, *FALSE], tool.check([*TRUE, *FALSE]), strict=True):
        truth = Verdict.CORRECT if step in TRUE else Verdict.INCORRECT
        outcome = (
            "undecided" if result.verdict is Verdict.UNDECIDED else "right" if result.verdict is truth else "WRONG"
        )
        counts.update({outcome: 1, "calls": result.model_calls, "completion tokens": result.completion_tokens})
        print(f"{outcome:<10}{result.model_calls} calls  {step.text}")
        print("   ", result.translation and result.translation.statement, result.reason)
    print(dict(counts))


if __name__ == "__main__":
    main()
