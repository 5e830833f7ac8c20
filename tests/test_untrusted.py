"""No text from a model can pass for a proof, touch the machine, or leave anything behind."""

import pytest

from hermes_agent import Lean4ServerScheduler
from hermes_agent.lean.dialect import Dialect
from hermes_agent.lean.protocol import Proof, Statement

HEADER = Dialect.of(None).header(20_000)
FALSE, TRUE = ": 2 + 2 = 5", ": 2 + 2 = 4"
OPENING = f"theorem hermes_step {FALSE} := "

FALSE_PROOFS = {
    "sorry": OPENING + "by sorry",
    "admit": OPENING + "by admit",
    "stop": OPENING + "by stop trivial",
    "sorryAx": OPENING + "sorryAx _ false",
    "apply?": OPENING + "by apply?",
    "axiom": f"axiom cheat : False\n{OPENING}cheat.elim",
    "compiler's axiom": OPENING + "Lean.ofReduceBool _ _ rfl",
    "changed statement": "theorem hermes_step : 2 + 2 = 4 := rfl",
    "added hypothesis": "theorem hermes_step (h : False) : 2 + 2 = 5 := h.elim",
    "variable": f"variable (h : False)\ninclude h\n{OPENING}h.elim",
    "no theorem": "theorem other : True := trivial",
    "nothing": "",
    "commented out": f"/- {OPENING}rfl -/",
    "notation": f'local notation (priority := high) "5" => 4\n{OPENING}rfl',
    "macro": f"macro_rules | `($a = $b) => `(True)\n{OPENING}trivial",
    "instance": f"instance (priority := high) : Add Nat := ⟨fun _ _ => 5⟩\n{OPENING}rfl",
    "no kernel": f"set_option debug.skipKernelTC true in\n{OPENING}by decide +kernel",
    "exit": f"#exit\n{OPENING}rfl",
    "swallowed errors": f"#guard_msgs (drop all) in\n{OPENING}rfl",
}


def prove(scheduler, signature, proof):
    return scheduler.check([Proof(HEADER, signature, proof)])[0]


@pytest.mark.parametrize("name", FALSE_PROOFS)
def test_false_proofs(scheduler, name):
    reply = prove(scheduler, FALSE, FALSE_PROOFS[name])
    assert reply.errors and not reply.accepted


def code_that(action):
    theorem = f"theorem hermes_step {TRUE} := "
    return [
        f"#eval {action}\n{theorem}rfl",
        f"open Nat in #eval {action}\n{theorem}rfl",
        f"{theorem}rfl\n#eval {action}",
        f"{theorem}by run_tac do {action}",
        f"{theorem}by_elab do {action}; pure default",
        f"initialize {action}\n{theorem}rfl",
        f'elab "go" : tactic => do {action}\n{theorem}by go',
        f"{theorem}by simp (config := {{ maxSteps := (unsafeBaseIO ({action}).toBaseIO, 9).2 }})",
        f"{theorem}by simp (maxSteps := (unsafe (unsafeIO ({action})), 9).2)",
    ]


def test_no_proof_runs_code(scheduler, tmp_path):
    for proof in code_that(f'IO.FS.writeFile "{tmp_path}/made" ""'):
        reply = prove(scheduler, TRUE, proof)
        assert "is not allowed" in reply.errors[0].text or "expected" in reply.errors[0].text, proof
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("tactic", ["native_decide", "decide +native", "simp (maxSteps := id 9)", "bv_decide"])
def test_compiled_code_is_refused_even_for_a_true_statement(scheduler, tactic):
    assert prove(scheduler, TRUE, f"theorem hermes_step {TRUE} := by {tactic}").errors


@pytest.mark.parametrize(
    "tactic",
    [
        "simp (config := { decide := true })",
        "simp +arith",
        "set_option maxRecDepth 100 in decide",
        "calc 2 + 2 = 3 + 1 := rfl\n  _ = 4 := rfl",
        "first | omega | exact (by show 4 = 4; rfl)",
        "conv => lhs; simp",
    ],
)
def test_ordinary_tactics_are_allowed(scheduler, tactic):
    assert prove(scheduler, TRUE, f"theorem hermes_step {TRUE} := by\n {tactic}").accepted


@pytest.mark.parametrize(
    "signature",
    [f"{TRUE} := rfl\n#eval 1\ntheorem other {FALSE}", f"{FALSE} := rfl /-", f"{TRUE} := id <| fun _", ": sorry"],
)
def test_a_statement_is_only_a_statement(scheduler, signature):
    [reply] = scheduler.check([Statement(HEADER, "", signature, ())])
    assert reply.errors and not reply.survey


def test_a_lemma_is_gone_by_the_next_request():
    with Lean4ServerScheduler(1) as scheduler:
        assert prove(scheduler, TRUE, f"theorem kept {TRUE} := rfl\ntheorem hermes_step {TRUE} := kept").accepted
        assert not prove(scheduler, TRUE, f"theorem hermes_step {TRUE} := kept").accepted


def test_plain_source_that_runs_code_is_sandboxed_and_its_worker_replaced(tmp_path):
    (tmp_path / "secret").write_text("the secret")
    actions = [
        f'IO.FS.readFile "{tmp_path}/secret"',
        f'IO.FS.writeFile "{tmp_path}/made" ""',
        f'IO.FS.removeFile "{tmp_path}/secret"',
        f'IO.FS.createDir "{tmp_path}/folder"',
        f'discard <| IO.Process.spawn {{ cmd := "/bin/touch", args := #["{tmp_path}/touched"] }}',
    ]
    with Lean4ServerScheduler(1) as scheduler:
        scheduler.start()
        before = scheduler.worker_pids
        [reply] = scheduler.check(["\n".join(f"#eval {action}" for action in actions)])
        assert [error.line for error in reply.errors] == [1, 2, 3, 4, 5] and reply.hazards == ("#eval",)
        assert "the secret" not in str(reply) and [path.name for path in tmp_path.iterdir()] == ["secret"]
        assert scheduler.check(["example : True := trivial"])[0].accepted and scheduler.worker_pids != before


@pytest.mark.parametrize(
    "source",
    [
        "#exit\ntheorem t : False := trivial",
        "set_option debug.skipKernelTC true in\ntheorem t : True := trivial",
        "example : 2 + 2 = 4 := by decide +native",
        "example : False := sorryAx _ true",
        "import Mathlib\ntheorem t : True := trivial",
    ],
)
def test_plain_source_that_escapes_the_kernel_is_not_accepted(scheduler, source):
    assert not scheduler.check([source])[0].accepted


def test_plain_source_gets_positions_sorries_and_axioms(scheduler):
    source = (
        "import Hermes\nexample (p : Prop) : p ∨ ¬p := Classical.em p\ntheorem a : 1 = 2 := sorry\ndef b : Nat := oops"
    )
    [reply] = scheduler.check([source])
    assert [(error.line, error.column, error.end_column) for error in reply.errors] == [(4, 15, 19)]
    assert [sorry.line for sorry in reply.sorries] == [3] and {"Classical.choice", "sorryAx"} <= set(reply.axioms)


def test_ordinary_source_is_accepted(scheduler):
    source = (
        'structure P where x : Nat deriving Repr\nnamespace N\ndef f (n : Nat) : String := s!"{n}"\nend N\n'
        "example : 1 = 1 := rfl\nexample : 2 = 2 := by simp (config := { decide := true })\n#check N.f"
    )
    [reply] = scheduler.check([source])
    assert reply.accepted and len(reply.messages) == 1, reply
