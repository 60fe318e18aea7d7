//! The pages on which a person plays a game, writes its reward and watches its training.
//!
//! A [`Workbench`] is what `swarmboy play` runs, and a [`LiveView`] is what `swarmboy.watch` starts in
//! Python. Each has a server on loopback that holds all the state and pushes it to the browser, so the
//! page itself has nothing to lose. This crate serves the command and the Python package alone.
//!
//! ```
//! use swarmboy_gym::{Game, VectorEnv};
//! use swarmboy_workbench::LiveView;
//!
//! let mut env = VectorEnv::builder(Game::open("Demo")?).build(|swarm| swarm.envs(4))?;
//! let mut view = LiveView::start(0, 4)?;
//! println!("open {}", view.url());
//! env.step(&[0; 4])?;
//! view.after_step(&mut env)?;
//! # Ok::<(), swarmboy_workbench::Error>(())
//! ```

mod episodes;
mod error;
mod live_view;
mod play;
mod server;

pub use error::{Error, Result};
pub use live_view::LiveView;
pub use play::{Options, Workbench};
