//! Tab completion. The scripts ask the binary for matches, so they never go stale.

use std::{
    env,
    ffi::OsString,
    fs,
    io::{self, Write},
    path::{Path, PathBuf},
};

use beakr_runtime::{Error, Result};
use clap_complete::env::{CompleteEnv, Shells};

use crate::{
    App, Program,
    candidates::{SHELL, request},
    launch, listed_tree,
    output::quote,
};

/// Answers a completion script and exits, if one is asking.
pub fn answer_if_asked(program: &'static Program) {
    if let Ok(shell) = env::var(request(program)) {
        SHELL.get_or_init(|| shell);
        let completer = CompleteEnv::with_factory(|| listed_tree(program)).var(request(program).leak());
        if completer.try_complete(launch::words(), env::current_dir().ok().as_deref()).unwrap_or_else(|it| it.exit()) {
            std::process::exit(0);
        }
    }
}

/// Rewrites the three ways in which Typer programs are asked for a script as `completions`.
pub fn respell(program: &Program, words: &mut Vec<OsString>) {
    let asked = env::var(format!("_{}_COMPLETE", program.prefix())).ok();
    let replacement = match (
        words.get(1).and_then(|word| word.to_str()),
        asked.as_deref().and_then(|asked| asked.strip_prefix("source_")),
    ) {
        (Some("--show-completion"), _) => vec!["completions"],
        (Some("--install-completion"), _) => vec!["completions", "--install"],
        (None, Some(shell)) => vec!["completions", if shell == "pwsh" { "powershell" } else { shell }],
        _ => return,
    };
    words.splice(words.len().min(1)..words.len().min(2), replacement.into_iter().map(Into::into));
}

/// Prints the script of a shell, or installs it.
pub fn script(cx: &dyn App) -> Result<()> {
    let (name, named): (_, Option<String>) = (cx.program.name(), cx.arg("shell")?);
    let login_shell = || Some(Path::new(&env::var_os("SHELL")?).file_stem()?.to_str()?.replace("pwsh", "powershell"));
    let shell = named.or_else(login_shell).or(cfg!(windows).then(|| "powershell".into())).unwrap_or_default();
    let shells = Shells::builtins();
    let completer = shells.completer(&shell).filter(|_| cx.command.args[0].choices.contains(&&*shell));
    let completer = completer.ok_or_else(|| {
        Error::usage("Cannot tell which shell you use.").with_fix("name bash, zsh, fish or powershell")
    })?;
    let mut script = Vec::new();
    completer
        .write_registration(&request(cx.program), name, name, name, &mut script)
        .map_err(|cause| Error::failed(cause.to_string()))?;
    if shell == "zsh" {
        // Loaded from `fpath`, the file runs as the first completion, so it must answer that one too.
        let function = format!("_clap_dynamic_completer_{}", name.replace('-', "_"));
        script.extend(format!("[[ $funcstack[1] != _{name} ]] || {function} \"$@\"\n").bytes());
    }
    if cx.arg("install")? {
        return install(cx, &shell, &script);
    }
    cx.out.verbatim(&script);
    Ok(())
}

fn install(cx: &dyn App, shell: &str, script: &[u8]) -> Result<()> {
    let name = cx.program.name();
    if !launch::is_command() {
        let fix = format!("make one with `beakr-codegen link {name}`, and run `{name} completions --install`");
        return Err(Error::usage(format!("Completion needs a command named {name}.")).with_fix(fix));
    }
    let home = env::home_dir().ok_or_else(|| Error::usage("There is no home directory.").with_fix("set HOME"))?;
    let folder = |variable, default| {
        env::var_os(variable).filter(|value| !value.is_empty()).map_or_else(|| home.join(default), PathBuf::from)
    };
    let (path, startup) = match shell {
        "bash" => (home.join(format!(".bash_completions/{name}.sh")), Some((home.join(".bashrc"), ""))),
        "zsh" => {
            let preparation = "(( $+functions[compdef] )) || { autoload -Uz compinit && compinit }; ";
            (home.join(format!(".zfunc/_{name}")), Some((folder("ZDOTDIR", "").join(".zshrc"), preparation)))
        }
        "fish" => (folder("XDG_CONFIG_HOME", ".config").join(format!("fish/completions/{name}.fish")), None),
        _ => (cx.home()?.join("completion.ps1"), None),
    };
    cx.guard_file(&path)?;
    make_folder(&path).and_then(|()| fs::write(&path, script)).map_err(|cause| Error::io("write", &path, cause))?;
    if let Some((startup, preparation)) = startup {
        let line = format!("{preparation}source {}", quote(&path.to_string_lossy()));
        append_once(&startup, &line).map_err(|cause| Error::io("write", &startup, cause))?;
    }
    let remaining = if shell == "powershell" {
        "Load it from your $PROFILE with `.` and that path."
    } else {
        "It works from your next shell."
    };
    cx.out.note(&format!("Wrote {}. {remaining}", path.display()));
    Ok(())
}

fn make_folder(file: &Path) -> io::Result<()> {
    file.parent().map_or(Ok(()), fs::create_dir_all)
}

fn append_once(path: &Path, line: &str) -> io::Result<()> {
    let bytes = fs::read(path).unwrap_or_default();
    if String::from_utf8_lossy(&bytes).contains(line) {
        return Ok(());
    }
    make_folder(path)?;
    let line = format!("{}{line}\n", if bytes.is_empty() || bytes.ends_with(b"\n") { "" } else { "\n" });
    fs::File::options().append(true).create(true).open(path)?.write_all(line.as_bytes())
}
