//! The variables of an integration, which its `data.json` lists.

use std::collections::BTreeMap;

use serde::Deserialize;
use swarmboy::{Address, Model, Names, Variable};

use super::{Notes, Others};
use crate::Setting;

/// The words of an expression, and the reward term that is no variable's.
const RESERVED: &[&str] = &[
    "and",
    "or",
    "not",
    "min",
    "max",
    "abs",
    "byte",
    "previous",
    "delta",
    "gain",
    "first_visit",
    "hits",
    STEP,
];
/// The memories that stable-retro can read.
const MEMORIES: [std::ops::Range<u64>; 5] =
    [0x8000..0xA000, 0xA000..0xC000, 0xC000..0xE000, 0xFE00..0xFEA0, 0xFF80..0x1_0000];
pub const STEP: &str = "each_step";

#[derive(Deserialize)]
pub struct Data {
    info: BTreeMap<String, Entry>,
    #[serde(flatten)]
    others: Others,
}

#[derive(Deserialize)]
struct Entry {
    address: u64,
    /// The order of the bytes, their meaning and their number, such as `>d3`.
    r#type: String,
    mask: Option<u64>,
    #[serde(flatten)]
    others: Others,
}

/// Each converted variable under its name in stable-retro, with its name in the game file and its mask.
pub struct Variables(BTreeMap<String, (String, Variable, Option<u64>)>);

impl Variables {
    pub fn new(data: Data, model: Model, notes: &mut Notes) -> Self {
        let mut all = Self(BTreeMap::new());
        notes.unknown("data.json", &data.others);
        for (original, entry) in data.info {
            notes.unknown(&format!("the variable {original:?}"), &entry.others);
            match entry.variable(model) {
                Ok(variable) => {
                    let name = all.free_name(&original);
                    if name != original {
                        notes.0.push(format!("the variable {original:?} is called {name}"));
                    }
                    if entry.mask.is_some() {
                        notes.0.push(format!(
                            "the mask of {name} applies in the reward and the end, but not in info"
                        ));
                    }
                    all.0.insert(original, (name, variable, entry.mask));
                }
                Err(why) => notes.left_out(format_args!("the variable {original:?}"), why),
            }
        }
        all
    }

    /// Returns the name of a variable in the game file, and the expression for its value.
    pub fn get(&self, original: &str) -> Result<(&str, String), String> {
        let (name, _, mask) =
            self.0.get(original).ok_or_else(|| format!("there is no variable {original:?}"))?;
        Ok((name, mask.map_or_else(|| name.clone(), |mask| format!("({name} & {})", mask as i64))))
    }

    pub fn settings(&self) -> impl Iterator<Item = (&str, Setting)> {
        self.0.values().map(|(name, variable, _)| (&**name, Setting::of_variable(*variable)))
    }

    /// Returns a name like `original` that an expression can use, and that means nothing else.
    fn free_name(&self, original: &str) -> String {
        let mut name = original.replace(|letter: char| !letter.is_ascii_alphanumeric(), "_");
        if !name.starts_with(|first: char| first.is_ascii_alphabetic()) {
            name.insert(0, 'v');
        }
        while [RESERVED, Setting::KEYS].iter().any(|words| words.contains(&&*name))
            || Names::new().get(&name).is_some()
            || self.0.values().any(|(taken, ..)| *taken == name)
        {
            name.push('_');
        }
        name
    }
}

impl Entry {
    fn variable(&self, model: Model) -> Result<Variable, String> {
        let unknown = || format!("a game file has no type like {:?}", self.r#type);
        let &[order @ (b'<' | b'>' | b'=' | b'|'), kind, width @ b'1'..=b'8'] =
            self.r#type.as_bytes()
        else {
            return Err(unknown());
        };
        let last = self.address.saturating_add((width - b'1').into());
        if !MEMORIES.iter().any(|memory| memory.contains(&self.address) && memory.contains(&last)) {
            return Err(format!(
                "its bytes from {:#X} do not lie in one kind of RAM",
                self.address
            ));
        }
        // Gambatte shows the first bank of each memory.
        let first = match (self.address as u16, model) {
            (first @ 0xA000..0xC000, _) | (first @ ..0xA000, Model::Cgb) => {
                Address::banked(0, first)
            }
            (first @ 0xD000..0xE000, Model::Cgb) => Address::banked(1, first),
            (first, _) => first.into(),
        };
        let variable = Variable::from(first).bytes((width - b'0').into());
        let variable = if order == b'>' { variable.big_endian() } else { variable };
        match kind {
            b'u' => Ok(variable),
            b'i' => Ok(variable.signed()),
            b'd' => Ok(variable.bcd()),
            b'n' => Ok(variable.digits()),
            _ => Err(unknown()),
        }
    }
}
