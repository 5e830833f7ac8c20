"""OpenAI's API as the generator."""

import os

model_path = "gpt-6-luna"
base_url = "https://api.openai.com/v1"
api_key = os.environ["OPENAI_API_KEY"]
model_args = {"max_tokens": 16384}  # its reasoning counts too
