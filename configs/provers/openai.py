"""OpenAI's API as the prover."""

import os

model_path = "gpt-6-luna"
base_url = "https://api.openai.com/v1"
api_key = os.environ["OPENAI_API_KEY"]
model_args = {"max_tokens": 32768}  # its reasoning counts too
pass_k = 3
