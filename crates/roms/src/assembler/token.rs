//! Splits a line into names, numbers, strings and punctuation.

use crate::error::Mistake;
use std::fmt;

/// The operators and other punctuation. Each comes before its prefixes, so the longest one matches.
const PUNCTUATION: [&str; 19] = [
    "<<", ">>", "::", ":", ",", "[", "]", "(", ")", "+", "-", "*", "/", "%", "&", "|", "^", "~",
    "@",
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Token {
    /// A mnemonic, directive, register or symbol, in lower case.
    Name(String),
    Number(i64),
    /// ASCII text that stood in double quotes.
    Text(String),
    Punct(&'static str),
}

impl Token {
    pub fn is_name(&self, name: &str) -> bool {
        matches!(self, Self::Name(own) if own == name)
    }
}

impl fmt::Display for Token {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Name(name) => write!(f, "`{name}`"),
            Self::Number(number) => write!(f, "the number {number}"),
            Self::Text(text) => write!(f, "the string {text:?}"),
            Self::Punct(punct) => write!(f, "`{punct}`"),
        }
    }
}

/// Splits a line of assembly source into tokens, leaving out its comment.
pub fn split(line: &str) -> Result<Vec<Token>, Mistake> {
    let mut tokens = Vec::new();
    let mut rest = line.trim_start();
    while let Some(first) = rest.chars().next().filter(|&c| c != ';') {
        let (token, after) = next(first, rest)?;
        tokens.push(token);
        rest = after.trim_start();
    }
    Ok(tokens)
}

/// Returns the token at the start of `text`, whose first character is `first`, and the text after
/// it.
fn next(first: char, text: &str) -> Result<(Token, &str), Mistake> {
    let tail = &text[first.len_utf8()..];
    let word = || {
        let in_word = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '.';
        let (word, rest) = text.split_at(text.len() - tail.trim_start_matches(in_word).len());
        (word.to_ascii_lowercase(), rest)
    };
    let numeric = |parse: fn(&str) -> Result<i64, Mistake>| {
        let (word, rest) = word();
        Ok((Token::Number(parse(&word)?), rest))
    };
    match first {
        'a'..='z' | 'A'..='Z' | '_' | '.' => {
            let (name, rest) = word();
            Ok((Token::Name(name), rest))
        }
        '0'..='9' | '$' => numeric(number),
        '%' if tail.starts_with(['0', '1']) => numeric(number),
        '`' => numeric(tile_row),
        '"' => quoted(tail, '"').map(|(text, rest)| (Token::Text(text), rest)),
        '\'' => {
            let (text, rest) = quoted(tail, '\'')?;
            match text.as_bytes() {
                &[byte] => Ok((Token::Number(byte.into()), rest)),
                _ => Err(Mistake::new(
                    format!("'{text}' is not one character"),
                    "put a string in double quotes",
                )),
            }
        }
        _ => PUNCTUATION
            .iter()
            .find_map(|punct| Some((Token::Punct(punct), text.strip_prefix(punct)?)))
            .ok_or_else(|| {
                Mistake::new(
                    format!("unexpected character {first:?}"),
                    "remove it, or put `;` before a comment",
                )
            }),
    }
}

fn number(word: &str) -> Result<i64, Mistake> {
    let (digits, radix) = [("$", 16), ("0x", 16), ("%", 2), ("0b", 2)]
        .into_iter()
        .find_map(|(prefix, radix)| Some((word.strip_prefix(prefix)?, radix)))
        .unwrap_or((word, 10));
    let value = u32::from_str_radix(&digits.replace('_', ""), radix);
    value.map(i64::from).map_err(|_| {
        Mistake::new(
            format!("`{word}` is not a number of up to 32 bits"),
            "write a number as in 42, $2A or %101010",
        )
    })
}

/// Parses a row of eight shades into the word that a tile stores: the shades' low bits in the low
/// byte, and their high bits in the high byte.
fn tile_row(word: &str) -> Result<i64, Mistake> {
    let shades = &word.as_bytes()[1..];
    if shades.len() != 8 || !shades.iter().all(|shade| matches!(shade, b'0'..=b'3')) {
        return Err(Mistake::new(
            format!("{word} is not a row of a tile"),
            "write eight digits from 0 to 3, as in `01233210",
        ));
    }
    let shades = shades.iter().map(|digit| i64::from(digit - b'0'));
    Ok(shades.fold(0, |row, shade| row << 1 | shade & 1 | (shade >> 1) << 8))
}

/// Returns the unescaped text up to the closing `quote`, and the text after that quote.
fn quoted(text: &str, quote: char) -> Result<(String, &str), Mistake> {
    let mut contents = String::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        match c {
            _ if c == quote => return Ok((contents, chars.as_str())),
            '\\' => contents.push(escape(chars.next())?),
            _ if c.is_ascii() => contents.push(c),
            _ => {
                return Err(Mistake::new(
                    format!("{c:?} is not an ASCII character"),
                    "give the byte that you want as a number",
                ));
            }
        }
    }
    Err(Mistake::new("the quotes are never closed", format!("add {quote} on the same line")))
}

fn escape(letter: Option<char>) -> Result<char, Mistake> {
    match letter {
        Some('n') => Ok('\n'),
        Some('r') => Ok('\r'),
        Some('t') => Ok('\t'),
        Some('0') => Ok('\0'),
        Some(c @ ('\\' | '"' | '\'')) => Ok(c),
        _ => Err(Mistake::new("unknown escape after `\\`", r#"use one of \n \r \t \0 \\ \" \'"#)),
    }
}
