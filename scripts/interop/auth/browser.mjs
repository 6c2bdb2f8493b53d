// Stands in for a person with a browser: follows redirects, keeps cookies, and submits each form.
const cookies = new Map();
let [url, form] = [process.argv[2], undefined];

for (let step = 0; step < 20; step++) {
  const headers = { cookie: [...cookies.values()].join("; ") };
  const reply = await fetch(url, { method: form ? "POST" : "GET", body: form, headers, redirect: "manual" });
  for (const cookie of reply.headers.getSetCookie()) cookies.set(cookie.split("=")[0], cookie.split(";")[0]);
  const page = await reply.text();
  const next = reply.headers.get("location") ?? page.match(/<form[^>]* action="([^"]+)"/)?.[1];
  if (!next) process.exit(reply.ok ? 0 : 1);
  url = new URL(next, url);
  const hidden = [...page.matchAll(/<input type="hidden" name="([^"]+)" value="([^"]*)"/g)].map((found) => found.slice(1));
  const typed = [["login", "ana@example.com"], ["password", "any"]];
  form = reply.headers.has("location") ? undefined : new URLSearchParams([...hidden, ...typed]);
}
process.exit(1);
