//! Choosing the candidates that are farthest from the archive, exactly.
//!
//! Each candidate comes with a guess at its nearest archived row. The exact distance from that row
//! is an upper bound on its distance from all, and only the candidate with the highest bound is
//! ever compared with more. So a good guess saves work, and a bad one cannot change the result.

use std::cmp::Reverse;
use std::collections::{BinaryHeap, HashMap};

use rayon::prelude::*;

use crate::features::{distance, squares};

/// The bytes by which a search compares the states that its envs have reached after a round of
/// random play, with a guess at which of the states already kept is nearest to each.
pub struct EnvFeatures {
    /// The bytes by which a search compares the envs' states, in one row for each env.
    pub rows: Vec<u8>,
    /// For each env, the number of the archived state whose features are probably nearest to the
    /// env's.
    pub guesses: Vec<u32>,
}

/// Returns, for each row of features in `rows`, the number of the nearest row of `archived`.
pub fn nearest(rows: &[u8], archived: &[u8], len: usize) -> Vec<u32> {
    let nearest = |row| archived.chunks(len).zip(0..).min_by_key(|(other, _)| squares(row, other));
    let equals: HashMap<_, _> = archived.chunks(len).zip(0..).collect();
    let number = |row| equals.get(row).copied().or_else(|| Some(nearest(row)?.1));
    rows.par_chunks(len).map(|row| number(row).unwrap_or(0)).collect()
}

/// An env in the queue. Candidates are ordered by their bound, and the lowest env wins a tie.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Candidate {
    bound: u32,
    env: Reverse<usize>,
    /// The end of the range of rows accepted in this cycle that the candidate has been compared
    /// with.
    seen_new: usize,
    has_seen_old: bool,
}

pub struct Queue<'a> {
    rows: &'a [u8],
    len: usize,
    /// The number of rows that were archived before this cycle.
    old: usize,
    least_distance: f64,
    heap: BinaryHeap<Candidate>,
    /// The number of times that a search's queue of candidate states has computed the distance from
    /// a candidate to a state already kept. Each candidate's first comparison, with the state that
    /// was guessed to be nearest, is not counted.
    pub comparisons: u64,
}

impl<'a> Queue<'a> {
    pub fn new(
        env_features: &'a EnvFeatures,
        archived: &[u8],
        len: usize,
        least_distance: f64,
    ) -> Self {
        let old = archived.len() / len;
        let rows = env_features.rows.chunks(len).zip(&env_features.guesses).enumerate();
        let candidates = rows.map(|(env, (row, &guess))| {
            let guessed = archived.chunks(len).nth(guess as usize);
            let bound = guessed.map_or(u32::MAX, |other| squares(row, other));
            Candidate { bound, env: Reverse(env), seen_new: old, has_seen_old: false }
        });
        let heap = candidates.filter(|one| distance(one.bound, len) >= least_distance).collect();
        Self { rows: &env_features.rows, len, old, least_distance, heap, comparisons: 0 }
    }

    pub fn retain(&mut self, keep: impl Fn(usize) -> bool) {
        self.heap.retain(|candidate| keep(candidate.env.0));
    }

    pub fn row(&self, env: usize) -> &'a [u8] {
        &self.rows[env * self.len..][..self.len]
    }

    /// Removes from a search's queue of candidates the env whose state differs most from the
    /// nearest state already kept in `archived`, and returns it with that distance. Between calls,
    /// `archived` may only grow at its end.
    pub fn pop_farthest(&mut self, archived: &[u8]) -> Option<(usize, f64)> {
        let count = archived.len() / self.len;
        loop {
            let mut top = self.heap.pop()?;
            // The new rows come first: they are few, and most of the top's rivals are like one.
            let unseen = if top.seen_new < count {
                std::mem::replace(&mut top.seen_new, count)..count
            } else if !std::mem::replace(&mut top.has_seen_old, true) {
                0..self.old
            } else {
                return Some((top.env.0, distance(top.bound, self.len)));
            };
            self.comparisons += unseen.len() as u64;
            let others = archived[unseen.start * self.len..unseen.end * self.len].chunks(self.len);
            top.bound =
                others.map(|other| squares(self.row(top.env.0), other)).fold(top.bound, u32::min);
            if distance(top.bound, self.len) >= self.least_distance {
                self.heap.push(top);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::rollout::Rng;

    const LEN: usize = 3;

    fn by_brute_force(rows: &[u8], mut archived: Vec<u8>, least: f64) -> Vec<(usize, f64)> {
        let farthest = || {
            let gaps = rows
                .chunks(LEN)
                .map(|row| archived.chunks(LEN).map(|other| squares(row, other)).min());
            let (env, gap) = gaps.enumerate().min_by_key(|&(_, gap)| Reverse(gap))?;
            archived.extend(&rows[env * LEN..][..LEN]);
            Some((env, distance(gap?, LEN))).filter(|&(_, distance)| distance >= least)
        };
        std::iter::from_fn(farthest).collect()
    }

    #[test]
    fn the_choice_does_not_depend_on_the_guesses() {
        for seed in 0..50 {
            let mut rng = Rng::new(seed, 0);
            // Few values, so that there are ties, and distances of exactly the least.
            let mut rows =
                |count| Vec::from_iter((0..count * LEN).map(|_| rng.below(6) as u8 * 51));
            let (archived, rows) = (rows(9), rows(100));
            let expected = by_brute_force(&rows, archived.clone(), 0.2);
            assert!(expected.len() > 5);

            for guesses in [nearest(&rows, &archived, LEN), vec![0; 100], vec![u32::MAX; 100]] {
                let (env_features, mut archived) =
                    (EnvFeatures { rows: rows.clone(), guesses }, archived.clone());
                let mut queue = Queue::new(&env_features, &archived, LEN, 0.2);
                let next = || {
                    queue
                        .pop_farthest(&archived)
                        .inspect(|&(env, _)| archived.extend(queue.row(env)))
                };
                assert_eq!(Vec::from_iter(std::iter::from_fn(next)), expected);
            }
        }
    }
}
