"""The checker as an MCP server."""

import asyncio
from collections.abc import Sequence
from importlib.metadata import version
from typing import Annotated

from mcp.server.mcpserver import MCPServer
from mcp.server.mcpserver.exceptions import ToolError
from mcp_types import CallToolResult, TextContent, ToolAnnotations
from pydantic import Field, ValidationError

from hermes_agent.errors import HermesError, first_fault
from hermes_agent.serve.bodies import CheckBody
from hermes_agent.verify.reply import format_claims, reply
from hermes_agent.verify.results import StepResult, Verdict
from hermes_agent.verify.solutions import SolutionResult
from hermes_agent.verify.steps import Step
from hermes_agent.verify.tool import HermesReasoner, StepInput

_STEP, _CONTEXT = (Field(description=StepInput.model_fields[name].description) for name in ("proof_step", "context"))


def create_mcp_server(verifier: HermesReasoner | None = None) -> MCPServer:
    """Each tool replies with text for the model, and with the JSON of its command as structured content."""
    tool = verifier or HermesReasoner()
    server = MCPServer("hermes", version=version("hermes-reasoner"), log_level="WARNING")
    harmless = ToolAnnotations(read_only_hint=True, idempotent_hint=True)

    async def checked(steps: Sequence[Step]) -> list[StepResult]:
        try:
            return await tool.acheck(steps)
        except HermesError as error:
            raise ToolError(str(error)) from None

    @server.tool(tool.name, description=tool.description, annotations=harmless)
    async def verify(
        proof_step: Annotated[str, _STEP], context: Annotated[str | list[str] | None, _CONTEXT] = None
    ) -> CallToolResult:
        [result] = await checked([Step(proof_step, context or "")])
        return CallToolResult(content=[TextContent(text=reply(result))], structured_content=result.to_json())

    @server.tool(annotations=harmless)
    async def check_solution(
        solution: Annotated[str | list[str], Field(description="The whole solution: its text, or its steps.")],
        problem: Annotated[str, Field(description="The problem that it solves.")] = "",
    ) -> CallToolResult:
        """Checks every step of a solution with the Lean 4 theorem prover, and reports those that it refutes."""
        try:
            row = CheckBody.model_validate(
                {"problem": problem, "solution" if isinstance(solution, str) else "steps": solution}
            )
        except ValidationError as error:
            raise ToolError(first_fault(error)) from None
        given = await asyncio.to_thread(row.as_solution)
        result = SolutionResult(given, await checked(given.as_steps()))
        return CallToolResult(content=[TextContent(text=_summary(result))], structured_content=result.to_json())

    return server


def _summary(result: SolutionResult) -> str:
    verdicts = [step.verdict for step in result.steps]
    lines = [f"Steps: {', '.join(f'{verdicts.count(verdict)} {verdict}' for verdict in Verdict)}."]
    for number, step in enumerate(result.steps, 1):
        if step.verdict is Verdict.INCORRECT:
            lines += [f"Lean refuted step {number}:", *format_claims(step.get_claims(Verdict.INCORRECT))]
    return "\n".join([*lines, "An undecided step may be wrong, and so may the choice of a correct one."])
