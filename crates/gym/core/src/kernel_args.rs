//! The arguments of the environment's GPU kernels. The host fills these structs and the kernels read
//! them, so each is defined once, here.

use bytemuck::NoUninit;
use swarmboy_machine::kernel_args::{Array, Batch, KernelArgs, Slice};
use swarmboy_machine::program::Instruction;
use swarmboy_machine::{Location, Plan, Span};

use crate::{GameRules, Hook, Layout, Phase, Shape, Tracked};

/// The name of every kernel of the environment.
pub const KERNELS: &[&str] = &[RunPhase::KERNEL, ObservePhase::KERNEL];

/// The tables of [`Rules`](crate::Rules) on a GPU.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
#[allow(missing_docs, reason = "they are described where they are borrowed")]
pub struct RuleTables {
    pub games: Slice<GameRules>,
    pub spans: Slice<Span>,
    pub tracked: Slice<Tracked>,
    pub variables: Slice<u32>,
    pub hooks: Slice<Hook>,
    pub code: Slice<Instruction>,
    pub presses: Slice<Plan>,
    pub ram: Slice<Location>,
}

/// The arguments of the `phase` kernel, which carries out a phase for `count` envs, one in each
/// thread. Each array has an element or a row for each env, and those that the caller gives may be
/// missing.
#[derive(Clone, Copy, NoUninit)]
#[repr(C)]
pub struct RunPhase {
    /// The envs.
    pub batch: Batch,
    /// The rules of the envs' games.
    pub tables: RuleTables,
    /// Where each column lies in `results`.
    pub layout: Layout,
    /// The buffer of all the envs' results.
    pub results: Slice<u8>,
    /// A stack of observations for each env, which is empty if they are not stacked.
    pub stacks: Slice<u8>,
    /// Each env's [`Given::action`](crate::Given::action).
    pub actions: Array<i32>,
    /// Each env's [`Given::reward`](crate::Given::reward).
    pub rewards: Array<f32>,
    /// Each env's [`Given::terminated`](crate::Given::terminated), as a byte.
    pub terminated: Array<u8>,
    /// Each env's [`Given::truncated`](crate::Given::truncated), as a byte.
    pub truncated: Array<u8>,
    /// The sizes that all the games share.
    pub shape: Shape,
    /// How many envs there are.
    pub count: u32,
    /// Bytes that fill the struct, so that it has no padding.
    pub padding: [u8; 4],
    /// The phase to carry out.
    pub phase: Phase,
    /// Every env's [`Given::resets_at_once`](crate::Given::resets_at_once).
    pub resets_at_once: bool,
    /// Every env's [`Given::counts_stay`](crate::Given::counts_stay).
    pub counts_stay: bool,
    /// Every env's [`Given::revives`](crate::Given::revives).
    pub revives: bool,
}

impl KernelArgs for RunPhase {
    const KERNEL: &'static str = "phase";
}

/// The arguments of the `observe_phase` kernel, which does what a phase has left to
/// [`observe`](crate::observe), for one env in each block.
#[derive(Clone, Copy, NoUninit)]
#[repr(transparent)]
pub struct ObservePhase(pub RunPhase);

impl KernelArgs for ObservePhase {
    const KERNEL: &'static str = "observe_phase";
}
