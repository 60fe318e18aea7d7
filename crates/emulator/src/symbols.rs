//! The names in a symbol file.

use std::collections::BTreeMap;
use std::fmt;
use std::path::Path;

use crate::expression::nearest;
use crate::{Address, Error, Result, files};

const MAX_BYTES: usize = 64 << 20;

/// The labels of a game, as RGBDS writes them, with `01:4A2F Name` on each line, or as GBDK does in a
/// `.noi` file, with `DEF _name 0x14A2F`.
///
/// Names are case-sensitive, a local label is `Parent.local`, and if a name occurs twice the last
/// one counts. A name that starts with a dot is known both as it is written and after the label before
/// it. A location without a bank is an address in any bank. Comments, the boot ROM's labels and
/// sections other than `[labels]` are ignored.
///
/// ```
/// use swarmboy::{Address, Symbols};
///
/// let text = "; made by rgblink\r\n01:4a2f Battle\r\n01:4A40 Battle.won\r\n";
/// let symbols = Symbols::from_bytes(text)?;
/// assert_eq!(symbols.get("Battle.won")?, Address::banked(1, 0x4A40));
/// # Ok::<(), swarmboy::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Symbols(BTreeMap<String, Address>);

impl Symbols {
    /// Reads the labels from a `.sym` or `.noi` file of up to 64 MiB. Fails if the file cannot be read, has a malformed line
    /// or has no labels.
    pub fn open(path: impl AsRef<Path>) -> Result<Self> {
        let path = path.as_ref();
        Self::from_bytes(files::read(path, MAX_BYTES)?).map_err(|error| error.in_file(path))
    }

    /// Parses the bytes of a `.sym` or `.noi` file: UTF-8, or UTF-16 with a byte order mark, with any line
    /// endings. Fails if a line is malformed or there are no labels.
    pub fn from_bytes(bytes: impl AsRef<[u8]>) -> Result<Self> {
        let text = decode(bytes.as_ref()).replace("\r\n", "\n").replace('\u{FEFF}', "");
        let is_noi = lines(&text).any(
            |(_, words)| matches!(words[..], ["DEF", _, value, ..] if value.starts_with("0x")),
        );
        let symbols = if is_noi { read_noi(&text)? } else { read_sym(&text)? };
        if symbols.is_empty() { Err(invalid("has no labels".into())) } else { Ok(Self(symbols)) }
    }

    /// Returns the address of a label. Fails with [`Error::NoSuchSymbol`], which suggests a similar
    /// name if there is one.
    pub fn get(&self, name: &str) -> Result<Address> {
        self.0.get(name).copied().ok_or_else(|| {
            let nearest = nearest(name, self.0.keys().map(String::as_str)).map(String::from);
            Error::NoSuchSymbol { name: name.into(), nearest }
        })
    }

    /// Returns the address that a user means by `text`: a label with an optional `+` and a decimal or
    /// `0x` offset, or failing that an address in hexadecimal such as `C0A0` or `01:A000`.
    ///
    /// A label wins over a number of the same spelling, and `0x` or `$` always means a number.
    pub fn find(&self, text: &str) -> Result<Address> {
        let text = text.trim();
        let number = |digits: &str, radix| {
            let (digits, radix) =
                match ["0x", "0X", "$"].iter().find_map(|start| digits.strip_prefix(start)) {
                    Some(digits) => (digits, 16),
                    None => (digits, radix),
                };
            u16::from_str_radix(digits, radix).ok().filter(|_| !digits.starts_with('+'))
        };
        let invalid = |problem: &str| Error::Address {
            address: format!("{text:?}"),
            problem: problem.into(),
        };
        let (base, offset) = match text.split_once('+') {
            Some((base, offset)) if !self.contains(text) => {
                let offset = number(offset.trim(), 10)
                    .ok_or_else(|| invalid("has no number after its +"))?;
                (base.trim(), offset)
            }
            _ => (text, 0),
        };
        let numbers = match base.split_once(':') {
            Some((bank, address)) => number(bank, 16)
                .zip(number(address, 16))
                .map(|(bank, address)| Address::banked(bank, address)),
            None => number(base, 16).map(Address::from),
        };
        let first = match numbers {
            Some(address) if !self.contains(base) => address,
            None if !base
                .starts_with(|first: char| first.is_alphabetic() || "_.".contains(first)) =>
            {
                return Err(invalid(
                    "is not a hexadecimal number up to FFFF, or a bank and one such as 01:A000",
                ));
            }
            _ => self.get(base)?,
        };
        let address =
            first.address().checked_add(offset).ok_or_else(|| invalid("lies past FFFF"))?;
        Ok(first.bank().map_or(address.into(), |bank| Address::banked(bank, address)))
    }

    /// Returns whether the symbol file has a label of this name.
    pub fn contains(&self, name: &str) -> bool {
        self.0.contains_key(name)
    }

    /// Returns every label's name and address, sorted by name.
    pub fn iter(&self) -> impl Iterator<Item = (&str, Address)> {
        self.0.iter().map(|(name, &address)| (name.as_str(), address))
    }
}

/// Prints the labels as the lines of a `.sym` file.
impl fmt::Display for Symbols {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.iter().try_for_each(|(name, address)| writeln!(f, "{address} {name}"))
    }
}

fn invalid(problem: String) -> Error {
    Error::Symbols { path: None, problem }
}

fn malformed(number: usize, words: &[&str], form: &str) -> Error {
    let shown: String = words.join(" ").chars().take(60).collect();
    invalid(format!("has {shown:?} on line {number}, which is no {form}"))
}

/// Returns each line's number, and its words before any comment.
fn lines(text: &str) -> impl Iterator<Item = (usize, Vec<&str>)> {
    (1..).zip(text.split(['\n', '\r']).map(|line| {
        let words = line.split(';').next().unwrap_or_default().split(is_blank);
        words.filter(|word| !word.is_empty()).collect()
    }))
}

fn read_sym(text: &str) -> Result<BTreeMap<String, Address>> {
    let (mut symbols, mut parent, mut in_labels) = (BTreeMap::new(), "", true);
    for (number, words) in lines(text) {
        match words[..] {
            [section, ..] if section.starts_with('[') => {
                in_labels = section.eq_ignore_ascii_case("[labels]")
            }
            [location, name, ..] if in_labels => {
                let address = address(location);
                let address =
                    address.ok_or_else(|| malformed(number, &words, "BANK:ADDRESS NAME"))?;
                let joined = name.starts_with('.').then(|| format!("{parent}{name}"));
                if joined.is_none() {
                    parent = name.split('.').next().unwrap_or(name);
                }
                for name in [Some(name.to_owned()), joined, unescaped(name)].into_iter().flatten() {
                    symbols.extend(address.map(|address| (name, address)));
                }
            }
            // The specification keeps lines of one word for later use.
            _ => {}
        }
    }
    Ok(symbols)
}

/// Reads the `DEF` commands of a `.noi` file. The bits of a value from 16 up are its bank.
fn read_noi(text: &str) -> Result<BTreeMap<String, Address>> {
    let definitions = lines(text).filter(|(_, words)| words.first() == Some(&"DEF"));
    let definition = |(number, words): (usize, Vec<&str>)| {
        let value = words.get(2).and_then(|value| hex(value.strip_prefix("0x")?));
        let value = value.ok_or_else(|| malformed(number, &words, "DEF NAME 0xVALUE"))?;
        Ok((words[1].to_owned(), Address::banked((value >> 16) as u16, value as u16)))
    };
    definitions.map(definition).collect()
}

/// Returns a name with the characters that its `\uXXXX` and `\UXXXXXXXX` stand for, if it has any and
/// they are valid.
fn unescaped(name: &str) -> Option<String> {
    let (first, escapes) = name.split_once('\\')?;
    escapes.split('\\').try_fold(first.to_owned(), |mut name, part| {
        let (digits, rest) = match part.split_at_checked(1)? {
            ("u", rest) => rest.split_at_checked(4)?,
            ("U", rest) => rest.split_at_checked(8)?,
            _ => return None,
        };
        name.push(char::from_u32(hex(digits)?).filter(|&own| own >= '\u{A0}' && !is_blank(own))?);
        Some(name + rest)
    })
}

fn hex(digits: &str) -> Option<u32> {
    u32::from_str_radix(digits, 16).ok().filter(|_| !digits.starts_with('+'))
}

/// Returns whether a character is white space or Control-Z, which ends some old tools' text files.
fn is_blank(character: char) -> bool {
    character.is_whitespace() || character == '\x1A'
}

fn decode(bytes: &[u8]) -> String {
    let wide = |unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(bytes.as_chunks().0.iter().copied().map(unit)))
    };
    match bytes {
        [0xFF, 0xFE, ..] => wide(u16::from_le_bytes),
        [0xFE, 0xFF, ..] => wide(u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into_owned(),
    }
}

/// Parses a label's location. Returns `None` if it is malformed, and `Some(None)` if it is no
/// address in the game: a constant above FFFF, a bank that no cartridge has, or the boot ROM.
fn address(location: &str) -> Option<Option<Address>> {
    let word = |digits| u16::try_from(hex(digits)?).ok();
    match location.split_once(':') {
        Some((bank, address)) if bank.eq_ignore_ascii_case("boot") => word(address).map(|_| None),
        Some((bank, address)) => {
            let (bank, address) = (u16::try_from(hex(bank)?), word(address)?);
            Some(bank.ok().map(|bank| Address::banked(bank, address)))
        }
        None => hex(location).map(|_| word(location).map(Address::from)),
    }
}
