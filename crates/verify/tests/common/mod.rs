//! Backends that are wrong on purpose.

#![allow(dead_code, reason = "each test file uses a part")]

use swarmboy::image::Image;
use swarmboy::{Buttons, Cartridge, Region, Registers, Step};
use swarmboy_roms::Builtin;
use swarmboy_verify::{Aspect, Backend, Emulator, Lockstep, Result, Setup};

pub fn cartridge(builtin: Builtin) -> Cartridge {
    Cartridge::from_bytes(builtin.rom().into_bytes()).unwrap()
}

/// Twenty steps of three envs, comparing everything.
pub fn thorough(cartridge: Cartridge) -> Lockstep {
    let all = [Aspect::Registers, Aspect::Cycles, Aspect::Memory, Aspect::Screen];
    Lockstep::new(cartridge)
        .steps(20)
        .envs(3)
        .compare(all)
        .region(Region::new(0xC000..0xE000).unwrap())
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Fault {
    Flag,
    Byte,
    Cycle,
    Pixel,
}

pub const FAULTY_ENV: usize = 2;
pub const FAULTY_STEP: u64 = 7;
pub const FAULTY_ADDRESS: u16 = 0xD123;

/// The cpu backend, but one env shows the fault from one step on.
impl Backend for Fault {
    fn name(&self) -> String {
        format!("{self:?}")
    }

    fn start(&self, setup: &Setup) -> Result<Box<dyn Emulator>> {
        Ok(Box::new(Faulty { inner: swarmboy::Backend::Cpu.start(setup)?, fault: *self, calls: 0 }))
    }
}

struct Faulty {
    inner: Box<dyn Emulator>,
    fault: Fault,
    /// The first call to `step` is the boot.
    calls: u64,
}

impl Faulty {
    fn shows(&self, fault: Fault, env: usize) -> u8 {
        (self.fault == fault && env == FAULTY_ENV && self.calls > FAULTY_STEP).into()
    }
}

impl Emulator for Faulty {
    fn step(&mut self, buttons: &[Buttons], step: Step) -> Result<()> {
        self.calls += 1;
        self.inner.step(buttons, step)
    }

    fn registers(&mut self, env: usize) -> Result<Registers> {
        let registers = self.inner.registers(env)?;
        Ok(Registers { f: registers.f ^ self.shows(Fault::Flag, env) << 5, ..registers })
    }

    fn clocks(&mut self, env: usize) -> Result<u64> {
        Ok(self.inner.clocks(env)? + u64::from(self.shows(Fault::Cycle, env)))
    }

    fn read_memory(&mut self, env: usize, region: Region) -> Result<Vec<u8>> {
        let mut bytes = self.inner.read_memory(env, region)?;
        if let Some(byte) = bytes.get_mut(usize::from(FAULTY_ADDRESS.wrapping_sub(region.first())))
        {
            *byte ^= self.shows(Fault::Byte, env);
        }
        Ok(bytes)
    }

    fn screen(&mut self, env: usize) -> Result<Image> {
        let mut pixels = self.inner.screen(env)?.pixels().to_vec();
        pixels[100 * 160 + 30] ^= 0xFF * self.shows(Fault::Pixel, env);
        Ok(Image::new(160, pixels).unwrap())
    }

    fn save_state(&mut self, env: usize) -> Result<Option<Vec<u8>>> {
        self.inner.save_state(env)
    }
}

/// A real swarm, whose cartridge holds another byte in bank 2 than the reference's.
pub struct OtherBank;

impl Backend for OtherBank {
    fn name(&self) -> String {
        "other bank".into()
    }

    fn start(&self, setup: &Setup) -> Result<Box<dyn Emulator>> {
        let (mut setup, mut rom) = (setup.clone(), setup.cartridge.rom().to_vec());
        rom[2 * 0x4000] ^= 1;
        setup.cartridge = Cartridge::from_bytes(rom)?;
        swarmboy::Backend::Cpu.start(&setup)
    }
}
