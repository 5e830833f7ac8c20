"""A wrong guess must cost a verdict and never give one, so these put wrong guesses to Lean."""

import pytest

from hermes_agent.claims import Fails, Holds, Unread, read
from hermes_agent.claims.terms import ONE, TWO, ZERO, Number, Variable, apply
from hermes_agent.lean.checking import failures
from hermes_agent.lean.protocol import Reply
from hermes_agent.lean.syntax import Unstatable, identifier
from hermes_agent.lean.theorems import theorems
from hermes_agent.verify import candidates
from hermes_agent.verify.steps import Step

X, SPAN = Variable("x"), (0, 1)
WRONG_GUESSES = {
    "false": Holds(SPAN, apply("=", ONE, TWO)),
    "true": Fails(SPAN, (apply("=", ONE, ONE),)),
    "divides by zero": Holds(SPAN, apply("=", apply("floor", apply("/", ONE, ZERO)), ZERO)),
    "contradictory premises": Holds(SPAN, apply(">", X, TWO), (apply("<", X, ZERO), apply(">", X, ONE)), {"x": TWO}),
    "no solution of the premises": Fails(SPAN, (apply(">", X, ONE),), (apply(">", X, TWO),), {"x": ZERO}),
    "not defined everywhere": Holds(SPAN, apply("=", apply("/", X, X), ONE), (), {"x": TWO}, everywhere=True),
}
PAST_A_LIMIT = {
    "digits": f"{'1' * 2001} > 1",
    "depth": f"{'(' * 61}1{')' * 61} = 1",
    "operands": f"{' + '.join('1' * 251)} = 251",
    "power": "3^300000 > 1",
    "product": "3^100000 × 3^100000 > 1",
    "degree": "x^61 = 1, so x = 1",
}


@pytest.mark.parametrize("name", WRONG_GUESSES)
def test_a_wrong_guess_gets_no_verdict(tool, monkeypatch, name):
    monkeypatch.setattr(candidates, "read", lambda *_, **__: [WRONG_GUESSES[name]])
    [result] = tool.check(["anything"])
    assert (result.verdict, result.claims[0].detail) == ("undecided", "not proved")


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_past_a_limit_nothing_is_put_to_lean(name):
    claims = read(PAST_A_LIMIT[name])
    assert claims and all(isinstance(claim, Unread) for claim in claims)


@pytest.mark.parametrize(
    ("step", "small", "large"), [("{} is prime.", 65537, 4294967311), (r"\sum_{{k=1}}^{{{}}} k! > 1", 20, 2000)]
)
def test_what_the_kernel_would_be_too_slow_at_is_not_tried(step, small, large):
    assert theorems(read(step.format(small))[0])
    with pytest.raises(Unstatable):
        theorems(read(step.format(large))[0])


def test_a_name_cannot_break_out_of_its_quotes():
    assert identifier("a» := sorry\n«b") == "«a := sorryb»"


def test_a_batch_that_fails_is_tried_one_by_one(scheduler):
    class Impatient:
        def check(self, requests, timeout):
            return [
                scheduler.check([one])[0] if len(one.formulas) == 1 else Reply(fault="time-out") for one in requests
            ]

    true, false = (theorems(Holds(SPAN, apply("=", ONE, Number(n))))[0] for n in (1, 2))
    assert failures([true, false], Impatient()) == {false: "not proved"}


def test_a_step_that_cannot_be_correct_is_still_refuted(tool):
    [result] = tool.check([Step("The shop is shut. Since 2x + 6 = 14, we get 2x = 20.", thorough=False)])
    assert result.verdict == "incorrect"
