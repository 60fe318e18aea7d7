//! The fast executor on a CPU.
//!
//! Each opcode has a handler in which its description is a constant, so that the compiler leaves
//! only what the opcode does. A handler ends by calling the next instruction's, and an optimised
//! build makes that call a jump. Such a *chain* keeps the busiest registers in the CPU's own, and
//! gives each opcode its own jump, which the CPU predicts far better than one that all share.

use core::hint::cold_path;
use core::marker::PhantomData;

use super::executor::{self, Executor, InstructionLoop};
use super::instruction::{Instruction, Outcome, Port};
use super::loops;
use super::op::SlowPath;
use super::registers::RegisterFile;
use super::table::{self, PREFIX};
use super::target::{Host, Target};
use super::transfer::{JR_NZ, Transfer};
use crate::console::{Console, Either};
use crate::course::Course;
use crate::run::Limit;
use crate::screen::{Model, Screen};
use crate::time::{CYCLE, Time};
use crate::watchpoints::{Marks, Trigger, Watchpoints, mark};

/// Emulates the frames that the machine has been set to run, with the fast executor on the calling
/// CPU thread, and stops early if it reaches the number of frames or dots in `limit`. Without a
/// screen, nothing is drawn.
///
/// `diverted` says of each offset in the ROM whether it is among a watchpoint's
/// [diverted offsets](crate::Trigger::diverted_offsets). It is empty if there are no watchpoints.
pub fn run<'b>(
    console: Either,
    limit: Limit,
    watchpoints: &Watchpoints<'b>,
    course: Option<&Course<'b>>,
    diverted: &[bool],
) {
    let instructions = &mut Specialised { diverted };
    match console {
        Either::Dmg(console, screen) => {
            instructions.run(console, screen, limit, watchpoints, course)
        }
        Either::Cgb(console, screen) => {
            instructions.run(console, screen, limit, watchpoints, course)
        }
    }
}

/// The most bytes of code in one chain. It bounds the stack where calls are not made into jumps, as
/// in a debug build.
const CHAIN_BYTES: usize = if cfg!(debug_assertions) { 32 } else { 256 };

/// The instruction loop of a CPU.
struct Specialised<'a> {
    diverted: &'a [bool],
}

impl InstructionLoop for Specialised<'_> {
    #[inline(always)]
    fn run_to_pause<T: Target>(&mut self, executor: &mut Executor<impl Model>, live: bool) {
        while live && (!executor.is_due() || executor.service()) {
            self.run_chain(executor);
        }
    }
}

impl Specialised<'_> {
    #[inline(never)]
    fn run<'a, 'b, M: Model>(
        &mut self,
        console: Console<'a, M>,
        screen: Option<Screen<'a, M>>,
        limit: Limit,
        watchpoints: &Watchpoints<'b>,
        course: Option<&Course<'b>>,
    ) {
        if console.machine.frames_left() > 0 {
            executor::run::<Host, M>(console, screen, self, limit, watchpoints, course);
        }
    }

    /// Runs the instruction at PC, and as many after it as a chain takes.
    #[inline(always)]
    fn run_chain(&self, executor: &mut Executor<impl Model>) {
        let Executor { regs, memory, marks, .. } = &*executor;
        // Three bytes hold any one instruction, and leave too few for another.
        let is_watched = marks.is_some() || !self.diverted.is_empty();
        let in_ram;
        let code = match memory.code_in_rom(regs.pc, if is_watched { 3 } else { CHAIN_BYTES }) {
            [] => {
                in_ram = memory.code_in_ram(regs.pc);
                in_ram.as_slice().as_flattened()
            }
            _ if self.diverted.get(memory.rom_offset(regs.pc) as usize) == Some(&true) => &[],
            in_rom => in_rom,
        };
        match code.first_chunk() {
            Some(&bytes) if !marks.is_some_and(|marks| is_marked(*regs, marks, bytes)) => {
                Handlers::ALL[usize::from(bytes[0])](
                    executor,
                    regs.high,
                    regs.pc,
                    executor.now,
                    code,
                )
            }
            _ => run_precisely(executor),
        }
    }
}

/// Returns whether the instruction at PC, which starts with `bytes`, may hit a watchpoint outside
/// the ROM's code.
#[inline(never)]
fn is_marked(regs: RegisterFile, marks: &Marks, bytes: [u8; 3]) -> bool {
    let (instruction, marks) = (Instruction::new(bytes), Some(marks));
    mark(marks, regs.pc) & Trigger::Run as u8 != 0
        || mark(marks, instruction.address(regs)) & instruction.triggers() != 0
}

/// Runs the instruction at the start of some code, and then the rest of its chain. Its arguments
/// are the executor, the registers that change most and the time, which the executor itself lacks
/// until the chain ends, and the code.
type Handler<M> = fn(&mut Executor<M>, u32, u32, Time, &[u8]);

struct Handlers<M>(PhantomData<M>);

impl<M: Model> Handlers<M> {
    /// The handler of each opcode, and then of each that follows [`PREFIX`].
    const ALL: &[Handler<M>; 512] = &seq_macro::seq!(INDEX in 0..512 { [#(handle::<M, INDEX>,)*] });
}

/// Runs the next instruction of a chain, unless the executor is due or too little code is left.
#[inline(always)]
fn go_on<M: Model>(executor: &mut Executor<M>, high: u32, pc: u32, now: Time, code: &[u8]) {
    if !now.reached(executor.memory.deadline)
        && let [opcode, _, _, ..] = *code
    {
        return Handlers::ALL[usize::from(opcode)](executor, high, pc, now, code);
    }
    cold_path();
    (executor.regs.high, executor.regs.pc, executor.now) = (high, pc, now);
}

/// The [`Handler`] of the opcode with this index in the table.
fn handle<M: Model, const INDEX: usize>(
    executor: &mut Executor<M>,
    high: u32,
    pc: u32,
    now: Time,
    code: &[u8],
) {
    let Some(&bytes) = code.first_chunk::<3>() else { return };
    if INDEX == usize::from(PREFIX) {
        return Handlers::ALL[256 + usize::from(bytes[1])](executor, high, pc, now, code);
    }
    let instruction @ Instruction { op, .. } = Instruction::of(&const { table::op(INDEX) }, bytes);
    let (mut regs, rest) =
        (RegisterFile { high, pc, ..executor.regs }, &code[op.length as usize..]);
    if !instruction.is_taken(regs) {
        return go_on(executor, high, instruction.next(pc), now + CYCLE * op.cycles_if_not, rest);
    }
    let (address, end) = (instruction.address(regs), now + CYCLE * op.cycles);
    let (memory, slow_path) = (&mut executor.memory, slow_path_of::<INDEX>(bytes, pc));
    let is_common = !(op.is_refused() || op.only_steps() && memory.minds_step(address))
        && slow_path.is_none_or(|path| path == SlowPath::MayIdle);
    let loaded = match (op.loads, instruction.stores()) {
        (false, false) => Some(0),
        (true, false) if !op.is_wide => memory.direct_byte(address, end).map(u32::from),
        _ => memory.plain_bytes(address, end).map(|&mut bytes| u16::from_le_bytes(bytes).into()),
    };
    let Some(loaded) = loaded.filter(|_| is_common) else {
        cold_path();
        return handle_slowly::<M, INDEX>(executor, high, pc, now, code);
    };
    if let Some(value) = instruction.complete(&mut regs, address, loaded) {
        memory.store_plain(address, value, op.is_wide, end);
    }
    (executor.regs.low, executor.regs.sp) = (regs.low, regs.sp);
    if slow_path.is_some() && INDEX == usize::from(JR_NZ) && may_transfer(executor, bytes) {
        return pass_transfer(executor, regs.high, regs.pc, end, rest);
    } else if slow_path.is_some() {
        return pass_loop(executor, regs.high, regs.pc, end, rest);
    }
    let code =
        if op.jump.is_some() { executor.memory.code_in_rom(regs.pc, rest.len()) } else { rest };
    go_on(executor, regs.high, regs.pc, end, code)
}

/// Returns whether the `jr nz` in `bytes` is short enough to close a [`Transfer`], and no
/// watchpoint can lie in that loop.
#[inline(always)]
fn may_transfer(executor: &Executor<impl Model>, bytes: [u8; 3]) -> bool {
    usize::from(bytes[1].wrapping_neg()) <= Transfer::BYTES && executor.watchpoints.table.is_empty()
}

/// Goes on with a chain after a jump back that may have closed a [`Transfer`].
#[inline(never)]
fn pass_transfer<M: Model>(executor: &mut Executor<M>, high: u32, pc: u32, now: Time, rest: &[u8]) {
    (executor.regs.high, executor.regs.pc, executor.now) = (high, pc, now);
    if !executor.transfer::<Host>() {
        pass_loop(executor, high, pc, now, rest)
    }
}

/// Goes on with a chain after a jump back, which may have closed an idle loop.
#[inline(never)]
fn pass_loop<M: Model>(executor: &mut Executor<M>, high: u32, pc: u32, now: Time, rest: &[u8]) {
    let (regs, memory) = (RegisterFile { high, pc, ..executor.regs }, &mut executor.memory);
    let now = memory.skip_idle_passes(regs, now);
    let code = memory.code_in_rom(pc, rest.len());
    go_on(executor, high, pc, now, code)
}

/// The [`Handler`] for an instruction that needs the bus or a slow path.
#[inline(never)]
fn handle_slowly<M: Model, const INDEX: usize>(
    executor: &mut Executor<M>,
    high: u32,
    pc: u32,
    mut now: Time,
    code: &[u8],
) {
    let Some(&bytes) = code.first_chunk() else { return };
    let instruction = Instruction::of(&const { table::op(INDEX) }, bytes);
    let mut regs = RegisterFile { high, pc, ..executor.regs };
    let outcome = instruction.execute(&mut regs, &mut now, &mut executor.memory);
    (executor.regs, executor.now) = (regs, now);
    match (outcome, slow_path_of::<INDEX>(bytes, pc)) {
        (Outcome::Refused, _) => run_precisely(executor),
        (_, Some(slow_path)) => executor.run_slow_path::<Host>(slow_path),
        (_, None) => {
            // A write may have switched the bank or started a DMA.
            let left = code.len() - instruction.op.length as usize;
            let code = executor.memory.code_in_rom(regs.pc, left);
            go_on(executor, regs.high, regs.pc, now, code)
        }
    }
}

/// Returns the slow path of the instruction at `pc`, whose opcode has this index in the table.
#[inline(always)]
fn slow_path_of<const INDEX: usize>([_, low, high]: [u8; 3], pc: u32) -> Option<SlowPath> {
    let opcode = u8::try_from(INDEX).unwrap_or(PREFIX);
    const { table::op(INDEX).slow_path }.or(loops::slow_path([opcode, low, high], pc))
}

#[inline(never)]
fn run_precisely(executor: &mut Executor<impl Model>) {
    executor.run_precisely();
}
