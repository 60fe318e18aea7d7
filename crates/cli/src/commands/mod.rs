//! One module for each command.

pub mod artifacts;
pub mod conformance;
pub mod demo;
pub mod replay;
pub mod run;
pub mod verify;
