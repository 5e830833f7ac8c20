"""`hermes mcp`."""

from hermes_agent.cli.common import NoModel, Setup


def mcp(no_model: NoModel = False, setup: Setup = None) -> None:
    """Serve the checker to an MCP client, on standard input and output."""
    from hermes_agent.serve.mcp import create_mcp_server
    from hermes_agent.verify.tool import HermesReasoner

    # Lean starts at the first call, since a client would not wait for its install before the greeting.
    verifier = HermesReasoner() if no_model else HermesReasoner.from_setup(setup)
    with verifier.scheduler:
        create_mcp_server(verifier).run()
