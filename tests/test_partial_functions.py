"""Statements that would hold only by one of Mathlib's default values. The library is a stand-in with its names."""

import subprocess

import pytest
from test_workspace import project

from hermes_agent import Lean4ServerScheduler
from hermes_agent.lean import toolchain
from hermes_agent.lean.dialect import Dialect
from hermes_agent.lean.protocol import Statement
from hermes_agent.lean.tactics import list_side_condition_tactics
from hermes_agent.lean.workspace import open_workspace

FUNCTIONS = ("sin", "cos", "tan", "cot", "arcsin", "arccos", "sqrt", "Gamma")
LIBRARY = f"""
namespace Real
{"\n".join(f"opaque {name} : Int → Int" for name in FUNCTIONS)}
opaque logb : Int → Int → Int
opaque pi : Int
scoped notation "π" => Real.pi
end Real
namespace Nat
opaque floor : Int → Nat
opaque card : Type → Nat
opaque primeCounting : Int
scoped notation "π" => Nat.primeCounting
end Nat
def Set := Int → Prop
opaque Set.ncard : Set → Nat
opaque Set.Finite : Set → Prop
opaque Finite : Type → Prop
opaque Injective : (Int → Int) → Prop
opaque intervalIntegral : (Int → Int) → Int → Int → Nat → Int
opaque IntervalIntegrable : (Int → Int) → Nat → Int → Int → Prop
opaque MeasureTheory.integral : Nat → (Int → Int) → Int
"""


@pytest.fixture(scope="module")
def analyze_statement(tmp_path_factory):
    directory = project(tmp_path_factory.mktemp("mathlib"), name="Mathlib", library=LIBRARY)
    subprocess.run([toolchain.ensure() / "bin" / "lake", "build"], cwd=directory, check=True)
    with Lean4ServerScheduler(1, lean_workspace=directory) as scheduler:
        dialect = Dialect.of(open_workspace(directory, None))
        header, tactics = dialect.header(20_000), list_side_condition_tactics(dialect)
        yield lambda signature: scheduler.check([Statement(header, "", signature, tactics)])[0]


@pytest.mark.parametrize(
    ("variables", "condition", "conclusion"),
    [
        ("(x : Int)", "Real.cos x ≠ 0", "Real.tan x = 0"),
        ("(x : Int)", "Real.sin x ≠ 0", "Real.cot x = 0"),
        ("(x : Int)", "x = 1", "Real.arcsin x = 2"),
        ("(x : Int)", "x = -1", "Real.arccos x = 2"),
        ("(x : Int)", "x > 1", "Real.logb x 8 = 0"),
        ("(x : Int)", "x > 0", "Nat.floor x = 0"),
        ("(s : Set)", "Set.Finite s", "Set.ncard s = 0"),
        ("(s : Set)", "Set.Finite s", "Set.ncard s < 3"),
        ("", "Finite Int", "Nat.card Int = 0"),
        ("(f : Int → Int)", "IntervalIntegrable f 7 0 1", "intervalIntegral f 0 1 7 = 0"),
    ],
)
def test_a_partial_function_needs_its_side_condition(analyze_statement, variables, condition, conclusion):
    unconditional, conditional = (
        analyze_statement(f"{variables} {h} : {conclusion}") for h in ("", f"(h : {condition})")
    )
    assert [kind for kind, _ in unconditional.survey["flaws"]] == ["domain"] and conditional.survey["flaws"] == []


@pytest.mark.parametrize("function", ["Real.sqrt", "(Real.logb 2)"])
def test_a_partial_function_cannot_be_passed_as_a_value(analyze_statement, function):
    assert analyze_statement(f": Injective {function}").survey["flaws"][0][0] == "domain"


@pytest.mark.parametrize("conclusion", ["Real.Gamma 0 = 0", "MeasureTheory.integral 1 Real.sin = 0"])
def test_a_function_with_an_unknown_domain_is_refused(analyze_statement, conclusion):
    assert "do not use" in analyze_statement(f": {conclusion}").errors[0].text


@pytest.mark.parametrize("signature", ["(s : Set) : Set.ncard s = 3", ": Real.sin (2 * π) = 0", ": 3 < Real.pi"])
def test_faithful_statements_pass_also_where_nat_defines_pi(analyze_statement, signature):
    reply = analyze_statement(signature)
    assert reply.accepted and reply.survey["flaws"] == [], reply
