// Each screen's job, as a person does it. The checks run in order, on one project.

import assert from "node:assert/strict";
import { createRequire } from "node:module";
import { after, afterEach, before, test } from "node:test";

import { beakr, fill, serve } from "./project.mjs";

const { chromium } = createRequire(`${process.env.TOOLS}/`)("playwright-core");
const DESKTOP = { width: 1200, height: 760 };
const PHONE = { width: 360, height: 740 };

let server, browser, page;
/** What the page fetched from elsewhere, what its policy blocked, and what its script threw. */
const faults = [];

before(async () => {
  fill();
  server = await serve();
  browser = await chromium.launch({ executablePath: process.env.CHROMIUM, args: ["--disable-gpu"] });
  page = await (await browser.newContext({ viewport: DESKTOP })).newPage();
  page.on("request", (request) => new URL(request.url()).hostname === "127.0.0.1" || faults.push(request.url()));
  page.on("console", (message) => /Content.Security.Policy/i.test(message.text()) && faults.push(message.text()));
  page.on("pageerror", (error) => faults.push(error.message));
});
afterEach(() => assert.deepEqual(faults.splice(0), []));
after(() => Promise.all([browser?.close(), server?.stop()]));

const link = (name, within = page) => within.getByRole("link", { name, exact: true }).first();
const says = async (selector, words) => assert.match(await page.locator(selector).first().innerText(), words);
/** Does something that loads another screen. */
const go = (action) => Promise.all([page.waitForEvent("load"), action()]);
const click = (locator) => go(() => locator.click());
const press = (key) => go(() => page.keyboard.press(key));

async function openCard(title) {
  await page.goto(server.url);
  await click(link(title, page.locator("#cards")));
}

/** The screen must fit a phone, and be dark in dark mode. */
async function look(name) {
  const save = (suffix) => process.env.SHOTS && page.screenshot({ path: `${process.env.SHOTS}/${name}${suffix}.png` });
  const brightness = () => page.evaluate(() => Number(getComputedStyle(document.body).backgroundColor.match(/\d+/)[0]));
  assert.ok((await brightness()) > 200);
  await save("");
  await page.setViewportSize(PHONE);
  await page.emulateMedia({ colorScheme: "dark" });
  assert.ok((await brightness()) < 50, `${name} is not dark`);
  assert.equal(await page.evaluate(() => document.documentElement.scrollWidth), PHONE.width, `${name} is wider than a phone`);
  await save("-phone");
  await page.setViewportSize(DESKTOP);
  await page.emulateMedia({ colorScheme: "light" });
}

test("Home shows the cards, the changes and what waits", async () => {
  await page.goto(server.url);
  assert.doesNotMatch(page.url(), /secret/);
  assert.equal(await page.evaluate(() => document.cookie), "");
  await says("#proposals", /Stripe[^]*Spring launch/);
  await says("#stale", /card fee: 2\.9%/);
  await says("#files", /scan\.pdf/);
  await says("#cards", /Ana Ruiz/);
  await says("#changes", /Stripe order form/);
  await look("home");
  await click(link("See what changed"));
  await says(".rows", /Then The fee is 2\.9%[^]*Now The fee is 2\.7%/);
  await look("stale");
});

test("Search opens a passage in its document, with its lines marked and in view", async () => {
  await page.goto(server.url);
  await page.keyboard.press("/");
  await page.keyboard.type("how do I revert a card to an earlier revision?");
  await press("Enter");
  await look("search");
  const hit = page.locator(".hits > li", { has: link("team/manual/knowledge.md") }).first();
  const first = (await hit.locator("small").innerText()).match(/lines? (\d+)[-\d]*$/)[1];
  await click(link("team/manual/knowledge.md", hit));
  assert.equal(await page.locator("#cited").getAttribute("data-line"), first);
  assert.match((await page.locator("mark").allInnerTexts()).join(" "), /revert/);
  await page.waitForFunction(() => document.querySelector("#cited").getBoundingClientRect().bottom < innerHeight);
  await look("document");
});

test("Card shows rows beside their evidence, with stale marks, backlinks and history", async () => {
  await openCard("Stripe");
  await says("tr:has-text('card fee')", /2\.9%\s+changed since cited[^]*Now The fee is 2\.7%/);
  assert.equal(await page.locator("tr:has-text('Scale') .mark").count(), 0);
  await says("#backlinks", /Billing/);
  await says("#history", /From the order form\s+Revision 2.*Local user/);
  await look("card");
  await click(page.locator("tr:has-text('Scale') .evidence a"));
  await says("mark", /^We are on the Scale plan/);
});

test("A document's page has working links, and its HTML stays text", async () => {
  await page.goto(server.url);
  await click(link("Cards"));
  await click(link("All pages"));
  await look("pages");
  await click(link("Knowledge"));
  await look("mirror");
  await click(link("superseded or deprecated"));
  await says("h1", /^team\/manual\/local\.md$/);
  await page.goto(new URL("cards/Pasted from the web", page.url()).href);
  await says("article", /<script>document\.title = "ran"<\/script>[^]*<img src=x/);
  assert.equal(await page.locator("article :is(script, img, [href^=javascript])").count(), 0);
  assert.match(await page.title(), /^Pasted from the web/);
});

test("Graph draws the cards around one, and each leads on", async () => {
  await openCard("Billing");
  await press("g");
  const drawn = await page.locator(".graph a title").allTextContents();
  assert.deepEqual(drawn.sort(), ["Ana Ruiz", "Billing", "Orders database", "Spring launch", "Stripe", "Tomas Berg"]);
  await look("graph");
  await click(page.locator(".graph a", { hasText: "Stripe" }));
  await says("h1", /^Around Stripe$/);
  await page.locator(".graph .distance-0").focus();
  await press("Enter");
  await says("h1", /^Stripe$/);
  await page.goto(new URL("../graph/Knowledge", page.url()).href);
  assert.ok((await page.locator(".graph a").count()) > 5);
  await look("graph-of-documents");
});

test("Review goes through proposals by keyboard", async () => {
  await page.goto(server.url);
  await click(link("Review"));
  await says(".rows", /renews\s+1 March 2027[^]*The contract renews on 1 March 2027/);
  await look("review");
  await press("j");
  await says("h1", /^Spring launch$/);
  await press("k");
  // The key is held, so that it repeats on the next proposal.
  await go(() => page.keyboard.down("a"));
  await page.keyboard.down("a");
  await page.keyboard.up("a");
  await says("[role=status]", /Stripe is accepted/);
  await press("d");
  await says("main", /Spring launch is dismissed[^]*Nothing waits/);
  await look("review-empty");
  assert.match(beakr("kb", "cat", "Stripe"), /1 March 2027/);
  assert.doesNotMatch(beakr("kb", "cat", "Spring launch"), /12 May/);
});

test("An edit becomes a proposal, and keeps a change that was made meanwhile", async () => {
  await openCard("Stripe");
  await press("e");
  const text = page.getByLabel("Text");
  await text.fill((await text.inputValue()).replace("| 2.9% |", "| 2.7% |"));
  beakr("kb", "propose", "replace", "--find", "Takes card payments", "--replace", "Takes all payments", "--accept", "--yes");
  await page.keyboard.press("Tab");
  await page.keyboard.type("a lower fee, and no shortcut fires");
  await press("Enter");
  await says("[role=alert]", /changed while you were editing/);
  await look("edit");
  await click(page.getByRole("button", { name: "Propose" }));
  await says(".rows", /card fee\s+2\.9%.*2\.7%/);
  await look("review-edit");
  await press("a");
  await click(link("Stripe"));
  await says("article", /Takes all payments/);
  await says("#history", /a lower fee, and no shortcut fires/);
  assert.equal(await page.locator("article .mark").count(), 0);
});

test("A second page works beside the first, and a form of one is refused by the other", async () => {
  const second = await serve("--read-only");
  try {
    await openCard("Billing");
    const edit = `${page.url()}/edit`;
    await page.goto(second.url);
    await click(link("Billing", page.locator("#cards")));
    assert.equal(await page.locator("[data-key=e]").count(), 0);
    assert.equal((await page.goto(edit)).status(), 200);

    // The browser sends the cookie with this, as it is from another port of the same host.
    const elsewhere = new URL("/elsewhere", second.url).href;
    await page.route(elsewhere, (route) => route.fulfill({ contentType: "text/html", body: `<form method=post action="${edit}"><button>` }));
    await page.goto(elsewhere);
    await click(page.getByRole("button"));
    await says("[role=alert]", /from another site/);
    await look("refused");
  } finally {
    await second.stop();
  }
});

test("After a rerun on the same port, the new address lets a waiting edit through", async () => {
  await openCard("Ana Ruiz");
  await press("e");
  await page.getByLabel("Text").pressSequentially("She joined in 2024.");
  await server.stop();
  server = await serve("--port", new URL(server.url).port);
  await click(page.getByRole("button", { name: "Propose" }));
  await says("[role=alert]", /open the address that `beakr web` printed/);
  await (await page.context().newPage()).goto(server.url);
  await page.goBack();
  assert.match(await page.getByLabel("Text").inputValue(), /She joined in 2024\./);
});
