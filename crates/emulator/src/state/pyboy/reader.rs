//! Hands out the bytes of a PyBoy state in order.

use crate::StateError;

type Result<T> = std::result::Result<T, StateError>;

pub struct Reader<'a> {
    /// The whole file, which has at least one byte.
    file: &'a [u8],
    offset: usize,
}

impl<'a> Reader<'a> {
    pub fn new(file: &'a [u8]) -> Self {
        Self { file, offset: 0 }
    }

    pub fn version(&self) -> u8 {
        self.file[0]
    }

    pub fn left(&self) -> usize {
        self.file.len() - self.offset
    }

    pub fn damaged(&self, problem: impl Into<String>) -> StateError {
        StateError::DamagedPyBoy { version: self.version(), problem: problem.into() }
    }

    pub fn bytes(&mut self, len: usize) -> Result<&'a [u8]> {
        let bytes = self.file[self.offset..].get(..len);
        let bytes = bytes
            .ok_or_else(|| self.damaged(format!("it ends after {} bytes", self.file.len())))?;
        self.offset += len;
        Ok(bytes)
    }

    /// Skips `len` bytes of a PyBoy state file, if the file's version is `version` or later.
    pub fn skip_from(&mut self, version: u8, len: usize) -> Result<()> {
        self.bytes(if self.version() >= version { len } else { 0 }).map(drop)
    }

    pub fn array<const N: usize>(&mut self) -> Result<[u8; N]> {
        self.bytes(N).map(|bytes| std::array::from_fn(|index| bytes[index]))
    }

    pub fn u8(&mut self) -> Result<u8> {
        self.array().map(u8::from_le_bytes)
    }

    pub fn u16(&mut self) -> Result<u16> {
        self.array().map(u16::from_le_bytes)
    }

    pub fn i64(&mut self) -> Result<i64> {
        self.array().map(i64::from_le_bytes)
    }

    pub fn below(&mut self, limit: u8) -> Result<u8> {
        match self.u8()? {
            value if value < limit => Ok(value),
            value => Err(self.damaged(format!("byte {} cannot be {value}", self.offset - 1))),
        }
    }

    pub fn flag(&mut self) -> Result<bool> {
        Ok(self.below(2)? == 1)
    }
}
