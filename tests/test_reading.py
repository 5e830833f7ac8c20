"""Traps from real solutions. Each goes through Lean, since only Lean gives verdicts."""

import subprocess
import sys

import pytest

from hermes_agent.claims import Unread, read
from hermes_agent.verify.steps import Step

NEVER_REFUTED = [
    "1/4 + 1/2 = 3 quarters",
    "2 lakh + 50000 = 250000",
    "Two discounts give 20% + 10% = 28%.",
    "On a 24-hour clock, 1345 + 30 = 1415.",
    "In feet and inches, 5.10 + 0.4 = 6.2.",
    "7 / 2 = 3 in Java.",
    "In 8-bit unsigned arithmetic, 200 + 100 = 44.",
    "Version 2.10 > 2.9",
    "Replace 7 × 8 = 54 with 7 × 8 = 56.",
    "7 × 8 = 54. Wait, no, it is 56.",
    "A common misconception is that 1/2 + 1/3 = 2/5.",
    "Mary spent 5 x $6 = $<<5*6=30>>30 on drinks.",
    "The team won 40 x 70/100 = 28 games out of 40.",
    "It takes 1/4 cup + 1 and 1/4 cup = 1.5 cups.",
    "He can bake 2/ 1/5 = 10 cupcakes.",
    "8 batches = 5.5 * 8 = 44 cups",
    "Day 2 = 5 + 3 = 8",
    "The cube of 3 + 4 = 343.",
    "Apples - 5 + 3 = 10",
    "So the power of 2 in 100! is 97.",
    "The product of two numbers is divisible by 10.",
    "7/2 = 3 and 1/2",
    "100/3 = 33 boxes, rounded down",
    "In binary, 101 + 11 = 1000.",
    "The last digit is 7 × 3 = 1.",
    "1/4 = 12 students",
    "100°C = 212°F",
    "10/3 × 6 = 3.33 × 6 = 19.98",
    r"\operatorname{cis} 90^\circ = i",
    r"\[ \frac{A(x-2)^3}{x} = A \cdot \frac{(x-2)^3}{x} \]",
    r"\sum_{k=1}^{3} a_k = 3a_2 + 1",
    r"\begin{align*} &1 + 2 \\ &\quad + 3 \\ &= 6 \end{align*}",
    "(x - 2)(x + 3) = 0, so x - 2 = 0, giving x = 2. Also x + 3 = 0, so x = -3.",
    "√(x + 2) = x. Squaring, x + 2 = x^2, so x = 2 or x = -1.",
    "We have x + y = 5\nx - y = 1",
    "Since z^4 + z^3 + z^2 + z + 1 = 0, S = (z^3 + z + z^4 + 1)/z^2 = -z^2/z^2.",
    "Since sin A = 2 cos A, tan A = sin A / cos A = 2 cos A / cos A.",
    "If 5n > 42, then n ≥ 9.",
    "Let d = 5. Check: 60 = 5^2 + 6^2 = 61",
    r"\(9a - 1\) divided by \(a\), which simplifies to \(9 - \frac{1}{a}\)",
    "2.8284^2 = 8",
    "Since ω^3 = 1, it follows that 1 + ω + ω^2 = 0.",
    "For any triangle with sides a, b and c, we have a + b > c.",
    "2 boxes + 3 pens = 27 pens",
    "To solve it, we know:\n\\[ a + b + c = 0, \\]\n\\[ ab + bc + ca = 3 \\]",
    "The interval 2 ≤ x ≤ 3 becomes 1 ≤ x ≤ 3/2.",
    "We have a + 2b = 180. This simplifies to 108 + 2b = 180.",
    "This satisfies the inequality for all k ≤ 12.",
    "The maximum has π(2) = 2012.",
    r"\[ \text{Highest power of } 7 = \lfloor 50/7 \rfloor \]",
    "Length = 2 + 2 + √2 = 4 + √2\nLength = 2 + 3 = 5",
    "Try x = 3: 2(3) + 1 = 8, which is false.",
    "Total cost = 3 × 4. For the second shop, the total is different. Total cost = 5 × 6.",
    # A condition in a chain
    "r^2 = (h-2)^2 + k^2 = (h-4)^2 + k^2",
    "r^2 = (h-2)^2 + k^2 = h^2 + (k-3)^2",
    "y = x^2 - 1 = 2x + 2",
    "The ratio is r = (x+2)/x = (x+6)/(x+2).",
    "The perimeter is P = 4x = 3(x + 2), so x = 6.",
    "3(x + 2) = 3x + 6 = 5x, so x = 3.",
    "27^x = 3^{3x} = 3^{x+4}, so x = 2.",
    "2(x + 1) = 3(x - 1) = 4(x - 2)",
    # Letters that are factors, and no unit
    "πr^2(6) = 2πrh. Simplifying, 6r^2 = 12r.",
    "12 = 1/2 bh. Simplifying, 24 = bh.",
    # A value that no longer holds
    "Let c = 3. Now let c = a + b. So 2c = 10.",
    "Let c = 3. Increase c by 2. Then 2c = 10.",
    "Let c = 3. Here c denotes the number of cats. So 2c = 10.",
    "Let c = 3. For the second triangle, c^2 = 9 + 16.",
    "For r = 1, 2a = 4, so a = 2. For r = 2: ar + a = 3a = 2 + 7",
    "A = πr^2 and A = 169π. Then B = πr^2. Substituting the smaller radius, B = π(12)^2.",
    # A range narrowed in words
    "For all d divisible by 4, i^d = 1.",
    "For every even integer n, n^2 is divisible by 4.",
    "For every prime p > 3, p^2 - 1 is divisible by 24.",
    "For all positive x, |x| = x.",
    "n^2 ≥ n for all integers n.",
    "For all x in the interval, x^2 < 1.",
    "Simplifying, (-1)^n x + x = 2x.",
    # A trial that was given up
    "If a_1 = 4, then 1/a_1 = 1/4. Therefore, a_1 = 5.",
    "Suppose 2n = 8. Then n + 1 = 5, which is too small. Therefore n = 5.",
    "Testing n = 1 to 4, we find that n = 4 works.",
    # An expression that is no rewrite of the one before
    "The sum is 1/3 + 1/4. This does not equal 1.",
    "First, expand (q+4)(p+3): (q+4)(p+3) = qp + 3q + 4p + 12. Next, expand (q+2)(p+1):",
    "Combine the constants, 2, and the variables, -k + 3k. This simplifies to 2 + 2k.",
    "Total = 720 × 24 × 120\nTotal = 720 × 24 = 17280",
    "1 pole : 3 wires = x poles : 45 wires\nCross-multiply to solve for x:\n1 * 45 = 3 * x",
    "Time for 1 page = Time to read 3 pages / 3 = 10 minutes / 3",
    "Let AB = a, BC = b, and AC = c. So c = √(a^2 + b^2).",
    "We need to verify that 222 is a multiple of 10.",
    "x + y = 1\nx - 2y = 3\n2xy + y = 4\nAdd all three equations to simplify: (x + y) + (x - 2y) + (2xy + y) = 8",
    "The factors of 210 are 2, 3, 5, 7.",
    "The squarefree divisors of 60 are 1, 2, 3, 5, 6, 10.",
    # Signs with other laws
    "In Z_5, 3 + 4 = 2.",
    "In Boolean algebra, 1 + 1 = 1.",
    "In characteristic 2, (a + b)^2 = a^2 + b^2.",
    "Define a * b = a + 2b. Then 3 * 4 = 11.",
    "350° + 20° = 10°, as angles wrap around.",
    # A denial or a demand
    "5^2 + 6^2 = 8^2 isn't true.",
    "2 + 3 > 6 fails, so no triangle exists.",
    "5^2 + 6^2 = 8^2 ✗",
    "One might think 0.1 + 0.2 = 0.4, but it does not.",
    "For a right triangle we would need 3^2 + 4^2 = 6^2.",
    "Either x = 3 or 2 + 2 = 5.",
    # Words that do more than they seem to
    "5 lots 3 + 1 = 16",
    "He works from 9 - 5 = 8 hours.",
    "Take 10, add 3 and 4 to get 17.",
    "Adding 15% to $40 gives $46.",
    "17 divided by 5 leaves 2.",
    "Add 7 and 5 to get 2, carrying the 1.",
    "So 2(x + 3) equals 3x - 1.",
    "Factoring x^2 - 1 gives x - 1 as a factor.",
    "Factoring 2x gives 2x(x + 3).",
    "For n = 4, 5 and 7 are prime.",
    # Equations side by side
    "2(x + 1) = 8\n3(x + 2) = 21",
    "a(1 + r + r^2) = 76. Given that four terms add up to 130, we have a + ar + ar^2 + ar^3 = 130.",
    "|3 - r - r| = |3 - 2r| = 2r",
    "Let a = 10. Then a = (40 * 3)/5 a = 24",
    # A warning, a dropped sign, a mixed unit
    "Be careful not to write 1/2 + 1/2 = 2/4.",
    "He lost 20 - 35 = $15.",
    "90 / 60 = 1 hour 30 minutes",
    "0.75 as a percent is 75.",
    "12 has 2 divisors which are prime.",
    "The sum of the integers from 1 to 10^2 is 5050.",
    "n = 3 satisfies the first condition. We now need 3n + 3 = 27.",
    "75% of one pan is 16 × 0.75.",
    "Her share is 3/15, which is equal to 3/15 × 600 = 120.",
    # Another source, one root of two, and a range that may have been given in words
    "We have 3x = 12 and 2x = 10. Simplifying, x = 4.",
    "x^2 = 9. Simplifying, x = 3.",
]
NEVER_CONFIRMED = [
    "1 half + 1 third = 2 fifths",
    "5 pairs * 3 = 30",
    "In Python, 2 ^ 3 = 8.",
    "For every real number x, x/x = 1.",
    "For every real number x, x^2 ≠ 2.",
    "At x = 1, (x^2 - 1)/(x - 1) = 2.",
    "0/0 = 0",
    "3 - 5 = 0",
    "2 hours = 2 minutes",
    "0.25 = 0.25%",
    "If ab = ac, then b = c.",
    "3 + 4 = 7 is the largest prime.",
    "Every prime is odd. 2 + 2 = 4.",
    "2 + 2 = 4, so x = 7.",
    "2 + 2 = 4, which is false.",
    "If x = 2, then x^2 = 4. Therefore x = 2.",
    r"\sum_{k=1}^{3} a_k = 3a_k",
    "The square of 3 + 4 = 7.",
    "2 + 2 = 4. Adding 5 to 5 lands on 11.",
    "2 + 2 = 4. Taking 3 away from 10 things leaves us with 8.",
    "First, we find the sum of the first 100 positive integers is 5051. 2 + 2 = 4.",
    "Let c = 3. Now let c be the hypotenuse. So 2c = 6.",
    "3 m × 4 m = 12 cm²",
    "10 km / 2 = 5 m",
    "60 miles / 2 hours = 30 miles per minute",
    "x = 2 ⟺ x^2 = 4",
    "x > 3 is equivalent to x > 1.",
    "Solving 2x < 10 gives x < 7.",
    "π = 3.14 exactly.",
    "Define a * b = a + 2b. Then 3 * 4 = 12.",
    "5 is between 5 and 10, strictly.",
    "Since 2x = 6, it is a right triangle with x = 3.",
]
REFUTED = [
    "2 zeros + 3 zeros = 6 zeros",
    "In Python, 17 * 23 = 381.",
    "At 8 am there are 120 + 340 = 470 people.",
    "Each student answered 7 × 8 = 54 questions.",
    "Fixing the mistake gives 9 × 9 = 80.",
    '"7 × 8 = 54"',
    "Total = $3.00 (dishes) + $1.50 (room). Total = $5.50.",
    "2x + 6 = 14. Subtracting 6 from both sides, 2x = 20.",
    r"3^x(3^2 - 1) = 2^x \cdot 27. Simplifying, 3^x \cdot 6 = 2^x \cdot 27.",
    r"2\sin x + 1 = 2, so \sin x = \frac{1}{3}.",
    "If 2^x = 8, then x = 4.",
    "3256 pencils + 1044 pens = 4290 pencils and pens",
    "(1 + i)^2 = 1 + 2i + 1 = 2 + 2i. This does not match.",
    "We have (x + 1)(x + 2). This simplifies to x^2 + 2x + 2.",
    "(1, 2) + (3, 4) = (4, 7)",
    "3x ≡ 2 (mod 7), so x ≡ 4 (mod 7).",
    "P = 2(x + 3) + 2x = 5x + 6",
    "2πrh = 10π. Dividing both sides by 2π, rh = 4.",
    "The money she has left is $65 - $196 = $49.",
    "She spent $22 on bags for a total of $12 + $43 + $22 = $78.",
    "2003 divided by 3 gives a remainder of 1.",
    "The divisors of 36 are 1, 2, 3, 4, 5, 6.",
    "2x = 6, i.e., x = 4.",
    "15/7 ≈ 0",
    "- 2 + 2 = 4\n- 3 + 3 = 7",
    "15% of $80 is $14.",
    "3/8 ≈ 45%",
    "2.569 × 10^-13 × 0.3162 = 0.816 × 10^-12",
    "π(1.5)²(6) = approximately 40.71",
    "33(1089 + 2b) = 2013 ⇒ 1089 + 2b = 60.45",
    "Area = (40 × 5.63)/2. This simplifies to Area ≈ 113.2/2.",
    "7x + 2 = 30\n7x = 32",
    "Divide both sides of 4y = 26 by 4: y = 7.",
    "x = 2 satisfies x^3 + x = 12.",
    "The derivative of x^3 + 5x is 3x^2 + 5x.",
    "x^2 + x = 1. It has the form ax^2 + bx + c = 0. Factoring, (x - 1)(x + 1) = 0.",
    # Each needs a point or a bound that is not rational
    "(x + 1)^5 = 2. Expanding, x^5 + 5x^4 + 10x^3 + 10x^2 + 5x = 2.",
    "|√3 - 2| + √3 = 3",
    "\\log_{10}(2^{1990}) = 596.97",
    "-x > 4, so x > -4.",
]
CONFIRMED = [
    "3/20 + 4/20 = 7 twentieths",
    "4 quarters × 12 minutes = 48 minutes",
    "First, we find the total cost. 3 * 4 = 12.",
    "**Step 2:** 2**3 = **8**",
    "12 × 5 = 60, so the answer is 60.",
    "1/2 hour = 30 minutes",
    "If x^2 = 2 and x > 0, then x = √2.",
    "i^2023 = -i",
    "((-1 + √3 i)/2)^3 = 1",
    "|3 + 4i| = 5",
    "tan 60° = √3",
    "ln 2 ≈ 0.693",
    "144 is a perfect square.",
    "For every integer n, n^3 - n is divisible by 6.",
    r"\sum_{k=1}^{n} \frac{1}{k(k+1)} = \frac{n}{n+1}",
    r"\begin{vmatrix} 3 & -2 \\ 4 & 5 \end{vmatrix} = 23",
    "3 × 4 = 12\r\n12 + 1 = 13",
    "Half of $300 is $150.",
    "180 minutes / 60 minutes = 3 hours",
    "\\frac{a}{b} + \\frac{b}{a} = \\frac{a^2 + b^2}{ab}",
    "\\sqrt[3]{-64} = -4",
    "(3 + √73)/(11 + √73) = (3 + √73)(11 - √73)/48",
    "√(3 + 2√2) = 1 + √2",
    "\\sum_{k=1}^{3} \\sqrt{2k^2} = 6\\sqrt{2}",
    "x + 3 = 5 ⟺ x = 2",
    "x^3 = 27, so x = 3.",
    "1/2 + 1/4 + 1/8 + ... + 1/256 = 255/256",
    "x = 3. So 2x = 6.",
    "Four chairs cost $20 x 4 = $80.",
]


def verdict(tool, step):
    [result] = tool.check([step])
    assert "failed to read" not in result.reason
    return result.verdict


@pytest.mark.parametrize("step", NEVER_REFUTED)
def test_shorthand_and_suppositions_are_not_errors(tool, step):
    assert verdict(tool, step) != "incorrect"


@pytest.mark.parametrize("step", NEVER_CONFIRMED)
def test_what_a_mathematician_would_reject_is_not_correct(tool, step):
    assert verdict(tool, step) != "correct"


@pytest.mark.parametrize("step", REFUTED)
def test_slips_are_found(tool, step):
    assert verdict(tool, step) == "incorrect"


@pytest.mark.parametrize("step", CONFIRMED)
def test_true_steps_are_proved(tool, step):
    assert verdict(tool, step) == "correct"


@pytest.mark.parametrize("context", ["Give a and c (e.g. a = 1, c = 3).", ["Find c.", "Then c = 3.", "Also y = 1."]])
def test_only_what_the_problem_stipulates_binds_a_later_step(tool, context):
    assert verdict(tool, Step("We have 2c = 10.", context)) == "undecided"
    assert verdict(tool, Step("We have 2c = 10.", "In a triangle, c = 3.")) == "incorrect"


def test_context_does_not_leak_between_the_steps_of_a_batch(tool):
    steps = [Step("Let x = 3."), Step("So 2x = 6.", continues=True), Step("So 2x = 6.")]
    assert [result.verdict for result in tool.check(steps)] == ["undecided", "correct", "undecided"]


def test_a_claim_knows_its_place_in_the_step(tool):
    step = "We have 2 + 2 = 4 and then 4 × 3 = 13."
    [result] = tool.check([step])
    assert [step[slice(*claim.span)] for claim in result.claims if claim.verdict == "incorrect"] == ["4 × 3 = 13"]


def test_a_long_step_is_refused_by_name():
    [claim] = read("1 + 1 = 2. " * 10_000)
    assert isinstance(claim, Unread) and "100,000" in claim.reason


def test_plain_arithmetic_is_read_without_loading_flint():
    program = (
        "import sys; from hermes_agent.claims import read; from hermes_agent.lean.theorems import theorems\n"
        "assert theorems(read('So 17 * 23 = 392.')[0]) and 'flint' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", program], check=True)


@pytest.mark.parametrize(
    ("damaged", "quoted"),
    [
        ("So 5 \times 3 + 1 = 17, and 2 + 2 = 4.", "5 \times 3 + 1 = 17"),
        ("\frac{1}{2} \times \frac{1}{3} = \frac{1}{6} and 3 \neq 3 here", "3 \neq 3 here"),
        ("\x1b[1m2 + 2\x1b[0m = 5\0", "2 + 2\x1b[0m = 5"),
        ("1.\u00a0So\u202f1\u202f000\u00a0+\u00a01 = 2", "1\u202f000\u00a0+\u00a01 = 2"),
    ],
)
def test_text_that_was_damaged_on_its_way_is_read_as_it_was_meant(tool, damaged, quoted):
    [result] = tool.check([damaged])
    assert [claim.text for claim in result.claims if claim.verdict == "incorrect"] == [quoted]


def test_a_refutation_from_a_value_only_names_it(tool):
    [result] = tool.check(["x = 3. So 2x = 7."])
    assert [claim.detail for claim in result.claims] == ["with x = 3, 2 * 3 = 6"]


def test_in_a_problem_only_a_positive_integer_refutes_an_inequality(tool):
    step = "We have n^2 > 3n. Dividing both sides by n, n > 3."
    assert verdict(tool, step) == "incorrect" and verdict(tool, Step(step, "Count the coins.")) != "incorrect"
