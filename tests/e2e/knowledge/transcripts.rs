//! Whole sessions against the local engine, written as a terminal shows them.

use beakr_tests::Sandbox;

/// Runs each `$ beakr` line. Each line below it must be somewhere in its output, or after `!` nowhere; `? N` is its
/// exit code. `$ next` runs the last command's hint, and `$ID` and `$HASH` are those of the last accept suggested.
fn play(sandbox: &Sandbox, transcript: &str) {
    let (mut hint, mut id, mut hash) = (String::new(), String::new(), String::new());
    for step in transcript.replace("\\\n", "").split("\n$ ").skip(1) {
        let step = step.replace("$ID", &id).replace("$HASH", &hash);
        let (line, expected) = step.split_once('\n').unwrap_or((&step, ""));
        let code = expected.lines().find_map(|line| line.strip_prefix("? ")?.parse().ok());
        let run = sandbox.run(line.strip_prefix("beakr ").unwrap_or(&hint)).exits(code.unwrap_or(0));
        let output = format!("{}{}", run.stdout, run.stderr);
        for wanted in expected.lines().filter(|line| !line.starts_with("? ")) {
            let holds = wanted.strip_prefix("! ").map_or(output.contains(wanted), |absent| !output.contains(absent));
            assert!(holds, "beakr {}\nexpected {wanted:?} of:\n{output}", run.line);
        }
        hint = run.stdout.lines().last().and_then(|last| last.strip_prefix("next: beakr ")).unwrap_or("").into();
        if let ["kb", "proposals", "accept", staged, _, reviewed] = hint.split(' ').collect::<Vec<_>>()[..] {
            (id, hash) = (staged.into(), reviewed.into());
        }
    }
}

fn with_files() -> Sandbox {
    let sandbox = crate::sandbox().local();
    sandbox.write("docs/launch.md", "# Launch Plan\n\n## Date\n\nWe decided that the launch date is 12 May.\n");
    sandbox.write("docs/order.md", "# Order form\n\n## Terms\n\nThe supplier covers losses from defects.\n");
    sandbox
}

#[test]
fn the_quick_start() {
    let sandbox = with_files();
    play(
        &sandbox,
        r#"
$ beakr init --create "Research"
$ beakr upload docs/
$ beakr research "what did we decide about the launch date?"
12 May
sources:
launch.md
$ beakr kb sections "launch date"
[[Launch Plan]]
$ beakr kb cat "Launch Plan"
12 May
Sources (1 document
$ beakr kb cat "launch"
This is the nearest, "Launch Plan"
$ beakr kb ls --roots
	Launch Plan	
$ beakr kb ls -n 1
! Order form
$ next
Order form
$ beakr kb search "launch"
	Launch Plan	type=
$ beakr kb sources "Launch Plan"
[1]	launch.md
$ beakr kb log "Launch Plan"
rev=1
$ beakr documents search "who covers losses from defects"
order.md
$ beakr documents grep -i SUPPLIER
covers losses
$ beakr documents ls docs
launch.md
$ beakr search "launch date"
	Launch Plan	kind=page
launch.md	kind=file
"#,
    );
    let pack = sandbox.run("ctx 'who covers losses from defects' --max-chars 200 --json").json();
    let opened = sandbox.run(&format!("documents read {}", pack["passages"][0]["reference"])).ok();
    assert!(opened.contains("The supplier covers losses"), "{opened}");
}

#[test]
fn card_writes_and_their_review() {
    play(
        &with_files(),
        r#"
$ beakr init --create "Research"
$ beakr upload docs/
$ beakr kb propose create --title Platform --content "Our product." --accept --yes
status=accepted
$ beakr kb propose create --title Stripe --sections '[{"title": "Overview", "body": "Payments."}]'
$ next
status=accepted
$ beakr kb add-fact "Stripe" --attribute tier --value Basic --evidence "(order.md › lines 3-5)" --rationale "Signed"
$ beakr kb proposals ls
$ID	type=
$ beakr kb proposals show $ID
+| tier | Basic |
content_hash=$HASH
$ beakr kb proposals accept $ID --yes
changes card table rows
? 2
$ beakr kb proposals accept $ID --reviewed-hash 0000000000000000000000000000000000000000000000000000000000000000
? 5
$ beakr kb proposals accept $ID --reviewed-hash $HASH
$ beakr kb add-fact "Stripe" --attribute "account owner" --value "Ana Ruiz" \
    --cite-conversation call-with-ana --excerpt "Ana runs the Stripe account." \
    --source-title "Call with Ana" --rationale "Said on the call"
$ next
$ beakr kb add-connection "Stripe" --relation "billing provider for" --to "Platform" \
    --evidence "(order.md › lines 3-5)" --rationale "Signed"
$ next
$ beakr kb add-finding "Stripe" --date 2026-10-01 --kind decision \
    --text "Stay on Stripe through 2027" --evidence "(order.md › lines 3-5)" --rationale "Agreed"
$ next
$ beakr kb edit-rows "Stripe" --table facts \
    --old-row '{"attribute": "tier", "value": "Basic"}' --row '{"attribute": "tier", "value": "Pro"}' \
    --rationale "Upgraded"
$ next
$ beakr kb rows --table facts --entity "Stripe" --current-only
| Pro |
| Ana Ruiz |
! Basic
$ beakr kb cat Stripe
conversation: Call with Ana
$ beakr kb links Platform
Stripe
$ beakr kb timeline --start 2026-10-01
Stay on Stripe
$ beakr kb diff Stripe 1
+| tier | Pro |
$ beakr kb add-fact "Stripe" --attribute "contract renewal" --value "2027-01-31" \
    --evidence "{{doc:abc123}}" --rationale "From the signed order form"
$ beakr kb proposals dismiss $ID --yes
$ beakr kb proposals ls
! type=
$ beakr kb propose edit Platform --patches '[{"op": "replace_text", "find": "product", "replace": "service"}]'
$ next
$ beakr kb propose move Stripe --parent Platform --accept --yes
$ beakr kb ls --parent Platform
	Stripe	
$ beakr kb cat Platform
Our service.
$ beakr kb propose archive Platform --accept --yes
$ beakr kb ls
! Stripe
"#,
    );
}
