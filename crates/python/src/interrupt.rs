//! Ctrl-C during a long step.

use pyo3::prelude::*;

/// Returns a closure that a batch of envs calls while it runs, to learn whether Ctrl-C has been
/// pressed and should now raise `KeyboardInterrupt`.
///
/// The hook runs no Python code, since that would run the program's signal handlers while the swarm
/// is in use. So a handler that the program has set runs after the step, and may use the swarm.
pub fn ctrl_c_hook() -> PyResult<impl Fn() -> bool + Send + Sync> {
    // `signal.getsignal` is written in Python, around this module's function.
    let get = |name| Python::attach(|py| py.import("_signal")?.getattr(name).map(Bound::unbind));
    let (handler_of, sigint, default) =
        (get("getsignal")?, get("SIGINT")?, get("default_int_handler")?);
    Ok(move || {
        let was_pressed = |py: Python| {
            handler_of.call1(py, (&sigint,)).is_ok_and(|handler| handler.is(&default))
                // SAFETY: the call needs only that this thread is attached, which `py` shows.
                && unsafe { pyo3::ffi::PyOS_InterruptOccurred() } != 0
        };
        Python::try_attach(was_pressed).unwrap_or(false)
    })
}
