"""The optional parts of an install."""

import shlex
import sys
from importlib.util import find_spec

from hermes_agent.errors import HermesError

DISTRIBUTION = "hermes-reasoner"
MODULES = {
    "local": ("torch", "transformers"),
    "memory": ("langchain_huggingface", "sentence_transformers"),
    "train": ("torch", "transformers", "accelerate", "peft"),
    "ray": ("ray",),
    "studio": ("langgraph_api",),
    "vllm": ("vllm",),
}


def missing(extra: str) -> list[str]:
    return [module for module in MODULES[extra] if not (sys.modules.get(module) or find_spec(module))]


def require(extra: str) -> None:
    if absent := missing(extra):
        raise HermesError(f"{absent[0]} is missing. To add {DISTRIBUTION}[{extra}], run: {install_line(extra)}")


def install_line(extra: str) -> str:
    """It names the extra's packages and not Hermes, which no index has, and whose wheel or clone may be gone."""
    from importlib.metadata import requires

    listed = (requirement.partition(";") for requirement in requires(DISTRIBUTION) or ())
    packages = [package.strip() for package, _, marker in listed if f"'{extra}'" in marker]
    return shlex.join([sys.executable, "-m", "pip", "install", *packages])
