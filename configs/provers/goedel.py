"""Goedel-Prover-V2, served by vLLM at HERMES_VLLM_HOST (localhost by default)."""

import os

from hermes_agent.paths import prompt

model_path = "Goedel-LM/Goedel-Prover-V2-8B"
api_mode = False
base_url = os.environ.get("HERMES_VLLM_HOST", "localhost")
port = 8002
api_key = os.environ.get("VLLM_API_KEY")
# No max_tokens: vLLM then allows the rest of its context, which a fixed limit would overflow in a repair round.
pass_k = 3  # it was trained on two rounds of repair
needs_mathlib = True
theorem_prompt = prompt("goedel_prover")
