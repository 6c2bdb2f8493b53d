//! `sync --watch`.

use std::{fs, time::Duration};

use super::{
    sync::{stored, with},
    *,
};

/// The lines of a stream. A silence that only a hang explains ends them.
fn as_they_come(stream: Option<impl Read + Send + 'static>) -> impl Iterator<Item = String> {
    let (sender, lines) = std::sync::mpsc::channel();
    std::thread::spawn(move || BufReader::new(stream.unwrap()).lines().try_for_each(|line| sender.send(line.unwrap())));
    std::iter::from_fn(move || lines.recv_timeout(Duration::from_secs(60)).ok())
}

/// A running watch that has caught up.
struct Watching {
    lines: Box<dyn Iterator<Item = String>>,
    notes: Box<dyn Iterator<Item = String>>,
    child: Child,
}

impl Watching {
    fn start(beakr: &Sandbox, folder: &str) -> Self {
        Self::of(beakr.command(&format!("sync {folder} --watch")))
    }

    fn of(mut command: std::process::Command) -> Self {
        let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
        let (lines, notes) = (as_they_come(child.stdout.take()), as_they_come(child.stderr.take()));
        let mut watching = Self { lines: Box::new(lines), notes: Box::new(notes), child };
        watching.round();
        assert!(watching.notes.any(|note| note.starts_with("Watching")));
        watching
    }

    /// The changes of the next round.
    fn round(&mut self) -> String {
        self.lines.by_ref().take_while(|line| !line.starts_with("docs: ")).collect::<Vec<_>>().join("\n")
    }
}

impl Drop for Watching {
    fn drop(&mut self) {
        _ = self.child.kill();
        _ = self.child.wait();
    }
}

#[test]
fn a_watch_follows_saves_by_rename_and_deletes_only_what_it_saw_vanish() {
    let beakr = with(&["docs/a.md", "docs/sub/b.md", "docs/theirs.md"]);
    let server = Server::start(&beakr);
    beakr.run("upload docs").ok();
    fs::remove_file(beakr.path("docs/theirs.md")).unwrap();
    let mut watch = Watching::start(&beakr, "docs");

    beakr.write("docs/a.md.tmp", "Sixteen weeks.");
    fs::rename(beakr.path("docs/a.md"), beakr.path("docs/a.md~")).unwrap();
    fs::rename(beakr.path("docs/a.md.tmp"), beakr.path("docs/a.md")).unwrap();
    assert_eq!(watch.round(), "updated\tdocs/a.md");
    assert_has(&beakr.run("research 'how many weeks?'").ok(), "Sixteen weeks.");

    fs::rename(beakr.path("docs/sub"), beakr.path("docs/other")).unwrap();
    assert_eq!(watch.round(), "moved\tdocs/other/b.md\tfrom=docs/sub/b.md\ndeleted\tdocs/sub/");

    fs::rename(beakr.path("docs"), beakr.path("away")).unwrap();
    assert!(watch.notes.any(|note| note.contains("Still watching")));
    beakr.write("away/c.md", "Added while it was away.");
    fs::rename(beakr.path("away"), beakr.path("docs")).unwrap();
    assert_eq!(watch.round(), "added\tdocs/c.md");
    fs::remove_file(beakr.path("docs/c.md")).unwrap();
    assert_eq!(watch.round(), "deleted\tdocs/c.md");
    assert_eq!(stored(&server.api).into_keys().collect::<Vec<_>>(), ["docs/a.md", "docs/other/b.md", "docs/theirs.md"]);
}

/// Windows does not let a folder be renamed while one inside it is watched.
#[cfg(unix)]
#[test]
fn a_watch_notices_that_a_folder_above_was_replaced() {
    let beakr = with(&["site/docs/a.md"]);
    let mut watch = Watching::start(&beakr, "site/docs");
    beakr.write("next/docs/a.md", "The second edition.");
    fs::rename(beakr.path("site"), beakr.path("previous")).unwrap();
    fs::rename(beakr.path("next"), beakr.path("site")).unwrap();
    assert_eq!(watch.round(), "updated\tdocs/a.md");
}

#[test]
fn a_save_leaves_what_another_machine_did() {
    let host = sandbox();
    let server = Server::start(&host);
    let [ours, theirs] = [(); 2].map(|()| client_of(&server));
    for beakr in [&ours, &theirs] {
        ["a", "b", "c"].iter().for_each(|name| _ = beakr.write(format!("docs/{name}.md"), name));
    }
    let mut watch = Watching::start(&ours, "docs");
    theirs.run("sync docs").ok();
    theirs.write("docs/b.md", "Theirs.");
    fs::remove_file(theirs.path("docs/c.md")).unwrap();
    theirs.run("sync docs --yes").ok();
    ours.write("docs/a.md", "Ours.");
    assert_eq!(watch.round(), "updated\tdocs/a.md");
    assert_eq!((paths(&ours).len(), stored_text(&ours, "docs/b.md")), (2, "Theirs.".into()));
}

#[test]
fn a_file_that_was_first_ignored_or_emptied_goes_when_it_is_removed() {
    let beakr = with(&["docs/a.md", "docs/emptied.md", "docs/ignored.md"]);
    let mut watch = Watching::start(&beakr, "docs");
    for (name, written, content) in [("emptied.md", "emptied.md", ""), ("ignored.md", ".beakrignore", "ignored.md")] {
        beakr.write(format!("docs/{written}"), content);
        assert_eq!(watch.round(), "");
        fs::remove_file(beakr.path("docs").join(name)).unwrap();
        assert_eq!(watch.round(), format!("deleted\tdocs/{name}"));
    }
}

#[test]
fn a_folder_that_is_away_for_a_while_comes_back_with_its_versions() {
    let beakr = with(&["docs/a.md", "docs/mount/b.md"]);
    let mut watch = Watching::start(&beakr, "docs");
    beakr.write("docs/mount/b.md", "The second version.");
    assert_eq!(watch.round(), "updated\tdocs/mount/b.md");
    fs::rename(beakr.path("docs/mount"), beakr.path("away")).unwrap();
    assert_eq!(watch.round(), "deleted\tdocs/mount/\ndeleted\tdocs/mount/b.md");
    fs::rename(beakr.path("away"), beakr.path("docs/mount")).unwrap();
    assert_eq!(watch.round(), "restored\tdocs/mount/b.md");
    assert_eq!(beakr.run("files versions b.md --jq length").ok(), "2\n");
}

#[cfg(unix)]
#[test]
fn links_do_not_make_a_watch_deaf_and_a_change_with_no_event_is_found() {
    let beakr = with(&["docs/a.md", "docs/sub/b.md"]);
    ["docs/link", "docs/.hidden"].iter().for_each(|link| std::os::unix::fs::symlink("sub", beakr.path(link)).unwrap());
    fs::hard_link(beakr.path("docs/a.md"), beakr.path("outside.md")).unwrap();
    let mut watch = Watching::start(&beakr, "docs");
    for link in ["docs/link", "docs/.hidden"] {
        fs::remove_file(beakr.path(link)).unwrap();
        beakr.write("docs/sub/b.md", link);
        assert_eq!(watch.round(), "updated\tdocs/sub/b.md");
    }
    // A write by way of another name sends the folder no event, as none does on a network's file system.
    beakr.write("outside.md", "Written elsewhere.");
    assert_eq!(watch.round(), "updated\tdocs/a.md");
}

#[cfg(target_os = "linux")]
#[test]
fn a_watch_outlasts_a_full_queue_of_events_and_an_ignored_folder_that_it_cannot_read() {
    use std::os::unix::{fs::PermissionsExt, process::CommandExt};

    let beakr = with(&["docs/a.md", "docs/build/b.md"]);
    beakr.write("docs/.beakrignore", "build/");
    let mut command = beakr.command("sync docs --watch");
    // Root can read anything, so there the watch runs as nobody, from a copy that nobody can reach.
    if std::os::unix::fs::MetadataExt::uid(&fs::metadata(beakr.path("")).unwrap()) == 0 {
        fs::copy(command.get_program(), beakr.bin().join("beakr")).unwrap();
        for (folder, mode) in [(beakr.path(".."), 0o755), (beakr.home(""), 0o777)] {
            fs::set_permissions(folder, fs::Permissions::from_mode(mode)).unwrap();
        }
        command = beakr.program(beakr.bin().join("beakr"));
        command.args(["sync", "docs", "--watch"]).uid(65534);
        // Another test's child may still have the copy open for writing.
        eventually(|| beakr.program(command.get_program()).arg("--version").output().is_ok());
    }
    fs::set_permissions(beakr.path("docs/build"), fs::Permissions::from_mode(0o000)).unwrap();
    let mut watch = Watching::of(command);
    let signal = |name: &str, id: u32| {
        assert!(beakr.program("/bin/sh").args(["-c", &format!("kill -{name} {id}")]).status().unwrap().success());
    };
    signal("STOP", watch.child.id());
    (0..20_000).for_each(|number| _ = beakr.write(format!("docs/.noise{}", number % 2), "x"));
    beakr.write("docs/new/c.md", "First.");
    signal("CONT", watch.child.id());
    assert_eq!(watch.round(), "added\tdocs/new/c.md");
    beakr.write("docs/new/c.md", "Second.");
    assert_eq!(watch.round(), "updated\tdocs/new/c.md");
    fs::set_permissions(beakr.path("docs/build"), fs::Permissions::from_mode(0o755)).unwrap();
}

#[test]
fn a_switch_of_branch_deletes_no_teammates_file() {
    let beakr = with(&["docs/a.md", "docs/theirs.md", ".git/HEAD"]);
    beakr.run("upload docs").ok();
    beakr.write("docs/mine.md", "Mine.");
    let mut watch = Watching::start(&beakr, "docs");
    let lock = beakr.write(".git/index.lock", "");
    ["docs/theirs.md", "docs/mine.md"].iter().for_each(|path| fs::remove_file(beakr.path(path)).unwrap());
    beakr.write(".git/HEAD", "ref: refs/heads/old");
    fs::remove_file(lock).unwrap();
    assert_eq!(watch.round(), "deleted\tdocs/mine.md");
}
