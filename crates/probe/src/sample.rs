//! A GPU's readings at one moment.

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::error::NvmlError;
use serde::Serialize;

use crate::{Error, Gpu, Result, gpu};

/// A GPU's readings. What it does not report is `None`, never zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// The share of the last sixth of a second to a second in which a kernel ran.
    pub utilization_percent: Option<u32>,
    /// The share of that time in which memory was read or written. It is not the fill level.
    pub memory_busy_percent: Option<u32>,
    /// The fill level.
    pub memory: Option<Memory>,
    /// The die's temperature.
    pub temperature_celsius: Option<u32>,
    /// The board's draw.
    pub power_watts: Option<f64>,
    /// The multiprocessors' clock.
    pub sm_clock_mhz: Option<u32>,
    /// It is slowed by heat or by a hardware brake. Idling and the power cap do not count.
    pub throttled: Option<bool>,
}

/// How full a GPU's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// All of it.
    pub total_bytes: u64,
    /// What can still be allocated.
    pub free_bytes: u64,
    /// What processes hold, as `nvidia-smi` shows it. It leaves out what the driver reserves.
    pub used_bytes: u64,
    /// Who was asked.
    pub source: MemorySource,
}

/// Where a [`Memory`] reading comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemorySource {
    /// NVML.
    Nvml,
    /// CUDA, where NVML is absent or refuses, as under MIG.
    Cuda,
    /// The host's available RAM, which an integrated GPU shares.
    HostRam,
}

/// A process that holds a GPU.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Process {
    /// Its id. In a container, this may be the host's number for it.
    pub pid: u32,
    /// Its name, if it can be seen from here.
    pub name: Option<String>,
    /// Its memory on the GPU, which Windows does not tell.
    pub memory_bytes: Option<u64>,
}

impl Memory {
    /// The share that is not free, from 0 to 1. What the driver reserves counts as taken.
    pub fn fill(self) -> f64 {
        1.0 - self.free_bytes.min(self.total_bytes) as f64 / self.total_bytes.max(1) as f64
    }

    fn new(total_bytes: u64, free_bytes: u64, source: MemorySource) -> Self {
        Self { total_bytes, free_bytes, used_bytes: total_bytes.saturating_sub(free_bytes), source }
    }
}

impl Gpu {
    /// Takes all the readings. A reading that fails is absent; only a lost GPU is an error.
    pub fn sample(&self) -> Result<Sample> {
        let rates = self.ask(|device| device.utilization_rates())?;
        let alarming = ThrottleReasons::HW_SLOWDOWN
            | ThrottleReasons::SW_THERMAL_SLOWDOWN
            | ThrottleReasons::HW_THERMAL_SLOWDOWN
            | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN;
        Ok(Sample {
            utilization_percent: rates.as_ref().map(|rates| rates.gpu),
            memory_busy_percent: rates.map(|rates| rates.memory),
            memory: unless_lost(self.memory())?,
            temperature_celsius: self.ask(|device| device.temperature(TemperatureSensor::Gpu))?,
            power_watts: self
                .ask(|device| device.power_usage())?
                .map(|milliwatts| f64::from(milliwatts) / 1000.0),
            sm_clock_mhz: self.ask(|device| device.clock_info(Clock::SM))?,
            throttled: self
                .ask(|device| device.current_throttle_reasons())?
                .map(|reasons| reasons.intersects(alarming)),
        })
    }

    /// The fill level. Where NVML cannot tell it, this opens the GPU to ask CUDA.
    pub fn memory(&self) -> Result<Memory> {
        if let Some(info) = self.ask(|device| device.memory_info())? {
            return Ok(Memory {
                used_bytes: info.used,
                ..Memory::new(info.total, info.free, MemorySource::Nvml)
            });
        }
        if let Some((total, available)) = crate::host_memory().filter(|_| self.info().is_integrated)
        {
            return Ok(Memory::new(total, available, MemorySource::HostRam));
        }
        let memory = self.device()?.memory()?;
        Ok(Memory::new(memory.total_bytes, memory.free_bytes, MemorySource::Cuda))
    }

    /// The processes on it other than this one, if NVML lists them.
    ///
    /// `holds_it` says whether this process has opened the GPU. A container may list it under
    /// the host's number, and then one process that has no name here is taken to be this one.
    pub fn other_processes(&self, holds_it: bool) -> Result<Option<Vec<Process>>> {
        let Some(mut all) = self.ask(|device| device.running_compute_processes())? else {
            return Ok(None);
        };
        all.extend(self.ask(|device| device.running_graphics_processes())?.unwrap_or_default());
        all.sort_by_key(|process| process.pid);
        all.dedup_by_key(|process| process.pid);
        let process = |info: nvml_wrapper::struct_wrappers::device::ProcessInfo| Process {
            pid: info.pid,
            name: gpu::nvml().ok().and_then(|nvml| nvml.sys_process_name(info.pid, 256).ok()),
            memory_bytes: if let UsedGpuMemory::Used(bytes) = info.used_gpu_memory {
                Some(bytes)
            } else {
                None
            },
        };
        let mut all: Vec<_> = all.into_iter().map(process).collect();
        let by_number = all.iter().position(|process| process.pid == std::process::id());
        let by_guess = || {
            all.iter().rposition(|process| process.name.is_none()).or((all.len() == 1).then_some(0))
        };
        if let Some(own) = by_number.or_else(|| by_guess().filter(|_| holds_it || self.is_open())) {
            all.remove(own);
        }
        Ok(Some(all))
    }

    /// Asks NVML one thing.
    pub(crate) fn ask<T>(
        &self,
        question: impl FnOnce(nvml_wrapper::Device) -> Result<T, NvmlError>,
    ) -> Result<Option<T>> {
        unless_lost(gpu::nvml().and_then(|nvml| {
            nvml.device_by_uuid(self.uuid()).and_then(question).map_err(gpu::nvml_error)
        }))
    }
}

fn unless_lost<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::GpuLost) => Err(Error::GpuLost),
        other => Ok(other.ok()),
    }
}

impl std::fmt::Display for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (pid {}", self.name.as_deref().unwrap_or("a process"), self.pid)?;
        self.memory_bytes.iter().try_for_each(|bytes| write!(f, ", {} MiB", bytes >> 20))?;
        f.write_str(")")
    }
}
