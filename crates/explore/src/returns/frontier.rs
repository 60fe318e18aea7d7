//! The states that a search for the highest return may go back to.

use std::collections::BTreeMap;
use std::sync::Arc;

use crate::rollout::Rng;

/// What is added to an entry's rank and to its visits, so that the first few of each differ little.
const HEAD_START: f64 = 4.0;

/// The actions from the start of an episode, in pieces that the ways through one state share.
#[derive(Clone, Default)]
pub struct Actions(Option<Arc<(Actions, Vec<u16>)>>);

impl Actions {
    pub fn followed_by(&self, more: Vec<u16>) -> Self {
        Self(Some(Arc::new((self.clone(), more))))
    }

    pub fn to_vec(&self) -> Vec<u16> {
        let pieces = std::iter::successors(self.0.as_deref(), |(earlier, _)| earlier.0.as_deref());
        Vec::from_iter(pieces).into_iter().rev().flat_map(|(_, piece)| piece).copied().collect()
    }
}

impl Drop for Actions {
    /// Frees the pieces in a loop, since a long episode has too many for recursion.
    fn drop(&mut self) {
        while let Some((mut earlier, _)) = self.0.take().and_then(Arc::into_inner) {
            self.0 = earlier.0.take();
        }
    }
}

/// A state in one of the swarm's slots.
#[derive(Clone, Default)]
pub struct Entry {
    pub cell: u64,
    pub reward_sum: f32,
    pub steps: u32,
    pub actions: Actions,
    /// How many envs have been restored from it.
    pub visits: u32,
}

impl Entry {
    /// Returns whether this way into a cell is better than another: it earns more, or as much sooner.
    pub fn beats(&self, other: &Self) -> bool {
        (self.reward_sum, other.steps) > (other.reward_sum, self.steps)
    }
}

/// The best known way into each cell. An entry's index is its slot, and slot 0 keeps the start.
pub struct Frontier {
    pub entries: Vec<Entry>,
    slots: BTreeMap<u64, usize>,
    capacity: usize,
}

impl Frontier {
    pub fn new(capacity: usize) -> Self {
        Self { entries: vec![Entry::default()], slots: BTreeMap::new(), capacity }
    }

    /// Adds those of the envs' entries that are new or better, the best first and at most `most`.
    /// Returns the env to save in each slot, or -1.
    pub fn offer(&mut self, mut offers: Vec<(usize, Entry)>, most: usize) -> Vec<i32> {
        let (mut saves, weights) = (vec![-1; self.capacity], self.weights());
        // When all slots are taken, those that are least likely to be visited make way.
        let mut spare = Vec::from_iter(1..self.entries.len());
        spare.sort_by(|&left, &right| weights[right].total_cmp(&weights[left]));
        offers.sort_by(|(_, left), (_, right)| right.reward_sum.total_cmp(&left.reward_sum));
        let mut taken = 0;
        for (env, entry) in offers {
            let slot = match self.slots.get(&entry.cell) {
                _ if taken == most => break,
                Some(&slot) if entry.beats(&self.entries[slot]) => slot,
                Some(_) => continue,
                None if self.entries.len() < self.capacity => self.entries.len(),
                None => match std::iter::from_fn(|| spare.pop()).find(|&slot| saves[slot] < 0) {
                    Some(slot) => slot,
                    None => break,
                },
            };
            match self.entries.get_mut(slot) {
                Some(old) => _ = self.slots.remove(&std::mem::replace(old, entry).cell),
                None => self.entries.push(entry),
            }
            self.slots.insert(self.entries[slot].cell, slot);
            (saves[slot], taken) = (env as i32, taken + 1);
        }
        saves
    }

    /// Draws `count` slots to restore envs from, and counts a visit to each.
    pub fn sample(&mut self, count: usize, rng: &mut Rng) -> Vec<usize> {
        let mut total = 0.0;
        let ends = Vec::from_iter(self.weights().into_iter().map(|weight| {
            total += weight;
            total
        }));
        let draw = |_| {
            let point = rng.below(1 << 53) as f64 / (1_u64 << 53) as f64 * total;
            let slot = ends.partition_point(|&end| end <= point).min(ends.len() - 1);
            self.entries[slot].visits += 1;
            slot
        };
        (0..count).map(draw).collect()
    }

    /// Returns how much each entry deserves a visit. The highest returns come first, but each visit
    /// lowers an entry's claim, so the search backs away from a state that is doomed.
    fn weights(&self) -> Vec<f64> {
        let mut order = Vec::from_iter(0..self.entries.len());
        order.sort_by(|&left, &right| {
            let [left, right] = [left, right].map(|slot| &self.entries[slot]);
            // Of two that have earned as much, the one that has survived longer comes first.
            right.reward_sum.total_cmp(&left.reward_sum).then(right.steps.cmp(&left.steps))
        });
        let mut weights = vec![0.0; order.len()];
        for (rank, slot) in order.into_iter().enumerate() {
            let visits = f64::from(self.entries[slot].visits);
            weights[slot] = 1.0 / ((rank as f64 + HEAD_START) * (visits + HEAD_START).powi(2));
        }
        weights
    }
}
