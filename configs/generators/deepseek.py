"""DeepSeek's API as the generator."""

import os

model_path = "deepseek-flash"
base_url = "https://api.deepseek.com"
api_key = os.environ["DEEPSEEK_API_KEY"]
model_args = {"max_tokens": 8192, "thinking": {"type": "disabled"}}
