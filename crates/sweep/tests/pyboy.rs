//! PyBoy as the baseline.

use swarmboy::{Backend, Cartridge};
use swarmboy_sweep::{Contender, Game, Sweep};

#[test]
#[ignore = "needs PyBoy: cargo xtask pyboy"]
fn pyboy_is_measured_where_it_fits_and_skipped_where_it_does_not() {
    let cartridge = Cartridge::from_bytes(swarmboy_roms::Builtin::Demo.rom().into_bytes()).unwrap();
    let game = Game::new("demo", cartridge, "10:up:8".parse().unwrap(), 30);
    let sweep = Sweep::new([game], Contender::PyBoy(Default::default()))
        .baseline(Some(Contender::Swarm(Backend::Cpu)));
    let results = sweep
        .env_counts([1, 3, 1 << 30])
        .threads(2)
        .warmup(2)
        .steps(5)
        .sync_every(Some(2))
        .run(|| false, |_| {})
        .unwrap();
    let [one, three, many] = [0, 2, 4].map(|index| &results.points()[index]);
    for measured in [one, three].map(|point| point.measurement.as_ref().unwrap()) {
        assert!(
            measured.ran_on == "pyboy_vec_mp"
                && 0.0 < measured.median_step_ms
                && measured.median_step_ms < 1e3 * measured.seconds
        );
    }
    assert!(many.measurement.is_none() && many.skipped.is_some());
}
