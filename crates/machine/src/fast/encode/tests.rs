//! A bundle's control word does what its instructions do one by one.

extern crate std;

use std::vec::Vec;

use fastrand::Rng;

use super::encode;
use crate::fast::bundle::Bundle;
use crate::fast::table::{OPS, PREFIX};
use crate::fast::word::{Effects, Word};
use crate::fast::{Host, Instruction, Port, RegisterFile};
use crate::time::Time;

/// Memory in which every address is RAM. It repeats, so that different pointers often meet.
#[derive(Clone, Copy, Debug, PartialEq)]
struct Ram([u8; 32]);

impl Port for Ram {
    fn is_ram(&self, _: u32) -> bool {
        true
    }

    fn load(&mut self, address: u32, _: bool, _: Time) -> u32 {
        u16::from_le_bytes([0, 1].map(|index| self.0[(address + index) as usize % 32])).into()
    }

    fn store(&mut self, address: u32, value: u32, wide: bool, _: Time) {
        for index in 0..=u32::from(wide) {
            self.0[(address + index) as usize % 32] = (value >> (8 * index)) as u8;
        }
    }
}

fn run_word(word: Word, regs: RegisterFile, mut ram: Ram) -> (RegisterFile, Time, Ram) {
    let (at, effects) = (regs.locate::<Host>(word), word.effects());
    let wide = effects.contains(Effects::WIDE);
    let loaded = match effects.contains(Effects::LOAD) {
        true => ram.load(at.address, wide, Time(0)) & if wide { 0xFFFF } else { 0xFF },
        false => at.moved,
    };
    let done = regs.complete::<Host>(word, at, loaded);
    if done.effects.contains(Effects::STORE) {
        ram.store(at.address, done.value, wide, Time(0));
    }
    (done.regs, Time(word.clocks() - done.clocks_saved), ram)
}

/// Returns a random byte, which is often one at which a carry or a flag changes.
fn byte(rng: &mut Rng) -> u8 {
    if rng.bool() {
        rng.u8(..)
    } else {
        [0, 1, 2, 0x0F, 0x10, 0x7F, 0x80, 0xFE, 0xFF][rng.usize(..9)]
    }
}

/// Returns the bytes of a random instruction, which is often one that moves a pointer.
fn instruction(rng: &mut Rng) -> [u8; 3] {
    let common = [0x21, 0x22, 0x23, 0x2A, 0x2B, 0x13, 0x33, 0xC5, 0xE1, 0xE8, 0xF8, PREFIX];
    let opcode = if rng.u8(..3) == 0 { common[rng.usize(..common.len())] } else { rng.u8(..) };
    [opcode, if opcode == PREFIX { rng.u8(..) } else { byte(rng) }, byte(rng)]
}

#[test]
fn every_legal_opcode_has_a_word() {
    let instructions = OPS.iter().map(|op| Instruction::of(op, [0, 0x12, 0x34]));
    let words = instructions.filter_map(|instruction| encode(&Bundle::new().then(instruction)?));
    assert_eq!(words.count(), 500);
}

#[test]
fn a_word_does_what_its_instructions_do() {
    let (mut rng, mut checked_by_length) = (Rng::with_seed(1), [0; 9]);
    for _ in 0..400_000 {
        let mut word = || u32::from_le_bytes([(); 4].map(|()| byte(&mut rng)));
        let (low, high, sp, pc) = (word(), word() & 0xF0FF_FFFF, word() >> 16, word() >> 16);
        let start = RegisterFile { low, high, sp, pc };
        let ram = Ram([(); 32].map(|()| byte(&mut rng)));
        let (mut expected, mut bundle, mut code) =
            ((start, Time(0), ram), Bundle::new(), Vec::new());
        while code.len() < 8
            && let instruction = Instruction::new(*code.push_mut(instruction(&mut rng)))
            && let Some(longer) = bundle.then(instruction)
        {
            instruction.execute(&mut expected.0, &mut expected.1, &mut expected.2);
            bundle = longer;
            if let Some(word) = encode(&bundle) {
                assert_eq!(run_word(word, start, ram), expected, "{code:02X?} from {start:X?}");
                checked_by_length[code.len()] += 1;
            }
        }
    }
    assert!(checked_by_length[1..].iter().all(|&count| count > 20), "{checked_by_length:?}");
}
