//! One module for each command.

pub mod artifacts;
pub mod baseline;
pub mod bench;
pub mod bench_runtime;
pub mod conformance;
pub mod demo;
pub mod doctor;
pub mod env;
pub mod explore;
pub mod games;
pub mod monitor;
pub mod play;
pub mod replay;
pub mod report;
pub mod run;
pub mod scan;
pub mod verify;
