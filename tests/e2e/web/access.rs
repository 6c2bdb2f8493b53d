//! Who gets in, and what they can change.

use super::*;

#[test]
fn the_secret_becomes_a_cookie_and_nothing_is_shown_without_it() {
    let beakr = with_a_card();
    let web = Web::start(&beakr, "");
    let (host, secret) = (("host", web.host()), web.url.query().unwrap());
    assert_eq!(web.url.host_str(), Some("127.0.0.1"));

    let card = format!("{}/cards/Stripe", web.home);
    let welcome = web.send(&format!("GET {card}?history=&{secret}"), &[host], "");
    assert_eq!((welcome.status, welcome.header("location")), (303, &*format!("{card}?history=")));
    assert!(welcome.header("set-cookie").ends_with("; Path=/; HttpOnly; SameSite=Lax"), "{welcome:?}");
    assert_eq!(web.send(&format!("GET //example.com/?{secret}"), &[host], "").header("location"), "/example.com/");

    let (name, value) = web.cookie.split_once('=').unwrap();
    let wrong = [String::new(), format!("{name}="), format!("{name}={}", &value[1..]), format!("other={value}")];
    for address in ["/", "/?secret=", "/?secret=0", "/projects", "/nowhere", &card] {
        for cookie in &wrong {
            let reply = web.send(&format!("GET {address}"), &[host, ("cookie", cookie)], "");
            let refusal = reply.shows(403, &["open the address that `beakr web` printed"]);
            assert!(!refusal.body.contains("Stripe") && refusal.header("set-cookie").is_empty());
        }
    }
    let among_others = format!("theme=café; {}; a=b", web.cookie);
    web.send(&format!("GET {card}"), &[host, ("cookie", &among_others)], "").shows(200, &["Stripe"]);
}

#[test]
fn it_answers_only_to_its_own_names() {
    let beakr = machine();
    let web = Web::start(&beakr, "");
    let (port, cookie) = (web.url.port().unwrap(), ("cookie", &*web.cookie));
    let request = format!("GET /projects?{}", web.url.query().unwrap());
    for host in [
        format!("example.com:{port}"),
        format!("127.0.0.1.example.com:{port}"),
        "127.0.0.1:1".into(),
        "localhost".into(),
    ] {
        web.send(&request, &[("host", &host), cookie], "").shows(403, &["answers only as"]);
    }
    web.send(&request, &[cookie], "").shows(403, &["answers only as"]);
    web.send("GET /projects", &[("host", &format!("localhost:{port}")), cookie], "").shows(200, &["Personal"]);
}

#[test]
fn a_form_from_another_origin_changes_nothing() {
    let beakr = with_a_card();
    stage(&beakr, "fee", 5);
    let web = Web::start(&beakr, "");
    let form = web.get("review").form().with("verdict", "accept");
    let origins = ["https://example.com", "http://127.0.0.1:1", "null"].map(|origin| ("origin", origin));
    for header in origins.into_iter().chain([("sec-fetch-site", "same-site"), ("sec-fetch-site", "cross-site")]) {
        web.as_browser(&format!("POST {}", form.action), &[header], &form.encoded()).shows(403, &["another site"]);
    }
    web.get(&format!("{}?{}", form.action, form.encoded())).shows(200, &["Accept"]);
    web.submit(&form).shows(200, &["is accepted"]);
}

#[test]
fn read_only_holds_against_a_form_that_it_never_offered() {
    let beakr = with_a_card();
    let id = stage(&beakr, "fee", 5);
    let writer = Web::start(&beakr, "");
    let (decision, edit) =
        (writer.get("review").form(), writer.get("cards/Stripe/edit").form().replacing("Takes", "Makes"));
    for flag in ["--read-only", "--dry-run"] {
        let web = Web::start(&beakr, flag);
        assert_ne!(web.cookie.split('=').next(), writer.cookie.split('=').next());
        web.get("review").shows(200, &["fee", "Proposed"]).lacks("Accept");
        web.get("cards/Stripe").shows(200, &["Basic"]).lacks("Edit");
        web.get("search?q=fee").shows(200, &["3 percent"]);
        web.get("cards/Stripe/edit").shows(403, &["read-only"]);
        for form in
            [decision.clone().with("verdict", "accept"), decision.clone().with("verdict", "dismiss"), edit.clone()]
        {
            web.submit(&form).shows(403, &["read-only"]);
        }
    }
    assert_eq!(beakr.run("kb proposals ls --jq .[].id").ok().trim(), id);
}

#[test]
fn a_rerun_has_a_new_secret_and_a_port_that_is_taken_is_an_error() {
    let beakr = machine();
    let first = Web::start(&beakr, "");
    let (port, old) = (first.url.port().unwrap(), first.cookie.clone());
    beakr.run(&format!("web --no-browser --port {port}")).fails(1, &format!("Cannot listen on 127.0.0.1:{port}"));
    beakr.run("web --no-browser -P Nowhere").fails(2, "No project named");
    drop(first);
    let second = Web::start(&beakr, &format!("--port {port}"));
    second.send("GET /", &[("host", second.host()), ("cookie", &old)], "").shows(403, &["new at each start"]);
    second.get("").shows(200, &["Personal"]);
}

#[test]
fn what_people_wrote_stays_text_on_every_screen() {
    const TAG: &str = "<img src=x onerror=alert(1)>";
    let beakr = machine();
    let links = "[a](javascript:alert(1)) ![b](https://example.com/b.png)\n\n| x |\n|--:|\n| y |";
    beakr.write("docs/order.md", format!("# Order {TAG}\n\nzebra {TAG}\n\n<script>\nzebra\n</script>\n\n{links}\n"));
    beakr.run("sync docs").ok();
    create(&beakr, "Stripe", &format!("zebra </textarea>{TAG} [[{TAG}]] {links}"));
    create(&beakr, &format!("\">{TAG}"), "[[Stripe]]");
    let fact = format!("kb add-fact Stripe --attribute '{TAG}' --value '{TAG}' --evidence docs/order.md:3");
    accept(&beakr, &fact);
    beakr.run(&format!("{fact} --when 2026 --rationale '{TAG}'")).ok();
    let web = Web::start(&beakr, "");
    let mirror = web.get("pages").link("Order");
    let asked = "search?q=zebra%22%3E%3Cimg";
    for address in [
        "",
        "pages",
        asked,
        "cards/Stripe",
        "cards/Stripe/edit",
        &mirror,
        "review",
        "graph/Stripe",
        "document?name=order.md",
    ] {
        let reply = web.get(address).shows(200, &["onerror=alert(1)>"]);
        let main = between(&reply.body, "<main", "</main>");
        for markup in ["<img", "<script", "href=\"javascript", " style="] {
            assert!(!main.contains(markup), "{markup} is in {address}: {main}");
        }
        assert!(reply.header("content-security-policy").starts_with("default-src 'none'; "));
    }
}
