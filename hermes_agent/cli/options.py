"""The options of every command that runs a search."""

import functools
import inspect
import os
from collections.abc import Callable
from dataclasses import dataclass, is_dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from hermes_agent.errors import HermesError

if TYPE_CHECKING:
    from hermes_agent.models.config import ModelConfig
    from hermes_agent.search import HermesEngine, SearchConfig

ALGORITHMS = "auto, greedy, best_of_n, majority, beam, mcts, backtracking or rebase"

Command = Callable[..., None]


@dataclass(frozen=True)
class SearchOptions:
    model: Annotated[
        str | None, Option(help="The endpoint's model. Without --base-url: a config, or a model to run here.")
    ] = None
    base_url: Annotated[str | None, Option(help="An OpenAI-compatible URL, such as http://localhost:8000/v1.")] = None
    api_key_env: Annotated[str | None, Option(help="The environment variable that holds the endpoint's key.")] = None
    setup: Annotated[Path | None, Option(help="A setup.json that names the generator, translator and prover.")] = None
    domain: Annotated[str, Option(help="math, or code: Python, checked by its syntax and visible tests.")] = "math"
    scorer: Annotated[str | None, Option(help="heuristic, judge, a folder, a hub name or a /pooling URL.")] = None
    no_lean: Annotated[bool, Option("--no-lean", help="Do not check the steps.")] = False
    effort: Annotated[str | None, Option(help="low, medium or high: a budget of 4, 8 or 32.")] = None
    budget: Annotated[
        int | None, Option(help="The most samples, MCTS simulations, or candidates at one depth.", show_default="8")
    ] = None
    prune: Annotated[
        bool | None, Option(help="End a branch at a wrong step.", show_default="on, except in greedy and majority")
    ] = None
    vote: Annotated[
        str | None,
        Option(help="How scores select the answer: plain, weighted, reranked or argmax.", show_default="plain"),
    ] = None
    temperature: Annotated[float | None, Option(help="From 0 to 2.", show_default="the model's own, or 0.7")] = None
    max_tokens: Annotated[int | None, Option(help="For each solution.")] = None
    system_prompt: Annotated[str | None, Option(help="In place of Hermes's request for short steps.")] = None
    concurrency: Annotated[int | None, Option(help="The most requests in flight.", show_default="16")] = None
    token_limit: Annotated[int | None, Option(help="Completion tokens for each problem.")] = None
    call_limit: Annotated[int | None, Option(help="Requests for each problem.")] = None
    time_limit: Annotated[float | None, Option(help="Seconds for each problem.")] = None

    def config(self, algorithm: str) -> "SearchConfig":
        from hermes_agent.search import SearchConfig

        given = {name: value for name, value in vars(self).items() if name in SearchConfig.model_fields}
        return SearchConfig.of({"algorithm": algorithm} | {n: value for n, value in given.items() if value is not None})

    def engine(self) -> "HermesEngine":
        from hermes_agent.search import HermesEngine
        from hermes_agent.tasks.domain import load_domain
        from hermes_agent.verify.tool import HermesReasoner

        domain = load_domain(self.domain)
        if self.no_lean:
            return HermesEngine(self.generator(), self.scorer, None, domain)
        verifier = HermesReasoner.from_setup(self.setup) if domain.is_mathematics else domain.verifier()
        return HermesEngine(self.generator(), self.scorer, verifier, domain)

    def generator(self) -> "ModelConfig":
        from hermes_agent.models.chat import as_config
        from hermes_agent.models.config import load_config, load_setup, model_config

        if self.api_key_env and not os.environ.get(self.api_key_env):
            raise HermesError("the environment variable that --api-key-env names is not set")
        key = {"api_key": os.environ[self.api_key_env].strip()} if self.api_key_env else {}
        if self.base_url:
            if not self.model:
                raise HermesError("--base-url needs --model, the name of a model that the endpoint serves")
            return model_config("--base-url", model_path=self.model, base_url=self.base_url, **key)
        named = load_setup(self.setup).generator
        config = load_config(named) if named and not self.model else as_config(self.model or "generators/local")
        return model_config(**{**dict(config), **key})


def search_options_without(*hidden: str) -> Callable[[Command], Command]:
    """Shows Typer the fields of each dataclass among a command's parameters. Hidden fields keep their defaults."""

    def decorate(command: Command) -> Command:
        own = inspect.signature(command).parameters
        groups: dict[str, Any] = {name: one.annotation for name, one in own.items() if is_dataclass(one.annotation)}
        fields = {name: inspect.signature(group).parameters for name, group in groups.items()}
        shown = [one for name, one in own.items() if name not in groups]
        shown += [one for group in fields.values() for name, one in group.items() if name not in hidden]

        @functools.wraps(command)
        def run(**given: Any) -> None:
            for name, group in groups.items():
                given[name] = group(**{field: given.pop(field) for field in fields[name] if field not in hidden})
            command(**given)

        signature = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in shown])
        run.__signature__ = signature  # type: ignore[attr-defined]
        run.__annotations__ = {one.name: one.annotation for one in shown}
        return run

    return decorate


with_search_options = search_options_without()
