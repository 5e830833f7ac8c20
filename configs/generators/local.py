"""A small model in this process. It needs no key, and nothing leaves the machine."""

model_path = "HuggingFaceTB/SmolLM3-3B"
model_args = {"max_tokens": 512, "chat_template_kwargs": {"enable_thinking": False}}  # thinking takes minutes on a CPU
