//! Starts a process that outlives this one.

use std::{
    io,
    process::{Child, Command, Stdio},
};

/// Starts `command` with none of this process's streams. In a group of its own, it is spared by Ctrl-C and by an agent
/// that ends a hook.
pub fn spawn(command: &mut Command, log: impl Into<Stdio>) -> io::Result<Child> {
    command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(log);
    #[cfg(unix)]
    std::os::unix::process::CommandExt::process_group(command, 0);
    #[cfg(windows)]
    {
        const DETACHED_PROCESS: u32 = 0x8;
        const CREATE_NEW_PROCESS_GROUP: u32 = 0x200;
        keep_pipes_from_children();
        std::os::windows::process::CommandExt::creation_flags(command, DETACHED_PROCESS | CREATE_NEW_PROCESS_GROUP);
    }
    command.spawn()
}

/// A Windows child gets every inheritable handle, whatever its own streams are, and our caller's pipes came to us
/// as such. The caller would then wait for the child to close them.
#[cfg(windows)]
#[allow(unsafe_code)]
fn keep_pipes_from_children() {
    use std::os::windows::io::{AsRawHandle, RawHandle};

    const HANDLE_FLAG_INHERIT: u32 = 1;
    #[link(name = "kernel32")]
    unsafe extern "system" {
        fn SetHandleInformation(handle: RawHandle, mask: u32, flags: u32) -> i32;
    }
    for handle in [io::stdin().as_raw_handle(), io::stdout().as_raw_handle(), io::stderr().as_raw_handle()] {
        // SAFETY: the call reads and writes no memory of ours, and merely fails for a stream that is not open.
        unsafe { SetHandleInformation(handle, HANDLE_FLAG_INHERIT, 0) };
    }
}
