//! A GPU's readings at one moment.

use nvml_wrapper::bitmasks::device::ThrottleReasons;
use nvml_wrapper::enum_wrappers::device::{Clock, TemperatureSensor};
use nvml_wrapper::enums::device::UsedGpuMemory;
use nvml_wrapper::error::NvmlError;
use serde::Serialize;

use crate::{Error, Gpu, Result, gpu};

/// A GPU's readings at one moment. A reading that the GPU does not report is `None`, never zero.
#[derive(Clone, Debug, Default, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Sample {
    /// The percentage of NVML's last sampling period (1/6 s to 1 s) in which a kernel was running.
    pub utilization_percent: Option<u32>,
    /// The percentage of NVML's last sampling period in which GPU memory was being read or written.
    /// For how full the memory is, see [`Self::memory`].
    pub memory_busy_percent: Option<u32>,
    /// How full the GPU's memory is.
    pub memory: Option<Memory>,
    /// The temperature of the GPU's die, in degrees Celsius.
    pub temperature_celsius: Option<u32>,
    /// The power that the whole board draws, in watts.
    pub power_watts: Option<f64>,
    /// The clock rate of the streaming multiprocessors, in MHz.
    pub sm_clock_mhz: Option<u32>,
    /// Whether heat or a hardware brake is slowing the GPU. Idling and the power cap do not count.
    pub throttled: Option<bool>,
}

/// How full a GPU's memory is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Memory {
    /// The size of the GPU's memory, in bytes.
    pub total_bytes: u64,
    /// The bytes of GPU memory that can still be allocated.
    pub free_bytes: u64,
    /// The bytes of GPU memory that processes hold. A reading from NVML leaves out what the driver
    /// reserves, as `nvidia-smi` does. From any other source, this is the total less the free
    /// bytes.
    pub used_bytes: u64,
    /// Where this reading of the GPU's memory came from.
    pub source: MemorySource,
}

/// Where a [`Memory`] reading comes from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum MemorySource {
    /// The reading comes from NVML, NVIDIA's management library.
    Nvml,
    /// The reading comes from CUDA, because NVML is absent, refuses, or describes the whole card under MIG.
    Cuda,
    /// The reading is of the host's available RAM, which an integrated GPU shares.
    HostRam,
}

/// A process that has a GPU open.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Process {
    /// The process's id. In a container, this may be the id that the process has on the host.
    pub pid: u32,
    /// The process's name, if the calling process is able to see it.
    pub name: Option<String>,
    /// The bytes of GPU memory that the process holds. Windows does not report them.
    pub memory_bytes: Option<u64>,
}

impl Memory {
    /// Returns the fraction of the GPU's memory that is not free, from 0 to 1. What the driver
    /// reserves counts as taken.
    pub fn fill(self) -> f64 {
        1.0 - self.free_bytes.min(self.total_bytes) as f64 / self.total_bytes.max(1) as f64
    }

    fn new(total_bytes: u64, free_bytes: u64, source: MemorySource) -> Self {
        Self { total_bytes, free_bytes, used_bytes: total_bytes.saturating_sub(free_bytes), source }
    }
}

impl Gpu {
    /// Takes all of the GPU's readings now. A reading that fails is `None`, and the only error is
    /// [`Error::GpuLost`].
    pub fn sample(&self) -> Result<Sample> {
        let rates = self.query_nvml(|device| device.utilization_rates())?;
        let slowdowns = ThrottleReasons::HW_SLOWDOWN
            | ThrottleReasons::SW_THERMAL_SLOWDOWN
            | ThrottleReasons::HW_THERMAL_SLOWDOWN
            | ThrottleReasons::HW_POWER_BRAKE_SLOWDOWN;
        Ok(Sample {
            utilization_percent: rates.as_ref().map(|rates| rates.gpu),
            memory_busy_percent: rates.map(|rates| rates.memory),
            memory: unless_lost(self.memory())?,
            temperature_celsius: self
                .query_nvml(|device| device.temperature(TemperatureSensor::Gpu))?,
            power_watts: self
                .query_nvml(|device| device.power_usage())?
                .map(|milliwatts| f64::from(milliwatts) / 1000.0),
            sm_clock_mhz: self.query_nvml(|device| device.clock_info(Clock::SM))?,
            throttled: self
                .query_nvml(|device| device.current_throttle_reasons())?
                .map(|reasons| reasons.intersects(slowdowns)),
        })
    }

    /// Reads how full the GPU's memory is.
    ///
    /// Where NVML cannot tell, an integrated GPU reports the host's RAM, and any other GPU is
    /// opened so that CUDA can be asked. Fails if the GPU is lost or if CUDA fails too.
    pub fn memory(&self) -> Result<Memory> {
        // Under MIG, NVML describes the whole card, of which CUDA has a part. On an integrated GPU it may give 0.
        let is_of_this_gpu = |total| (1..=self.info().total_bytes / 2 * 3).contains(&total);
        let info = self.query_nvml(|device| device.memory_info())?;
        if let Some(info) = info.filter(|info| is_of_this_gpu(info.total)) {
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

    /// Returns the other processes that have the GPU open, or `None` if NVML does not list them.
    /// Fails only if the GPU is lost.
    ///
    /// `holds_it` says whether the calling process has opened the GPU. In a container, NVML may
    /// list the caller under its id on the host. One listed process is then taken to be the caller
    /// and left out: the last whose name cannot be seen, or else the only one.
    pub fn other_processes(&self, holds_it: bool) -> Result<Option<Vec<Process>>> {
        let Some(mut all) = self.query_nvml(|device| device.running_compute_processes())? else {
            return Ok(None);
        };
        all.extend(
            self.query_nvml(|device| device.running_graphics_processes())?.unwrap_or_default(),
        );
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

    /// Runs one NVML query on this GPU. Returns `None` on any failure other than a lost GPU.
    pub(crate) fn query_nvml<T>(
        &self,
        query: impl FnOnce(nvml_wrapper::Device) -> Result<T, NvmlError>,
    ) -> Result<Option<T>> {
        unless_lost(gpu::nvml().and_then(|nvml| {
            nvml.device_by_uuid(self.uuid()).and_then(query).map_err(gpu::nvml_error)
        }))
    }
}

/// Turns every error but [`Error::GpuLost`] into `None`.
fn unless_lost<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(Error::GpuLost) => Err(Error::GpuLost),
        other => Ok(other.ok()),
    }
}

impl std::fmt::Display for Process {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} (pid {}", self.name.as_deref().unwrap_or("a process"), self.pid)?;
        if let Some(bytes) = self.memory_bytes {
            write!(f, ", {} MiB", bytes >> 20)?;
        }
        f.write_str(")")
    }
}
