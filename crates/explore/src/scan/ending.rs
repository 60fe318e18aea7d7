//! Ranking the bytes that may say that the game is over.

use std::collections::{BTreeMap, BTreeSet};

use super::survey::{Moment, SAMPLES, Survey, TILES, Write, byte_at};
use super::{Candidate, Role, best_of};
use crate::Result;

/// Such a byte has one value whenever the buttons have stopped steering, and never has it while they
/// steer. Of the many bytes that a last screen sets, the one that causes it is told by writing it.
pub fn rank(survey: &mut Survey) -> Result<Vec<Candidate>> {
    // A starts many games again, so it counts only where the directions do nothing.
    let button = usize::from(!survey.moments.iter().any(|moment| moment.answers[0]));
    let (playing, idle): (Vec<_>, Vec<_>) =
        survey.moments.iter().partition(|moment| moment.answers[button]);
    let has_played =
        |idle: &&Moment| playing.iter().any(|own| own.env == idle.env && own.sample < idle.sample);
    let over = Vec::from_iter(idle.into_iter().filter(has_played));
    let Some(&&Moment { env, sample, .. }) = playing.first() else { return Ok(Vec::new()) };

    let found = survey.changing().filter_map(|offset| {
        let (column, mut counts) = (survey.column(offset), BTreeMap::new());
        let at = |moment: &&Moment| column[moment.env * SAMPLES + moment.sample];
        over.iter().for_each(|moment| *counts.entry(at(moment)).or_insert(0) += 1);
        let others =
            counts.into_iter().filter(|&(value, _)| value != column[env * SAMPLES + sample]);
        let (value, hits) = others.max_by_key(|&(_, count)| count)?;
        let false_alarms = playing.iter().filter(|moment| at(moment) == value).count();
        let factors = [
            hits as f64 / (over.len() as f64 + 4.0),
            (hits as f64 / (hits + false_alarms) as f64).powi(4),
            1.0 / (1.0 + BTreeSet::from_iter(&column).len() as f64 / 16.0),
        ];
        Some((factors.into_iter().product(), (offset, value, hits, false_alarms)))
    });
    let (found, over, playing) =
        (best_of(found.collect(), survey.envs.max(64)), over.len(), playing.len());
    let sample = sample.min(SAMPLES - 2);
    let writes = found.iter().map(|&(_, (offset, value, ..))| Write { env, sample, offset, value });
    let effects = survey.try_writes(&Vec::from_iter(writes))?;
    let candidates = found.into_iter().zip(effects).map(|((weight, (offset, value, hits, false_alarms)), effect)| {
        let (factor, words) = match effect.tiles.iter().max() {
            Some(&tiles) if tiles > TILES / 10 => (1.0, "changed much of the screen"),
            Some(1..) => (0.7, "changed a little of the screen"),
            _ => (0.4, "did not show"),
        };
        let evidence = format!(
            "It was {value} at {hits} of {over} moments when the buttons no longer steered, and at {false_alarms} of {playing} when they did. Writing {value} to it {words}."
        );
        let (variable, ends_at) = (byte_at(&survey.ram, offset), Some(value.into()));
        Candidate { role: Role::GameOver, name: Role::GameOver.name(), variable, ends_at, weight: weight * factor, evidence }
    });
    Ok(candidates.collect())
}
