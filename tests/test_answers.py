"""Final answers: finding them, comparing them, and the process that SymPy runs in."""

import asyncio
import os
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from fractions import Fraction

import psutil
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_agent.tasks import answers
from hermes_agent.tasks.answers import asame_answer, extract_answer, same_answer, stated_answer

TOWER = "9^{9^{9^{9}}}"


def pairs(table):
    return [tuple(side.strip() for side in line.split(" ~ ")) for line in table.strip().splitlines()]


SAME = pairs(r"""
1e3 ~ 1000
2.5e-3 ~ 0.0025
2.5 \times 10^{-3} ~ \frac{1}{400}
10{,}000 ~ 10000
\$32,\!348 ~ 32,348 dollars
$1,250.00 ~ 1250
1,100 ~ 100, 1
12\frac{3}{5} ~ 12.6
1 1/2 ~ \frac32
-1\frac{1}{2} ~ -1.5
0.\overline{3} ~ 1/3
0.333333 ~ \frac{1}{3}
1.4142 ~ \sqrt2
5 million ~ 5,000,000
seven ~ 7
3^{\text{rd}} ~ 3rd place
infinitely many ~ \infty
2(3) ~ 6
2\frac{1}{2}x ~ 2.5x
\sqrt[3]{-8} ~ -2
\sin x \cdot y ~ y \sin x
\rho\cos\theta = 1 ~ \sec\theta
10\% ~ 10
10\% ~ 0.1
12.5\% ~ \frac18
5\text{ cm} ~ 5 centimeters
5\text{ cm} ~ 5
22 apples ~ 22 \text{ pieces of fruit}
60 \text{ km/h} ~ 60 kilometers per hour
3630 \mathrm{ft}^{2} ~ 3630 square feet
20^\circ C ~ 20
4:30\text{ p.m.} ~ 4:30 PM
52_8 ~ 52_{8}
3:4 ~ \frac34
150° ~ \frac{5\pi}{6}
\text{(C)} ~ C
\textbf{(B) } 12 ~ 12
\text{East} ~ east
Yes, it does. ~ \text{yes}
\text{No solution} ~ \emptyset
2\sqrt{3} ~ \sqrt{12}
3√13 ~ sqrt(117)
\frac{1}{\sqrt{2}} ~ \frac{\sqrt2}{2}
2^{100} ~ 4^{50}
\binom{5}{2} ~ 10
\log_2 8 ~ 3
\ln 4 ~ 2 \ln 2
\sin 30^\circ ~ 0.5
\cos^2 1 + \sin^2 1 - 1 ~ 0
e^{i\pi} ~ -1
(1+i)^2 ~ 2i
\frac{1}{1+i} ~ \frac12 - \frac{i}{2}
\frac{\cos x}{\sin x} ~ \cot x
x(x-7)(x+1) ~ x^3 - 6x^2 - 7x
a(b+c) ~ ab + ac
n(n+1)/2 ~ \binom{n+1}{2}
2mn ~ 2nm
0.1x + 0.2x ~ \frac{3x}{10}
\lfloor n/2 \rfloor ~ \lceil (n-1)/2 \rceil
x = 5 ~ 5
x = \sqrt{2} \approx 1.41 ~ 2^{1/2}
f(t) = t^2 + 1 ~ f(x) = 1 + x^2
f(x) = 2x \text{ for all } x \in \mathbb{R} ~ 2x
3x+4y+14=0 ~ y = -\frac34 x - \frac72
3x+4y+14=0 ~ -6x - 8y = 28
r \cos\theta = 2 ~ 2\sec\theta
\frac{\pi}{4} + k\pi, k \in \mathbb{Z} ~ n\pi + \frac{\pi}{4}
x = 1 \text{ or } x = -2 ~ -2, 1
x_1 = 1, x_2 = 2 ~ x_1 = 2, x_2 = 1
\{1\pm\sqrt{5},-2\} ~ -2, 1 - \sqrt5, 1 + \sqrt5
x = 1, y = 2 ~ (1, 2)
y = 2, x = 1 ~ (1, 2)
(x, y) = (1, 2) ~ x = 1, y = 2
Solution is: $[x=2, y=4, z=5]$. ~ (2, 4, 5)
(1,2), (3,4) ~ \{(3, 4), (1, 2)\}
\left( 3, \frac{\pi}{2} \right) ~ (3, 0.5\pi)
\begin{pmatrix} 1/2 \\ 3 \end{pmatrix} ~ \langle 0.5, 3 \rangle
\begin{pmatrix} 1 & 0 \\ 2 & 3 \end{pmatrix} ~ \left[\begin{array}{rr} 1 & 0 \\ 2 & 3 \end{array}\right]
Ann has 4 pens, and Bob has 7 pens. ~ 4, 7
\text{maximum} = 3, \text{minimum} = -1 ~ 3, -1
1<x<2 ~ (1,2)
x \in [-2,7] ~ 7 \ge x \ge -2
x < 1 \text{ or } x \geq 3 ~ (-\infty, 1) \cup [3, +\infty)
x > 0 \text{ and } x \neq 1 ~ (0,1) \cup (1,\infty)
\mathbb{R} \setminus \{2\} ~ x \ne 2
\{x \mid x \le 0.5\} ~ (-\infty, \frac12]
\text{all real numbers} ~ (-\infty, \infty)
a + b > 2 ~ 4 < 2a + 2b
""")

DIFFERENT = pairs(r"""
\frac{1}{2^{99}} ~ \frac{1}{2^{98}}
\frac{\pi}{10^{80}} ~ 0
0.0000001 ~ 0.0000002
2^{200} ~ 2^{200} + 1
10^{60}\sqrt2 ~ 10^{60}\sqrt2 + 1
101_2 ~ 101_3
101_2 ~ 5
5\text{ cm} ~ 5\text{ km}
5 \text{ cm}^2 ~ 5 \text{ cm}^3
5 \text{ m} ~ 5 \text{ m/s}
5 cents ~ \$5
4:30\text{ p.m.} ~ 4:30\text{ a.m.}
4:30 ~ 2:15
2m ~ 2
2 ab ~ 2
east ~ seat
1,1,2 ~ 1,2
1,1,2 ~ 1,2,2
1 1/2 ~ 11/2
1, 2 ~ 12
3 4 ~ 7
1, 200 ~ 1200
2e-1 ~ 0.2
0.33 ~ \frac13
3.14 ~ \pi
5 million ~ 5
more than 5 ~ 5
\text{not } 5 ~ 5
5 \text{ or more} ~ 5
2 hours and 30 minutes ~ 2
2 hours and 30 minutes ~ 30 hours and 2 minutes
It is not odd. ~ odd
2\sqrt{3} ~ 2
3x+4y+14=0 ~ 0
3x+4y+14=0 ~ 3x+4y-14=0
x^2 = 4 ~ 2
x = 1 ~ y = 1
a = 1, b = 2 ~ a = 2, b = 1
\frac{R}{r} ~ \frac{r}{R}
|x| ~ x
\sqrt{x^2} ~ -x
\lfloor x \rfloor ~ \lceil x \rceil
(-1)^n ~ 1
2k ~ 2n
a_1 + a_2 ~ 2a_1
f(1) ~ f(2)
1 + 2 + \dots + n ~ 3 + \dots + n
(1,2) ~ (2,1)
(1,2) ~ [1,2]
(2,1) ~ (4,3)
(1,2,3) ~ (1,2)
x < 2 ~ x \le 2
x < 2 ~ x > 2
x < 2 ~ 2
x > 3 ~ y > 3
a < b ~ b < a
\pm 2 ~ 2
1 \pm i ~ 1 + i
\infty ~ -\infty
\frac10 ~ \frac20
30^\circ ~ 30 \text{ radians}
\text{A} ~ \text{B}
""")


@pytest.mark.parametrize(("first", "second"), SAME)
def test_the_same_answer_in_another_form(first, second):
    assert same_answer(first, second) and same_answer(second, first)


@pytest.mark.parametrize(("first", "second"), DIFFERENT)
def test_answers_that_only_look_alike(first, second):
    assert not same_answer(first, second) and not same_answer(second, first)


@pytest.mark.parametrize("written", ["1 234", "1\u00a0234", "1\u202f234", "１２３４"])
def test_numbers_as_spreadsheets_save_them(written):
    assert same_answer(written, "1234") and extract_answer(f"The answer is {written}.") == "1234"


@pytest.mark.parametrize(
    ("solution", "answer"),
    [
        ('{"working": "6 * 7", "answer": 42}', "42"),
        ('{"answer": "3/4", "confidence": 0.9}', "3/4"),
        ("The answer is 2 hours 30 minutes.", "2 hours 30 minutes"),
    ],
)
def test_an_answer_in_json_or_in_two_units(solution, answer):
    assert extract_answer(solution) == answer


def test_a_missing_answer_equals_none():
    assert not any(same_answer(nothing, other) for nothing in (None, "", " ") for other in (None, "", "0"))


@pytest.mark.parametrize(
    ("solution", "answer"),
    [
        (r"\boxed{1} no wait \boxed{2}", "2"),
        (r"The roots are $\boxed{1}$ and $\boxed{2}$.", "1, 2"),
        (r"So \boxed{4}. I was to put it in \boxed{}.", "4"),
        (r"\boxed{1\frac12} or \boxed{1.5}", "1.5"),
        (r"$\boxed 7$", "7"),
        (r"\boxed{x = 90^\circ}", "90"),
        (r"\boxed{\$18.90}", "18.9"),
        (r"\boxed{\text{Evelyn}}", "Evelyn"),
        (r"\boxed{\{1, 2\}}", r"\{1, 2\}"),
        (r"\boxed{4:30 \text{ p.m.}}", "4:30 pm"),
        (r"\boxed{52_8}", "52_8"),
        (r"\boxed{\begin{pmatrix} 1 \\ 2 \end{pmatrix}}", "(1, 2)"),
        ('So: "The answer is: $12.00".', "12"),
        ("The answer is -$2.50.", "-2.5"),
        ("The answer is 18 eggs, because 9 * 2 = 18 and 3 are left.", "18"),
        ("The answer is 42. Checked in 3 ways.", "42"),
        ("The answer is: 72 clips in 2 months", "72"),
        ("The answer is 12 (that is 3 times 4).", "12"),
        ("The answer is 3/4 of a cup.", "3/4"),
        ("The answer is 2.5 million.", "2500000"),
        ("The answer is **B**.", "B"),
        ("The answer is 4x - 4.", "4x - 4"),
        ("**Final Answer**\n\n\\[ \\frac{1}{2} \\]", r"\frac{1}{2}"),
        ("#### Step 2\nAdd them.\n#### 1,000", "1000"),
        ("<answer>5</answer>", "5"),
        ("So the point is $(3, -1)$.", "(3, -1)"),
        (r"2\sqrt{3}", r"2\sqrt{3}"),
        (r"<think>\boxed{1}</think>It is 2.", "2"),
        (r"<think>Perhaps \boxed{1}", None),
        ("The answer is: <number>", None),
        ("With 3 unknowns, I cannot solve this.", None),
        ("Step 1: Read the problem.\nStep 2: Think.", None),
        ("3 + 4 = 7, and the answer is unknown.", None),
        (r"3 + 4 = 7, so \boxed{\frac{7", None),
        ("", None),
    ],
)
def test_the_bare_answer(solution, answer):
    assert extract_answer(solution) == answer


def test_a_solution_that_was_cut_off_needs_a_complete_answer():
    cut = ["3 + 4 = 7", "The answer is 12", "The answer is 12.", "The answer is 12.\nTo check", r"\boxed{12} and so"]
    assert [extract_answer(text, is_cut_off=True) for text in cut] == [None, None, None, "12", "12"]


@pytest.mark.parametrize("solution", [r"\boxed{5 \text{ km}}", "The answer is 5 km.", "So she walks 5 km in all."])
def test_the_stated_answer_keeps_its_unit(solution):
    assert same_answer(stated_answer(solution), "5 kilometres") and not same_answer(stated_answer(solution), "5 cm")


@given(st.fractions(max_denominator=1000), st.integers(1, 9), st.sampled_from(["{}/{}", r"\dfrac{{{}}}{{{}}}"]))
def test_a_fraction_equals_itself_unreduced_and_not_its_neighbour(size, scale, form):
    written = extract_answer(rf"\boxed{{{form.format(size.numerator * scale, size.denominator * scale)}}}")
    assert same_answer(written, str(size)) and not same_answer(written, str(size + Fraction(1, 10**12)))


PIECES = [*"012x ,.:=<-+/^_()[]{}$%|\n", *r"\frac \sqrt \text{ \boxed{ \pm \cup \{ \} \in or cm".split(), "answer is "]
ODD_TEXT = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(max_examples=300, deadline=None)
@given(ODD_TEXT, ODD_TEXT)
def test_any_text_is_handled(first, second):
    assert extract_answer(first) != "" and same_answer(first, second) in (True, False)


@pytest.mark.parametrize("piece", ["^\\circ ", "\\text{a} ", "(", "\\pm 1", "1,", " "])
def test_a_model_that_repeats_itself_is_no_trouble(piece):
    assert not same_answer(extract_answer(rf"\boxed{{1{piece * 100}x}}"), "yes")


def test_threads_and_tasks_get_their_own_verdicts():
    questions = [(rf"\sqrt{{{n * n}}}", str(n + n % 2)) for n in range(100, 140)]

    async def gathered():
        return await asyncio.gather(*(asame_answer(*pair) for pair in questions[20:]))

    with ThreadPoolExecutor(8) as threads:
        verdicts = list(threads.map(lambda pair: same_answer(*pair), questions[:20]))
    assert verdicts + asyncio.run(gathered()) == [True, False] * 20


def test_a_comparison_past_its_time_is_stopped_and_the_next_one_works(monkeypatch):
    monkeypatch.setattr(answers, "TIME_LIMIT", 1)
    assert not same_answer(TOWER, "1") and not same_answer(TOWER, "2")
    monkeypatch.undo()
    assert same_answer(r"\sqrt{18}", r"3\sqrt2")


def python(program, **environment):
    command = [sys.executable, "-c", f"from hermes_agent.tasks.answers import *\n{program}"]
    return subprocess.Popen(command, stdout=subprocess.PIPE, text=True, env=os.environ | environment)


def test_numbers_and_words_start_no_sympy():
    with python(
        "import psutil, sys\n"
        "print([same_answer(*pair) for pair in [('1/2', '.5'), ('3', '4'), ('1, 2', '2, 1'), ('odd', 'even')]],"
        " psutil.Process().children(), 'sympy' in sys.modules)"
    ) as parent:
        assert parent.stdout.read() == "[True, False, True, False] [] False\n"


def test_the_process_has_no_keys_and_ends_with_its_parent_even_when_busy():
    with python(f"print(same_answer('2x', 'x+x'), flush=True); same_answer('{TOWER}', '1')", A_KEY="secret") as parent:
        assert parent.stdout.readline() == "True\n"
        [child] = psutil.Process(parent.pid).children()
        assert "A_KEY" not in child.environ()
        parent.kill()
    for _ in range(600):
        try:
            if child.status() == psutil.STATUS_ZOMBIE:
                return
        except psutil.NoSuchProcess:
            return
        time.sleep(0.1)
    pytest.fail("the process outlived its parent")
