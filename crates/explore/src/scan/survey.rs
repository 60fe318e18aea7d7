//! Random play whose RAM is written down, and which branches now and then to try each button.

use std::collections::BTreeMap;

use swarmboy::{Addresses, Buttons, Step, Swarm, Variable, Variation};

use crate::Result;
use crate::features::OBSERVATION;
use crate::ram::Ram;
use crate::rollout::{Rng, hash};

pub const DIRECTIONS: [Buttons; 4] = [Buttons::LEFT, Buttons::RIGHT, Buttons::UP, Buttons::DOWN];
/// How often RAM and the screen are written down. Together the samples last 68 s.
pub const SAMPLES: usize = 256;
/// The steps from one sample to the next.
const STEPS: usize = 2;
const STEP: Step = Step::frames(8).hold(7);
/// The samples at which play branches. Most are early, since random play is soon over.
const MOMENTS: [usize; 16] = [0, 1, 2, 3, 5, 8, 12, 18, 26, 40, 60, 90, 130, 170, 210, 255];
/// A branch lets go of its button, so that what only mirrors the joypad settles again.
const BRANCH: Step = Step::frames(24).hold(10);
/// For how many samples the effect of a write is followed.
pub const FOLLOWED: usize = 6;
/// The number of squares of 8 by 8 pixels on the screen.
pub const TILES: usize = 360;

/// The first and the second button of a pair, whose effects on a position are opposite.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Axis {
    LeftRight,
    UpDown,
    /// A jump or a flap, which has no opposite.
    A,
}

/// One env at one of the samples at which play branched.
pub struct Moment {
    pub env: usize,
    pub sample: usize,
    /// Whether any direction changed the screen, and whether A did.
    pub answers: [bool; 2],
    /// By how much each byte differed after left, right, up, down and A from what it was after no
    /// button. A byte that none of them changed is left out.
    pub changes: Vec<(usize, [i8; 5])>,
}

/// What is to be written into the RAM of one env's play, when that is played again.
pub struct Write {
    pub env: usize,
    pub sample: usize,
    pub offset: usize,
    pub value: u8,
}

/// How a play differed from the first time, in the samples after a [`Write`].
#[derive(Clone, Default)]
pub struct Effect {
    /// In how many of the samples, from the first on, the written byte still differed.
    pub lasted: usize,
    /// How many tiles of the screen differed in each sample.
    pub tiles: Vec<usize>,
}

pub struct Survey {
    swarm: Swarm,
    pub ram: Ram,
    pub envs: usize,
    /// The first env's RAM at the first sample.
    first: Vec<u8>,
    /// For each byte that ever differs from that, its value in each env at each sample.
    columns: BTreeMap<usize, Vec<u8>>,
    /// A hash of each tile of the screen, by sample and then by env.
    screens: Vec<Vec<u8>>,
    /// The buttons of each step, for every env.
    pressed: Vec<Vec<Buttons>>,
    pub moments: Vec<Moment>,
}

impl Survey {
    /// Plays from slot 0 of a swarm that has two slots for each env. `progress` is called with the
    /// share that is done.
    pub fn take(mut swarm: Swarm, rng: &mut Rng, mut progress: impl FnMut(f64)) -> Result<Self> {
        let (envs, ram) = (swarm.envs(), Ram::of(&swarm));
        swarm.reset_from(&vec![0; envs], Variation::default().idle_frames(15).div(true))?;
        swarm.save_slots(&Vec::from_iter((0..envs as i32).chain(vec![-1; envs])))?;
        let first = ram.read(&mut swarm)?[..ram.bytes()].to_vec();
        let (columns, screens, pressed, moments) = Default::default();
        let mut survey = Self { swarm, ram, envs, first, columns, screens, pressed, moments };
        let mut buttons = vec![Buttons::NONE; envs];
        for sample in 0..SAMPLES {
            survey.write_down(sample)?;
            if MOMENTS.contains(&sample) {
                survey.branch(sample)?;
            }
            for step in 1..=STEPS {
                buttons
                    .iter_mut()
                    .enumerate()
                    .for_each(|(env, last)| *last = choose(env, *last, rng));
                survey.swarm.step_with(&buttons, STEP.draw(step == STEPS))?;
                survey.pressed.push(buttons.clone());
            }
            progress((sample + 1) as f64 / SAMPLES as f64);
        }
        Ok(survey)
    }

    /// Returns the offset of each byte that ever changed.
    pub fn changing(&self) -> impl Iterator<Item = usize> {
        self.columns.keys().copied()
    }

    /// Returns a byte's value at each sample of each env, one env after another.
    pub fn column(&self, offset: usize) -> Vec<u8> {
        let constant = || vec![self.first[offset]; self.envs * SAMPLES];
        self.columns.get(&offset).cloned().unwrap_or_else(constant)
    }

    /// Like [`Self::column`], for a value of `form`'s type that begins at `offset`.
    pub fn values(&self, form: Variable, offset: usize) -> Vec<i64> {
        let form = form.form();
        let columns =
            Vec::from_iter((0..form.bytes as usize).map(|index| self.column(offset + index)));
        (0..self.envs * SAMPLES)
            .map(|at| form.decode(|index| columns[index as usize][at]))
            .collect()
    }

    /// Returns how many tiles of an env's screen changed on the way to a sample.
    pub fn tiles_changed(&self, env: usize, sample: usize) -> usize {
        let tiles = |sample: usize| &self.screens[sample.min(SAMPLES - 1)][env * TILES..][..TILES];
        differences(tiles(sample.saturating_sub(1)), tiles(sample))
    }

    /// Returns the high byte of the address from which the game copies its sprites.
    pub fn sprite_page(&mut self) -> Result<u8> {
        Ok(self.swarm.read_memory(0, 0xFF46..=0xFF46)?[0])
    }

    /// Plays some envs again with a byte changed, and returns what each write led to.
    pub fn try_writes(&mut self, writes: &[Write]) -> Result<Vec<Effect>> {
        let mut effects = vec![Effect::default(); writes.len()];
        for (writes, effects) in writes.chunks(self.envs).zip(effects.chunks_mut(self.envs)) {
            let of = |lane: usize| &writes[lane.min(writes.len() - 1)];
            self.swarm.restore(&Vec::from_iter((0..self.envs).map(|lane| of(lane).env as i32)))?;
            let add =
                |all: Addresses, write: &Write| all.variable(byte_at(&self.ram, write.offset));
            let all = writes.iter().fold(Addresses::new(), add);
            for sample in 0..SAMPLES - 1 {
                let is_followed =
                    |lane: usize| lane < writes.len() && sample < of(lane).sample + FOLLOWED;
                let mask = Vec::from_iter((0..self.envs).map(is_followed));
                if !mask.contains(&true) {
                    break;
                }
                for (lane, write) in
                    writes.iter().enumerate().filter(|(_, write)| write.sample == sample)
                {
                    let only = Vec::from_iter((0..self.envs).map(|other| other == lane));
                    self.swarm.scatter_where(
                        &add(Addresses::new(), write),
                        &[write.value],
                        &only,
                    )?;
                }
                for (step, pressed) in (1..=STEPS).zip(&self.pressed[sample * STEPS..]) {
                    let buttons = Vec::from_iter((0..self.envs).map(|lane| pressed[of(lane).env]));
                    self.swarm.step_where(&buttons, STEP.draw(step == STEPS), &mask)?;
                }
                let (bytes, screens) = (self.swarm.gather(&all)?, tile_hashes(&mut self.swarm)?);
                for (lane, (write, effect)) in writes.iter().zip(&mut *effects).enumerate() {
                    if !mask[lane] || sample < write.sample {
                        continue;
                    }
                    let before = self.columns.get(&write.offset);
                    let before = before.map_or(self.first[write.offset], |column| {
                        column[write.env * SAMPLES + sample + 1]
                    });
                    let differs = bytes[lane * writes.len() + lane] != before;
                    effect.lasted += usize::from(differs && effect.lasted == effect.tiles.len());
                    let [now, before] = [(&screens, lane), (&self.screens[sample + 1], write.env)]
                        .map(|(screens, env)| &screens[env * TILES..][..TILES]);
                    effect.tiles.push(differences(now, before));
                }
            }
        }
        Ok(effects)
    }

    fn write_down(&mut self, sample: usize) -> Result<()> {
        for (env, row) in self.ram.read(&mut self.swarm)?.chunks(self.first.len()).enumerate() {
            let pairs = row.iter().zip(&self.first).enumerate();
            for (offset, (&byte, &first)) in pairs.filter(|(_, (byte, first))| byte != first) {
                let column =
                    self.columns.entry(offset).or_insert_with(|| vec![first; self.envs * SAMPLES]);
                column[env * SAMPLES + sample] = byte;
            }
        }
        self.screens.push(tile_hashes(&mut self.swarm)?);
        Ok(())
    }

    /// Tries each button from where every env stands, and leaves the envs as they were.
    fn branch(&mut self, sample: usize) -> Result<()> {
        let (swarm, envs, len) = (&mut self.swarm, self.envs, self.first.len());
        swarm.save_slots(&Vec::from_iter(vec![-1; envs].into_iter().chain(0..envs as i32)))?;
        let (slots, mut ends) = (Vec::from_iter(envs as i32..2 * envs as i32), Vec::new());
        for buttons in [Buttons::NONE].into_iter().chain(DIRECTIONS).chain([Buttons::A]) {
            swarm.step_with(&vec![buttons; envs], BRANCH)?;
            ends.push((self.ram.read(swarm)?, tile_hashes(swarm)?));
            swarm.restore(&slots)?;
        }
        let ((still, still_screens), ends) = ends.split_first().expect("no button was tried first");
        for env in 0..envs {
            let tiles = env * TILES..(env + 1) * TILES;
            let answers = |(_, screens): &(_, Vec<u8>)| {
                screens[tiles.clone()] != still_screens[tiles.clone()]
            };
            let change = |at: usize| {
                std::array::from_fn(|button| ends[button].0[at].wrapping_sub(still[at]) as i8)
            };
            let changes = (0..len).map(|offset| (offset, change(env * len + offset)));
            self.moments.push(Moment {
                env,
                sample,
                answers: [ends[..4].iter().any(answers), answers(&ends[4])],
                changes: changes.filter(|(_, change)| *change != [0; 5]).collect(),
            });
        }
        Ok(())
    }
}

impl Axis {
    /// Returns what the axis's first and second button did, given what each button did.
    pub fn of(self, [left, right, up, down, a]: [i8; 5]) -> [i8; 2] {
        match self {
            Self::LeftRight => [left, right],
            Self::UpDown => [up, down],
            Self::A => [a, 0],
        }
    }
}

/// Returns the one unsigned byte at an offset of RAM.
pub fn byte_at(ram: &Ram, offset: usize) -> Variable {
    ram.variable(Variable::from(0), offset).expect("the offset is in RAM")
}

/// Chooses an env's next buttons. The envs differ in how long they keep a direction and in how often
/// they press A or B, so that some suit any game.
fn choose(env: usize, last: Buttons, rng: &mut Rng) -> Buttons {
    let direction = match rng.below(1 + (env as u64 & 3)) {
        0 => DIRECTIONS.get(rng.below(5) as usize).copied().unwrap_or_default(),
        _ => Buttons::from_bits(last.bits() & 0x0F),
    };
    let [a, b] =
        [[4, 1], [2, 0], [1, 3], [3, 0]][env >> 2 & 3].map(|eighths| rng.below(8) < eighths);
    direction | Buttons::from_bits(u8::from(a) << 4 | u8::from(b) << 5)
}

/// Returns a hash of each tile of each env's screen.
fn tile_hashes(swarm: &mut Swarm) -> Result<Vec<u8>> {
    let (columns, screens) = (OBSERVATION.shape().1, swarm.observations()?);
    let rows_of_tiles = screens.chunks(4 * columns);
    let tile = |rows: &[u8], left: usize| {
        let pixels: [u8; 16] =
            std::array::from_fn(|index| rows[index / 4 * columns + left + index % 4]);
        (hash(&pixels) >> 32) as u8
    };
    Ok(rows_of_tiles
        .flat_map(|rows| (0..columns).step_by(4).map(move |left| tile(rows, left)))
        .collect())
}

fn differences(left: &[u8], right: &[u8]) -> usize {
    left.iter().zip(right).filter(|(left, right)| left != right).count()
}
