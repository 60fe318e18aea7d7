//! The operands of an instruction.

use super::expression::{Context, Value};
use super::token::Token;
use crate::error::Mistake;

const KEYWORDS: [&str; 15] =
    ["a", "b", "c", "d", "e", "h", "l", "af", "bc", "de", "hl", "sp", "nz", "z", "nc"];

/// Whether this is a register or a condition, and so cannot be a symbol.
pub fn is_reserved(name: &str) -> bool {
    KEYWORDS.contains(&name)
}

#[derive(Clone, Copy)]
pub enum Operand {
    /// A register, a condition or memory that a register points to, in its usual spelling:
    /// `a`, `nz`, `[hl+]`.
    Fixed(&'static str),
    /// `$1234`
    Immediate(Value),
    /// `[$1234]`
    Memory(Value),
    /// `sp+1`
    StackOffset(Value),
}

impl Operand {
    pub fn parse(tokens: &[Token], context: &Context) -> Result<Self, Mistake> {
        use Token::{Name, Sign};
        if let [Name(name)] = tokens
            && let Some(keyword) = KEYWORDS.iter().find(|keyword| *keyword == name)
        {
            return Ok(Self::Fixed(keyword));
        }
        match tokens {
            [Sign("["), inner @ .., Sign("]")] => match pointer(inner) {
                Some(spelling) => Ok(Self::Fixed(spelling)),
                None => context.evaluate(inner).map(Self::Memory),
            },
            [Sign("["), ..] => Err(Mistake::new(
                "the operand opens with `[` and does not end with `]`",
                "write a memory operand as in `[hl]` or `[name + 1]`",
            )),
            [sp, Sign("+" | "-"), ..] if sp.is_name("sp") => {
                context.evaluate(&tokens[1..]).map(Self::StackOffset)
            }
            _ => context.evaluate(tokens).map(Self::Immediate),
        }
    }

    /// The operand's place in a table of spellings, which is its field in an opcode.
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

/// The usual spelling of these tokens in brackets, if they name a register.
fn pointer(tokens: &[Token]) -> Option<&'static str> {
    use Token::{Name, Number, Sign};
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
        [hl, Sign("+")] if hl.is_name("hl") => Some("[hl+]"),
        [hl, Sign("-")] if hl.is_name("hl") => Some("[hl-]"),
        [Number(0xFF00), Sign("+"), c] if c.is_name("c") => Some("[c]"),
        _ => None,
    }
}
