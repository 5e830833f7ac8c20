"""The checker for algebra accepts what follows and nothing else, whatever Python tells it."""

import subprocess

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hermes_agent.claims import read
from hermes_agent.claims.terms import ONE, ZERO, Number, Variable, apply, fold
from hermes_agent.lean import build
from hermes_agent.lean.algebra import derivation
from hermes_agent.lean.certificate import certificate
from hermes_agent.lean.protocol import Arithmetic
from hermes_agent.lean.theorems import theorems

X, Y = Variable("x"), Variable("y")
FOLLOW = [
    "(x - 3)(x + 5) = x^2 + 2x - 15",
    "1/x + 1/(x + 2) = (2x + 2)/(x(x + 2))",
    "If x + y = 7 and xy = 10, then x^2 + y^2 = 29.",
    "x^2 - 5x + 6 = 0, so x = 2 or x = 3.",
    "0.5x = 1.25, so x = 2.5.",
    "If x^2/x = 4, then x = 4.",
    "π(6)^2 = 36π",
]

polynomials = st.recursive(
    st.sampled_from([X, Y]) | st.builds(Number, st.integers(0, 30), st.integers(0, 2)),
    lambda parts: st.builds(apply, st.sampled_from("+-*"), parts, parts),
    max_leaves=5,
)


def accepted(scheduler, *claims):
    [reply] = scheduler.check([Arithmetic(claims)])
    return reply.formulas


def test_algebra_takes_the_fast_path_and_has_a_certificate_for_stock_lean(scheduler, tmp_path):
    found = [theorems(read(step)[-1])[0] for step in FOLLOW]
    assert all(accepted(scheduler, *(theorem.arithmetic for theorem in found)))
    file = tmp_path / "certificate.lean"
    file.write_text(certificate({f"claim_{at}": theorem for at, theorem in enumerate(found)}), encoding="utf-8")
    done = subprocess.run([build.ensure().lean, file], capture_output=True, text=True)
    assert (done.returncode, done.stdout) == (0, "")


@settings(max_examples=40)
@given(st.lists(polynomials, min_size=4, max_size=4))
def test_a_sum_of_multiples_follows_and_one_more_does_not(scheduler, parts):
    a, b, m, n = parts
    premises = [apply("=", X, a), apply("=", Y, b)]
    total = fold("+", [apply("*", m, apply("-", X, a)), apply("*", n, apply("-", Y, b))])
    assert accepted(scheduler, derivation(premises, apply("=", total, ZERO)).words) == (True,)
    assert derivation([], apply("=", total, apply("+", total, ONE))) is None


@pytest.mark.parametrize(
    "forged",
    [
        "Claim.goal Formula.eq Term.nat 1 Term.nat 2 Term.nat 1",
        "Claim.goal Formula.eq Term.nat 1 Term.nat 2 Term.nat 0",  # the multiplier is zero
        "Claim.goal Formula.eq Term.div Term.var 0 Term.var 0 Term.nat 1 Term.nat 1",  # x may be zero
        "Claim.goal Formula.eq Term.div Term.nat 0 Term.nat 0 Term.nat 1 Term.nat 1",
        "Claim.goal Formula.eq Term.nat 1",
        "Claim.Valid sound",
    ],
)
def test_a_forged_certificate_is_refused(scheduler, forged):
    assert accepted(scheduler, forged) == (False,)


def test_a_long_expansion_is_left_to_tactics(tool):
    step = "(a + b + c + d)^6 = ((a + b + c + d)^3)^2"
    assert theorems(read(step)[0])[0].arithmetic is None and tool.check([step])[0].verdict == "correct"
