//! Ends the process on Ctrl-C, or when it is asked to terminate, with no temporary file left behind.

use std::{
    io,
    sync::atomic::{AtomicBool, Ordering},
};

use beakr_runtime::{Error, Result, unfinished};

static LEFT_TO_COMMAND: AtomicBool = AtomicBool::new(false);

/// For a command that listens for these signals itself, and ends in its own way.
pub fn leave_to_command() {
    LEFT_TO_COMMAND.store(true, Ordering::Relaxed);
}

/// The next of these signals, for such a command. It listens from now on, so that none is missed.
pub fn next() -> Result<impl Future<Output = i32>> {
    leave_to_command();
    exit_code_of_next_signal().map_err(|cause| Error::failed(format!("Cannot listen for signals: {cause}.")))
}

/// Listens from now on, on a thread of its own, since the command's may be blocked on a prompt.
pub(crate) fn listen() {
    let Ok(runtime) = tokio::runtime::Builder::new_current_thread().enable_io().build() else { return };
    let entered = runtime.enter();
    let Ok(signal) = exit_code_of_next_signal() else { return };
    drop(entered);
    std::thread::spawn(move || {
        let code = runtime.block_on(signal);
        if !LEFT_TO_COMMAND.load(Ordering::Relaxed) {
            unfinished::discard_and_exit(code);
        }
    });
}

/// Shells report a signal as 128 and its number.
#[cfg(unix)]
fn exit_code_of_next_signal() -> io::Result<impl Future<Output = i32>> {
    use std::task::Poll;

    use tokio::signal::unix::{SignalKind, signal};
    let mut signals = [(signal(SignalKind::interrupt())?, 130), (signal(SignalKind::terminate())?, 143)];
    Ok(std::future::poll_fn(move |task| {
        let came = signals.iter_mut().find_map(|(signal, code)| signal.poll_recv(task).is_ready().then_some(*code));
        came.map_or(Poll::Pending, Poll::Ready)
    }))
}

#[cfg(windows)]
fn exit_code_of_next_signal() -> io::Result<impl Future<Output = i32>> {
    let mut interrupt = tokio::signal::windows::ctrl_c()?;
    Ok(async move {
        interrupt.recv().await;
        130
    })
}
