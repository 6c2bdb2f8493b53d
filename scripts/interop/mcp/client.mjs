// Runs steps.json through the official TypeScript client. Usage: client.mjs URL KEY
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { Client, StreamableHTTPClientTransport } from "@modelcontextprotocol/client";
import { StdioClientTransport } from "@modelcontextprotocol/client/stdio";

const [url, key] = process.argv.slice(2);
const steps = JSON.parse(readFileSync(new URL("steps.json", import.meta.url)));
const transports = {
  stdio: () => new StdioClientTransport({ command: process.env.BEAKR_BIN, args: ["mcp", "--local"], env: process.env }),
  http: () => new StreamableHTTPClientTransport(new URL(url), { requestInit: { headers: { authorization: `Bearer ${key}` } } }),
};

for (const [name, transport] of Object.entries(transports)) {
  for (const [mode, revision] of [["legacy", "2025-11-25"], ["auto", "2026-07-28"]]) {
    const client = new Client({ name: "interop", version: "1" }, { versionNegotiation: { mode } });
    await client.connect(transport());
    assert.equal(client.getNegotiatedProtocolVersion(), revision);
    const listed = (await client.listTools()).tools.map((tool) => tool.name);
    const saved = { $PAGE: `TypeScript ${name} ${revision}` };
    for (const step of steps) {
      assert.ok(listed.includes(step.tool), `${step.tool} is not listed`);
      const filled = JSON.stringify(step.arguments).replace(/\$[A-Z]+/g, (variable) => saved[variable]);
      const result = await client.callTool({ name: step.tool, arguments: JSON.parse(filled) });
      const found = result.content[0].text.match(step.expect);
      assert.ok(found && !result.isError === !step.fails, `${step.tool}: ${result.content[0].text}`);
      if (step.save) saved[step.save] = found[1];
    }
    await client.close();
    console.log(`ok: ${saved.$PAGE}, ${listed.length} tools, ${steps.length} steps`);
  }
}
