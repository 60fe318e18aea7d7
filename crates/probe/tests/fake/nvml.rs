//! A stand-in for NVML, a `cdylib` without dependencies, to go with the fake CUDA driver.
//!
//! | Variable | Meaning | Default |
//! |---|---|---|
//! | `FAKE_NVML_USED` | A file that holds the MiB in use, of 1,000. Ten more are reserved | 100 |
//! | `FAKE_NVML_MIB` | The bytes that it reports for each of those MiB | 1,048,576 |
//! | `FAKE_NVML_CELSIUS` | The temperature of CUDA's GPU 0. Each next one is 1 C warmer | 40 |
//! | `FAKE_NVML_THROTTLE` | The bits of the throttle reasons | 0 |
//! | `FAKE_NVML_PID` | Another process on the GPU | |
//! | `FAKE_NVML_FAIL` | `text=code`: each query of a device with that text in its name fails | |
//!
//! The fake has no call that finds a GPU by index, so code that finds the right GPU has used its
//! UUID.

#![allow(non_snake_case)]

use std::env;
use std::ffi::{CStr, c_char};

const INSUFFICIENT_SIZE: u32 = 7;
const MIB: u64 = 1 << 20;

/// A device handle: the GPU's CUDA ordinal plus one, so that it is never null.
type Handle = usize;

#[repr(C)]
struct Process {
    pid: u32,
    bytes: u64,
    instances: [u32; 2],
}

fn number(name: &str) -> Option<u64> {
    env::var(name).ok()?.parse().ok()
}

fn failure(call: &str) -> Option<u32> {
    let setting = env::var("FAKE_NVML_FAIL").ok()?;
    let (text, code) = setting.split_once('=')?;
    call.contains(text).then(|| code.parse().ok())?
}

/// Copies `text` and its NUL into `buffer`, and returns NVML's code for success.
///
/// # Safety
///
/// `buffer` must be writable for the text and its NUL.
unsafe fn write_text(buffer: *mut c_char, text: &CStr) -> u32 {
    // SAFETY: by this function's contract, `buffer` is writable for the text and its NUL. Those are
    // exactly the bytes that a `CStr` holds, so the source is readable for the same length.
    unsafe { buffer.copy_from(text.as_ptr(), text.count_bytes() + 1) };
    0
}

#[unsafe(no_mangle)]
extern "C" fn nvmlInit_v2() -> u32 {
    0
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlSystemGetDriverVersion(buffer: *mut c_char, _: u32) -> u32 {
    // SAFETY: `buffer` must hold the 10 bytes of this text. The only caller, `nvml_wrapper`, passes
    // 80 bytes, which is NVML's buffer size for a driver version.
    unsafe { write_text(buffer, c"555.42.02") }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlSystemGetProcessName(_: u32, buffer: *mut c_char, _: u32) -> u32 {
    // SAFETY: `buffer` must hold the 10 bytes of this text. `Gpu::other_processes`, the only code
    // that asks for a process's name, passes 256 bytes.
    unsafe { write_text(buffer, c"neighbour") }
}

/// The fake CUDA driver fills a UUID with its GPU's ordinal.
#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlDeviceGetHandleByUUID(uuid: *const c_char, handle: &mut Handle) -> u32 {
    // SAFETY: `uuid` must be NUL-terminated and stay valid during this call. `nvml_wrapper` passes
    // a `CString` that it keeps until the call returns.
    let uuid = unsafe { CStr::from_ptr(uuid) }.to_string_lossy();
    assert!(uuid.starts_with("GPU-") && uuid.len() == 40, "{uuid} is no UUID");
    *handle = usize::from_str_radix(&uuid[4..6], 16).expect("it is hexadecimal") + 1;
    0
}

/// Exports queries whose last argument receives the answer.
macro_rules! queries {
    ($(fn $name:ident($device:ident $(, $other:ty)?) -> $answer:ty $body:block)*) => {$(
        #[unsafe(no_mangle)]
        extern "C" fn $name($device: Handle, $(_: $other,)? answer: &mut $answer) -> u32 {
            failure(stringify!($name)).unwrap_or_else(|| {
                *answer = $body;
                0
            })
        }
    )*};
}

queries! {
    fn nvmlDeviceGetMemoryInfo_v2(_device) -> [u64; 5] {
        let file = env::var("FAKE_NVML_USED").ok().and_then(|path| std::fs::read_to_string(path).ok());
        let used = file.and_then(|text| text.parse().ok()).unwrap_or(100);
        [0, 1000, 10, 990 - used, used].map(|mib| mib * number("FAKE_NVML_MIB").unwrap_or(MIB))
    }
    fn nvmlDeviceGetUtilizationRates(_device) -> [u32; 2] { [if number("FAKE_NVML_PID").is_some() { 60 } else { 0 }, 7] }
    fn nvmlDeviceGetTemperature(device, u32) -> u32 { number("FAKE_NVML_CELSIUS").unwrap_or(40) as u32 + device as u32 - 1 }
    fn nvmlDeviceGetPowerUsage(_device) -> u32 { 71_500 }
    fn nvmlDeviceGetClockInfo(_device, u32) -> u32 { 1980 }
    fn nvmlDeviceGetCurrentClocksThrottleReasons(_device) -> u64 { number("FAKE_NVML_THROTTLE").unwrap_or(0) }
}

#[unsafe(no_mangle)]
unsafe extern "C" fn nvmlDeviceGetComputeRunningProcesses_v3(
    _: Handle,
    count: &mut u32,
    list: *mut Process,
) -> u32 {
    if let Some(code) = failure("nvmlDeviceGetComputeRunningProcesses") {
        return code;
    }
    let pid = number("FAKE_NVML_PID");
    match (std::mem::replace(count, pid.is_some().into()), pid) {
        (0, Some(_)) => return INSUFFICIENT_SIZE,
        // SAFETY: `list` must be writable for one `Process`. By NVML's contract it has room for the
        // `count` that was passed in, and the arm above has handled a count of 0.
        (_, Some(pid)) => unsafe {
            list.write(Process { pid: pid as u32, bytes: 64 * MIB, instances: [u32::MAX; 2] })
        },
        (_, None) => {}
    }
    0
}
