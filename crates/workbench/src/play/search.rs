//! The search of RAM by hand, as the page shows it.

use serde_json::{Value, json};
use swarmboy::Variable;
use swarmboy_explore::ram::{Clue, Narrowing, Ram};

use super::player::Player;
use super::variables::{Labels, reading, table_of};
use crate::{Error, Result};

const MOST_CLUES: usize = 200;
/// How many of the matches are shown.
const SHOWN: usize = 40;

pub struct Search {
    narrowing: Narrowing,
    /// A variable of the type that is searched for.
    form: Variable,
    matches: Vec<Variable>,
    /// If nothing of that type fits the clues, the usual types of which something does, and how many.
    other_forms: Vec<(Variable, usize)>,
}

/// A change to a search.
pub enum Move {
    Add(Clue),
    Undo,
    Restart,
    SetForm(Variable),
}

impl Search {
    pub fn new() -> Self {
        let (narrowing, matches, other_forms) = Default::default();
        Self { narrowing, form: Variable::from(0xC000), matches, other_forms }
    }

    pub fn apply(&mut self, change: Move, player: &mut Player) -> Result {
        let (ram, looks) =
            (player.with_swarm(|swarm| Ok(Ram::of(swarm)))?, &mut self.narrowing.looks);
        match change {
            Move::Add(_) if looks.len() == MOST_CLUES => {
                return Err(Error::refused(
                    "a search can have at most 200 clues",
                    "begin a new one",
                ));
            }
            Move::Add(clue) => looks.push((clue, player.with_swarm(|swarm| Ok(ram.read(swarm)))??)),
            Move::Undo => _ = looks.pop(),
            Move::Restart => looks.clear(),
            Move::SetForm(form) => self.form = form,
        }
        self.matches = self.narrowing.matches(&ram, self.form);
        let others = usual_forms().filter(|_| self.matches.is_empty());
        let others = others.map(|form| (form, self.narrowing.matches(&ram, form).len()));
        self.other_forms = others.filter(|&(_, count)| count > 0).collect();
        Ok(())
    }

    /// Returns the page's `Search`.
    pub fn view(&self, player: &mut Player, labels: &Labels) -> Result<Value> {
        let shown = &self.matches[..self.matches.len().min(SHOWN)];
        let values = shown.iter().zip(player.values(shown)?);
        let shown = values.map(|(&variable, value)| reading(variable, value, labels));
        let clues = self.narrowing.looks.iter().map(|(clue, _)| match clue {
            Clue::Unknown => "first look".into(),
            Clue::EqualTo(value) => format!("= {value}"),
            other => format!("{other:?}").to_lowercase(),
        });
        let other = |&(form, count)| json!({ "form": table_of(form), "count": count });
        Ok(json!({
            "form": table_of(self.form),
            "clues": Vec::from_iter(clues),
            "count": self.matches.len(),
            "shown": Vec::from_iter(shown),
            "other_forms": Vec::from_iter(self.other_forms.iter().map(other)),
        }))
    }
}

/// Returns a variable of each type in which games usually keep a number.
fn usual_forms() -> impl Iterator<Item = Variable> {
    let byte = Variable::from(0xC000);
    let kinds = [(byte, 3), (byte.signed(), 1), (byte.bcd(), 3), (byte.digits(), 5)];
    kinds.into_iter().flat_map(|(kind, most_bytes)| {
        let wider = (2..=most_bytes)
            .flat_map(move |bytes| [kind, kind.big_endian()].map(|form| form.bytes(bytes)));
        [kind].into_iter().chain(wider)
    })
}
