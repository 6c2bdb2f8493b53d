"""Runs steps.json through the official Python client. Usage: client.py URL KEY"""

import asyncio
import json
import os
import re
import sys
from pathlib import Path
from string import Template

import httpx2
from mcp.client import Client
from mcp.client.stdio import StdioServerParameters
from mcp.client.streamable_http import streamable_http_client
from mcp.types import TextContent


async def run(client: Client, page: str) -> None:
    steps = json.loads(Path(__file__).with_name("steps.json").read_text())
    listed = [tool.name for tool in (await client.list_tools()).tools]
    saved = {"PAGE": page}
    for step in steps:
        assert step["tool"] in listed, f"{step['tool']} is not listed"
        filled = Template(json.dumps(step["arguments"])).substitute(saved)
        result = await client.call_tool(step["tool"], json.loads(filled))
        block = result.content[0]
        assert isinstance(block, TextContent)
        found = re.search(step["expect"], block.text)
        assert found and result.is_error == step.get("fails", False), block.text
        if "save" in step:
            saved[step["save"].lstrip("$")] = found[1]
    print(f"ok: {page}, {len(listed)} tools, {len(steps)} steps")


async def main(url: str, key: str) -> None:
    stdio = StdioServerParameters(
        command=os.environ["BEAKR_BIN"], args=["mcp", "--local"], env=dict(os.environ)
    )
    bearer = {"authorization": f"Bearer {key}"}
    async with httpx2.AsyncClient(headers=bearer, timeout=60) as http:
        for mode, revision in [("legacy", "2025-11-25"), ("auto", "2026-07-28")]:
            remote = streamable_http_client(url, http_client=http)
            for name, client in [
                ("stdio", Client(stdio, mode=mode)),
                ("http", Client(remote, mode=mode)),
            ]:
                async with client:
                    assert client.protocol_version == revision
                    await run(client, f"Python {name} {revision}")


asyncio.run(main(sys.argv[1], sys.argv[2]))
