"""Model configs, which are Python files of module-level variables, and the setup file that names them."""

import difflib
import json
import os
import runpy
from pathlib import Path
from typing import Any, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, SecretStr, ValidationError, model_validator

from hermes_agent import paths
from hermes_agent.errors import HermesError, first_fault


class ModelConfig(BaseModel):
    """With a `base_url` the model is behind that endpoint. Without one it runs in this process."""

    model_config = ConfigDict(frozen=True, extra="forbid", protected_namespaces=(), hide_input_in_errors=True)

    model_path: str = Field(min_length=1)
    model_args: dict[str, Any] = {}
    api_key: SecretStr | None = None
    base_url: str | None = None
    api_mode: bool = True  # false: `base_url` is the host of a vLLM server, which listens on `port`
    port: int = 8000
    pass_k: int = Field(default=4, ge=1)
    translation_prompt: str | None = None
    theorem_prompt: str | None = None
    theorem_ending: str = ":= by sorry"  # how `<body>` ends
    system_turn: str | None = None  # for a translator or prover that was trained with one
    needs_mathlib: bool = False

    @model_validator(mode="after")
    def _check(self) -> Self:
        for field, slots in (("translation_prompt", ["<question>"]), ("theorem_prompt", ["<header>", "<body>"])):
            if (prompt := getattr(self, field)) is not None and not all(slot in prompt for slot in slots):
                raise ValueError(f"{field} must hold {' and '.join(slots)}")
        if self.api_mode and self.base_url is not None and not self.base_url.startswith(("http://", "https://")):
            raise ValueError("base_url must start with http:// or https://")
        return self

    @property
    def url(self) -> str | None:
        if self.api_mode:
            return self.base_url and self.base_url.removesuffix("/chat/completions")
        host = (self.base_url or "localhost").rstrip("/")
        return f"{host if '://' in host else 'http://' + host}:{self.port}/v1"


def model_config(source: str = "the model config", **fields: Any) -> ModelConfig:
    try:
        return ModelConfig(**fields)
    except ValidationError as error:
        raise HermesError(f"{source}: {first_fault(error)}") from None


def bundled_config(name: str, role: str = "*") -> Path | None:
    """A config that ships with Hermes, by a name such as `provers/local`.

    A bare name is looked up in the folder `role`. With no role, it is the generator of that name if there is one.
    """
    found = [
        path
        for path in sorted(paths.bundled("configs").glob("*/*.py"))
        if name == f"{path.parent.name}/{path.stem}" or (name == path.stem and role in ("*", path.parent.name))
    ]
    if len(found) > 1 and found[0].parent.name != "generators":
        raise HermesError(
            f"{name} is the name of several configs: say {' or '.join(f'{p.parent.name}/{name}' for p in found)}"
        )
    return found[0] if found else None


def load_config(name_or_path: str | os.PathLike[str]) -> ModelConfig:
    """Loads a bundled config by its name, or runs the Python file at a path."""
    path = bundled_config(os.fspath(name_or_path)) or Path(name_or_path).expanduser()
    if not path.is_file():
        raise HermesError(f"there is no config file {path}, and no bundled config of that name")
    try:
        names = runpy.run_path(str(path))
    except HermesError:
        raise
    except KeyError as missing:
        raise HermesError(f"{path} needs {missing.args[0]}, which is not set") from None
    except Exception as error:
        raise HermesError(f"{path} could not be run: {type(error).__name__}: {getattr(error, 'msg', error)}") from None
    for name in names.keys() - ModelConfig.model_fields.keys():
        if close := difflib.get_close_matches(name, ModelConfig.model_fields, 1, 0.85):
            raise HermesError(f"{path}: {name} is not a field. Did you mean {close[0]}?")
    return model_config(str(path), **{name: names[name] for name in ModelConfig.model_fields if name in names})


class Setup(NamedTuple):
    """Where the config for each role is. It is loaded only when the role is needed."""

    translator: Path | None = None
    prover: Path | None = None
    generator: Path | None = None
    lean_workspace: Path | None = None


def load_setup(file: str | os.PathLike[str] | None = None) -> Setup:
    """Reads `file`, or else the one that HERMES_SETUP names. Configs are code, so no folder is searched."""
    file = file or os.environ.get("HERMES_SETUP")
    if not file:
        return Setup()
    path = Path(file).expanduser()
    try:
        roles = json.loads(path.read_bytes())
    except (OSError, ValueError) as error:
        raise HermesError(f"cannot read the setup file {path}: {getattr(error, 'strerror', error)}") from None
    if (
        not isinstance(roles, dict)
        or roles.keys() - set(Setup._fields)
        or not all(isinstance(name, str | None) for name in roles.values())
    ):
        raise HermesError(f"{path} must map {', '.join(Setup._fields)} to a name or a path, or to null")
    return Setup(
        **{
            role: bundled_config(name, f"{role}s") or path.parent / Path(name).expanduser()
            for role, name in roles.items()
            if name
        }
    )
