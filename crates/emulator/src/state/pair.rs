//! The state of a linked pair. It is the first machine's state with the second's sections added, under
//! their tags in lower case.

use swarmboy_machine::{StoredSection, Tag, stored_sections};

use super::{HEADER_BYTES, State};
use crate::Sha256;

/// The tag of the section with the SHA-256 of the second machine's ROM.
const ROM: Tag = *b"rom ";

impl State {
    /// Returns the state of the pair whose machines have these two, which this release has written.
    pub(crate) fn join([first, second]: [Self; 2]) -> Self {
        let mut bytes = [&first.bytes[..HEADER_BYTES], first.body()].concat();
        let rom = StoredSection { tag: ROM, version: 1, bytes: &second.field::<32>(16) };
        for section in stored_sections(second.body()).flatten().chain([rom]) {
            put(&mut bytes, section.tag.map(|letter| letter.to_ascii_lowercase()), section);
        }
        Self::sealed(bytes)
    }

    /// Returns whether the state holds both machines of a linked pair.
    pub fn is_pair(&self) -> bool {
        self.sections().any(|(tag, bytes)| tag == ROM && bytes.len() == size_of::<Sha256>())
    }

    /// Returns the state of the first machine of a pair for `side` 0, and of the second for 1. Any other
    /// state is returned as it is.
    #[doc(hidden)]
    pub fn half(&self, side: usize) -> Self {
        if !self.is_pair() || stored_sections(self.body()).any(|section| section.is_err()) {
            return self.clone();
        }
        let mut bytes = self.bytes[..HEADER_BYTES].to_vec();
        for section in stored_sections(self.body()).flatten() {
            match section.tag {
                tag if usize::from(tag[0].is_ascii_lowercase()) != side => {}
                ROM if section.bytes.len() == size_of::<Sha256>() => {
                    bytes[16..HEADER_BYTES].copy_from_slice(section.bytes)
                }
                tag => put(&mut bytes, tag.map(|letter| letter.to_ascii_uppercase()), section),
            }
        }
        Self::sealed(bytes)
    }
}

fn put(file: &mut Vec<u8>, tag: Tag, StoredSection { version, bytes, .. }: StoredSection) {
    file.extend([tag, version.to_le_bytes(), (bytes.len() as u32).to_le_bytes()].as_flattened());
    file.extend(bytes);
}
