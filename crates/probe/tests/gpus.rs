//! Tests the readings and the diagnosis on a fake CUDA driver and NVML, both healthy and faulty.

#![cfg(feature = "cuda")]

mod fake;

use swarmboy_probe::{Diagnosis, Environment, Error, Gpu, Lock, MemorySource, Sample, Status};

fn sample() -> Sample {
    Gpu::find(0).unwrap().sample().unwrap()
}

#[track_caller]
fn check(name: &str, status: Status, detail: &str) {
    let diagnosis = Diagnosis::run(0);
    let check = diagnosis.checks.iter().find(|check| check.name == name).unwrap();
    assert!(check.status == status && check.detail.contains(detail), "{diagnosis}");
    assert_eq!(
        check.remedy.is_some(),
        matches!(status, Status::Warning | Status::Failed),
        "{diagnosis}"
    );
}

#[test]
fn a_healthy_gpu_gives_every_reading() {
    fake::with_nvml().run(|| {
        let (sample, environment) = (sample(), Environment::capture(0));
        assert_eq!((sample.utilization_percent, sample.memory_busy_percent), (Some(0), Some(7)));
        assert_eq!((sample.power_watts, sample.throttled), (Some(71.5), Some(false)));
        // The reserved bytes count towards the pressure, but not as used.
        assert_eq!(
            (
                sample.memory.unwrap().used_bytes >> 20,
                (sample.memory.unwrap().fill() * 100.0).round()
            ),
            (100, 11.0)
        );
        let facts = [environment.gpu_name, environment.driver_version, environment.cuda_version];
        assert_eq!(facts.map(Option::unwrap), ["Fake GPU 0", "555.42.02", "12.4"]);
        assert_eq!(Lock::capture(0, "fp16", true).total_vram_bytes, Some(1000 << 20));
        assert!(Diagnosis::run(0).is_usable());
    });
}

#[test]
fn reordered_devices_are_joined_by_uuid() {
    fake::with_nvml().devices(3).set("FAKE_CUDA_FIRST_UUID", "2").run(|| {
        let celsius = Gpu::all()
            .unwrap()
            .into_iter()
            .map(|gpu| gpu.sample().unwrap().temperature_celsius.unwrap());
        assert_eq!(celsius.collect::<Vec<_>>(), [42, 40, 41]);
    });
}

#[test]
fn a_field_that_fails_is_absent_and_fails_no_other() {
    // The codes are NVML's "not supported", and one that no NVML defines.
    for code in [3, 4242] {
        fake::with_nvml().set("FAKE_NVML_FAIL", format!("Temperature={code}")).run(|| {
            assert_eq!((sample().temperature_celsius, sample().power_watts), (None, Some(71.5)));
            check("heat", Status::Unknown, "does not report");
        });
    }
}

#[test]
fn memory_falls_back_to_cuda_and_on_an_integrated_gpu_to_the_hosts_ram() {
    let refusing = fake::with_nvml().set("FAKE_NVML_FAIL", "MemoryInfo=4");
    refusing.run(|| assert_eq!(sample().memory.unwrap().source, MemorySource::Cuda));
    refusing.set("FAKE_CUDA_INTEGRATED", "1").run(|| {
        assert_eq!(sample().memory.unwrap().source, MemorySource::HostRam);
        assert!(Diagnosis::run(0).to_string().contains("of the host's RAM"));
    });
    fake::Gpu::new().run(|| {
        assert_eq!(
            (sample().memory.unwrap().source, sample().utilization_percent),
            (MemorySource::Cuda, None)
        );
        check("driver", Status::Warning, "NVML cannot be used");
    });
}

#[test]
fn a_total_that_is_the_whole_cards_or_zero_is_not_believed() {
    fake::with_nvml().memory(500 << 20).run(|| {
        let memory = sample().memory.unwrap();
        assert_eq!((memory.source, memory.total_bytes), (MemorySource::Cuda, 500 << 20));
    });
    let integrated = fake::with_nvml().set("FAKE_NVML_MIB", "0").set("FAKE_CUDA_INTEGRATED", "1");
    integrated.run(|| assert_eq!(sample().memory.unwrap().source, MemorySource::HostRam));
}

#[test]
fn a_lost_gpu_is_an_error() {
    fake::with_nvml().set("FAKE_NVML_FAIL", "=15").run(|| {
        assert!(matches!(Gpu::find(0).unwrap().sample(), Err(Error::GpuLost)));
        check("gpu", Status::Failed, "the GPU is lost");
        assert!(Lock::capture(0, "fp32", false).gpu_name.is_some());
    });
}

#[test]
fn the_doctor_names_each_trouble() {
    let folder = tempfile::tempdir().unwrap();
    let with = |name, value| fake::with_nvml().set(name, value);
    fake::Gpu::no_driver().run(|| check("driver", Status::Failed, "cannot load the CUDA driver"));
    fake::Gpu::no_driver()
        .set("container", "podman")
        .run(|| check("container", Status::Failed, "has no GPU"));
    fake::with_nvml().fail("cuInit", 9876).run(|| check("driver", Status::Failed, "9876"));
    fake::with_nvml()
        .fail("cuDevicePrimaryCtxRetain", 46)
        .run(|| check("context", Status::Failed, "46"));
    with("FAKE_NVML_CELSIUS", "86").run(|| check("heat", Status::Warning, "86 C"));
    with("FAKE_NVML_THROTTLE", "64").run(|| check("heat", Status::Warning, "throttled"));
    // These bits mean idling and the power cap, which do not count as throttling.
    with("FAKE_NVML_THROTTLE", "5").run(|| check("heat", Status::Ok, "40 C"));
    with("FAKE_NVML_PID", "1")
        .run(|| check("processes", Status::Warning, "neighbour (pid 1, 64 MiB)"));
    with("FAKE_CUDA_TIMEOUT", "1").run(|| check("time-out", Status::Warning, "about 2 s"));
    fake::with_changing_memory(folder.path()).run(|| {
        fake::set_used_mib(940);
        check("memory", Status::Warning, "95% of 1000 MiB");
    });
}

#[test]
#[cfg(unix)]
fn the_doctor_compares_the_toolkit_with_the_driver() {
    fake::with_nvml()
        .set("CUDA_PATH", concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fake/toolkit"))
        .run(|| {
            check("toolkit", Status::Warning, "13.1 is newer than the driver's CUDA 12.4");
            // The computer may have a usable NVRTC of its own.
            match swarmboy_driver::nvrtc::locate().iter().any(|found| found.major == 12) {
                true => check("nvrtc", Status::Ok, "12, at"),
                false => check("nvrtc", Status::Warning, "13 is the wrong major version"),
            }
        });
}
