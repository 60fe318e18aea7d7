//! Button presses at given frames, to get past a game's menus.

use std::collections::BTreeMap;
use std::fmt;
use std::ops::Range;
use std::str::FromStr;

use crate::{Buttons, Error, Result, Step};

/// A list of button presses, each written `frame:button:frames-held`.
///
/// Entries are separated by white space or commas, and may overlap. A button is one name or several
/// joined by `+`. [`Swarm::play`](crate::Swarm::play) runs a script.
///
/// ```
/// use swarmboy::{Buttons, Script};
///
/// let script: Script = "300:start:8 304:a:8".parse()?;
/// assert_eq!(script.buttons_at(299), Buttons::NONE);
/// assert_eq!(script.buttons_at(307), Buttons::START | Buttons::A);
/// assert_eq!(script.frames(), 312);
/// # Ok::<(), swarmboy::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Script {
    presses: Vec<(Range<u32>, Buttons)>,
    /// The buttons that are down from each frame at which a press begins or ends.
    changes: BTreeMap<u32, Buttons>,
}

impl Script {
    fn new(presses: Vec<(Range<u32>, Buttons)>) -> Self {
        let mut edges = Vec::from_iter(presses.iter().flat_map(|(frames, buttons)| {
            [(frames.start, *buttons, 1), (frames.end, *buttons, -1)]
        }));
        edges.sort_by_key(|&(frame, ..)| frame);
        // Presses may overlap, so a button is down for as long as any of them holds it.
        let (mut holders, mut changes) = ([0_i64; 8], BTreeMap::new());
        for (frame, buttons, change) in edges {
            let mut down = 0;
            for (bit, holders) in holders.iter_mut().enumerate() {
                *holders += change * i64::from(buttons.bits() >> bit & 1);
                down |= u8::from(*holders > 0) << bit;
            }
            changes.insert(frame, Buttons::from_bits(down));
        }
        Self { presses, changes }
    }

    /// Returns the script's length in frames, up to its last release of a button.
    pub fn frames(&self) -> u32 {
        self.changes.last_key_value().map_or(0, |(&frame, _)| frame)
    }

    /// Returns the buttons that the script holds down during a frame. The first frame is 0.
    pub fn buttons_at(&self, frame: u32) -> Buttons {
        self.changes.range(..=frame).next_back().map_or(Buttons::NONE, |(_, &buttons)| buttons)
    }

    /// Cuts a range of the script's frames into steps of unchanging buttons. Only the last step
    /// draws.
    pub fn steps(&self, frames: Range<u32>) -> impl Iterator<Item = (Buttons, Step)> {
        Self::steps_of_each(&[self], frames).map(|(buttons, step)| (buttons[0], step))
    }

    /// Like [`Self::steps`], but a step has the buttons of each of several scripts.
    pub(crate) fn steps_of_each<'a>(
        scripts: &[&'a Self],
        frames: Range<u32>,
    ) -> impl Iterator<Item = (Vec<Buttons>, Step)> + use<'a> {
        let (scripts, mut frame) = (scripts.to_vec(), frames.start);
        std::iter::from_fn(move || {
            let start = Some(frame).filter(|&start| start < frames.end)?;
            let changes = scripts
                .iter()
                .filter_map(|script| script.changes.range(start + 1..frames.end).next());
            frame = changes.map(|(&frame, _)| frame).min().unwrap_or(frames.end);
            let buttons = scripts.iter().map(|script| script.buttons_at(start)).collect();
            Some((buttons, Step::frames(frame - start).draw(frame == frames.end)))
        })
    }
}

/// Makes the script that presses what some steps do, one after another.
impl FromIterator<(Buttons, Step)> for Script {
    fn from_iter<I: IntoIterator<Item = (Buttons, Step)>>(steps: I) -> Self {
        let (mut frame, mut presses) = (0_u32, Vec::new());
        for (buttons, step) in steps {
            let held = frame..frame.saturating_add(step.held_frames());
            if buttons != Buttons::NONE && !held.is_empty() {
                presses.push((held, buttons));
            }
            frame = frame.saturating_add(step.frames);
        }
        Self::new(presses)
    }
}

impl fmt::Display for Script {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let entries = self
            .presses
            .iter()
            .map(|(frames, buttons)| format!("{}:{buttons}:{}", frames.start, frames.len()));
        f.write_str(&entries.collect::<Vec<_>>().join(" "))
    }
}

impl FromStr for Script {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let entries = text.split(|c: char| c.is_whitespace() || matches!(c, ',' | '\u{FEFF}'));
        let presses = entries.filter(|entry| !entry.is_empty()).map(|entry| {
            parse_press(entry).map_err(|problem| Error::Script { entry: entry.into(), problem })
        });
        presses.collect::<Result<_>>().map(Self::new)
    }
}

fn parse_press(entry: &str) -> Result<(Range<u32>, Buttons), String> {
    let [frame, buttons, held] = entry.split(':').collect::<Vec<_>>()[..] else {
        return Err("does not have three parts".into());
    };
    let number = |text: &str| {
        text.parse::<u32>().map_err(|_| format!("has {text:?} where a number of frames belongs"))
    };
    let (frame, held) = (number(frame)?, number(held)?);
    let buttons = buttons.parse().map_err(|error: Error| {
        format!("is wrong: {error} ({})", error.help().unwrap_or_default())
    })?;
    match frame.checked_add(held) {
        _ if held == 0 => Err("holds its button for no frames".into()),
        Some(end) => Ok((frame..end, buttons)),
        None => Err(format!("ends after frame {}", u32::MAX)),
    }
}
