// The measurements of mcp.sh. Usage: mcp.mjs STARTS CALLS
import assert from "node:assert/strict";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtempSync, readFileSync, rmSync } from "node:fs";
import http from "node:http";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";
import { createInterface } from "node:readline";

const [starts, calls] = process.argv.slice(2).map(Number);
const scratch = mkdtempSync(join(tmpdir(), "beakr-bench-"));
const contract = readFileSync("snapshots/beakr-engine/docs/api/public-openapi.json");
const page = JSON.stringify({ content: [{ type: "text", text: "A line of a page.\n".repeat(100) }], outcome: {} });
let silent = false;
const api = http.createServer((request, response) => {
  request.resume().on("end", () => silent || response.end(request.method === "GET" ? contract : page));
});
await once(api.listen(0, "127.0.0.1"), "listening");
const url = `http://127.0.0.1:${api.address().port}`;

async function listed(home, ...flags) {
  const env = { HOME: scratch, BEAKR_HOME: join(scratch, home), BEAKR_BASE_URL: url, BEAKR_API_KEY: "bk_test_bench" };
  const child = spawn(resolve(process.env.BEAKR_BIN), ["mcp", ...flags], { env, cwd: scratch });
  const lines = createInterface({ input: child.stdout })[Symbol.asyncIterator]();
  let id = 0;
  const request = async (method, params) => {
    child.stdin.write(`${JSON.stringify({ jsonrpc: "2.0", id: ++id, method, params })}\n`);
    return JSON.parse((await lines.next()).value).result;
  };
  await request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo: { name: "bench", version: "1" } });
  const listing = await request("tools/list", {});
  assert.ok(listing.tools.length > 0);
  return { request, listing, close: () => once(child.stdin.end() && child, "exit") };
}

async function median(runs, work) {
  const times = [];
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    const server = await work(run);
    times.push(performance.now() - start);
    await server?.close();
  }
  return times.sort((a, b) => a - b)[runs >> 1];
}

const row = (label, milliseconds) => console.log(`${label.padEnd(48)}${milliseconds.toFixed(3).padStart(10)} ms`);
for (const tools of ["eager", "all"]) {
  const { listing, close } = await listed("warm", "--tools", tools);
  console.log(`${tools} listing: ${listing.tools.length} tools, ${Buffer.byteLength(JSON.stringify(listing))} bytes`);
  await close();
}
row("start to tool list, routes cached", await median(starts, () => listed("warm")));
row("start to tool list, routes fetched", await median(starts, (run) => listed(`cold-${run}`)));

const server = await listed("warm");
const call = { name: "knowledge_base", arguments: { command: "cat", arguments: { page: "Acme" } } };
const through = await median(calls, async () => assert.ok(!(await server.request("tools/call", call)).isError));
await server.close();
const agent = new http.Agent({ keepAlive: true });
const direct = await median(calls, async () => {
  const [response] = await once(http.request(url, { method: "POST", agent }).end('{"command":"cat"}'), "response");
  await once(response.resume(), "end");
});
row("a call through the server", through);
row("the same request, straight from Node", direct);
row("added by the server", through - direct);

silent = true;
row("start to tool list, API never answers", await median(3, (run) => listed(`silent-${run}`)));
api.close().closeAllConnections();
rmSync(scratch, { recursive: true });
