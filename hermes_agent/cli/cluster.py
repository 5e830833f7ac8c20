"""The `--ray` option."""

from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from hermes_agent.cluster import Cluster

Ray = Annotated[str | None, typer.Option(help="Run on the Ray cluster at this address: auto, or HOST:PORT.")]


def cluster_at(address: str, api_key_env: str | None = None) -> "Cluster":
    from hermes_agent.cluster import Cluster

    return Cluster(address, [api_key_env] if api_key_env else [])
