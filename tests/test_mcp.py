"""`hermes mcp`, with the official client."""

import asyncio
import os
import sys
from pathlib import Path

from mcp import Client, StdioServerParameters
from serving import WRONG

from hermes_agent import HermesReasoner, Lean4ServerScheduler
from hermes_agent.serve import create_mcp_server

VERIFY = "verify_one_mathematical_step"


def test_the_command_serves_the_checker(tool, tmp_path):
    hermes = str(Path(sys.executable).with_name("hermes"))
    command = StdioServerParameters(command=hermes, args=["mcp"], env=dict(os.environ), cwd=tmp_path)

    async def talk():
        async with Client(command) as client:
            tools = {listed.name: listed for listed in (await client.list_tools()).tools}
            assert tools.keys() == {VERIFY, "check_solution"}
            assert tools[VERIFY].input_schema["required"] == ["proof_step"]
            step = {"proof_step": "So 2x = 7.", "context": "Let x = 3."}
            refuted = await client.call_tool(VERIFY, step)
            assert refuted.content[0].text == tool.invoke(step) and refuted.structured_content["verdict"] == "incorrect"
            for solution in (WRONG, WRONG.split("\n\n")):
                checked = await client.call_tool("check_solution", {"solution": solution})
                assert checked.structured_content["first_error"] == 1 and "= 1776" in checked.content[0].text
            assert (await client.call_tool(VERIFY, {})).is_error
            too_long = await client.call_tool("check_solution", {"solution": ["1"] * 10_001})
            assert too_long.is_error and "10000" in too_long.content[0].text

    asyncio.run(talk())


def test_a_fault_of_lean_is_an_error_with_its_cause():
    scheduler = Lean4ServerScheduler()
    scheduler.close()

    async def talk():
        async with Client(create_mcp_server(HermesReasoner(scheduler))) as client:
            return await client.call_tool(VERIFY, {"proof_step": "1 + 1 = 2"})

    failed = asyncio.run(talk())
    assert failed.is_error and "is closed" in failed.content[0].text
