//! Ctrl-C, for commands that have something to keep.

use std::sync::atomic::{AtomicBool, Ordering};

static PRESSED: AtomicBool = AtomicBool::new(false);

/// Installs a Ctrl-C handler, and returns a function that tells whether Ctrl-C has been pressed.
/// The first press leaves the process running, and a second ends it.
pub fn watch() -> impl Fn() -> bool + Send + Sync {
    // Without a handler, Ctrl-C ends the process as it always does.
    let _ = ctrlc::set_handler(|| {
        if PRESSED.swap(true, Ordering::Relaxed) {
            std::process::exit(130);
        }
        crate::output::notice("stopping: press Ctrl-C again to quit without saving");
    });
    || PRESSED.load(Ordering::Relaxed)
}
