//! What the last minute of play has earned, what its variables did, and which code wrote one of them.

use std::collections::{BTreeMap, VecDeque};

use serde::Serialize;
use swarmboy::{Address, Addresses, Register, Swarm, Variable, Watchpoint};
use swarmboy_gym::Results;

/// The length of the history, which is about a minute.
pub const FRAMES: u32 = 3600;
pub const FRAMES_PER_SAMPLE: u32 = 12;
/// For how many of a frame's writes the instruction is noted.
const WRITES_PER_FRAME: u32 = 16;

#[derive(Default, Serialize)]
pub struct Sample {
    pub frame: u32,
    /// What each term of the reward has given since the sample before.
    terms: Vec<f32>,
    /// Whether an episode has ended since the sample before.
    has_ended: bool,
    /// The value of each of the game's variables, and last that of the selected one.
    values: Vec<i64>,
}

#[derive(Default)]
pub struct History {
    pub samples: VecDeque<Sample>,
    next: Sample,
    /// How often the instruction at each bank and address has been seen to write the selected variable.
    writers: BTreeMap<(u16, u16), u32>,
}

impl History {
    /// Returns the watchpoint that has to be a swarm's last for [`Self::add_writers`].
    pub fn watchpoint(selected: Variable) -> Option<Watchpoint> {
        let (first, len) = selected.memory()?;
        Some(Watchpoint::on_write(first, len).capture(code_address()).keep(WRITES_PER_FRAME))
    }

    /// Adds the instructions that have written the selected variable in the frame just run.
    pub fn add_writers(&mut self, swarm: &mut Swarm) -> swarmboy::Result<()> {
        let (hits, len) = (swarm.hits()?.pop().unwrap_or(0), code_address().len());
        let all = swarm.captures()?;
        let own = &all[all.len() - len * WRITES_PER_FRAME as usize..];
        for hit in own.chunks(len).take(hits as usize) {
            let (address, bank) = hit.split_at(2);
            let word = |bytes| Variable::from(Register::Pc).decode(bytes) as u16;
            *self.writers.entry((word(bank), word(address))).or_default() += 1;
        }
        Ok(())
    }

    /// Returns the address of each instruction that wrote the selected variable, with how often it did.
    pub fn writers(&self) -> impl Iterator<Item = (Address, u32)> {
        self.writers
            .iter()
            .map(|(&(bank, address), &count)| (Address::banked(bank, address), count))
    }

    pub fn add_step(&mut self, results: Results) {
        self.next.terms.resize(results.reward_terms().len(), 0.0);
        self.next.terms.iter_mut().zip(results.reward_terms()).for_each(|(sum, term)| *sum += term);
        self.next.has_ended |= results.terminated()[0] || results.truncated()[0];
    }

    pub fn add_sample(&mut self, frame: u32, values: Vec<i64>) {
        self.samples.push_back(Sample { frame, values, ..std::mem::take(&mut self.next) });
        self.samples.retain(|sample| sample.frame + FRAMES > frame);
    }
}

fn code_address() -> Addresses {
    Addresses::new().register(Register::Pc).register(Register::PcBank)
}
