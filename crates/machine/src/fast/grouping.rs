//! Which envs to put in one warp.
//!
//! A warp runs as long as its busiest lane, and lanes that take the same rare branch at the same
//! time share its cost. An env's last step, its PC and its next buttons are what is known of both.
//!
//! A warp that is full of busy envs takes several times as long as one that has a few, and a launch
//! waits for its slowest warp. So the order has spare places, which are left empty beside the busy envs.

use bytemuck::{Pod, Zeroable};

/// How many levels of effort there are. Each is an eighth of a doubling.
const LEVELS: usize = 128;
/// The bits of a float that are finer than a level.
const BELOW_EIGHTHS: u32 = f32::MANTISSA_DIGITS - 4;
/// The effort of the last level, as the upper bits of a float. Those are close to its logarithm.
const LEAST_EFFORT: u32 = 64_f32.to_bits() >> BELOW_EIGHTHS;
/// How many bits the hash of a PC has.
const PC_BITS: u32 = 4;
/// How many classes of buttons there are. Modulo this number, no button and each single button are
/// all different.
const BUTTON_CLASSES: usize = 29;
const GROUPS_PER_LEVEL: usize = BUTTON_CLASSES << PC_BITS;
/// An env's *load* is its effort divided by the batch's effort for each lane that runs at once. It takes
/// (load / this)² places, rounded down. Places for envs that are only a little busy would make more warps
/// than fit at once, which costs more than it gains.
const LOAD_OF_ONE_PLACE: f32 = 1.5;
/// The most places that an env takes. More would only add warps.
const MOST_PLACES: u32 = 8;

/// How many groups [`group`] sorts envs into.
pub const GROUPS: usize = LEVELS * GROUPS_PER_LEVEL;
/// What an empty place of the order holds.
pub const NO_ENV: u32 = u32::MAX;

/// Returns the number of the group by which an env is sorted into a warp, given the
/// [effort](super::Work::effort) of its last launch, its PC and its next buttons. The busiest envs get
/// the lowest numbers, so that a launch ends with its shortest warps.
#[inline(always)]
pub fn group(effort: u32, pc: u16, buttons: u8) -> u16 {
    const { assert!(GROUPS <= 1 << u16::BITS) };
    let eighths = ((effort as f32).to_bits() >> BELOW_EIGHTHS).saturating_sub(LEAST_EFFORT);
    let level = (LEVELS - 1).saturating_sub(eighths as usize);
    // This is Fibonacci hashing, which parts addresses that are close together.
    let code = usize::from(pc.wrapping_mul(0x9E37) >> (u16::BITS - PC_BITS));
    (level * GROUPS_PER_LEVEL + code * BUTTON_CLASSES + usize::from(buttons) % BUTTON_CLASSES)
        as u16
}

/// Returns the least effort of the envs of a level.
#[inline(always)]
fn effort_of(level: usize) -> f32 {
    f32::from_bits((LEAST_EFFORT + (LEVELS - 1 - level) as u32) << BELOW_EIGHTHS)
}

/// How many envs each group has, and each level.
#[repr(C)]
pub struct GroupCounts([u32; Self::WORDS]);

/// The places of the order that the envs of a group take.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct GroupPlaces {
    /// The first place that no env has been given yet.
    pub first: u32,
    /// How many places each env takes. All but its first stay empty.
    pub each: u32,
}

impl GroupCounts {
    /// How many counts there are.
    pub const WORDS: usize = GROUPS + LEVELS;

    /// Returns the indices of the counts to which each env of a group adds one.
    #[inline(always)]
    pub fn indices(group: u16) -> [usize; 2] {
        [group.into(), GROUPS + usize::from(group) / GROUPS_PER_LEVEL]
    }

    /// Returns the places of a group, or `None` if it has no envs or does not exist.
    ///
    /// The GPU runs `resident` of the envs at once. The busiest levels get the `spare` places first, and
    /// together they never take more than there are.
    #[inline(always)]
    pub fn places(&self, group: usize, resident: u32, mut spare: u32) -> Option<GroupPlaces> {
        let (groups, levels) = self.0.split_at(GROUPS);
        groups.get(group).filter(|&&count| count > 0)?;
        let levels = levels.iter().enumerate().map(|(level, &count)| (effort_of(level), count));
        let total: f32 = levels.clone().map(|(effort, count)| effort * count as f32).sum();
        let (scale, level) =
            (resident as f32 / (LOAD_OF_ONE_PLACE * total), group / GROUPS_PER_LEVEL);
        let (mut first, mut each, mut next) = (0, MOST_PLACES, 0);
        for (effort, count) in levels.take(level + 1) {
            let wanted = ((effort * scale * effort * scale) as u32).max(1);
            each = each.min(wanted).min(1 + spare / count.max(1));
            spare -= count * (each - 1);
            (first, next) = (next, next + count * each);
        }
        let earlier: u32 = groups.get(level * GROUPS_PER_LEVEL..group)?.iter().sum();
        Some(GroupPlaces { first: first + earlier * each, each })
    }
}

#[cfg(test)]
mod tests {
    use super::{GROUPS, GroupCounts, GroupPlaces, group};

    fn count(groups: &[(u16, u32)]) -> GroupCounts {
        let mut counts = GroupCounts([0; _]);
        for &(group, envs) in groups {
            GroupCounts::indices(group).into_iter().for_each(|index| counts.0[index] += envs);
        }
        counts
    }

    #[test]
    fn groups_are_in_range_with_the_busiest_first() {
        assert_eq!(group(u32::MAX, 0, 0), 0);
        let last = (0..=u16::MAX).map(|pc| group(0, pc, 28)).max();
        assert_eq!(last, Some((GROUPS - 1) as u16));
        assert!(group(50_000, 0x150, 0xFF) < group(40_000, 0, 0));
        assert_eq!(group(50_000, 0x150, 4), group(51_000, 0x150, 4));
        assert_ne!(group(50_000, 0x150, 4), group(50_000, 0x151, 4));
    }

    #[test]
    fn only_envs_that_would_hold_up_the_launch_get_spare_places() {
        // The mean effort is 1.2 times that of the light envs, and the others have 32 and 4 times as much.
        let groups = [(1 << 19, 200), (1 << 16, 1000), (1 << 14, 44_800)]
            .map(|(effort, envs)| (group(effort, 0x150, 1), envs));
        let counts = count(&groups);
        let places = |resident, spare| {
            groups
                .map(|(group, _)| counts.places(group.into(), resident, spare).unwrap())
                .map(|places| (places.first, places.each))
        };
        assert_eq!(places(46_000, 9000), [(0, 8), (1600, 4), (5600, 1)]);
        assert_eq!(places(46_000, 2500), [(0, 8), (1600, 2), (3600, 1)]);
        assert_eq!(places(46_000, 1399), [(0, 7), (1400, 1), (2400, 1)]);
        assert_eq!(places(46_000, 0), [(0, 1), (200, 1), (1200, 1)]);
        // A GPU that runs a quarter of the envs at once has other work to do meanwhile.
        assert_eq!(places(11_500, 9000), [(0, 8), (1600, 1), (2600, 1)]);
    }

    #[test]
    fn the_groups_follow_each_other_and_fit_in_the_order() {
        let mut rng = fastrand::Rng::with_seed(0);
        let mut number = || rng.u32(..1 << 20) >> rng.u32(..20);
        let mut with_empty_places = 0;
        for _ in 0..50 {
            // A few efforts, so that most levels have several groups.
            let efforts: [_; 8] = core::array::from_fn(|_| number());
            let groups: [_; 40] = core::array::from_fn(|index| {
                (group(efforts[index % 8], number() as u16, number() as u8), number())
            });
            let envs: u32 = groups.iter().map(|&(_, envs)| envs).sum();
            let (counts, spare, mut end) = (count(&groups), envs / 8, 0);
            for group in 0..=GROUPS {
                if let Some(GroupPlaces { first, each }) = counts.places(group, envs, spare) {
                    assert!(first == end && each > 0);
                    end += counts.0[group] * each;
                }
            }
            assert!((envs..=envs + spare).contains(&end));
            with_empty_places += u32::from(end > envs);
        }
        assert!(with_empty_places >= 10, "{with_empty_places}");
    }
}
