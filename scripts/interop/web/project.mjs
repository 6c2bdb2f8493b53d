// A made-up team's project on a scratch engine: its documents, this repository's manual, cards, and work that waits.

import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { cpSync, mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const home = process.env.HOME;
const work = join(home, "work");
const options = {
  cwd: work,
  env: { HOME: home, BEAKR_HOME: join(home, ".beakr"), BEAKR_LOCAL: "1", BEAKR_NO_KEYRING: "1", BEAKR_NO_UPDATE_CHECK: "1" },
};

export const beakr = (...words) => execFileSync(process.env.BEAKR_BIN, words, { ...options, encoding: "utf8", stdio: "pipe" });

/** Starts `beakr web`, and gives its address and a way to stop it. */
export async function serve(...flags) {
  const child = spawn(process.env.BEAKR_BIN, ["web", "--no-browser", "--json", ...flags], options);
  const stopped = once(child, "exit");
  for await (const line of createInterface(child.stdout)) {
    return { url: JSON.parse(line).url, stop: () => (child.kill(), stopped) };
  }
  throw new Error(`beakr web did not start: ${child.stderr.read()}`);
}

function write(path, text) {
  mkdirSync(dirname(join(work, path)), { recursive: true });
  writeFileSync(join(work, path), text);
}

const order = (fee) => `# Stripe order form

## Terms

We are on the Scale plan, billed monthly.

The fee is ${fee} of each card payment.

The contract renews on 1 March 2027, with 60 days' notice.

## Contacts

Ana Ruiz owns the account.

See also [the launch plan](../launch.md).
`;

const CARDS = [
  ["Stripe", "organization", "## Overview\n\nTakes card payments for [[Billing]]. Renewal needs two months' notice (team/vendors/stripe.md › line 9)."],
  ["Billing", "system", "Sends invoices and collects payments. It has to be ready for the [[Spring launch]]."],
  ["Ana Ruiz", "person", "Leads finance, and signs each vendor's contract."],
  ["Spring launch", "project", "The first release that customers pay for. [[Tomas Berg]] runs it."],
  ["Tomas Berg", "person", "Leads the product team."],
  ["Orders database", "system", "Holds every order and refund."],
];

/** Stages a row, and accepts it unless it is to wait. */
function row(command, card, fields, { waits = false } = {}) {
  const flags = Object.entries(fields).flatMap(([name, value]) => [`--${name}`, value]);
  const { id, content_hash } = JSON.parse(beakr("kb", command, card, ...flags, "--json")).proposal;
  if (!waits) beakr("kb", "proposals", "accept", id, "--reviewed-hash", content_hash);
}

export function fill() {
  write("team/vendors/stripe.md", order("2.9%"));
  write("team/launch.md", "# Launch plan\n\n## Date\n\nWe launch on 12 May, after the security audit.\n\n## Payments\n\nBilling charges cards through Stripe.\n\nBilling stores each invoice in the orders database.\n");
  write("team/pasted.md", '# Pasted from the web\n\n<script>document.title = "ran"</script>\n\n<img src=x onerror="document.title = \'ran\'"> ![logo](https://example.com/logo.png) [run](javascript:alert(1))\n');
  cpSync("docs", join(work, "team/manual"), { recursive: true, filter: (path) => !path.includes("reference") });
  beakr("init", "--create", "Acme");
  beakr("sync", "team");
  for (const [title, type, text] of CARDS) beakr("kb", "propose", "create", "-t", title, "--type", type, "-c", text, "--accept", "--yes");

  const terms = (line) => `team/vendors/stripe.md:${line}`;
  row("add-fact", "Stripe", { attribute: "plan", value: "Scale", when: "2026-03", evidence: terms(5), rationale: "From the order form" });
  row("add-fact", "Stripe", { attribute: "card fee", value: "2.9%", when: "2026-03", evidence: terms(7), rationale: "The fee that we signed for" });
  row("add-connection", "Stripe", { relation: "owned by", to: "Ana Ruiz", evidence: terms(13), rationale: "Ana took over the account" });
  row("add-connection", "Billing", { relation: "uses", to: "Stripe", evidence: "team/launch.md:9", rationale: "From the launch plan" });
  row("add-connection", "Billing", { relation: "writes to", to: "Orders database", evidence: "team/launch.md:11", rationale: "From the launch plan" });
  row("add-finding", "Stripe", { date: "2026-10-01", kind: "decision", text: "Stay through 2027", "cite-conversation": "call-with-ana", excerpt: "We stay on Stripe for another year.", rationale: "Decided on the call with Ana" });
  row("add-fact", "Spring launch", { attribute: "date", value: "12 May", evidence: "team/launch.md:5", rationale: "The date is now fixed" }, { waits: true });
  row("add-fact", "Stripe", { attribute: "renews", value: "1 March 2027", evidence: terms(9), rationale: "So that we give notice in time" }, { waits: true });

  write("team/vendors/stripe.md", order("2.7%"));
  beakr("sync", "team");
  write("scan.pdf", "%PDF-1.7 cut off");
  try {
    beakr("upload", "scan.pdf");
  } catch (failure) {
    if (!failure.stderr.includes("scan.pdf") && !failure.stdout.includes("scan.pdf")) throw failure;
  }
}
