"""DeepSeek's API as the prover."""

import os

model_path = "deepseek-v4-pro"
base_url = "https://api.deepseek.com"
api_key = os.environ["DEEPSEEK_API_KEY"]
model_args = {"max_tokens": 32768}  # it thinks by default
pass_k = 3
