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
        regen::Refresh,
        release::Plan,
        standalone::{self, Package},
    },
    run::{self, Linked, Refreshed, Target},
    snapshot::{Manifest, NAMES, Snapshot},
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
    let here = snapshot.map(|dir| Checkout::around(&dir)).or_else(|| Checkout::above(&env::current_dir().ok()?));
    // Commands that change no checkout also work outside one, with the checkout that they were built in.
    let nearest = here.clone().or_else(|| Checkout::above(Path::new(env!("CARGO_MANIFEST_DIR"))));
    let checkout = here.ok_or_else(|| Error::at("this folder", "is not in a checkout. To fix: give --snapshot DIR"));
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
            warn(&checkout?.verify()?);
            say("The snapshot matches its manifest.");
        }
        Command::Pin => pin(&checkout?.snapshot)?,
        Command::Reference { check } => {
            let checkout = checkout?;
            list(&checkout, &checkout.write_reference(check)?);
        }
        Command::Snapshot(command) => return refresh(&checkout?, command),
        Command::Diff(arguments) => return compare(nearest.as_ref(), arguments),
        Command::Release(command) => release(&checkout?, command)?,
        Command::Emit(arguments) => emit(nearest.as_ref(), arguments)?,
    }
    Ok(ExitCode::SUCCESS)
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

fn pin(dir: &Path) -> Result<()> {
    let snapshot = Snapshot::load_unverified(dir)?;
    let names = snapshot.names.pinning(&snapshot.api()?);
    fs::write(dir.join(NAMES), names).map_err(|cause| Error::at(NAMES, cause))?;
    Manifest::of(dir, Manifest::read(dir)?.origin)?.write(dir)
}

fn refresh(checkout: &Checkout, command: SnapshotCommand) -> Result<ExitCode> {
    let (SnapshotCommand::Refresh(source) | SnapshotCommand::Diff(source)) = &command;
    let refresh = Refresh::prepare(checkout, source)?;
    warn(&refresh.notes);
    say(&refresh.report);
    let stale = refresh.is_stale();
    match command {
        SnapshotCommand::Refresh(_) => list(checkout, &refresh.apply()?),
        SnapshotCommand::Diff(_) if stale => {
            say("\nThe snapshot is stale. To fix: run scripts/regen.sh");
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

fn release(checkout: &Checkout, command: ReleaseCommand) -> Result<()> {
    let plan = Plan::of(checkout)?;
    match command {
        ReleaseCommand::Plan { json: true } => say(format_args!("{:#}", plan.to_json())),
        ReleaseCommand::Plan { json: false } => say(&plan),
        ReleaseCommand::Apply { date, bump } => {
            let today = jiff::tz::Offset::UTC.to_datetime(jiff::Timestamp::now()).date();
            let (version, changed) = plan.apply(bump, date.unwrap_or(today))?;
            say(format_args!("The next release is {version}."));
            list(checkout, &changed);
        }
        ReleaseCommand::Check { tag } => {
            plan.check(tag.as_deref())?;
            say(format_args!("Version {} covers every change.", plan.current));
        }
        ReleaseCommand::Notes => say(plan.notes()?),
        ReleaseCommand::Record => {
            plan.record()?;
            say(format_args!("Recorded {} as released.", plan.current));
        }
    }
    Ok(())
}

fn emit(checkout: Option<&Checkout>, arguments: Emit) -> Result<()> {
    let Emit { source, out, cli, name, runtime, member } = arguments;
    let reading = source.read(&out)?;
    let api = &reading.api;
    // Two members of one workspace could not each have a copy.
    let (program, vendor) = (cli.as_deref(), runtime.is_none() && !member);
    let runtime = runtime.or_else(|| Some(checkout?.root.join("sdk/runtime")));
    let runtime = runtime.ok_or_else(|| Error::at("beakr-runtime", "was not found. To fix: give --runtime DIR"))?;
    standalone::write(api, Package { name: name.as_deref(), runtime: &runtime, member, program, vendor }, &out)?;
    reading.pin()?;
    warn(&api.warnings);
    let (operations, types, (untyped, fields)) =
        (api.operations.len(), api.types.len(), standalone::untyped_fields(api));
    say(format_args!(
        "{operations} operations, {types} types, {untyped} of {fields} fields untyped: {}",
        out.display()
    ));
    Ok(())
}

fn list(checkout: &Checkout, changed: &[PathBuf]) {
    say(if changed.is_empty() { "\nNo file changed." } else { "\nChanged files:\n" });
    for path in changed {
        say(format_args!("- {}", path.strip_prefix(&checkout.root).unwrap_or(path).display()));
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
