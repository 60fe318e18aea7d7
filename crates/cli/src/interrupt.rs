//! Ctrl-C, for commands that have something to keep.

use std::sync::atomic::{AtomicBool, Ordering};

static PRESSED: AtomicBool = AtomicBool::new(false);

/// From now on the first Ctrl-C only makes the returned function true. A second ends the process.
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
