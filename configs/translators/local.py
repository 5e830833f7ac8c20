"""A small model in this process. It needs no key, but it is a weak translator."""

model_path = "HuggingFaceTB/SmolLM2-1.7B-Instruct"
model_args = {"max_tokens": 192, "temperature": 0.3}
pass_k = 2
