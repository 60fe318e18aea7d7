//! Envs on the cpu backend.

mod common;

use common::{EVERYTHING, env, future};
use swarmboy::{Backend, Checkpoint};

contract_tests!(Backend::Cpu);

#[test]
fn the_precise_backend_gives_the_same_results() {
    let [fast, precise] = [Backend::Cpu, Backend::Precise]
        .map(|backend| future(&mut env(EVERYTHING, backend, 4), 0, 30));
    assert!(fast == precise);
}

/// The sample was saved from two envs with the rules `EVERYTHING`, after `future(env, 0, 7)`.
#[test]
fn a_checkpoint_of_format_1_goes_on_as_it_did() {
    let [mut loaded, mut unbroken] = [(); 2].map(|()| env(EVERYTHING, Backend::Cpu, 2));
    future(&mut unbroken, 0, 7);
    loaded
        .load_checkpoint(&Checkpoint::open("tests/samples/version-1.checkpoint").unwrap())
        .unwrap();
    assert!(future(&mut loaded, 1, 30) == future(&mut unbroken, 1, 30));
}

#[test]
fn a_checkpoint_that_is_cut_or_changed_anywhere_is_refused() {
    let whole = env(EVERYTHING, Backend::Cpu, 1).checkpoint().unwrap().to_bytes();
    for at in (0..whole.len()).step_by(7) {
        let error = Checkpoint::from_bytes(&whole[..at]).unwrap_err();
        assert!(error.to_string().contains("damaged or truncated"), "{error}");
        let mut changed = whole.clone();
        changed[at] ^= 1;
        assert!(Checkpoint::from_bytes(&changed).is_err());
    }
}
