"""Goedel-Formalizer-V2, served by vLLM at HERMES_VLLM_HOST (localhost by default).

It only formalizes, so give the tool a general model as `auxiliary_llm_config`.
"""

import os

from hermes_agent.paths import prompt

model_path = "Goedel-LM/Goedel-Formalizer-V2-8B"
api_mode = False
base_url = os.environ.get("HERMES_VLLM_HOST", "localhost")
port = 8001
api_key = os.environ.get("VLLM_API_KEY")
model_args = {"max_tokens": 16384, "temperature": 0.9}
needs_mathlib = True
translation_prompt = prompt("goedel_formalizer")
