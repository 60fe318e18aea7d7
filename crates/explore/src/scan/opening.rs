//! Getting past a game's menus.

use std::collections::BTreeSet;

use swarmboy::{Buttons, Script, Step, Swarm};

use super::survey::DIRECTIONS;
use crate::Result;
use crate::rollout::{Rng, hash};

/// The most taps that are tried. They take a minute.
const MOST_TAPS: usize = 40;
const TAP: Step = Step::frames(90).hold(6);
const TRIAL_STEPS: usize = 12;
const TRIAL_STEP: Step = Step::frames(8).hold(7);

/// Taps Start and A in turn until the game seems to be in play, and returns those taps and their
/// length in frames. Slot 0 of `swarm` holds the start, and is left with the state that they lead to.
///
/// A game is in play once random directions lead to many different screens, since a menu has only a
/// few. If that never comes, the screen that answered most is taken, or the first of those.
pub fn find(swarm: &mut Swarm, rng: &mut Rng) -> Result<(Script, u32)> {
    let (envs, mut taps) = (swarm.envs(), Vec::new());
    let mut best = (0, 0, swarm.slot(0)?);
    while taps.len() <= MOST_TAPS {
        swarm.restore(&vec![0; envs])?;
        // Env 0 takes the next tap, and all the others try what the buttons do before it.
        let tap = [Buttons::START, Buttons::A][taps.len() % 2];
        let first = Vec::from_iter((0..envs).map(|env| env == 0));
        swarm.step_where(&vec![tap; envs], TAP, &first)?;
        let others = Vec::from_iter(first.iter().map(|is_first| !is_first));
        for _ in 0..TRIAL_STEPS {
            let buttons = Vec::from_iter((0..envs).map(|_| DIRECTIONS[rng.below(4) as usize]));
            swarm.step_where(&buttons, TRIAL_STEP, &others)?;
        }
        let bytes = swarm.observation().bytes();
        let screens =
            BTreeSet::from_iter(swarm.observations()?.chunks(bytes).skip(1).map(hash)).len();
        if screens > best.0 {
            best = (screens, taps.len(), swarm.slot(0)?);
        }
        if screens >= envs.min(64) / 6 {
            break;
        }
        let next = swarm.save_state(0)?;
        swarm.set_slot(0, &next)?;
        taps.push((tap, TAP));
    }
    let (_, count, state) = best;
    swarm.set_slot(0, &state)?;
    Ok((taps[..count].iter().copied().collect(), count as u32 * TAP.frame_count()))
}
