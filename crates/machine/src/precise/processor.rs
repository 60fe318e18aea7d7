//! The SM83, one machine cycle at a time.

use super::alu;
use crate::cpu::{Cpu, Flags, Mode};
use crate::devices::interrupts::Interrupts;

/// The bus that the processor is wired to. Each call of `read`, `write` or `idle` is one machine
/// cycle.
pub trait Bus {
    /// Spends a machine cycle reading the byte at `address`.
    fn read(&mut self, address: u16) -> u8;
    /// Spends a machine cycle reading a byte of an instruction at `address`.
    fn fetch(&mut self, address: u16) -> u8 {
        self.read(address)
    }
    /// Spends a machine cycle writing `value` to `address`.
    fn write(&mut self, address: u16, value: u8);
    /// Spends a machine cycle with no access.
    fn idle(&mut self);
    /// Spends a machine cycle with no access, in which a pair of registers is stepped. Its value
    /// `address` is on the bus meanwhile.
    fn idle_at(&mut self, _address: u16) {
        self.idle();
    }
    /// Returns the interrupts that are both requested and enabled as the next cycle starts.
    fn pending(&mut self) -> Interrupts;
    /// Clears an interrupt's request, in the middle of the cycle that has just passed.
    fn acknowledge(&mut self, interrupt: Interrupts);
    /// Tells the devices of a STOP.
    fn stop(&mut self);
}

/// A processor that runs one machine cycle at a time, on a [`Bus`].
pub struct Processor<B> {
    /// The processor's state.
    pub cpu: Cpu,
    /// The bus that the processor reads and writes.
    pub bus: B,
}

// Pairs, numbered as in opcodes. PUSH and POP have AF in the place of SP.
const BC: u8 = 0;
const DE: u8 = 1;
const HL: u8 = 2;
const SP: u8 = 3;

impl<B: Bus> Processor<B> {
    /// Calls the pending interrupt's handler, in five machine cycles (Pan Docs, "Interrupt
    /// handling"). The interrupt is chosen between the two writes of the push, so a first write
    /// that lands on IE can change it or cancel it (Mooneye's `ie_push`).
    pub fn dispatch_interrupt(&mut self) {
        // After the HALT bug, the discarded fetch does not advance PC, so undoing it goes too far,
        // and the handler returns to the HALT (Pan Docs, "`halt` bug").
        let repeats_halt = core::mem::take(&mut self.cpu.mode) == Mode::HaltBug;
        let [low, high] = self.cpu.regs.pc.wrapping_sub(repeats_halt.into()).to_le_bytes();
        (0..2).for_each(|_| self.bus.idle());
        self.bus.idle_at(self.cpu.regs.sp);
        self.push_byte(high);
        let interrupt = self.bus.pending().first();
        self.push_byte(low);
        self.bus.acknowledge(interrupt);
        self.cpu.regs.pc = interrupt.vector();
    }

    /// Fetches and runs one instruction.
    pub fn run_instruction(&mut self) {
        let start = self.cpu.regs.pc;
        let opcode = self.fetch();
        if core::mem::take(&mut self.cpu.mode) == Mode::HaltBug {
            self.cpu.regs.pc = start;
        }
        let (y, z) = (opcode >> 3 & 7, opcode & 7);
        match opcode {
            0x76 => self.cpu.mode = Mode::after_halt(!self.bus.pending().is_empty()),
            0xD3 | 0xDB | 0xDD | 0xE3 | 0xE4 | 0xEB | 0xEC | 0xED | 0xF4 | 0xFC | 0xFD => {
                (self.cpu.mode, self.cpu.regs.pc) = (Mode::Locked, start);
            }
            0x00..0x40 => self.first_quarter(y, z),
            0x40..0x80 => {
                let value = self.operand(z);
                self.set_operand(y, value);
            }
            0x80..0xC0 => {
                let value = self.operand(z);
                self.accumulate(y, value);
            }
            0xC0.. => self.last_quarter(y, z),
        }
    }

    /// Runs an opcode from 00 to 3F, given its bits 3 to 5 as `y` and 0 to 2 as `z`.
    fn first_quarter(&mut self, y: u8, z: u8) {
        let (pair, odd, f) = (y / 2, y % 2 == 1, self.cpu.regs.f);
        match (z, y) {
            (0, 0) => {} // NOP
            (0, 1) => {
                // LD (nn), SP
                let (address, [low, high]) = (self.fetch_word(), self.cpu.regs.sp.to_le_bytes());
                self.bus.write(address, low);
                self.bus.write(address.wrapping_add(1), high);
            }
            (0, 2) => {
                // STOP
                self.bus.stop();
                self.cpu.mode = Mode::Stopped;
            }
            (0, _) => {
                // JR e and JR cc, e
                let offset = self.fetch() as i8;
                if y == 3 || self.holds(y) {
                    self.jump(self.cpu.regs.pc.wrapping_add_signed(offset.into()));
                }
            }
            (1, _) if odd => {
                // ADD HL, rr
                let (sum, flags) = alu::add_pair(self.pair(HL), self.pair(pair), f);
                self.set_pair(HL, sum);
                self.cpu.regs.f = flags;
                self.bus.idle();
            }
            (1, _) => {
                // LD rr, nn
                let value = self.fetch_word();
                self.set_pair(pair, value);
            }
            (2, _) => {
                // LD between A and (BC), (DE), (HL+) or (HL-)
                let address = self.pair(pair.min(HL));
                if pair >= HL {
                    self.set_pair(HL, address.wrapping_add_signed(if pair == HL { 1 } else { -1 }));
                }
                self.move_a(address, odd);
            }
            (3, _) => {
                // INC rr and DEC rr
                self.bus.idle_at(self.pair(pair));
                self.set_pair(pair, self.pair(pair).wrapping_add_signed(if odd { -1 } else { 1 }));
            }
            (4, _) => self.modify(y, alu::increment),
            (5, _) => self.modify(y, alu::decrement),
            (6, _) => {
                // LD r, n
                let value = self.fetch();
                self.set_operand(y, value);
            }
            _ => {
                let a = self.cpu.regs.a;
                (self.cpu.regs.a, self.cpu.regs.f) = match y {
                    ..4 => {
                        // RLCA, RRCA, RLA and RRA
                        let (result, flags) = alu::shift(y, a, f);
                        (result, flags - Flags::Z)
                    }
                    4 => alu::decimal_adjust(a, f),
                    5 => (!a, f | Flags::N | Flags::H), // CPL
                    6 => (a, f & Flags::Z | Flags::C),  // SCF
                    _ => (a, f & (Flags::Z | Flags::C) ^ Flags::C), // CCF
                };
            }
        }
    }

    /// Runs a legal opcode from C0 up, given its bits 3 to 5 as `y` and 0 to 2 as `z`.
    fn last_quarter(&mut self, y: u8, z: u8) {
        let pair = y / 2;
        match (z, y) {
            (0, ..4) => {
                // RET cc
                self.bus.idle();
                if self.holds(y) {
                    self.ret();
                }
            }
            (0, 4 | 6) => {
                // LDH
                let address = 0xFF00 | u16::from(self.fetch());
                self.move_a(address, y == 6);
            }
            (0, _) => {
                // ADD SP, e and LD HL, SP+e
                let offset = self.fetch();
                let (sum, flags) = alu::offset_stack(self.cpu.regs.sp, offset);
                self.set_pair(if y == 5 { SP } else { HL }, sum);
                self.cpu.regs.f = flags;
                self.bus.idle();
                if y == 5 {
                    self.bus.idle();
                }
            }
            (1, 1) => self.ret(),
            (1, 3) => {
                // RETI
                self.ret();
                self.cpu.ime = true;
            }
            (1, 5) => self.cpu.regs.pc = self.pair(HL), // JP HL
            (1, 7) => {
                // LD SP, HL
                self.cpu.regs.sp = self.pair(HL);
                self.bus.idle();
            }
            (1, 6) => {
                // POP AF
                let [f, a] = self.pop().to_le_bytes();
                (self.cpu.regs.a, self.cpu.regs.f) = (a, Flags::from_bits_truncate(f));
            }
            (1, _) => {
                // POP rr
                let value = self.pop();
                self.set_pair(pair, value);
            }
            (2, 4 | 6) => self.move_a(0xFF00 | u16::from(self.cpu.regs.c), y == 6),
            (2, 5 | 7) => {
                // LD between A and (nn)
                let address = self.fetch_word();
                self.move_a(address, y == 7);
            }
            (2, _) | (3, 0) => {
                // JP cc, nn and JP nn
                let target = self.fetch_word();
                if z == 3 || self.holds(y) {
                    self.jump(target);
                }
            }
            (3, 1) => self.prefixed(),
            (3, 6) => self.cpu.ime = false,     // DI
            (3, _) => self.cpu.ei_delay = true, // EI
            (4, _) | (5, 1) => {
                // CALL cc, nn and CALL nn
                let target = self.fetch_word();
                if z == 5 || self.holds(y) {
                    self.call(target);
                }
            }
            (5, 6) => self.push(u16::from_le_bytes([self.cpu.regs.f.bits(), self.cpu.regs.a])),
            (5, _) => self.push(self.pair(pair)),
            (6, _) => {
                let value = self.fetch();
                self.accumulate(y, value);
            }
            _ => self.call(8 * u16::from(y)), // RST
        }
    }

    /// Fetches and runs the opcode after CB: a shift, BIT, RES or SET.
    fn prefixed(&mut self) {
        let opcode = self.fetch();
        let (y, z) = (opcode >> 3 & 7, opcode & 7);
        match opcode >> 6 {
            0 => self.modify(z, |value, f| alu::shift(y, value, f)),
            1 => {
                let value = self.operand(z);
                self.cpu.regs.f = alu::test_bit(y, value, self.cpu.regs.f);
            }
            2 => self.modify(z, |value, f| (value & !(1 << y), f)),
            _ => self.modify(z, |value, f| (value | 1 << y, f)),
        }
    }

    fn accumulate(&mut self, operation: u8, value: u8) {
        let regs = &mut self.cpu.regs;
        (regs.a, regs.f) = alu::accumulate(operation, regs.a, value, regs.f);
    }

    fn modify(&mut self, index: u8, operation: impl FnOnce(u8, Flags) -> (u8, Flags)) {
        let value = self.operand(index);
        let (result, flags) = operation(value, self.cpu.regs.f);
        self.cpu.regs.f = flags;
        self.set_operand(index, result);
    }

    /// Loads A from `address`, or stores it there.
    fn move_a(&mut self, address: u16, load: bool) {
        if load {
            self.cpu.regs.a = self.bus.read(address);
        } else {
            self.bus.write(address, self.cpu.regs.a);
        }
    }

    /// Returns whether a condition holds. Its low two bits choose NZ, Z, NC or C.
    fn holds(&self, condition: u8) -> bool {
        let flag = if condition & 2 == 0 { Flags::Z } else { Flags::C };
        self.cpu.regs.f.contains(flag) == (condition & 1 == 1)
    }

    fn jump(&mut self, target: u16) {
        self.cpu.regs.pc = target;
        self.bus.idle();
    }

    fn call(&mut self, target: u16) {
        self.push(self.cpu.regs.pc);
        self.cpu.regs.pc = target;
    }

    fn ret(&mut self) {
        let target = self.pop();
        self.jump(target);
    }

    fn push(&mut self, value: u16) {
        let [low, high] = value.to_le_bytes();
        self.bus.idle_at(self.cpu.regs.sp);
        self.push_byte(high);
        self.push_byte(low);
    }

    fn push_byte(&mut self, value: u8) {
        self.cpu.regs.sp = self.cpu.regs.sp.wrapping_sub(1);
        self.bus.write(self.cpu.regs.sp, value);
    }

    fn pop(&mut self) -> u16 {
        let sp = self.cpu.regs.sp;
        self.cpu.regs.sp = sp.wrapping_add(2);
        u16::from_le_bytes([self.bus.read(sp), self.bus.read(sp.wrapping_add(1))])
    }

    fn fetch(&mut self) -> u8 {
        let pc = self.cpu.regs.pc;
        self.cpu.regs.pc = pc.wrapping_add(1);
        self.bus.fetch(pc)
    }

    fn fetch_word(&mut self) -> u16 {
        u16::from_le_bytes([self.fetch(), self.fetch()])
    }

    /// Returns the register that an opcode numbers `index`: B, C, D, E, H, L, none for (HL), or A.
    fn register(&mut self, index: u8) -> Option<&mut u8> {
        let regs = &mut self.cpu.regs;
        Some(match index {
            0 => &mut regs.b,
            1 => &mut regs.c,
            2 => &mut regs.d,
            3 => &mut regs.e,
            4 => &mut regs.h,
            5 => &mut regs.l,
            6 => return None,
            _ => &mut regs.a,
        })
    }

    fn operand(&mut self, index: u8) -> u8 {
        match self.register(index) {
            Some(register) => *register,
            None => self.bus.read(self.pair(HL)),
        }
    }

    fn set_operand(&mut self, index: u8, value: u8) {
        match self.register(index) {
            Some(register) => *register = value,
            None => self.bus.write(self.pair(HL), value),
        }
    }

    fn pair(&self, index: u8) -> u16 {
        let regs = &self.cpu.regs;
        match index {
            BC => u16::from_be_bytes([regs.b, regs.c]),
            DE => u16::from_be_bytes([regs.d, regs.e]),
            HL => u16::from_be_bytes([regs.h, regs.l]),
            _ => regs.sp,
        }
    }

    fn set_pair(&mut self, index: u8, value: u16) {
        let regs = &mut self.cpu.regs;
        match index {
            BC => [regs.b, regs.c] = value.to_be_bytes(),
            DE => [regs.d, regs.e] = value.to_be_bytes(),
            HL => [regs.h, regs.l] = value.to_be_bytes(),
            _ => regs.sp = value,
        }
    }
}
