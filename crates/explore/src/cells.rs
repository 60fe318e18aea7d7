//! Cells, which divide a game's states by the values of some of its variables.

use swarmboy::{Addresses, Swarm, Variable};

use crate::{Error, Result};

const MOST_VARIABLES: usize = 64;

/// Variables, each with the size of the steps in which it is counted.
#[derive(Clone)]
pub struct Cells(Vec<(Variable, i64)>);

impl Cells {
    /// Parses texts such as `level` and `x//16`. Returns `None` if there are none.
    pub fn new(texts: &[String], variables: &[(String, Variable)]) -> Result<Option<Self>> {
        let refuse = |value, allowed| Error::OutOfRange { key: "cells", value, allowed };
        if texts.len() > MOST_VARIABLES {
            return Err(refuse(format!("{} variables", texts.len()), "at most 64"));
        }
        let known = Vec::from_iter(variables.iter().map(|(name, _)| name.as_str())).join(", ");
        let parse = |text: &String| {
            let (name, size) = text.split_once("//").unwrap_or((text, "1"));
            let variable = variables.iter().find(|(own, _)| own == name.trim());
            let size = size.trim().parse().ok().filter(|&size| size > 0);
            variable.map(|&(_, variable)| variable).zip(size).ok_or_else(|| match &*known {
                "" => refuse(format!("{text:?}"), "a game file that has variables"),
                _ => refuse(
                    format!("{text:?}, since the game's variables are {known}"),
                    "a variable's name, alone or with a size as in x//16",
                ),
            })
        };
        let parts = texts.iter().map(parse).collect::<Result<Vec<_>>>()?;
        Ok((!parts.is_empty()).then_some(Self(parts)))
    }

    /// Returns the number of bytes in one env's cell.
    pub fn len(&self) -> usize {
        self.0.len() * size_of::<i64>()
    }

    /// Returns a text that is the same for two searches only if their cells are.
    pub fn name(&self) -> String {
        Vec::from_iter(self.0.iter().map(|(variable, size)| format!("({variable})//{size}")))
            .join(" ")
    }

    /// Returns each env's cell, as a row of bytes.
    pub fn read(&self, swarm: &mut Swarm) -> Result<Vec<u8>> {
        let list = |variable| Addresses::new().variable(variable);
        let all =
            self.0.iter().fold(Addresses::new(), |all, &(variable, _)| all.variable(variable));
        let lens = Vec::from_iter(self.0.iter().map(|&(variable, _)| list(variable).len()));
        let mut cells = Vec::new();
        for mut row in swarm.gather(&all)?.chunks(all.len()) {
            for (&(variable, size), &len) in self.0.iter().zip(&lens) {
                let bytes = row.split_off(..len).unwrap_or_default();
                cells.extend(variable.decode(bytes).div_euclid(size).to_le_bytes());
            }
        }
        Ok(cells)
    }
}
