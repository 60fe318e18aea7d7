//! The operands of an instruction.

use super::expression::{Context, Value};
use super::token::Token;
use crate::error::Mistake;

const KEYWORDS: [&str; 15] =
    ["a", "b", "c", "d", "e", "h", "l", "af", "bc", "de", "hl", "sp", "nz", "z", "nc"];

/// Returns whether `name` is a register or a condition, and so cannot be a symbol.
pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.contains(&name)
}

#[derive(Clone, Copy)]
pub enum Operand {
    /// A register, a condition or memory that a register points to, in its usual spelling:
    /// `a`, `nz`, `[hl+]`.
    Fixed(&'static str),
    /// A value, as in `$1234`.
    Immediate(Value),
    /// The memory at an address, as in `[$1234]`.
    Memory(Value),
    /// The stack pointer plus an offset, as in `sp+1`.
    StackOffset(Value),
}

impl Operand {
    pub fn parse(tokens: &[Token], context: &Context) -> Result<Self, Mistake> {
        use Token::{Name, Punct};
        if let [Name(name)] = tokens
            && let Some(keyword) = KEYWORDS.iter().find(|keyword| *keyword == name)
        {
            return Ok(Self::Fixed(keyword));
        }
        match tokens {
            [Punct("["), inner @ .., Punct("]")] => match pointer(inner) {
                Some(spelling) => Ok(Self::Fixed(spelling)),
                None => context.evaluate(inner).map(Self::Memory),
            },
            [Punct("["), ..] => Err(Mistake::new(
                "the operand opens with `[` and does not end with `]`",
                "write a memory operand as in `[hl]` or `[name + 1]`",
            )),
            [sp, Punct("+" | "-"), ..] if sp.is_name("sp") => {
                context.evaluate(&tokens[1..]).map(Self::StackOffset)
            }
            _ => context.evaluate(tokens).map(Self::Immediate),
        }
    }

    /// Returns the index of this assembly operand in `table`, a list of spellings such as register
    /// names, or `None` if it is not there. The index is the number that encodes the operand in an
    /// opcode.
    pub fn index_in(self, table: &[&str]) -> Option<u8> {
        match self {
            Self::Fixed(spelling) => index_of(spelling, table),
            _ => None,
        }
    }
}

pub fn index_of(name: &str, table: &[&str]) -> Option<u8> {
    let index = table.iter().position(|entry| *entry == name)?;
    Some(index as u8)
}

/// Returns the usual spelling of a memory operand, such as `[hl+]`, if the tokens between its
/// brackets name a register.
fn pointer(tokens: &[Token]) -> Option<&'static str> {
    use Token::{Name, Number, Punct};
    match tokens {
        [Name(name)] => match name.as_str() {
            "bc" => Some("[bc]"),
            "de" => Some("[de]"),
            "hl" => Some("[hl]"),
            "hli" => Some("[hl+]"),
            "hld" => Some("[hl-]"),
            "c" => Some("[c]"),
            _ => None,
        },
        [hl, Punct("+")] if hl.is_name("hl") => Some("[hl+]"),
        [hl, Punct("-")] if hl.is_name("hl") => Some("[hl-]"),
        [Number(0xFF00), Punct("+"), c] if c.is_name("c") => Some("[c]"),
        _ => None,
    }
}
