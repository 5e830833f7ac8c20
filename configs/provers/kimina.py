"""Kimina-Prover, served by vLLM at HERMES_VLLM_HOST (localhost by default)."""

import os

from hermes_agent.paths import prompt

model_path = "AI-MO/Kimina-Prover-Preview-Distill-7B"
api_mode = False
base_url = os.environ.get("HERMES_VLLM_HOST", "localhost")
port = 8002
api_key = os.environ.get("VLLM_API_KEY")
model_args = {"max_tokens": 8192, "temperature": 0.6}
pass_k = 3
needs_mathlib = True
system_turn = "You are an expert mathematician who proves theorems in Lean 4."
theorem_prompt = prompt("kimina_prover")
theorem_ending = ":= by"
