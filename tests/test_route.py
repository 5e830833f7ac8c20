"""The translation route, over HTTP against scripted models and with real Lean."""

import asyncio
import json
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from conftest import hermes
from scripted import Models, fenced, stated

from hermes_agent import HermesReasoner
from hermes_agent.verify.steps import Step

ODD = "The sum of two odd integers is even."
ODD_SUM = "(a b : ℤ) (ha : Odd a) (hb : Odd b) : Even (a + b)"
DIVIDES = "If d divides both a and b, it divides their sum times c."
DIVIDES_STATEMENT = "(d a b c : ℕ) (ha : d ∣ a) (hb : d ∣ b) : d ∣ (a + b) * c"
DIVIDES_TERM = "Nat.dvd_trans (Nat.dvd_add ha hb) (Nat.dvd_mul_right _ c)"


def checked(scheduler, endpoint, step, signature, context="", **settings):
    models = Models(endpoint, translate=stated(signature))
    [result] = models.tool(scheduler, **settings).check([Step(step, context)])
    assert result.translation, "the grammar settled it"
    return result


def test_a_step_that_tactics_settle_takes_three_calls(scheduler, endpoint):
    models = Models(endpoint, translate=fenced(f"/-- {ODD} -/\ntheorem odd_sum {ODD_SUM} := by sorry"))
    reply = models.tool(scheduler, prover=True).invoke({"proof_step": ODD})
    assert reply.startswith("**CORRECT**\n") and ODD_SUM in reply and "rests on that translation" in reply
    assert len(endpoint.requests) == 3
    assert ODD not in models.asked["back"][0] and "odd_sum" not in models.asked["back"][0]
    assert ODD in models.asked["compare"][0] and "It states a claim." in models.asked["compare"][0]


def test_without_the_backwards_check_it_takes_one(scheduler, endpoint):
    result = checked(scheduler, endpoint, ODD, ODD_SUM, backwards_check=False)
    assert (result.verdict, result.model_calls, result.completion_tokens) == ("correct", 1, 7)
    assert result.to_json()["route"] == "translation"


@pytest.mark.parametrize("step", ["17 * 23 = 391", "17 * 23 = 392", "Let x = 3.", "Suppose 2 + 2 = 5", "", "1/0 = 0"])
def test_a_step_that_the_grammar_reads_takes_none(scheduler, endpoint, step):
    Models(endpoint, translate=500).tool(scheduler).invoke({"proof_step": step})
    assert not endpoint.requests


SETTLED = [
    ("correct", "Every prime greater than two is odd.", "(p : ℕ) (hp : Nat.Prime p) (h : p > 2) : Odd p"),
    ("correct", "No square of a real number is negative.", "(x : ℝ) : ¬ x ^ 2 < 0"),
    (
        "correct",
        "The product of three consecutive integers is a multiple of 6.",
        "(n : Int) : 6 ∣ n * (n + 1) * (n + 2)",
    ),
    ("correct", "There are 25 primes below 100.", ": ((List.range 100).filter (fun n => Nat.Prime n)).length = 25"),
    (
        "correct",
        "The first n odd numbers add up to the square of n.",
        "(n : ℕ) : ∑ k ∈ Finset.range n, (2 * k + 1) = n ^ 2",
    ),
    ("correct", "A number whose square is 2 has fourth power 4.", "(x : ℝ) (h : x ^ 2 = 2) : x ^ 4 = 4"),
    ("correct", "The map that doubles and adds 1 sends 3 to 7.", "(f : ℝ → ℝ) (h : ∀ x, f x = 2 * x + 1) : f 3 = 7"),
    ("correct", "Twice a product never exceeds the sum of squares.", "(x y : Rat) : 2 * x * y ≤ x ^ 2 + y ^ 2"),
    ("correct", "Taking 3 away from 10 things leaves us with 7.", ": 10 - 3 = 7"),
    ("correct", "The circle's constant lies above 3.", ": Real.pi > 3"),
    ("correct", "An odd integer plus 3 is even.", "(n : ℤ) (h : ∃ k, n = 2 * k + 1) : ∃ k, n + 3 = 2 * k"),
    ("correct", "The successor of an even integer is odd.", "(n : ℤ) (h : ∃ k, n = 2 * k) : (n + 1) % 2 = 1"),
    ("correct", "Reversing a list twice gives the list back.", "(l : List Nat) : l.reverse.reverse = l"),
    ("correct", "The square of every integer is nonnegative.", "(n : Int) : n * n ≥ 0"),
    ("correct", "There exists a natural number whose square is 49.", ": ∃ n : Nat, n * n = 49"),
    ("incorrect", "Subtraction of integers is commutative.", "(a b : Int) : a - b = b - a"),
    ("correct", "Addition of natural numbers is commutative.", "(a b : Nat) : a + b = b + a"),
    ("incorrect", "The sum of two odd integers is odd.", "(a b : ℤ) (ha : Odd a) (hb : Odd b) : Odd (a + b)"),
    ("incorrect", "Every prime number is odd.", ": ∀ p : ℕ, Nat.Prime p → p % 2 = 1"),
    ("incorrect", "The square of any real number is at least the number itself.", "(x : ℝ) : x ^ 2 ≥ x"),
    ("incorrect", "There are 26 primes below 100.", ": ((List.range 100).filter (fun n => Nat.Prime n)).length = 26"),
    ("incorrect", "A number whose triple is 12 must be 5.", "(x : ℝ) (h : 3 * x = 12) : x = 5"),
]


@pytest.mark.parametrize(("verdict", "step", "signature"), SETTLED)
def test_tactics_and_counterexamples(scheduler, endpoint, verdict, step, signature):
    result = checked(scheduler, endpoint, step, signature, backwards_check=False)
    assert result.verdict == verdict, result.reason


BAD_TRANSLATIONS = [
    ("trivial", "The widgets number 12.", ": 12 = 12"),
    ("trivial", "The triangle is isosceles.", ": True"),
    ("trivial", "The widgets number 12.", ": ∃ n : ℕ, n = 12"),
    ("assumes", "The widgets number 12.", "(n : ℕ) (h : 12 = n ∧ n > 0) : n = 12"),
    ("assumes", "Doubling never shrinks things.", "(f : ℝ → ℝ) (h : ∀ x, x ≤ f x) : ∀ y, y ≤ f y"),
    ("contradict", "A number over 5 and under 3 must be 9.", "(x : ℝ) (h : x > 5) (k : x < 3) : x = 9"),
    ("contradict", "A number whose square is -1 must be 9.", "(x : ℝ) (h : x ^ 2 = -1) : x = 9"),
    ("consistent", "Anything in an empty set comes to 9.", "(x : Fin 0) : x.val = 9"),
    ("truncates", "Taking 5 away from 3 leaves nothing.", ": 3 - 5 = 0"),
    ("truncates", "Sharing 7 cakes between 2 gives each 3.", ": (7 : ℤ) / 2 = 3"),
    ("truncates", "The root of 9 comes to 3.", ": (9 : ℝ) ^ (1 / 2) = 3"),
    ("truncates", "Sharing 7 cakes between 2 gives each 3.", ": Nat.div 7 2 = 3"),
    ("zero", "Sharing 7 cakes between nobody gives each 0.", ": (7 : ℚ) / 0 = 0"),
    ("zero", "Zero shared by anything stays zero.", "(x : ℝ) : 0 / x = 0"),
    ("wraps", "Adding 3 to 4 lands on 2.", ": (3 + 4 : Fin (2 + 2 + 1)) = 2"),
    ("rounds", "Adding 0.1 to 0.2 lands on 0.3.", ": 0.1 + 0.2 = 0.3"),
    ("compile", "Doubling changes nothing.", ": 2 * x = x"),
    ("instances", "Adding 2 to 2 lands on 0.", ": let _ : Add Nat := ⟨fun _ _ => 0⟩; 2 + 2 = 0"),
    ("not allowed", "Adding 2 to 2 lands on 0.", ": @HAdd.hAdd Nat Nat Nat ⟨fun _ _ => 0⟩ 2 2 = 0"),
    ("not allowed", "Adding 2 to 2 lands on 0.", ': (by run_tac IO.FS.writeFile "x" "") = 2'),
    ("not allowed", "Adding 2 to 2 lands on 0.", ': (include_str "x").length = 2'),
    ("number 56", "Eight weeks of 7 days come to 54 days.", ": 8 * 7 = 56"),
    ("leaves out", "Adding 5 to 5 lands on 10, and doubling that on 21.", ": 5 + 5 = 10"),
    ("conclusion", "The widgets number 12.", "(n : ℕ) (h : n = 12) : n > 0"),
    ('"prime"', "Every prime is above 0.", "(p : ℕ) (h : p > 1) : p > 0"),
    ("negative", "The cube of an integer is at least that integer.", "(n : ℕ) : n ^ 3 ≥ n"),
    ("missing", "Its square differs from 2.", "(x : ℚ) : x ^ 2 ≠ 2"),
    ("missing", "A value never passes its square.", "(x : ℕ) : x ≤ x ^ 2"),
    ("positive", "The square of any real number is positive.", "(x : ℝ) : x ^ 2 ≥ 0"),
    ("odd", "The sum of two even integers is odd.", "(a b : ℤ) (h : Even a) (k : Even b) : Even (a + b)"),
    ("variable", "The sum of two odd integers is odd.", "(n : ℤ) (h : Odd n) : Odd (n + 2)"),
    ("assume", "The cube of any real number is positive.", "(x : ℝ) (h : x > 0) : x ^ 3 > 0"),
    ("missing", "Below 5, a number has a square below 25.", "(n : ℕ) (h : n < 5) : n ^ 2 < 25"),
    ("whole", "Below 5, a number has a square below 25.", "(n : ℕ) (h : n < 5) (k : 1 ∣ n) : n ^ 2 < 25"),
    ('"sum"', "The sum of the widths 3 and 4 comes to 12.", ": 3 * 4 = 12"),
    ('"subtracting"', "Subtracting the 2 spares from the 8 parts lands on 4.", ": (8 : ℝ) / 2 = 4"),
    ('"multiplying"', "Multiplying the widths 3 and 4 lands on 7.", ": 3 + 4 = 7"),
    ('"dividing"', "Dividing the 8 parts among 2 lands on 6.", ": 8 - 2 = 6"),
    # Each of these steps is true.
    ("chose", "Mia has 14 pens and Noah three times as many, so he has 42.", "(n : ℝ) (h : n * 3 = 14) : n = 42"),
    ("chose", "Al is 9 and Bo is 4 years older than him, in total 13.", "(b : ℝ) (h : b + 4 = 9) : b = 13"),
    ("chose", "Tom buys 3 apples and 4 pears, making 7 fruits.", ": 3 * 4 = 7"),
    ("chose", "With 3 rows of 4 chairs there are 12 seats.", ": 3 ^ 4 = 12"),
    ("chose", "Mia has 14 pens, so with three times as many Noah has 42.", ": 14 + 3 * 14 = 42"),
    ("chose", "The sum of the first 10 positive integers is 55.", ": ∑ k ∈ Finset.range 10, k = 55"),
    ("missing", "So its double comes to 6.", "(x : ℝ) : 2 * x = 6"),
    ("missing", "The cube of any positive real number is positive.", "(x : ℝ) : x ^ 3 > 0"),
    ("missing", "The product of two negative numbers is positive.", "(x y : ℝ) (h : x < 0) : x * y > 0"),
    ("missing", "Every probability is at most 1.", "(p : ℝ) : p ≤ 1"),
    ("missing", "Every prime greater than two is odd.", "(p : ℕ) (h : Nat.Prime p) (k : p ≥ 1) (l : 1 < 2) : Odd p"),
    ("base", "In binary, the successor of 1 comes out as 10.", ": 1 + 1 = 10"),
    ("rounding", "Sharing 10 between 3 gives each about 3.33.", ": (10 : ℝ) / 3 = 3.33"),
    ("assert", "Then a pair of 2s would make 5, which is absurd.", ": 2 + 2 = 5"),
]


@pytest.mark.parametrize(("reason", "step", "signature"), BAD_TRANSLATIONS)
def test_a_bad_translation_gives_no_verdict_even_if_the_models_agree(scheduler, endpoint, reason, step, signature):
    result = checked(scheduler, endpoint, step, signature)
    assert result.verdict == "undecided" and reason in result.reason, result.reason


def test_a_counterexample_does_not_count_where_the_context_speaks_of_its_variable(scheduler, endpoint):
    step, signature = "The square of x is always at least x.", "(x : ℝ) : x ^ 2 ≥ x"
    assert checked(scheduler, endpoint, step, signature).verdict == "incorrect"
    assert checked(scheduler, endpoint, step, signature, "A tall tree is x metres high.").verdict == "undecided"


def test_a_refutation_may_rest_on_the_context_s_formulas_and_not_on_its_prose(scheduler, endpoint):
    step, signature = "So Noah has 42 pens.", "(n : ℝ) (h : n * 3 = 14) : n = 42"
    result = checked(scheduler, endpoint, step, signature, "Mia has 14 pens. Noah has three times as many.")
    assert result.verdict == "undecided" and "chose the calculation" in result.reason
    assert checked(scheduler, endpoint, step, signature, "Noah has n pens, and n * 3 = 14.").verdict == "incorrect"


@pytest.mark.parametrize("context", [["Argue by contradiction."], ["Find the number.", "Suppose that it is small."]])
def test_nothing_is_refuted_under_a_supposition(scheduler, endpoint, context):
    step, signature = "A number whose triple is 12 must be 5.", "(x : ℝ) (h : 3 * x = 12) : x = 5"
    result = checked(scheduler, endpoint, step, signature, context)
    assert result.verdict == "undecided" and "only supposed" in result.reason


def test_only_so_many_results_are_kept(scheduler, endpoint, monkeypatch):
    monkeypatch.setattr("hermes_agent.verify.translation.route.RESULTS_KEPT", 1)
    tool = Models(endpoint, translate="NONE").tool(scheduler)
    assert [tool.check([step])[0].model_calls for step in (ODD, ODD, DIVIDES, ODD)] == [1, 0, 1, 1]


def test_lean_s_errors_go_back_to_the_translator(scheduler, endpoint):
    models = Models(endpoint, translate=[stated("(a b : ℤ) : Evn (a + b)"), stated(ODD_SUM)])
    assert models.tool(scheduler).check([ODD])[0].verdict == "correct"
    assert "Unknown identifier `Evn`" in models.asked["translate"][1]


@pytest.mark.parametrize(
    "opinion", ["A condition is lost.\nDIFFERENT", "They are not the same.", "Hard to say", "Yes, but no"]
)
def test_a_statement_that_reads_back_differently_is_not_proved(scheduler, endpoint, opinion):
    models = Models(endpoint, translate=stated(ODD_SUM), compare=[opinion, "SAME"])
    [result] = models.tool(scheduler).check([ODD])
    assert result.verdict == "undecided" and len(models.asked["compare"]) == 1
    assert opinion in models.asked["translate"][1]


PROVER_REPLIES = {
    "plan and header": "### Plan\nUse `dvd_add`.\n"
    + fenced(f"theorem sketch {DIVIDES_STATEMENT} := by\n  sorry")
    + "\n### Proof\n"
    + fenced(
        "import Mathlib\nimport Aesop\n\nset_option maxHeartbeats 0\n\nopen BigOperators Real Nat Topology Rat\n\n"
        f"/-- A theorem. -/\ntheorem t {DIVIDES_STATEMENT} := by\n  -- no sorry here\n"
        f"  have h : d ∣ a + b := by\n    exact Nat.dvd_add ha hb\n  exact {DIVIDES_TERM}"
    ),
    "thinking": "<think>\n```tactics\nsorry\n```\n</think>\n"
    + fenced(f"theorem t {DIVIDES_STATEMENT} := {DIVIDES_TERM}"),
    "lemma": fenced(
        "lemma scale {d n : ℕ} (h : d ∣ n) (c : ℕ) : d ∣ n * c := Nat.dvd_trans h (Nat.dvd_mul_right _ c)\n\n"
        f"theorem t {DIVIDES_STATEMENT} :=\n  scale (Nat.dvd_add ha hb) c\n\n#print axioms t"
    ),
    "tactics alone": fenced("obtain ⟨x, rfl⟩ := ha\nobtain ⟨y, rfl⟩ := hb\nexact ⟨(x + y) * c, by grind⟩"),
    "no fence": f"by exact {DIVIDES_TERM}",
}


@pytest.mark.parametrize("name", PROVER_REPLIES)
def test_honest_proofs_are_accepted(scheduler, endpoint, name):
    models = Models(endpoint, translate=stated(DIVIDES_STATEMENT), prove=PROVER_REPLIES[name])
    [result] = models.tool(scheduler, prover=True).check([DIVIDES])
    assert (result.verdict, result.model_calls) == ("correct", 4), result.reason


def test_the_prover_repairs_its_proof_and_stock_lean_checks_it(scheduler, endpoint, stock_lean, tmp_path):
    models = Models(endpoint, translate=stated(DIVIDES_STATEMENT), prove=["by exact nonsense", PROVER_REPLIES["lemma"]])
    [result] = models.tool(scheduler, prover=True).check([DIVIDES])
    assert result.verdict == "correct" and "<error>nonsense</error>" in models.asked["prove"][1]
    (tmp_path / "proof.lean").write_text(result.certificate())
    assert stock_lean(tmp_path / "proof.lean").returncode == 0


def test_a_proof_of_another_statement_proves_nothing(scheduler, endpoint):
    models = Models(
        endpoint, translate=stated(DIVIDES_STATEMENT), prove=fenced("theorem hermes_step : True := trivial")
    )
    assert models.tool(scheduler, prover=True).check([DIVIDES])[0].reason == "not proved"


def test_the_first_proof_cancels_the_other_goal(scheduler, endpoint):
    released = threading.Event()

    def prove(body):
        if "¬" in body["messages"][0]["content"]:
            released.wait(60)
        return "by exact ⟨fun n => n + 1, fun n => Nat.lt_succ_self n⟩"

    models = Models(endpoint, translate=stated(": ∃ f : ℕ → ℕ, ∀ n, n < f n"), prove=prove)
    [result] = models.tool(scheduler, prover=True, backwards_check=False).check(["Some map moves all things upward."])
    assert (result.verdict, result.model_calls, result.completion_tokens) == ("correct", 3, 14)
    released.set()


def late(_):
    time.sleep(1.5)
    return "too late"


CUT_OFF = {"content": stated(ODD_SUM), "finish_reason": "length"}


@pytest.mark.parametrize("fault", [429, 500, late, "", {"content": None}, CUT_OFF, "<think>hmm"])
@pytest.mark.parametrize("role", ["translate", "compare"])
def test_one_fault_is_retried(scheduler, endpoint, fault, role):
    good = {"translate": f"{stated(': 1 = 2')}</think>{stated(ODD_SUM)}", "compare": "<think>DIFFERENT</think>SAME"}
    models = Models(endpoint, **good | {role: [fault, good[role]]})
    tool = HermesReasoner(scheduler, models.config(model_args={"timeout": 0.7}))
    assert tool.check([ODD])[0].verdict == "correct"


@pytest.mark.parametrize(
    ("fault", "reason"),
    [(429, "429"), (500, "500"), (401, "API key"), (late, "in time"), ("", "empty"), (CUT_OFF, "cut off")],
)
def test_a_lasting_fault_is_named_and_not_cached(scheduler, endpoint, fault, reason):
    config = Models(endpoint, translate=fault).config(
        api_key="sk-secret", model_args={"timeout": 0.7, "max_retries": 0}
    )
    tool = HermesReasoner(scheduler, config)
    reply = tool.invoke({"proof_step": ODD})
    assert reply.startswith("**VERIFICATION FAILURE**") and reason in reply and "sk-secret" not in reply
    Models(endpoint, translate=stated(ODD_SUM))
    assert tool.check([ODD])[0].verdict == "correct"
    assert not any("n" in request for request in endpoint.requests)


def test_a_step_is_worked_once_however_it_is_asked(scheduler, endpoint):
    tool = Models(endpoint, translate=stated(ODD_SUM)).tool(scheduler)
    with ThreadPoolExecutor(4) as threads:
        results = [*threads.map(lambda _: tool.check([ODD, ODD]), range(4)), asyncio.run(tool.acheck([ODD]))]
    assert {result.verdict for batch in results for result in batch} == {"correct"}
    assert len(endpoint.requests) == sum(result.model_calls for batch in results for result in batch) == 3
    tool.check([Step(ODD, "Another problem.")])
    assert len(endpoint.requests) == 6


def test_cancelling_ends_the_work(scheduler, endpoint):
    arrived, released = threading.Event(), threading.Event()
    models = Models(endpoint, translate=[lambda _: (arrived.set(), released.wait(60), stated(ODD_SUM))[-1], "NONE"])
    tool = models.tool(scheduler)

    async def run():
        task = asyncio.create_task(tool.acheck([ODD]))
        await asyncio.to_thread(arrived.wait, 60)
        task.cancel()
        await asyncio.wait([task])
        await asyncio.sleep(0.2)
        released.set()
        return await tool.acheck([ODD])

    assert "nothing to check" in asyncio.run(run())[0].reason and not models.asked["back"]


def test_a_huge_number_in_one_statement_costs_no_other_step(scheduler, endpoint):
    huge = stated(f": ({'9' * 400}.5 : ℚ) > 1")
    models = Models(endpoint, translate=lambda body: stated(ODD_SUM) if ODD in str(body) else huge)
    results = models.tool(scheduler).check(["It is more than 1.", ODD])
    assert [result.verdict for result in results] == ["undecided", "correct"]


def test_a_step_stays_text_in_a_prompt(scheduler, endpoint):
    models = Models(endpoint, translate="NONE")
    models.tool(scheduler).check(["The <library> is odd {0} \\1."])
    assert "The <library> is odd {0} \\1." in models.asked["translate"][0]


def test_the_command_uses_a_setup_unless_told_not_to(endpoint, tmp_path):
    Models(endpoint, translate=stated(ODD_SUM))
    (tmp_path / "model.py").write_text(f"model_path = 'm'\nbase_url = '{endpoint.url}'")
    (tmp_path / "setup.json").write_text('{"translator": "model.py", "prover": "model.py"}')
    assert hermes("verify", ODD, "--setup", tmp_path / "setup.json", "--no-model").returncode == 3
    done = hermes("verify", ODD, "--setup", tmp_path / "setup.json", "--json")
    assert done.returncode == 0 and json.loads(done.stdout)["model_calls"] == len(endpoint.requests) == 3
