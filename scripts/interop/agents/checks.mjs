// What must hold inside each real agent. scripts/interop/agents.sh runs this.
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import * as fs from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";
import { claude, codex, gemini } from "./agents.mjs";
import "./conformance.mjs";
import { FACT, Machine, OPENING, count, has } from "./machine.mjs";
import { record } from "./record.mjs";

const CHECKOUT = fileURLToPath(new URL("../../..", import.meta.url));
const say = (text) => [{ text }];

function inside(agent, name, check, { setup = ["--hooks"] } = {}) {
  test(`${agent.id}: ${name}`, async (t) => {
    const machine = await Machine.start();
    t.after(() => machine.stop());
    agent.configure(machine);
    const before = agent.configs.map((path) => machine.read(path));
    const installed = setup && (await machine.beakr("setup", "--client", agent.id, ...setup));
    await check(machine, (...args) => agent.ask(machine, ...args), { before, installed });
    assert.deepEqual(await machine.doctor("transcripts"), [], "every line is of a known shape");
  });
}

for (const agent of [claude, codex, gemini]) {
  inside(agent, "context, recall, a tool, capture and uninstalling", async (machine, ask, { before }) => {
    await machine.beakr("hooks", "recall", "on");
    const first = await ask("When do we ship Zephyr?", say("Once the quokka valve passes."));
    has(first.sent[0], OPENING, "capture is on", FACT, "Beakr found these passages");
    assert.equal(count(first.sent[0], FACT), 1, "one source is quoted once");
    const turns = ["user: When do we ship Zephyr?", "assistant: Once the quokka valve passes."];
    assert.deepEqual(await machine.captured("quokka"), [turns]);

    const read = agent.call("knowledge_base", { command: "cat", arguments: { page: "Zephyr plan" } });
    const resumed = await ask("Read the plan", [...read, { text: "It says March." }], { resume: first.id });
    has(JSON.stringify(agent.result(resumed.requests.at(-1))), FACT);
    assert.deepEqual(await machine.captured("quokka"), [[...turns, "user: Read the plan", "assistant: It says March."]]);
    const [stored] = await machine.data("conversations", "ls");
    assert.equal(stored.title, "When do we ship Zephyr?");
    assert.equal(stored.index.sources_read.length, 1, "the page that was read is noted");
    record(machine, agent, "resumed");

    const search = agent.call("call_tool", { name: "conversations_search", arguments: { query: "quokka" } });
    const later = await ask("Which valve has to pass first?", [...search, { text: "That one." }]);
    has(later.sent[0], "Once the quokka valve passes.");
    has(JSON.stringify(agent.result(later.requests.at(-1))), stored.id, "quokka valve passes");

    await machine.beakr("setup", "--client", agent.id, "--uninstall");
    assert.deepEqual(agent.configs.map((path) => machine.read(path)), before);
    assert.deepEqual(machine.find(agent.folder, /beakr\/|hooks\.json|kb-|AGENTS/), []);
    assert.equal(count((await ask("When do we ship Zephyr?", say("No idea."))).sent[0].replaceAll(machine.root, ""), "Beakr"), 0);
  });

  inside(agent, "a long opening context arrives to its last line", async (machine, ask) => {
    const ledger = (note) => `# Pump ${note} ${"hums 泵在响 ".repeat(15)}\n\n${"The pump hums, 泵在响. ".repeat(60)}`;
    for (let note = 0; note < 30; note++) machine.write(`../long/${note}.md`, ledger(note));
    await machine.beakr("upload", join(machine.root, "long"), "--wait-knowledge");
    await machine.beakr("projects", "profile", "set", "--description", "The pump hums, 泵在响. ".repeat(100), ...Array(20).fill(["--goal", "Keep it humming. ".repeat(11)]).flat());
    assert.ok((await machine.beakr("context")).stdout.length > 10_000);
    const [sent] = (await ask("Hello there", say("Hello."))).sent;
    has(sent, "hums", "capture is on");
    assert.doesNotMatch(sent, /Output too large|Full hook output saved|tokens truncated/);
  });

  inside(agent, "the longest result arrives whole", async (machine, ask) => {
    const rows = Array.from({ length: 400 }, (_, row) => `Row ${row} ${"of the long ledger ".repeat(12)}`);
    await machine.beakr("upload", machine.write("../ledger.txt", rows.join("\n")), "--wait");
    const read = { name: "documents", arguments: { command: "read", arguments: { document: "ledger.txt", end_line: 400 } } };
    const { requests } = await ask("Read the ledger", [...agent.call("call_tool", read), { text: "Done." }]);
    const result = JSON.stringify(agent.result(requests.at(-1)));
    const seen = [...result.matchAll(/Row (\d+) (?:of the long ledger ?){12}/g)].map(([, row]) => Number(row));
    assert.ok(seen.length > 50 && seen.length < 400, result.slice(0, 2000));
    assert.deepEqual(seen, [...seen.keys()]);
    has(result, "Coverage:", `start_line ${seen.length + 1}.`);
  }, { setup: [] });
}

inside(claude, "a slash command, a fork, a compaction, an error and a message during a turn", async (machine, ask) => {
  const { id } = await ask("/kb-search pump pressure", say("Four bar."));
  await ask("And in the fork?", say("Five bar."), { resume: id, more: ["--fork-session"] });
  await ask("/compact", say("<summary>A summary.</summary>"), { resume: id });
  await ask("Is the model broken?", [{ status: 400 }], { resume: id, fails: true });
  assert.deepEqual((await machine.captured(" bar.")).sort(), [
    ["user: /kb-search pump pressure", "assistant: Four bar.", "user: Is the model broken?"],
    ["user: And in the fork?", "assistant: Five bar."],
  ]);

  let input;
  const send = (content) => input.write(`${JSON.stringify({ type: "user", message: { role: "user", content } })}\n`);
  const interrupted = async () => {
    send("Also check the seal.");
    while (!machine.find(".claude/projects", /jsonl$/).some((path) => fs.readFileSync(path, "utf8").includes("the seal"))) await sleep(50);
    return claude.call("list_projects", {})[0];
  };
  const more = ["--input-format", "stream-json", "--output-format", "stream-json", "--verbose"];
  const feed = (stream) => void ((input = stream), send("Check the gasket."));
  await ask("", [interrupted, () => (input.end(), { text: "Both hold." })], { more, feed });
  assert.deepEqual(await machine.captured("gasket"), [["user: Check the gasket.", "user: Also check the seal.", "assistant: Both hold."]]);
  record(machine, claude, "unusual");
});

inside(claude, "the plugin is valid and works alone", async (machine, ask) => {
  const plugin = join(CHECKOUT, "cli/plugin");
  for (const folder of [plugin, CHECKOUT]) await machine.run(claude.program, ["plugin", "validate", "--strict", folder]);
  const { sent } = await ask("Hello from the plugin", say("Hello."), { more: ["--plugin-dir", plugin] });
  has(sent[0], OPENING, "mcp__plugin_beakr_beakr__research");
  assert.deepEqual(await machine.captured("plugin"), [["user: Hello from the plugin", "assistant: Hello."]]);
}, { setup: null });

inside(codex, "a skill, a compaction, a fork, a subagent and a message during a turn", async (machine, ask) => {
  const call = (namespace, name, args) => ({ items: [{ type: "function_call", namespace, name, arguments: JSON.stringify(args) }] });
  const { id, sent } = await ask("$beakr pump pressure", [{ text: "Four bar.", tokens: 900_000 }]);
  has(sent[0], "<skill>");
  const aside = call("functions", "send_message_to_user_async", { message: "Still looking." });
  await ask("And the flow?", [{ text: "A summary." }, aside, { text: "Two litres." }], { resume: id });
  await ask("And in the fork?", say("Five bar."), { resume: id, verb: "fork" });
  assert.deepEqual((await machine.captured(" bar.")).sort(), [
    ["user: $beakr pump pressure", "assistant: Four bar.", "user: And the flow?", "assistant: Still looking.", "assistant: Two litres."],
    ["user: And in the fork?", "assistant: Five bar."],
  ]);

  const parent = [call("collaboration", "spawn_agent", { task_name: "look", message: "Look." }), call("collaboration", "wait_agent", {})];
  const isChild = (request) => request.input.some((item) => item.recipient === "/root/look");
  await ask("Check the gasket.", [(request) => (isChild(request) ? { text: "I saw the gasket." } : (parent.shift() ?? { text: "It holds." }))]);
  await machine.beakr("compound", "--from-codex-sessions");
  assert.deepEqual(await machine.captured("gasket"), [["user: Check the gasket.", "assistant: It holds."]]);
  record(machine, codex, "unusual");
});

inside(codex, "a model that searches for tools finds research, and calls one by name", async (machine, ask) => {
  const search = { type: "tool_search_call", execution: "client", arguments: { query: "beakr knowledge_base", limit: 5 } };
  const args = JSON.stringify({ command: "cat", arguments: { page: "Zephyr plan" } });
  const read = { type: "function_call", namespace: "mcp__beakr", name: "knowledge_base", arguments: args };
  const { requests } = await ask("Read the plan", [{ items: [search] }, { items: [read] }, { text: "Done." }], { more: ["-m", "gpt-5.5"] });
  has(JSON.stringify(requests[0]), "Use research");
  has(JSON.stringify(codex.result(requests.at(-1))), FACT);
  assert.equal((await machine.data("conversations", "ls"))[0].index.sources_read.length, 1);
});

inside(codex, "a script may write once the documented flag allows it", async (machine, ask) => {
  const steps = [...codex.call("call_write_tool", { name: "projects.create", arguments: { name: "Sales" } }), { text: "Done." }];
  for (const [more, projects] of [[[], 0], [["-c", 'mcp_servers.beakr.default_tools_approval_mode="approve"'], 1]]) {
    await ask("Make a project", steps, { more });
    assert.equal((await machine.data("projects", "ls")).filter(({ name }) => name === "Sales").length, projects);
  }
}, { setup: [] });

inside(codex, "doctor and Codex agree on whether the hooks were reviewed", async (machine, ask, { installed }) => {
  has(installed.stderr, "review");
  assert.equal(count(machine.read(".codex/config.toml"), "trusted_hash"), 0);
  has(JSON.stringify(await machine.doctor("hooks")), "warn", "reviewed");
  assert.equal(count((await ask("Before the review", say("Yes."), { bypass: false })).sent[0], OPENING), 0);

  // This stands for the user's review, which only Codex's own interface may record on a real machine.
  const reviews = Object.entries(JSON.parse(machine.read(".codex/hooks.json")).hooks).map(([event, [{ hooks: [{ command, timeout }] }]]) => {
    const name = event.replace(/\B[A-Z]/g, "_$&").toLowerCase();
    const hash = createHash("sha256").update(JSON.stringify({ event_name: name, hooks: [{ async: false, command, timeout, type: "command" }] }));
    return `[hooks.state."${machine.home}/.codex/hooks.json:${name}:0:0"]\ntrusted_hash = "sha256:${hash.digest("hex")}"\n`;
  });
  machine.write(".codex/config.toml", [machine.read(".codex/config.toml"), ...reviews].join("\n"));
  assert.deepEqual((await machine.doctor("hooks")).map((check) => check.status), ["ok"]);
  const { sent } = await ask("After the review", say("Yes."), { bypass: false, launcher: [process.env.BEAKR_BIN, "codex"] });
  assert.equal(count(sent[0], OPENING), 1, "the wrapper adds nothing to the hooks");
  assert.deepEqual(await machine.captured("After the"), [["user: After the review", "assistant: Yes."]]);
});

inside(codex, "with no hooks, the wrapper follows -C and gives its context to that run alone", async (machine, ask) => {
  machine.write(".codex/AGENTS.override.md", "Be brief.\n");
  const options = { launcher: [process.env.BEAKR_BIN, "codex"], more: ["-C", machine.repo], cwd: machine.home };
  has((await ask("From elsewhere", say("Yes."), options)).sent[0], OPENING, "Be brief.", "capture is on");
  const plain = await ask("Plain", say("Yes."));
  assert.equal(count(plain.sent[0], OPENING), 0);
  await ask("And resumed", say("Yes."), { ...options, resume: plain.id });
  assert.deepEqual(await machine.captured("elsewhere"), [["user: From elsewhere", "assistant: Yes."]]);
}, { setup: [] });

inside(gemini, "the skill loads, and neither a named file nor a compression is captured", async (machine, ask) => {
  machine.write("../repo/gauge.txt", "The gauge reads seven.\n");
  const { id, sent } = await ask("What does @gauge.txt say?", say("Seven."));
  has(sent[0], "extensions/beakr/skills/beakr/SKILL.md", "reads seven");
  // The opening context now quotes that prompt, which must not make the agent send the file.
  const second = await ask("And now?", say("Eight."), { resume: id });
  assert.equal(count(JSON.stringify(second.requests[0].contents.at(-1)), "reads seven"), 0);
  const crowded = { ...gemini.call("list_projects", {})[0], tokens: 900_000 };
  has((await ask("And at last?", [crowded, { text: "Nine." }], { resume: id })).sent.at(-1), "A summary.");
  assert.deepEqual(await machine.captured("gauge"), [
    ["user: What does @gauge.txt say?", "assistant: Seven.", "user: And now?", "assistant: Eight.", "user: And at last?", "assistant: Nine."],
  ]);
  record(machine, gemini, "unusual");
});

inside(gemini, "a prompt of the server is a slash command", async (machine, ask) => {
  has((await ask("/kb-search --input=pumps", say("None."))).sent[0], "Search Beakr for: pumps");
}, { setup: [] });

test("nothing tried to leave the machine", () => {
  const [names, values] = fs.readFileSync("/proc/net/snmp", "utf8").split("\n").map((line) => line.split(" "));
  assert.equal(values[names.indexOf("OutNoRoutes")], "0");
});
