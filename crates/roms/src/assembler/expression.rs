//! Evaluates expressions, and checks that their values fit where they go.

use super::operand::is_reserved;
use super::symbols::{Symbol, Symbols};
use super::token::Token;
use crate::error::Mistake;
use std::ops::RangeInclusive;

/// Bounds the recursion, so that no source can overflow the stack.
const MAX_DEPTH: usize = 64;

/// The binary operators, from the lowest precedence to the highest.
const PRECEDENCE: [&[&str]; 4] = [&["+", "-"], &["&", "|", "^"], &["<<", ">>"], &["*", "/", "%"]];

/// The value of an expression in the assembler. It is unknown during the first pass if the
/// expression uses a name that is defined further down.
#[derive(Clone, Copy)]
pub struct Value(Option<i64>);

impl Value {
    /// Returns the value of an assembler expression, or 0 while the value is unknown.
    pub fn get(self) -> i64 {
        self.0.unwrap_or(0)
    }

    /// Returns whether the value of an assembler expression is known and passes `test`.
    pub fn is(self, test: impl FnOnce(i64) -> bool) -> bool {
        self.0.is_some_and(test)
    }

    pub fn map(self, change: impl FnOnce(i64) -> i64) -> Self {
        Self(self.0.map(change))
    }

    /// Returns the value of an assembler expression (0 while it is unknown), or fails if it is
    /// known and outside `range`. `purpose` says what the value is for, in the error.
    pub fn within(self, range: RangeInclusive<i64>, purpose: &str) -> Result<i64, Mistake> {
        if self.is(|value| !range.contains(&value)) {
            return Err(Mistake::new(
                format!("{} is out of range for {purpose}", self.get()),
                format!("use a value from {} to {}", range.start(), range.end()),
            ));
        }
        Ok(self.get())
    }

    pub fn byte(self) -> Result<u8, Mistake> {
        Ok(self.within(-0x80..=0xFF, "a byte")? as u8)
    }

    /// Returns the value of an assembler expression as the two bytes of a word, low byte first.
    /// Fails if the value does not fit in 16 bits.
    pub fn word(self) -> Result<[u8; 2], Mistake> {
        Ok((self.within(-0x8000..=0xFFFF, "a word")? as u16).to_le_bytes())
    }
}

/// The context in which the assembler evaluates an expression: the symbols that its names refer to,
/// and the address that `@` stands for.
pub struct Context<'a> {
    symbols: &'a Symbols,
    here: usize,
}

impl<'a> Context<'a> {
    pub fn new(symbols: &'a Symbols, here: usize) -> Self {
        Self { symbols, here }
    }

    pub fn evaluate(&self, tokens: &[Token]) -> Result<Value, Mistake> {
        self.parse(tokens, true)
    }

    /// Evaluates an assembly expression that the cartridge's layout depends on. Such an expression
    /// may not use a symbol that is defined further down.
    pub fn evaluate_now(&self, tokens: &[Token]) -> Result<Value, Mistake> {
        self.parse(tokens, false)
    }

    fn parse(&self, tokens: &[Token], may_refer_ahead: bool) -> Result<Value, Mistake> {
        let mut parser = Parser { context: self, tokens, may_refer_ahead };
        let value = parser.binary(0, 0)?;
        match parser.tokens.first() {
            None => Ok(value),
            Some(extra) => Err(Mistake::new(
                format!("{extra} cannot follow a value"),
                "put a comma or an operator between values, and `;` before a comment",
            )),
        }
    }
}

struct Parser<'a> {
    context: &'a Context<'a>,
    tokens: &'a [Token],
    may_refer_ahead: bool,
}

impl Parser<'_> {
    fn binary(&mut self, level: usize, depth: usize) -> Result<Value, Mistake> {
        let Some(operators) = PRECEDENCE.get(level) else {
            return self.term(depth);
        };
        let mut left = self.binary(level + 1, depth)?;
        while let Some(operator) = operators.iter().find(|operator| self.eat(operator)) {
            let right = self.binary(level + 1, depth)?;
            let known = left.0.zip(right.0);
            left = Value(known.map(|(l, r)| apply(l, operator, r)).transpose()?);
        }
        Ok(left)
    }

    fn term(&mut self, depth: usize) -> Result<Value, Mistake> {
        if depth > MAX_DEPTH {
            return Err(Mistake::new(
                format!("the expression nests more than {MAX_DEPTH} deep"),
                "name a part of it with `equ`",
            ));
        }
        let depth = depth + 1;
        match self.tokens.split_off_first() {
            Some(Token::Number(number)) => Ok(Value(Some(*number))),
            Some(Token::Punct("@")) => Ok(Value(Some(self.context.here as i64))),
            Some(Token::Punct("+")) => self.term(depth),
            Some(Token::Punct("-")) => Ok(self.term(depth)?.map(i64::wrapping_neg)),
            Some(Token::Punct("~")) => Ok(self.term(depth)?.map(|value| !value)),
            Some(Token::Punct("(")) => self.enclosed(depth),
            Some(Token::Name(name)) if self.eat("(") => self.function(name, depth),
            Some(Token::Name(name)) => Ok(Value(self.symbol(name)?.map(|symbol| symbol.value))),
            Some(Token::Text(text)) if text.len() == 1 => {
                Ok(Value(text.bytes().next().map(i64::from)))
            }
            Some(other) => Err(Mistake::new(
                format!("expected a value, and found {other}"),
                "write a number or a name here",
            )),
            None => Err(Mistake::new(
                "a value is missing",
                "add it, or remove the comma or operator before it",
            )),
        }
    }

    /// Parses what follows an opening parenthesis, up to and including the closing one.
    fn enclosed(&mut self, depth: usize) -> Result<Value, Mistake> {
        let value = self.binary(0, depth)?;
        if !self.eat(")") {
            return Err(Mistake::new("a `(` is never closed", "add the `)`"));
        }
        Ok(value)
    }

    fn function(&mut self, name: &str, depth: usize) -> Result<Value, Mistake> {
        match (name, self.tokens) {
            ("high", _) => Ok(self.enclosed(depth)?.map(|value| value >> 8 & 0xFF)),
            ("low", _) => Ok(self.enclosed(depth)?.map(|value| value & 0xFF)),
            ("bank", [Token::Name(label), Token::Punct(")"), rest @ ..]) => {
                self.tokens = rest;
                Ok(Value(self.symbol(label)?.map(|symbol| symbol.bank as i64)))
            }
            _ => Err(Mistake::new(
                format!("`{name}` cannot be called like this"),
                "use `high(value)`, `low(value)` or `bank(label)`",
            )),
        }
    }

    fn symbol(&self, name: &str) -> Result<Option<Symbol>, Mistake> {
        if is_reserved(name) {
            return Err(Mistake::new(
                format!("`{name}` cannot be part of an expression"),
                "write a register or condition alone, and a memory operand as in `[hl]`",
            ));
        }
        match self.context.symbols.find(name)? {
            None if !self.may_refer_ahead => Err(Mistake::new(
                format!("`{name}` is not defined yet, and this line needs its value"),
                "define it above this line",
            )),
            symbol => Ok(symbol),
        }
    }

    fn eat(&mut self, punct: &str) -> bool {
        let found = matches!(self.tokens.first(), Some(Token::Punct(next)) if *next == punct);
        if found {
            self.tokens = &self.tokens[1..];
        }
        found
    }
}

fn apply(left: i64, operator: &str, right: i64) -> Result<i64, Mistake> {
    let shift = u32::try_from(right).ok().filter(|&shift| shift < 63);
    let result = match operator {
        "+" => left.checked_add(right),
        "-" => left.checked_sub(right),
        "*" => left.checked_mul(right),
        "/" => left.checked_div_euclid(right),
        "%" => left.checked_rem_euclid(right),
        "<<" => shift.and_then(|shift| left.checked_mul(1 << shift)),
        ">>" => shift.map(|shift| left >> shift),
        "&" => Some(left & right),
        "|" => Some(left | right),
        _ => Some(left ^ right),
    };
    result.ok_or_else(|| {
        Mistake::new(
            format!("{left} {operator} {right} has no value"),
            "do not divide by zero, shift by a negative amount or exceed 64 bits",
        )
    })
}
