//! A swarm, whose every call lets other Python threads run.

use std::convert::identity;
use std::sync::Arc;

use pyo3::prelude::*;
use pyo3::types::PyByteArray;
use swarmboy::driver::{DeviceBuffer, DeviceSliceMut};
use swarmboy::{Activity, Buttons, Registers, Step};

use crate::addresses::Addresses;
use crate::array::Array;
use crate::dlpack::{DeviceArray, order_streams, with_stream};
use crate::error::Result;
use crate::files::{Battery, Recording, State};
use crate::settings::Settings;

type Object<'py> = Bound<'py, PyAny>;
/// The registers, the activity, IME, the clocks and the frames of an env.
type Status = ([u16; 10], &'static str, bool, u64, u64);

/// A batch of envs as the native extension exposes it to Python, where the class `swarmboy.Swarm`
/// wraps it.
#[pyclass(module = "swarmboy._native")]
pub struct Swarm {
    swarm: swarmboy::Swarm,
    /// The GPU buffer that holds a gather, the hits or the captures until the Python half has
    /// copied them.
    output_buffer: Option<Arc<DeviceBuffer<u8>>>,
}

/// A result on the host, or on the GPU.
#[derive(IntoPyObject)]
enum Output<'py> {
    Host(Bound<'py, PyByteArray>),
    Device(DeviceArray),
}

impl Swarm {
    /// Calls the swarm while other Python threads may run.
    fn run<T: Send>(
        &mut self,
        py: Python,
        call: impl FnOnce(&mut swarmboy::Swarm) -> swarmboy::Result<T> + Send,
    ) -> Result<T> {
        Ok(py.detach(|| call(&mut self.swarm))?)
    }

    fn mask(&mut self, mask: &Object) -> Result<Array<bool, u8>> {
        Array::new(mask, &mut self.swarm, |byte| byte != 0)
    }

    fn numbers(&mut self, numbers: &Object) -> Result<Array<i32, i32>> {
        Array::new(numbers, &mut self.swarm, identity)
    }

    /// Wraps the start of `buffer` for DLPack, as an array with a row of shape `row` for each env.
    fn export(
        &mut self,
        buffer: Arc<DeviceBuffer<u8>>,
        row: &[usize],
        element_bytes: usize,
    ) -> Result<Output<'static>> {
        let shape = [&[self.swarm.envs()], row].concat();
        let io = self.swarm.device_io()?;
        Ok(Output::Device(DeviceArray {
            buffer,
            device: io.device.clone(),
            stream: io.stream.clone(),
            shape,
            element_bytes,
        }))
    }

    /// Calls `fill` to queue a row of `len` elements for each env into the output buffer, and
    /// returns those rows for DLPack.
    fn queue_output(
        &mut self,
        py: Python,
        (len, element_bytes): (usize, usize),
        fill: impl FnOnce(&mut swarmboy::Swarm, DeviceSliceMut<u8>) -> swarmboy::Result<()> + Send,
    ) -> Result<Output<'static>> {
        let (bytes, device) = (
            self.swarm.envs().saturating_mul(len * element_bytes),
            self.swarm.device_io()?.device.clone(),
        );
        let output_buffer =
            match self.output_buffer.take().filter(|output_buffer| output_buffer.len() >= bytes) {
                Some(output_buffer) => output_buffer,
                None => {
                    let watchdog = self.swarm.watchdog().expect("a swarm on a GPU has one");
                    Arc::new(
                        watchdog
                            .allocate(bytes as u64, || device.alloc_zeros(bytes))
                            .map_err(swarmboy::Error::from)??,
                    )
                }
            };
        // SAFETY: the memory must stay allocated until the queued work has run, and no other slice
        // may overlap it. The buffer has at least `bytes` bytes on `device` and waits for the
        // device when it is dropped, and this is the only slice of it.
        let rows =
            unsafe { DeviceSliceMut::from_raw_parts(&device, output_buffer.device_ptr(), bytes) };
        self.output_buffer = Some(output_buffer.clone());
        self.run(py, |swarm| fill(swarm, rows))?;
        self.export(output_buffer, &[len], element_bytes)
    }
}

#[pymethods]
impl Swarm {
    #[new]
    fn new(py: Python, settings: Settings) -> Result<Self> {
        let builder = settings.builder()?;
        Ok(Self { swarm: py.detach(|| builder.build())?, output_buffer: None })
    }

    /// Returns the number of envs, the backend, why it was chosen, and the shape and element size
    /// in bytes of an observation.
    fn describe(&self) -> (usize, &'static str, &str, (usize, usize), usize) {
        let (swarm, observation) = (&self.swarm, self.swarm.observation());
        (
            swarm.envs(),
            swarm.backend().name(),
            swarm.backend_reason(),
            observation.shape(),
            observation.element_bytes(),
        )
    }

    fn backend_is_fallback(&self) -> bool {
        self.swarm.backend_is_fallback()
    }

    /// Returns whether another call on this swarm has not returned yet.
    fn is_busy(this: &Bound<Self>) -> bool {
        this.try_borrow_mut().is_err()
    }

    /// Makes the swarm's later work wait for the work that is now on `stream`.
    fn wait_for_stream(&mut self, stream: usize) -> Result<()> {
        let io = self.swarm.device_io()?;
        with_stream(io.device, stream, |caller| order_streams(io.device, caller, io.stream))
    }

    /// Makes the later work on `stream` wait for the swarm's work so far.
    fn make_stream_wait(&mut self, stream: usize) -> Result<()> {
        let io = self.swarm.device_io()?;
        with_stream(io.device, stream, |caller| order_streams(io.device, io.stream, caller))
    }

    fn synchronize(&mut self, py: Python) -> Result<()> {
        self.run(py, swarmboy::Swarm::synchronize)
    }

    fn step(
        &mut self,
        py: Python,
        buttons: &Object,
        shape: (u32, u32, bool),
        mask: Option<&Object>,
        frames: Option<&Object>,
    ) -> Result<()> {
        let (buttons, step) = (
            Array::new(buttons, &mut self.swarm, Buttons::from_bits)?,
            Step::frames(shape.0).hold(shape.1).draw(shape.2),
        );
        let (mask, frames) = (
            mask.map(|mask| self.mask(mask)).transpose()?,
            frames.map(|frames| self.numbers(frames)).transpose()?,
        );
        self.run(py, |swarm| match (&mask, &frames) {
            (Some(mask), _) => swarm.step_where(&buttons, step, mask),
            (_, Some(frames)) => swarm.step_each(&buttons, step, frames),
            _ => swarm.step_with(&buttons, step),
        })
    }

    fn play(&mut self, py: Python, script: &str, frames: Option<u32>) -> Result<()> {
        let script: swarmboy::Script = script.parse()?;
        self.run(py, |swarm| swarm.play(&script, frames.unwrap_or(script.frames())))
    }

    fn reset(&mut self, py: Python, mask: Option<&Object>) -> Result<()> {
        let mask = mask.map(|mask| self.mask(mask)).transpose()?;
        self.run(py, |swarm| match &mask {
            Some(mask) => swarm.reset_where(mask),
            None => swarm.reset(),
        })
    }

    fn seed_each(&mut self, py: Python, seeds: Vec<Option<u64>>) -> Result<()> {
        self.run(py, |swarm| swarm.seed_each(&seeds))
    }

    fn observations<'py>(&mut self, py: Python<'py>, on_device: bool) -> Result<Output<'py>> {
        if on_device {
            let (buffer, observation) =
                (self.swarm.device_io()?.observations.clone(), self.swarm.observation());
            return self.export(
                buffer,
                &<[usize; 2]>::from(observation.shape()),
                observation.element_bytes(),
            );
        }
        let swarm = &mut self.swarm;
        Ok(Output::Host(PyByteArray::new(py, py.detach(move || swarm.observations())?)))
    }

    fn gather<'py>(
        &mut self,
        py: Python<'py>,
        addresses: &Addresses,
        on_device: bool,
    ) -> Result<Output<'py>> {
        match on_device {
            true => self.queue_output(py, (addresses.0.len(), 1), |swarm, rows| {
                swarm.gather_on_device(&addresses.0, rows)
            }),
            false => Ok(Output::Host(PyByteArray::new(
                py,
                &self.run(py, |swarm| swarm.gather(&addresses.0))?,
            ))),
        }
    }

    fn hits<'py>(&mut self, py: Python<'py>, on_device: bool) -> Result<Output<'py>> {
        if !on_device {
            return Ok(Output::Host(PyByteArray::new(
                py,
                bytemuck::cast_slice(&self.run(py, swarmboy::Swarm::hits)?),
            )));
        }
        let len = self.swarm.device_io()?.hits.len() / self.swarm.envs();
        self.queue_output(py, (len, size_of::<u32>()), |swarm, rows| {
            let io = swarm.device_io()?;
            Ok(io.stream.copy_async(io.hits.as_bytes(), rows)?)
        })
    }

    fn captures<'py>(&mut self, py: Python<'py>, on_device: bool) -> Result<Output<'py>> {
        if !on_device {
            return Ok(Output::Host(PyByteArray::new(
                py,
                &self.run(py, swarmboy::Swarm::captures)?,
            )));
        }
        let len = self.swarm.device_io()?.captures.len() / self.swarm.envs();
        self.queue_output(py, (len, 1), |swarm, rows| {
            let io = swarm.device_io()?;
            Ok(io.stream.copy_async(io.captures, rows)?)
        })
    }

    fn scatter(
        &mut self,
        py: Python,
        addresses: &Addresses,
        values: &Object,
        mask: Option<&Object>,
    ) -> Result<()> {
        let (values, mask) = (
            Array::<u8, u8>::new(values, &mut self.swarm, identity)?,
            mask.map(|mask| self.mask(mask)).transpose()?,
        );
        self.run(py, |swarm| match &mask {
            Some(mask) => swarm.scatter_where(&addresses.0, &values, mask),
            None => swarm.scatter(&addresses.0, &values),
        })
    }

    fn read_memory(&mut self, py: Python, env: usize, first: u16, last: u16) -> Result<Vec<u8>> {
        self.run(py, |swarm| swarm.read_memory(env, first..=last))
    }

    fn screen<'py>(&mut self, py: Python<'py>, env: usize) -> Result<Bound<'py, PyByteArray>> {
        Ok(PyByteArray::new(py, self.run(py, |swarm| swarm.screen(env))?.pixels()))
    }

    fn status(&mut self, py: Python, env: usize) -> Result<Status> {
        let status = self.run(py, |swarm| swarm.status(env))?;
        let Registers { a, f, b, c, d, e, h, l, sp, pc } = status.registers;
        let [a, f, b, c, d, e, h, l] = [a, f, b, c, d, e, h, l].map(u16::from);
        let activity = match status.activity {
            Activity::Halted => "halted",
            Activity::Stopped => "stopped",
            Activity::LockedUp => "locked_up",
            _ => "running",
        };
        Ok((
            [a, f, b, c, d, e, h, l, sp, pc],
            activity,
            status.interrupts_enabled,
            status.clocks,
            status.frames,
        ))
    }

    fn serial_output(&mut self, py: Python, env: usize) -> Result<Vec<u8>> {
        self.run(py, |swarm| swarm.serial_output(env))
    }

    fn state_sha256(&mut self, py: Python) -> Result<String> {
        Ok(self.run(py, swarmboy::Swarm::state_sha256)?.to_string())
    }

    fn all_sections_sha256(&mut self, py: Python) -> Result<String> {
        Ok(self.run(py, swarmboy::Swarm::all_sections_sha256)?.to_string())
    }

    fn save_state(&mut self, py: Python, env: usize) -> Result<State> {
        self.run(py, |swarm| swarm.save_state(env)).map(State)
    }

    fn load_state(&mut self, py: Python, env: usize, state: &State) -> Result<()> {
        self.run(py, |swarm| swarm.load_state(env, &state.0))
    }

    fn set_start_states(&mut self, py: Python, states: Vec<Py<State>>) -> Result<()> {
        self.run(py, |swarm| swarm.set_start_states(states.iter().map(|state| &state.get().0)))
    }

    fn battery(&mut self, py: Python, env: usize) -> Result<Battery> {
        self.run(py, |swarm| swarm.battery(env)).map(Battery)
    }

    fn load_battery(&mut self, py: Python, env: usize, battery: &Battery) -> Result<()> {
        self.run(py, |swarm| swarm.load_battery(env, &battery.0))
    }

    fn slot(&mut self, py: Python, slot: usize) -> Result<State> {
        self.run(py, |swarm| swarm.slot(slot)).map(State)
    }

    fn set_slot(&mut self, py: Python, slot: usize, state: &State) -> Result<()> {
        self.run(py, |swarm| swarm.set_slot(slot, &state.0))
    }

    fn save_slots(&mut self, py: Python, envs: &Object) -> Result<()> {
        let envs = self.numbers(envs)?;
        self.run(py, |swarm| swarm.save_slots(&envs))
    }

    fn restore(&mut self, py: Python, slots: &Object) -> Result<()> {
        let slots = self.numbers(slots)?;
        self.run(py, |swarm| swarm.restore(&slots))
    }

    fn restore_where(&mut self, py: Python, slot: usize, mask: &Object) -> Result<()> {
        let mask = self.mask(mask)?;
        self.run(py, |swarm| swarm.restore_where(slot, &mask))
    }

    fn copy_envs(&mut self, py: Python, sources: &Object) -> Result<()> {
        let sources = self.numbers(sources)?;
        self.run(py, |swarm| swarm.copy_envs(&sources))
    }

    fn start_recording(&mut self, py: Python, env: usize) -> Result<()> {
        self.run(py, |swarm| swarm.start_recording(env))
    }

    fn stop_recording(&mut self, py: Python, env: usize) -> Result<Recording> {
        self.run(py, |swarm| swarm.stop_recording(env)).map(Recording)
    }
}
