//! The labels and constants of a source.

use super::operand::is_reserved;
use crate::error::Mistake;
use std::collections::HashMap;

#[derive(Clone, Copy)]
pub struct Symbol {
    pub value: i64,
    /// The ROM bank that the symbol is in if it is a label in ROM, and 0 for any other symbol.
    pub bank: usize,
    /// The source line that defines the symbol; `None` for a predefined hardware name.
    line: Option<usize>,
}

#[derive(Default)]
pub struct Symbols {
    table: HashMap<String, Symbol>,
    /// The last global label, to which local labels belong.
    scope: String,
    /// Whether the first pass has ended, so that a missing name will never be defined.
    complete: bool,
}

impl Symbols {
    /// Marks every symbol defined so far as predefined by the assembler.
    pub fn mark_predefined(&mut self) {
        for symbol in self.table.values_mut() {
            symbol.line = None;
        }
    }

    pub fn mark_complete(&mut self) {
        self.complete = true;
    }

    pub fn leave_scope(&mut self) {
        self.scope.clear();
    }

    pub fn define_label(
        &mut self,
        name: &str,
        address: usize,
        bank: usize,
        line: usize,
    ) -> Result<(), Mistake> {
        if !name.contains('.') {
            name.clone_into(&mut self.scope);
        }
        self.define(name, address as i64, bank, line)
    }

    pub fn define_constant(&mut self, name: &str, value: i64, line: usize) -> Result<(), Mistake> {
        self.define(name, value, 0, line)
    }

    fn define(&mut self, name: &str, value: i64, bank: usize, line: usize) -> Result<(), Mistake> {
        if self.complete {
            return Ok(());
        }
        let name = self.qualify(name);
        let cause = match self.table.get(&name).map(|old| (old.line, old.value)) {
            Some((Some(line), _)) => format!("`{name}` is already defined on line {line}"),
            // Sources written for other assemblers define the hardware names themselves.
            Some((None, old)) if old != value => format!("`{name}` is predefined as ${old:X}"),
            _ if is_reserved(&name) => format!("`{name}` names a register or a condition"),
            _ => {
                let line = Some(line);
                self.table.insert(name, Symbol { value, bank, line });
                return Ok(());
            }
        };
        let remedy = "choose another name; letter case does not tell names apart";
        Err(Mistake::new(cause, remedy))
    }

    /// Returns the label or constant called `name`, or `None` if the assembly source may yet define
    /// it further down. After the assembler's first pass, an undefined name is an error.
    pub fn find(&self, name: &str) -> Result<Option<Symbol>, Mistake> {
        let name = self.qualify(name);
        match self.table.get(&name) {
            None if self.complete => Err(Mistake::new(
                format!("`{name}` is not defined"),
                "check its spelling, or define it as a label or with `equ`",
            )),
            symbol => Ok(symbol.copied()),
        }
    }

    /// Returns a symbol's full name: `.local` becomes `global.local`.
    fn qualify(&self, name: &str) -> String {
        let scope = if name.starts_with('.') { &self.scope } else { "" };
        format!("{scope}{name}")
    }

    /// Returns the symbols whose values fit in 16 bits, by name.
    pub fn into_words(self) -> HashMap<String, u16> {
        self.table
            .into_iter()
            .filter_map(|(name, symbol)| Some((name, symbol.value.try_into().ok()?)))
            .collect()
    }
}
