"""Hermes as a server. Each name loads on first use, since the two servers need different libraries."""

from typing import TYPE_CHECKING

from hermes_agent.exports import lazy_names

if TYPE_CHECKING:
    from hermes_agent.serve.app import create_app
    from hermes_agent.serve.limits import Limits
    from hermes_agent.serve.mcp import create_mcp_server

__all__ = ["Limits", "create_app", "create_mcp_server"]
__getattr__ = lazy_names(__name__, {"Limits": "limits", "create_app": "app", "create_mcp_server": "mcp"})
