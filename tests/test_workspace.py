"""A user's own Lake project, with a tactic of its own."""

import subprocess

import pytest
from scripted import Models, fenced, stated

from hermes_agent import HermesError, HermesReasoner, Lean4ServerScheduler, load_config
from hermes_agent.lean import toolchain

LIBRARY = """
def twice (n : Nat) := n + n
macro "crush" : tactic => `(tactic| (unfold twice; omega))
macro "cheat" : tactic => `(tactic| sorry)
macro "polyrith" : tactic => `(tactic| crush)
"""
STEP, STATEMENT = "Any natural number doubled is even.", "(n : Nat) : twice n % 2 = 0"


def project(folder, version=toolchain.VERSION, name="Mine", library=LIBRARY):
    (folder / "lakefile.toml").write_text(
        f'name = "mine"\ndefaultTargets = ["{name}"]\n[[lean_lib]]\nname = "{name}"\n'
    )
    (folder / "lean-toolchain").write_text(f"leanprover/lean4:v{version}\n")
    (folder / f"{name}.lean").write_text(library)
    return folder


@pytest.fixture(scope="module")
def in_workspace(tmp_path_factory):
    folder = project(tmp_path_factory.mktemp("my project"))
    subprocess.run([toolchain.ensure() / "bin" / "lake", "build"], cwd=folder, check=True)
    with Lean4ServerScheduler(1, lean_workspace=folder) as scheduler:
        yield scheduler


def test_its_tactics_prove_a_step(in_workspace, endpoint):
    models = Models(
        endpoint, translate=stated(STATEMENT), prove=fenced(f"import Mine\ntheorem t {STATEMENT} := by crush")
    )
    [result] = models.tool(in_workspace, prover=True).check([STEP])
    assert result.verdict == "correct", result.reason
    assert "Mine" in models.asked["translate"][0] and "import Mine" in models.asked["prove"][0]
    (in_workspace.lean_workspace / "Proof.lean").write_text(result.certificate())
    lake = toolchain.ensure() / "bin" / "lake"
    subprocess.run([lake, "env", "lean", "Proof.lean"], cwd=in_workspace.lean_workspace, check=True)


@pytest.mark.parametrize("tactic", ["cheat", "polyrith"])
def test_its_tactics_can_neither_hide_a_sorry_nor_run_programs(in_workspace, endpoint, tactic):
    models = Models(endpoint, translate=stated(STATEMENT), prove=f"by {tactic}")
    assert models.tool(in_workspace, prover=True).check([STEP])[0].verdict == "undecided"


def test_imports_load_once_and_the_grammar_still_works(in_workspace):
    source = f"import Mine\nexample {STATEMENT} := by crush"
    assert in_workspace.check([source])[0].accepted
    workers = set(in_workspace.worker_pids)
    assert in_workspace.check([source])[0].accepted and set(in_workspace.worker_pids) == workers
    assert HermesReasoner(in_workspace).check(["Expanding, (x + 1)^2 = x^2 + 2x + 1"])[0].verdict == "correct"


@pytest.mark.parametrize("maker", ["goedel", "kimina"])
def test_the_public_models_configs_with_a_stand_in_for_mathlib(tmp_path, endpoint, maker):
    library = LIBRARY + 'notation "ℕ" => Nat\nmacro "nlinarith" "[" term "]" : tactic => `(tactic| crush)'
    subprocess.run(
        [toolchain.ensure() / "bin" / "lake", "build"], cwd=project(tmp_path, name="Mathlib", library=library)
    )
    header = "import Mathlib\nimport Aesop\n\nset_option maxHeartbeats 0\n\nopen BigOperators Real Nat Topology Rat\n\n"
    theorem = f"{header}theorem step (n : ℕ) :\n    twice n % 2 = 0 := by"
    endpoint.replies = [
        lambda body: (
            "<think>Easy.</think>"
            + fenced(
                theorem + ("\n  nlinarith [n]" if "import Mathlib" in body["messages"][-1]["content"] else " sorry")
            )
        )
    ]
    here = {"api_mode": True, "base_url": endpoint.url}
    translator, prover = (load_config(f"{role}/{maker}").model_copy(update=here) for role in ("translators", "provers"))
    with Lean4ServerScheduler(1, lean_workspace=tmp_path) as scheduler:
        [result] = HermesReasoner(scheduler, translator, prover, backwards_check=False).check([STEP])
    assert result.verdict == "correct", result.reason
    messages = endpoint.requests[1]["messages"]
    assert "Do not use native_decide" in messages[-1]["content"]
    assert ("max_tokens" not in endpoint.requests[1]) == (maker == "goedel")  # a repair round would overflow
    assert (messages[0]["role"] == "system") == ("sorry" not in messages[-1]["content"]) == (maker == "kimina")


def test_a_model_that_needs_mathlib_says_so_at_once(in_workspace, scheduler):
    for given in (in_workspace, scheduler):
        with pytest.raises(HermesError, match=r"Goedel-Prover.* needs Mathlib"):
            HermesReasoner(given, "local", "goedel")


@pytest.mark.parametrize(
    ("version", "cause"),
    [("4.8.0", r"Lean 4\.8\.0.*4\.9"), ("3.51.1", r"Lean 3\.51\.1"), (toolchain.VERSION, "lake build")],
)
def test_a_workspace_that_cannot_work_is_named(tmp_path, version, cause):
    with pytest.raises(HermesError, match=cause):
        HermesReasoner(translator_config="local", lean_workspace=project(tmp_path, version))


def test_a_folder_that_is_no_project_is_named(tmp_path):
    with pytest.raises(HermesError, match="not a Lake project"):
        Lean4ServerScheduler(lean_workspace=tmp_path)
