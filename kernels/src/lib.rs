//! The emulator's GPU entry points: thin wrappers that turn pointers into the borrows that
//! `swarmboy-machine` works on. Their structs have twins in `crates/emulator/src/engine/cuda/args.rs`.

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
