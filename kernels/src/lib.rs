//! The emulator's GPU entry points: thin wrappers that turn addresses into the borrows that
//! `swarmboy-machine` works on.
//!
//! Each kernel takes a [`Global`](args::Global) and one struct of `swarmboy_machine::kernel_args`,
//! whose documentation says what the kernel does and what a launch must provide.

#![no_std]
#![feature(abi_ptx, asm_experimental_arch, stdarch_nvptx)]

mod args;
mod grouping;
mod memory;
mod observe;
mod run;
mod states;
mod thread;
mod warp;
