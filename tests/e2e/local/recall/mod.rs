//! What the prompt hook and `ctx` hand to an agent, and when they hand it nothing.
//!
//! The prompts are about this project's `docs`, and are model-labelled. The odd lines were used to choose the rules.

use super::*;

pub(super) fn bound() -> Sandbox {
    let beakr = sandbox().local();
    beakr.run("init --create Handbook").ok();
    beakr
}

pub(super) fn recalled(beakr: &Sandbox, prompt: &str) -> String {
    let event = json!({"cwd": beakr.path(""), "prompt": prompt}).to_string();
    beakr.run_with_input("context --hook --recall --request-timeout 120", event).ok()
}

#[test]
fn recall_is_silent_on_nine_in_ten_unrelated_prompts_and_answers_nine_in_ten_real_ones() {
    let beakr = bound();
    beakr.run(&format!("upload '{}/../docs'", env!("CARGO_MANIFEST_DIR"))).ok();
    assert_eq!(recalled(&beakr, "thanks, that looks good to me"), "");
    let unrelated = include_str!("unrelated.txt").lines();
    let noisy: Vec<_> = unrelated.filter(|prompt| !recalled(&beakr, prompt).is_empty()).collect();
    let real = include_str!("real.tsv").lines().map(|line| line.split_once('\t').unwrap());
    let (mut silent, mut missed) = (Vec::new(), Vec::new());
    for (prompt, pages) in real {
        let given = recalled(&beakr, prompt);
        silent.extend(given.is_empty().then_some(prompt));
        missed.extend((!pages.split(' ').any(|page| given.contains(&format!("/{page} ")))).then_some(prompt));
    }
    assert!(noisy.len() <= 6 && silent.len() <= 6, "{noisy:#?} {silent:#?}");
    assert!(missed.len() <= 10, "five in six get a page that is labelled right: {missed:#?}");
}

#[test]
fn a_word_is_recalled_in_another_form() {
    let beakr = bound();
    beakr.write("docs/plan.md", "We ship once the quokka valve passes.\n");
    beakr.run("sync docs").ok();
    assert_has(&recalled(&beakr, "Which valve has to pass first?"), "quokka");
}

#[test]
fn a_card_that_is_named_gives_its_facts_and_recall_drops_a_stale_one() {
    let beakr = bound();
    beakr.write("docs/order.md", "The tier is Platinum.\n");
    beakr.write("docs/people.md", "Ana looks after them.\n");
    beakr.run("sync docs").ok();
    let server = Server::start(&beakr);
    let project = beakr.run("projects ls --jq '.[] | select(.name == \"Handbook\") | .id'").ok();
    let sections = json!([{"title": "About", "body": "A customer."}]);
    server.api.write(json!({"action": "new", "title": "Acme", "scope": project.trim(), "sections": sections}));
    accept(&beakr, "kb add-fact Acme --attribute tier --value Platinum --evidence '(order.md › line 1)'");
    accept(&beakr, "kb add-fact Acme --attribute owner --value Ana --evidence '(people.md › line 1)'");
    let prompt = "draft a friendly renewal letter to Acme";
    let ctx = |flags: &str| beakr.run(&format!("ctx '{prompt}' {flags}")).ok();
    for given in [ctx(""), recalled(&beakr, prompt)] {
        assert!(given.contains("- tier: Platinum") && given.contains("- owner: Ana"), "{given}");
    }
    assert!(ctx("--max-chars 200").chars().count() <= 200 && !ctx("--path docs").contains("owner"));

    beakr.write("docs/order.md", "The tier is Bronze.\n");
    beakr.run("sync").ok();
    assert_has(&ctx(""), "- tier: Platinum [changed since cited]\n");
    for prompt in [prompt, "who is the owner, and at which tier?"] {
        let given = recalled(&beakr, prompt);
        assert!(given.contains("owner: Ana") && !given.contains("Platinum"), "{given}");
    }
}
