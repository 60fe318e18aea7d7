//! A swarm's settings, as the Python half has put them into a dict.

use pyo3::prelude::*;
use swarmboy::{Limits, Observation, Swarm, SwarmBuilder, TileGrid, Variation, Watchpoint};

use crate::addresses::{self, Addresses, Location};
use crate::error::Result;
use crate::files::{Battery, Cartridge, State};
use crate::interrupt::ctrl_c_hook;

#[derive(FromPyObject)]
#[pyo3(from_item_all)]
pub struct Settings {
    cartridge: Py<Cartridge>,
    /// The number of envs, or `None` for as many as fit.
    envs: Option<usize>,
    backend: String,
    device: u32,
    threads: Option<usize>,
    strict_gpu: bool,
    vram_guard: Option<f64>,
    frames_per_step: u32,
    hold: u32,
    observation: Form,
    boot_rom: Option<Vec<u8>>,
    states: Option<Vec<Py<State>>>,
    battery: Option<Py<Battery>>,
    idle_frames: u32,
    vary_div: bool,
    seed: u64,
    slots: usize,
    watchpoints: Vec<(Location, Py<Addresses>)>,
}

#[derive(FromPyObject)]
enum Form {
    Named(String),
    Tiles {
        x: u8,
        y: u8,
        width: u8,
        height: u8,
        follow_scroll: bool,
        sprites: bool,
        prefer_window: bool,
    },
}

impl Settings {
    pub fn builder(self) -> Result<SwarmBuilder> {
        let observation = match self.observation {
            Form::Named(name) => name.parse()?,
            Form::Tiles { x, y, width, height, follow_scroll, sprites, prefer_window } => {
                Observation::Tiles(
                    TileGrid::new(x, y, width, height)?
                        .follow_scroll(follow_scroll)
                        .sprites(sprites)
                        .prefer_window(prefer_window),
                )
            }
        };
        let watchpoint = |(code, captured): &(Location, Py<Addresses>)| {
            Watchpoint::at(addresses::address(*code)).capture(captured.get().0.clone())
        };
        let mut builder = Swarm::builder(self.cartridge.get().0.clone())
            .max_envs()
            .backend(self.backend.parse()?)
            .device(self.device)
            .strict_gpu(self.strict_gpu)
            .interrupt_when(ctrl_c_hook()?)
            .frames_per_step(self.frames_per_step)
            .hold(self.hold)
            .observation(observation)
            .variation(Variation::default().idle_frames(self.idle_frames).div(self.vary_div))
            .seed(self.seed)
            .slots(self.slots)
            .watchpoints(self.watchpoints.iter().map(watchpoint));
        if let Some(share) = self.vram_guard {
            builder = builder.vram_limits(Limits::default().guard(share));
        }
        if let Some(envs) = self.envs {
            builder = builder.envs(envs);
        }
        if let Some(threads) = self.threads {
            builder = builder.threads(threads);
        }
        if let Some(boot_rom) = self.boot_rom {
            builder = builder.boot_rom(boot_rom);
        }
        if let Some(battery) = self.battery {
            builder = builder.battery(battery.get().0.clone());
        }
        if let Some(states) = self.states {
            builder = builder.start_states(states.iter().map(|state| state.get().0.clone()));
        }
        Ok(builder)
    }
}
