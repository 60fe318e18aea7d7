//! Both executors against the single-instruction cases of SingleStepTests/sm83.
//!
//! `SWARMBOY_SM83_CASES` names a gzipped file with one case on each line, in that project's JSON.

use std::fs::File;
use std::io::{BufRead, BufReader};

use serde::Deserialize;
use swarmboy_machine::fast::{Instruction, Outcome, Port, RegisterFile};
use swarmboy_machine::precise::{Bus, Processor};
use swarmboy_machine::{Cpu, Flags, Interrupts, Registers, Time};

const CASES: usize = 50_000;
const HALT: u8 = 0x76;
const STOP: u8 = 0x10;

#[derive(Deserialize)]
struct Case {
    name: String,
    initial: Side,
    r#final: Side,
    cycles: Vec<(Option<u16>, Option<u8>, String)>,
}

#[derive(Deserialize)]
struct Side {
    a: u8,
    b: u8,
    c: u8,
    d: u8,
    e: u8,
    f: u8,
    h: u8,
    l: u8,
    sp: u16,
    pc: u16,
    ime: u8,
    #[serde(default)]
    ei: u8,
    ram: Vec<(u16, u8)>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Cycle {
    Read(u16, u8),
    Write(u16, u8),
    Idle,
}

impl Case {
    fn cpu(&self) -> Cpu {
        Cpu { regs: self.initial.registers(), ime: self.initial.ime == 1, ..Cpu::default() }
    }

    fn memory(&self) -> Flat {
        let mut bytes = vec![0; 0x1_0000];
        self.initial.ram.iter().for_each(|&(address, value)| bytes[usize::from(address)] = value);
        Flat { bytes, cycles: Vec::new(), timed: Vec::new() }
    }

    /// The cycles, unless the instruction is one whose listed cycles are not hardware's.
    fn trace(&self) -> Option<Vec<Cycle>> {
        let cycles = self.cycles.iter().map(|(address, data, kind)| match &**kind {
            "r-m" => Cycle::Read(address.unwrap(), data.unwrap()),
            "-wm" => Cycle::Write(address.unwrap(), data.unwrap()),
            _ => Cycle::Idle,
        });
        Some(cycles.collect::<Vec<_>>())
            .filter(|cycles| !matches!(cycles[0], Cycle::Read(_, HALT | STOP)))
    }

    fn check_end(&self, cpu: Cpu, memory: &Flat) {
        let end = &self.r#final;
        assert_eq!(
            (cpu.regs, cpu.ime, cpu.ei_delay),
            (end.registers(), end.ime == 1, end.ei == 1),
            "{}",
            self.name
        );
        let mut expected = vec![0; 0x1_0000];
        end.ram.iter().for_each(|&(address, value)| expected[usize::from(address)] = value);
        assert!(memory.bytes == expected, "{}: memory differs", self.name);
    }
}

impl Side {
    fn registers(&self) -> Registers {
        let Self { a, b, c, d, e, f, h, l, sp, pc, .. } = *self;
        Registers { a, b, c, d, e, f: Flags::from_bits_retain(f), h, l, sp, pc }
    }
}

/// 64 KiB of RAM that records its accesses.
struct Flat {
    bytes: Vec<u8>,
    /// The precise executor's cycles.
    cycles: Vec<Cycle>,
    /// The fast executor's accesses of one byte, with their instants.
    timed: Vec<(Time, Cycle)>,
}

impl Bus for Flat {
    fn read(&mut self, address: u16) -> u8 {
        let value = self.bytes[usize::from(address)];
        self.cycles.push(Cycle::Read(address, value));
        value
    }

    fn write(&mut self, address: u16, value: u8) {
        self.bytes[usize::from(address)] = value;
        self.cycles.push(Cycle::Write(address, value));
    }

    fn idle(&mut self) {
        self.cycles.push(Cycle::Idle);
    }

    fn pending(&mut self) -> Interrupts {
        Interrupts::empty()
    }

    fn acknowledge(&mut self, _: Interrupts) {}

    fn stop(&mut self) {}
}

impl Port for Flat {
    fn is_ram(&self, _: u32) -> bool {
        true
    }

    fn load(&mut self, address: u32, wide: bool, at: Time) -> u32 {
        let [low, high] =
            [address, address + 1].map(|address| self.bytes[address as usize % 0x1_0000]);
        if !wide {
            self.timed.push((at, Cycle::Read(address as u16, low)));
        }
        u16::from_le_bytes([low, high]).into()
    }

    fn store(&mut self, address: u32, value: u32, wide: bool, at: Time) {
        self.bytes[address as usize] = value as u8;
        match wide {
            true => self.bytes[(address as usize + 1) % 0x1_0000] = (value >> 8) as u8,
            false => self.timed.push((at, Cycle::Write(address as u16, value as u8))),
        }
    }
}

fn for_each_case(check: impl Fn(&Case)) {
    let path = std::env::var_os("SWARMBOY_SM83_CASES")
        .expect("SWARMBOY_SM83_CASES must name the file of cases");
    let lines = BufReader::new(flate2::read::GzDecoder::new(File::open(path).unwrap())).lines();
    let count = lines
        .map(|line| check(&serde_json::from_str(&line.unwrap()).unwrap()))
        .fold(0, |count, ()| count + 1);
    assert!(count >= CASES, "only {count} cases");
    println!("{count} cases passed");
}

#[test]
#[ignore = "needs the SM83 cases: set SWARMBOY_SM83_CASES"]
fn precise_executor_matches_every_bus_cycle() {
    for_each_case(|case| {
        let mut processor = Processor { cpu: case.cpu(), bus: case.memory() };
        processor.run_instruction();
        case.check_end(processor.cpu, &processor.bus);
        if let Some(trace) = case.trace() {
            assert_eq!(processor.bus.cycles, trace, "{}", case.name);
        }
    });
}

#[test]
#[ignore = "needs the SM83 cases: set SWARMBOY_SM83_CASES"]
fn fast_executor_matches_with_its_accesses_on_time() {
    for_each_case(|case| {
        let (mut cpu, mut memory, mut now) = (case.cpu(), case.memory(), Time(0));
        let rom =
            [0, 1, 2].map(|offset| memory.bytes[usize::from(cpu.regs.pc.wrapping_add(offset))]);
        let mut regs = RegisterFile::from(cpu.regs);
        match Instruction::new(rom).execute(&mut regs, &mut now, &mut memory) {
            Outcome::Done => {}
            Outcome::Then(slow_path) => slow_path.apply(&mut regs, &mut cpu, false),
            Outcome::Refused => panic!("{} was refused", case.name),
        }
        case.check_end(Cpu { regs: regs.into(), ..cpu }, &memory);
        if let Some(trace) = case.trace() {
            assert_eq!(now.0 as usize, 4 * trace.len(), "{}", case.name);
            for (at, access) in memory.timed {
                assert_eq!(trace[at.0 as usize / 4], access, "{}", case.name);
            }
        }
    });
}
