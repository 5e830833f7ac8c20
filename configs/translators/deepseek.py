"""DeepSeek's API as the translator."""

import os

model_path = "deepseek-flash"
base_url = "https://api.deepseek.com"
api_key = os.environ["DEEPSEEK_API_KEY"]
model_args = {"max_tokens": 2048, "temperature": 0.3, "thinking": {"type": "disabled"}}
pass_k = 4
