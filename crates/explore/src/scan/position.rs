//! Ranking the bytes that may hold the position of what the player steers.

use std::collections::{BTreeMap, BTreeSet};

use super::survey::{Axis, SAMPLES, Survey, Write, byte_at};
use super::{Candidate, Role, best_of};
use crate::Result;

/// How many of the bytes that follow the buttons are tried with a write.
const TRIED: usize = 48;
const WRITES_FOR_EACH: usize = 4;

/// How one byte answered to one pair of buttons.
#[derive(Default)]
struct Tally {
    /// The moments at which either button changed the byte.
    answers: usize,
    /// Of those, the moments at which the first lowered it or the second raised it, and neither did
    /// the opposite. Each has the change that was seen.
    forwards: Vec<(usize, i8)>,
    /// Like `forwards`, for a byte that counts the other way.
    backwards: Vec<(usize, i8)>,
    /// The moments at which the two buttons had opposite effects.
    opposed: usize,
}

impl Tally {
    fn agreeing(&self) -> &[(usize, i8)] {
        if self.forwards.len() >= self.backwards.len() { &self.forwards } else { &self.backwards }
    }

    /// Returns 1 if the byte always moved the same way, and about 0 if it moved at random.
    fn consistency(&self) -> f64 {
        self.forwards.len().abs_diff(self.backwards.len()) as f64 / (self.answers as f64 + 2.0)
    }
}

/// A position moves in opposite ways for opposite buttons, stays where they leave it, and takes many
/// values. Its copies do all that too, but the game puts right a copy that is written to.
pub fn rank(survey: &mut Survey) -> Result<Vec<Candidate>> {
    let sprite_page = survey.sprite_page()?;
    let mut found = Vec::new();
    for axis in [Axis::LeftRight, Axis::UpDown, Axis::A] {
        for (offset, tally) in tally(survey, axis) {
            let values = BTreeSet::from_iter(survey.column(offset)).len() as f64;
            let (address, _) = byte_at(&survey.ram, offset).memory().expect("it is in RAM");
            let is_sprite =
                address.address().to_be_bytes()[0] == sprite_page && address.address() % 256 < 160;
            let is_forwards = tally.forwards.len() >= tally.backwards.len();
            let factors = [
                tally.consistency().powi(2),
                (tally.answers as f64 / survey.moments.len() as f64).powf(0.3),
                (values / 8.0).min(1.0),
                0.4 + 0.6 * (2.0 * tally.opposed as f64 / tally.answers as f64).min(1.0),
                if is_forwards { 1.0 } else { 0.7 },
                if is_sprite { 0.4 } else { 1.0 },
            ];
            found.push((factors.into_iter().product(), (offset, axis, tally)));
        }
    }
    let mut seen = BTreeSet::new();
    let mut found = best_of(found, usize::MAX);
    found.retain(|(_, (offset, ..))| seen.insert(*offset));
    found.truncate(TRIED);

    let writes = found.iter().flat_map(|(_, (offset, _, tally))| {
        let (column, early) = (survey.column(*offset), tally.agreeing());
        let early = &early[..early.len().min(2 * survey.envs)];
        let moments = &survey.moments;
        (0..WRITES_FOR_EACH).map(move |index| {
            let (moment, change) = early[index * early.len() / WRITES_FOR_EACH];
            let (env, sample) = (moments[moment].env, moments[moment].sample.min(SAMPLES - 2));
            let value = column[env * SAMPLES + sample].wrapping_add_signed(change);
            Write { env, sample, offset: *offset, value }
        })
    });
    let effects = survey.try_writes(&Vec::from_iter(writes))?;
    let candidates = found.into_iter().zip(effects.chunks(WRITES_FOR_EACH));
    let candidates = candidates.map(|((weight, (offset, axis, tally)), effects)| {
        let lasting = effects.iter().filter(|effect| effect.lasted > 0);
        let shown = lasting.clone().filter(|effect| effect.tiles.iter().take(3).any(|&tiles| tiles > 0)).count();
        let proof = (0.3 * lasting.count() as f64 + 0.7 * shown as f64) / WRITES_FOR_EACH as f64;
        let is_forwards = tally.forwards.len() >= tally.backwards.len();
        let (name, words) = match (axis, is_forwards) {
            (Axis::LeftRight, true) => ("x", "Left lowered it or right raised it"),
            (Axis::LeftRight, false) => ("x", "Left raised it or right lowered it"),
            (Axis::UpDown, true) => ("y", "Up lowered it or down raised it"),
            (Axis::UpDown, false) => ("y", "Up raised it or down lowered it"),
            (Axis::A, true) => ("y", "A lowered it"),
            (Axis::A, false) => ("y", "A raised it"),
        };
        let evidence = format!(
            "{words} in {} of {} tries that changed it. Of {WRITES_FOR_EACH} writes to it, {shown} lasted and showed on the screen.",
            tally.agreeing().len(),
            tally.answers
        );
        let variable = byte_at(&survey.ram, offset);
        Candidate { role: Role::Position, name, variable, ends_at: None, weight: weight * (0.1 + 0.9 * proof), evidence }
    });
    Ok(candidates.collect())
}

fn tally(survey: &Survey, axis: Axis) -> BTreeMap<usize, Tally> {
    let mut tallies = BTreeMap::<_, Tally>::new();
    for (index, moment) in survey.moments.iter().enumerate() {
        for &(offset, changes) in &moment.changes {
            let [first, second] = axis.of(changes);
            if (first, second) == (0, 0) {
                continue;
            }
            let (tally, change) =
                (tallies.entry(offset).or_default(), if first == 0 { second } else { first });
            tally.answers += 1;
            tally.opposed += usize::from(first.signum() * second.signum() < 0);
            if first <= 0 && second >= 0 {
                tally.forwards.push((index, change));
            } else if first >= 0 && second <= 0 {
                tally.backwards.push((index, change));
            }
        }
    }
    tallies
}
