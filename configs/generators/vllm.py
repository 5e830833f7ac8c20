"""The model that HERMES_VLLM_MODEL names, served by vLLM at HERMES_VLLM_HOST (localhost by default)."""

import os

model_path = os.environ["HERMES_VLLM_MODEL"]
api_mode = False
base_url = os.environ.get("HERMES_VLLM_HOST", "localhost")
port = 8000
api_key = os.environ.get("VLLM_API_KEY")
