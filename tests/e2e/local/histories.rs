//! Random histories of two machines that sync and push to one engine.
//!
//! Each text is written once, so it tells who wrote it. After every run the project is held to these rules:
//! a text leaves only by the hand of one who had it, none comes back unless somebody brought it back, every new one
//! arrives, all that ever arrived can still be had, and nothing that is ignored arrives.

use std::{
    collections::{BTreeMap, BTreeSet},
    fs,
    time::{Duration, Instant},
};

use super::*;

const NAMES: [&str; 4] = ["a.md", "b.md", "sub/c.md", "sub/d.md"];
const STEPS: usize = 10;

type Disk = BTreeMap<&'static str, String>;

/// One machine's part in one history.
#[derive(Default, Clone)]
struct Side {
    disk: Disk,
    other_branch: Disk,
    ignored: BTreeSet<&'static str>,
    /// The texts that it has had on its disk, and those that have come to a path there since its last whole sync.
    held: BTreeSet<String>,
    fresh: BTreeSet<String>,
    /// Its own engine's project, and what that holds.
    project: String,
    file: Option<String>,
    facts: BTreeSet<String>,
}

struct History<'a> {
    name: String,
    random: fastrand::Rng,
    machines: &'a [(Sandbox, Server); 2],
    host: &'a Sandbox,
    api: &'a Api,
    project: String,
    sides: [Side; 2],
    /// Every text that the project has had.
    arrived: BTreeSet<String>,
    /// How long a run takes, so that a kill can land anywhere in one.
    pace: Duration,
    log: Vec<String>,
}

impl History<'_> {
    fn texts(&self, sql: &str) -> BTreeSet<String> {
        let database = rusqlite::Connection::open(self.host.home(DATABASE)).unwrap();
        let sql = format!("SELECT CAST(bytes AS TEXT) FROM chunks WHERE content IN ({sql})");
        database
            .prepare(&sql)
            .unwrap()
            .query_map([&self.project], |row| row.get(0))
            .unwrap()
            .map(Result::unwrap)
            .collect()
    }

    fn live(&self) -> BTreeSet<String> {
        self.texts("SELECT content FROM current_files WHERE project = ?")
    }

    fn step(&mut self) {
        let (who, path) = (self.random.usize(..2), self.random.choice(NAMES).unwrap());
        let (word, kind) = (format!("{}x{}", self.name, self.log.len()), self.random.usize(..16));
        self.log.push(format!("machine {who}: {kind} {path} {word}"));
        let (before, pulled) = (self.sides[who].clone(), self.sides[1 - who].disk.get(path).cloned());
        let side = &mut self.sides[who];
        match kind {
            0..3 => {
                _ = side.disk.insert(path, if side.ignored.contains(path) { format!("ignored{word}") } else { word })
            }
            3 => {
                let to = self.random.choice(NAMES).unwrap();
                let moved = side.disk.remove(path).filter(|text| !text.starts_with("ignored"));
                side.disk.extend(moved.map(|text| (to, text)));
            }
            4 => _ = side.disk.remove(path),
            5 => _ = side.ignored.insert(path),
            6 => std::mem::swap(&mut side.disk, &mut side.other_branch),
            7 => side.disk.extend(pulled.filter(|text| !text.starts_with("ignored")).map(|text| (path, text))),
            8..13 => return self.sync(who, kind == 8),
            _ => return self.push(who, &word, kind == 13),
        }
        let arrivals = side.disk.iter().filter(|(path, text)| before.disk.get(*path) != Some(text));
        side.fresh.extend(arrivals.map(|(_, text)| text.clone()));
        self.lay_out(who);
    }

    fn lay_out(&mut self, who: usize) {
        let (beakr, side, folder) = (&self.machines[who].0, &mut self.sides[who], format!("{}/docs", self.name));
        _ = fs::remove_dir_all(beakr.path(&folder));
        let rules: String = side.ignored.iter().map(|path| format!("/{path}\n")).collect();
        let files = side.disk.iter().map(|(path, text)| (*path, &**text));
        for (path, text) in files.chain([(".beakrignore", &*rules), ("anchor.md", "anchor")]) {
            beakr.write(format!("{folder}/{path}"), text);
        }
        side.held.extend(side.disk.values().cloned());
    }

    fn run(&mut self, who: usize, line: &str, killed: bool) {
        let (beakr, started) = (&self.machines[who].0, Instant::now());
        if killed {
            let mut child = beakr.command(line).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
            std::thread::sleep(self.pace.mul_f64(self.random.f64()));
            child.kill().unwrap();
            child.wait().unwrap();
            // The engine may still be at work on the last request.
            let database = rusqlite::Connection::open(self.host.home(DATABASE)).unwrap();
            std::thread::sleep(Duration::from_millis(30));
            database.execute_batch("PRAGMA busy_timeout = 60000; BEGIN IMMEDIATE; COMMIT").unwrap();
        } else {
            let run = beakr.run(line);
            assert!(matches!(run.code, 0 | 5), "{run:?}\n{:#?}", self.log);
            self.pace = started.elapsed();
        }
    }

    /// Runs `line`, and checks it. `offered` is what the machine has now.
    fn copy(&mut self, who: usize, line: &str, killed: bool, offered: &BTreeSet<String>) {
        let before = self.live();
        self.run(who, line, killed);
        let (after, side, log) = (self.live(), &self.sides[who], &self.log);
        for gone in before.difference(&after) {
            assert!(side.held.contains(gone), "{gone} was reverted: {log:#?}");
        }
        for back in after.difference(&before).filter(|text| self.arrived.contains(*text)) {
            assert!(side.fresh.contains(back), "{back} came back: {log:#?}");
        }
        for new in offered.difference(&self.arrived).filter(|_| !killed) {
            assert!(after.contains(new), "{new} did not arrive: {log:#?}");
        }
        self.arrived.extend(after);
        let kept = self.texts("SELECT content FROM versions JOIN files ON files.id = file WHERE project = ?");
        assert!(kept.is_superset(&self.arrived), "a text is lost: {log:#?}");
        assert_eq!(count(self.host, "chunks WHERE CAST(bytes AS TEXT) LIKE 'ignored%'"), 0, "{log:#?}");
    }

    fn sync(&mut self, who: usize, killed: bool) {
        let side = &self.sides[who];
        let offered = side.disk.iter().filter(|(path, _)| !side.ignored.contains(*path)).map(|(_, text)| text.clone());
        let line = format!("sync {}/docs --yes -P {} --api-url {}", self.name, self.project, self.api.url);
        self.copy(who, &line, killed, &offered.collect());
        if !killed {
            let side = &mut self.sides[who];
            side.fresh.retain(|text| side.file.as_ref() == Some(text));
        }
    }

    /// Changes a file or adds a fact on the machine's own engine, and pushes.
    fn push(&mut self, who: usize, word: &str, killed: bool) {
        let (api, side) = (&self.machines[who].1.api, &mut self.sides[who]);
        if side.project.is_empty() {
            side.project = api.project(&self.name);
            let sections = json!([{"title": "About", "body": format!("Told by machine {who}.")}]);
            api.write(json!({"action": "new", "scope": side.project, "title": "Card", "sections": sections}));
        }
        if self.random.bool() {
            api.upload(&side.project, "pushed.md", word);
            side.file = Some(word.into());
            side.held.insert(word.into());
            side.fresh.insert(word.into());
        } else {
            let quote =
                json!([{"key": "conversation:call", "source_type": "conversation", "meta": {"excerpt": "Said."}}]);
            api.write(json!({"action": "add_fact", "scope": side.project, "page": "Card", "attribute": format!("of {word}"), "value": word, "evidence": "{{conversation:call}}", "citations": quote}));
            side.facts.insert(word.into());
        }
        let (offered, mut due) =
            (side.file.iter().cloned().collect(), if killed { BTreeSet::new() } else { side.facts.clone() });
        let line =
            format!("local push -P {} --into {} --api-url {} --accept", side.project, self.project, self.api.url);
        let there = self.card();
        due.extend(
            self.sides
                .iter()
                .flat_map(|side| &side.facts)
                .filter(|fact| there.contains(&format!("| {fact} |")))
                .cloned(),
        );
        self.copy(who, &line, killed, &offered);
        let there = self.card();
        assert!(due.iter().all(|fact| there.matches(&format!("| {fact} |")).count() == 1), "{there}\n{:#?}", self.log);
    }

    fn card(&self) -> String {
        self.api
            .attempt(READ, "", &json!({"command": "cat", "page": "Card", "scope": self.project}))
            .unwrap()
            .1
            .to_string()
    }
}

fn play(seeds: std::ops::Range<u64>) {
    let host = sandbox();
    let Server { api, .. } = &Server::start(&host);
    let machines = [(); 2].map(|()| {
        let beakr = sandbox().env("BEAKR_API_KEY", &api.key);
        let server = Server::start(&beakr);
        (beakr, server)
    });
    for seed in seeds {
        let name = format!("h{seed}");
        let disk: Disk = NAMES[1..].iter().map(|path| (*path, format!("{name} first {path}"))).collect();
        let side = Side { other_branch: disk.clone().into_iter().skip(1).collect(), disk, ..Side::default() };
        let mut history = History {
            random: fastrand::Rng::with_seed(seed),
            machines: &machines,
            host: &host,
            api,
            project: api.project(&name),
            sides: [side.clone(), side],
            arrived: BTreeSet::new(),
            pace: Duration::ZERO,
            log: Vec::new(),
            name,
        };
        for who in 0..2 {
            history.lay_out(who);
            history.sync(who, false);
        }
        (0..STEPS).for_each(|_| history.step());
        (0..2).for_each(|who| history.sync(who, false));
    }
}

#[test]
fn no_text_is_lost_or_reverted_in_the_first_hundred() {
    play(0..100);
}

#[test]
fn no_text_is_lost_or_reverted_in_the_second_hundred() {
    play(100..200);
}
