//! The maintainer's commands. The logic is in the library; this chooses and prints.

mod arguments;

use std::{
    env,
    fmt::Display,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
    process::ExitCode,
    thread,
};

use arguments::{Arguments, Command, Diff, Emit, ReleaseCommand, SnapshotCommand};
use beakr_codegen::{
    Error, Result,
    maintain::{
        checkout::Checkout,
        diff::{self, Bump},
        document::STACK_BYTES,
        emitted::Emitted,
        project::Project,
        release::Plan,
        standalone::{self, Package},
    },
    run::{self, Linked, Refreshed, Target},
    snapshot::{ALLOWLIST, Manifest, NAMES},
};
use clap::Parser;

fn main() -> ExitCode {
    let arguments = Arguments::parse();
    let worker = thread::Builder::new().stack_size(STACK_BYTES).spawn(|| run(arguments));
    match worker.expect("the thread starts").join() {
        Ok(Ok(code)) => code,
        Ok(Err(error)) => {
            eprintln!("Error: {}", printable(error));
            ExitCode::FAILURE
        }
        Err(panic) => std::panic::resume_unwind(panic),
    }
}

fn run(Arguments { snapshot, command }: Arguments) -> Result<ExitCode> {
    let project = || locate(snapshot.clone());
    // A diff of Beakr's contract also works outside a checkout, with the one that this program was built in.
    let nearest = || {
        let here = snapshot.as_deref().map(Checkout::around).or_else(|| Checkout::above(&env::current_dir().ok()?));
        here.or_else(|| Checkout::above(Path::new(env!("CARGO_MANIFEST_DIR"))))
    };
    match command {
        Command::Run { name, program, refresh, linked, words } => {
            let target = Target::new(&name, program.source, program.dir)?;
            if refresh {
                tell(&run::refresh(&target)?);
            }
            if !linked {
                beakr_cli_runtime::launch::has_no_command();
            }
            if !refresh || !words.is_empty() {
                return run::run(&target, &words);
            }
        }
        Command::Link { name, program, bin } => link(&Target::new(&name, program.source, program.dir)?, bin)?,
        Command::Verify => {
            warn(&project()?.verify()?);
            say("The snapshot matches its manifest.");
        }
        Command::Pin => project()?.pin()?,
        Command::Reference { check } => {
            let project = project()?;
            list(&*project, &project.write_reference(check)?);
        }
        Command::Snapshot(command) => return refresh(&*project()?, command),
        Command::Diff(arguments) => return compare(nearest().as_ref(), arguments),
        Command::Release(command) => release(&*project()?, command)?,
        Command::Emit(arguments) => emit(snapshot.clone(), nearest().as_ref(), arguments)?,
    }
    Ok(ExitCode::SUCCESS)
}

/// The snapshot folder that was given, or the nearest above.
fn snapshot_folder(given: Option<PathBuf>) -> Option<PathBuf> {
    let is_one = |dir: &PathBuf| Emitted::holds(dir) || dir.join(Manifest::FILE).is_file();
    given.or_else(|| env::current_dir().ok()?.ancestors().map(|dir| dir.join("snapshots")).find(is_one))
}

fn locate(given: Option<PathBuf>) -> Result<Box<dyn Project>> {
    let fix = "is in no crate that has a snapshot. To fix: run `emit --contract` for it, or give --snapshot DIR";
    let dir = snapshot_folder(given).ok_or_else(|| Error::at("this folder", fix))?;
    Ok(if dir.join(ALLOWLIST).exists() {
        Box::new(Checkout::around(&dir))
    } else {
        Box::new(Emitted::at(&dir.join(".."))?)
    })
}

fn link(target: &Target, folder: Option<PathBuf>) -> Result<()> {
    let Linked { path, replaced, mut program } = run::link(target, folder)?;
    // That this document is as it was says nothing of the one that the earlier link ran.
    program.changes.take_if(|changes| changes.is_empty() && !replaced.is_empty());
    tell(&program);
    if !replaced.is_empty() {
        say(printable(format_args!("Replaced the link that had {}.", replaced.join(", "))));
    }
    say(format_args!("Wrote {}. Operations: {}.", path.display(), program.operations));
    say(format_args!("Their names are pinned in {}.", program.names.display()));
    if !env::split_paths(&env::var_os("PATH").unwrap_or_default()).any(|folder| Some(&*folder) == path.parent()) {
        warn(&["Its folder is not on the PATH. Add it there, to run the command by its name.".into()]);
    }
    Ok(())
}

/// On standard error, since the program's own output may follow.
fn tell(Refreshed { warnings, changes, .. }: &Refreshed) {
    warn(warnings);
    match changes.as_deref() {
        Some([]) => eprintln!("No command has changed."),
        changes => changes.into_iter().flatten().for_each(|change| eprintln!("{}", printable(change))),
    }
}

fn refresh(project: &dyn Project, command: SnapshotCommand) -> Result<ExitCode> {
    let (SnapshotCommand::Refresh(source) | SnapshotCommand::Diff(source)) = &command;
    let refresh = project.refresh(source)?;
    warn(&refresh.notes);
    say(&refresh.report);
    let stale = refresh.is_stale();
    match command {
        SnapshotCommand::Refresh(_) => list(project, &refresh.apply()?),
        SnapshotCommand::Diff(_) if stale => {
            say("\nThe snapshot is stale. To fix: run `beakr-codegen snapshot refresh` with the same source");
            return Ok(ExitCode::FAILURE);
        }
        SnapshotCommand::Diff(_) => say("\nThe snapshot is up to date."),
    }
    Ok(ExitCode::SUCCESS)
}

fn compare(checkout: Option<&Checkout>, Diff { sides, json, github, fail_on }: Diff) -> Result<ExitCode> {
    let [old, new] = sides.read(checkout)?;
    // What could not be read or applied in both was not compared.
    warn(if new.declared.is_none() { &new.api.warnings } else { &[] });
    let report = diff::compare(&old, &new);
    if github {
        let text = fs::read_to_string(&sides.new).ok();
        say(report.annotations(text.as_deref().map(|text| (sides.new.trim_start_matches("./"), text))));
    } else {
        say(if json { format!("{:#}", serde_json::json!(report)) } else { report.to_string() });
    }
    let fails = fail_on.is_some_and(|limit| report.bump >= limit && report.bump != Bump::None);
    Ok(if fails { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn release(project: &dyn Project, command: ReleaseCommand) -> Result<()> {
    let plan = Plan::of(project)?;
    match command {
        ReleaseCommand::Plan { json: true } => say(format_args!("{:#}", plan.to_json())),
        ReleaseCommand::Plan { json: false } => say(&plan),
        ReleaseCommand::Apply { date, bump } => {
            let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
            let (version, changed) = plan.apply(bump, date.unwrap_or(today))?;
            say(format_args!("The next release is {version}."));
            list(project, &changed);
        }
        ReleaseCommand::Check { tag } => {
            plan.check(tag.as_deref())?;
            say(format_args!("Version {} covers every change.", plan.current));
        }
        ReleaseCommand::Notes => say(plan.notes()?),
        ReleaseCommand::Record if plan.record()? => say(format_args!("Recorded {} as released.", plan.current)),
        ReleaseCommand::Record => say("A pre-release is not recorded, so the last release stays the base."),
    }
    Ok(())
}

fn emit(snapshot: Option<PathBuf>, checkout: Option<&Checkout>, arguments: Emit) -> Result<()> {
    let Emit { source, out, cli, name, runtime, member } = arguments;
    let around = || Some(snapshot_folder(snapshot).filter(|dir| Emitted::holds(dir))?.parent()?.into());
    // One that has no snapshot yet is known by its other files.
    let here = || ["src/api.rs", NAMES].iter().all(|file| Path::new(file).exists()).then(|| ".".into());
    let out = out
        .or_else(here)
        .or_else(around)
        .ok_or_else(|| Error::at("this folder", "is in no emitted crate. To fix: give --out"))?;
    // The members of a workspace share one runtime, where there is one to share.
    let runtime = runtime.or_else(|| Some(checkout.filter(|_| member)?.root.join("sdk/runtime")));
    let package = Package { name: name.as_deref(), runtime: runtime.as_deref(), member, program: cli.as_deref() };
    let api = &Emitted::at(&out)?.emit(&source, package)?;
    warn(&api.warnings);
    let (operations, types, (untyped, fields)) =
        (api.operations.len(), api.types.len(), standalone::untyped_fields(api));
    say(format_args!(
        "{operations} operations, {types} types, {untyped} of {fields} fields untyped: {}",
        out.display()
    ));
    Ok(())
}

fn list(project: &dyn Project, changed: &[PathBuf]) {
    say(if changed.is_empty() { "\nNo file changed." } else { "\nChanged files:\n" });
    for path in changed {
        say(format_args!("- {}", path.strip_prefix(project.root()).unwrap_or(path).display()));
    }
}

/// Prints a line. A reader that has gone, as `head` does, is no error.
fn say(text: impl Display) {
    _ = writeln!(io::stdout(), "{text}");
}

fn warn(warnings: &[String]) {
    warnings.iter().for_each(|warning| eprintln!("Warning: {}", printable(warning)));
}

/// Messages quote the document, whose text must not drive the terminal.
fn printable(message: impl Display) -> String {
    message.to_string().replace(|c: char| c.is_control() && c != '\n', " ")
}
