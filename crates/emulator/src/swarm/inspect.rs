//! Looking at envs.

use crate::engine::{self, Holder};
use crate::image::Image;
use crate::{Registers, Result, Sha256, Status, Swarm};

/// Looking at envs.
impl Swarm {
    /// The observation of the last frame drawn, env after env.
    pub fn observations(&mut self) -> Result<&[u8]> {
        self.engine.observations()
    }

    /// How often each [watchpoint](crate::SwarmBuilder::watchpoints) was hit in the last step: a row
    /// for each env, with a count for each watchpoint.
    pub fn hits(&mut self) -> Result<Vec<u32>> {
        self.engine.hits()
    }

    /// What the watchpoints captured in the last step: a row for each env, with each watchpoint's
    /// bytes in turn. They are those of its last hit, or zeros if it had none.
    pub fn captures(&mut self) -> Result<Vec<u8>> {
        self.engine.captures()
    }

    /// The last frame that an env drew, at 160x144 whatever the form of the observations.
    pub fn screen(&mut self, env: usize) -> Result<Image> {
        self.check_env(env)?;
        Ok(Image::of(&self.engine.picture(env)?))
    }

    /// An env's registers.
    pub fn registers(&mut self, env: usize) -> Result<Registers> {
        Ok(self.status(env)?.registers)
    }

    /// An env's registers and clock, and whether it runs, sleeps or has locked up.
    pub fn status(&mut self, env: usize) -> Result<Status> {
        self.check_env(env)?;
        Ok(Status::of(self.engine.statuses(env..env + 1)?[0]))
    }

    /// The status of every env.
    pub fn statuses(&mut self) -> Result<Vec<Status>> {
        Ok(self.engine.statuses(0..self.batch.envs)?.into_iter().map(Status::of).collect())
    }

    /// The last 1,024 bytes that an env has sent through its serial port.
    pub fn serial_output(&mut self, env: usize) -> Result<Vec<u8>> {
        self.check_env(env)?;
        Ok(self.engine.serial_output(env)?.bytes().collect())
    }

    /// A hash of all that the envs' futures depend on, which leaves out their pictures. It is the
    /// hash of each env's hash, in order.
    pub fn state_sha256(&mut self) -> Result<Sha256> {
        let hashes: Vec<u8> = self.engine.hashes()?.iter().flat_map(|hash| hash.0).collect();
        Ok(Sha256::of(&hashes))
    }

    /// That hash of one env.
    pub fn env_sha256(&mut self, env: usize) -> Result<Sha256> {
        self.check_env(env)?;
        let env = self.engine.get(Holder::Env(env))?;
        Ok(engine::hash(&env.machine, &env.ram))
    }
}
