//! A game's RAM as one row of bytes, and the search of it by hand for a variable.

use swarmboy::{Address, Addresses, Model, Swarm, Variable};

use crate::Result;

const CARTRIDGE_BANK: usize = 0x2000;

/// The memories in which a game keeps its variables: work RAM, high RAM and the cartridge's RAM, with
/// all their banks.
#[derive(Clone, Debug)]
pub struct Ram {
    /// The first address and the length of each stretch of consecutive addresses.
    stretches: Vec<(Address, usize)>,
}

impl Ram {
    /// Returns the memories that a swarm's envs have.
    pub fn of(swarm: &Swarm) -> Self {
        let mut stretches = match swarm.model() {
            Model::Dmg => vec![(0xC000.into(), 0x2000)],
            _ => {
                let banks = (1..8).map(|bank| (Address::banked(bank, 0xD000), 0x1000));
                [(0xC000.into(), 0x1000)].into_iter().chain(banks).collect()
            }
        };
        stretches.push((0xFF80.into(), 0x7F));
        let bytes = swarm.cartridge().ram_bytes();
        for (first, bank) in (0..bytes).step_by(CARTRIDGE_BANK).zip(0..) {
            stretches.push((Address::banked(bank, 0xA000), CARTRIDGE_BANK.min(bytes - first)));
        }
        Self { stretches }
    }

    /// Returns the number of bytes in a row.
    pub fn bytes(&self) -> usize {
        self.stretches.iter().map(|&(_, len)| len).sum()
    }

    /// Returns a row for each env.
    pub fn read(&self, swarm: &mut Swarm) -> Result<Vec<u8>> {
        let add = |all: Addresses, &(first, len)| all.range(first, len);
        Ok(swarm.gather(&self.stretches.iter().fold(Addresses::new(), add))?)
    }

    /// Returns a variable of the same type as `form` that begins at an offset of a row, or `None` if
    /// its bytes would not have consecutive addresses.
    pub fn variable(&self, form: Variable, mut offset: usize) -> Option<Variable> {
        for &(first, len) in &self.stretches {
            if offset < len {
                let address = first.address() + offset as u16;
                let address =
                    first.bank().map_or(address.into(), |bank| Address::banked(bank, address));
                return (offset + form.form().bytes as usize <= len).then(|| form.at(address));
            }
            offset -= len;
        }
        None
    }
}

/// What a person knows of a value now, alone or against the last time that they looked.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Clue {
    /// Nothing is known yet. This takes the first look.
    Unknown,
    EqualTo(i64),
    Changed,
    Unchanged,
    Rose,
    Fell,
}

/// A search by hand for a variable. It keeps the RAM of every look, so the type that is searched for
/// can be changed, and a clue taken back, at any time.
#[derive(Clone, Debug, Default)]
pub struct Narrowing {
    /// Each clue, with the row of RAM at the time.
    pub looks: Vec<(Clue, Vec<u8>)>,
}

impl Narrowing {
    /// Returns each variable of `form`'s type that fits all the clues. If `form` is one bit, every bit
    /// of each byte is tried.
    pub fn matches(&self, ram: &Ram, form: Variable) -> Vec<Variable> {
        let is_bit = form.bit(form.form().bit) == form;
        let forms =
            if is_bit { Vec::from_iter((0..8).map(|bit| form.bit(bit))) } else { vec![form] };
        let all = (0..ram.bytes()).flat_map(|offset| forms.iter().map(move |&form| (offset, form)));
        let fitting = all.filter(|&(offset, form)| self.fits(offset, form));
        fitting.filter_map(|(offset, form)| ram.variable(form, offset)).collect()
    }

    fn fits(&self, offset: usize, form: Variable) -> bool {
        let mut last = None;
        self.looks.iter().all(|(clue, row)| {
            let now = form.decode(&row[offset..]);
            match (*clue, last.replace(now)) {
                (Clue::EqualTo(value), _) => now == value,
                (Clue::Unknown, _) | (_, None) => true,
                (Clue::Changed, Some(before)) => now != before,
                (Clue::Unchanged, Some(before)) => now == before,
                (Clue::Rose, Some(before)) => now > before,
                (Clue::Fell, Some(before)) => now < before,
            }
        })
    }
}
