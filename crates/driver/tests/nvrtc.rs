//! Finding NVRTC, compiling with it, and the cache. None of it needs a GPU.

mod fake;

use std::fs;
use std::path::{Path, PathBuf};

use swarmboy_driver::Error;
use swarmboy_driver::cudarc::nvrtc::{CompileOptions, compile_ptx, compile_ptx_with_opts};
use swarmboy_driver::nvrtc::{Nvrtc, Program};

const ROOT: &str = r#"extern "C" __global__ void root(float* x) { *x = sqrtf(*x); }"#;

/// Runs a scenario with an empty folder, in which the cache lies.
fn with_cache(scenario: impl FnOnce(&Path)) {
    let folder = tempfile::tempdir().unwrap();
    fake::Gpu::no_driver()
        .set("SWARMBOY_CACHE_DIR", folder.path())
        .run(|| scenario(&variable("SWARMBOY_CACHE_DIR")));
}

/// Returns the path in an environment variable, by which a scenario finds the folder that its
/// parent process made.
fn variable(name: &str) -> PathBuf {
    std::env::var_os(name).unwrap().into()
}

#[test]
#[cfg(unix)]
fn the_search_goes_from_the_toolkit_to_conda_and_pip() {
    const COPIES: [&str; 5] = [
        "toolkit/lib64/libnvrtc.so.13",
        "toolkit/lib64/libnvrtc.so.12",
        "conda/lib/libnvrtc.so.12.4.127",
        "venv/lib/python3.12/site-packages/nvidia/cuda_nvrtc/lib/libnvrtc.so.12",
        "venv/lib/python3.12/site-packages/nvidia/cu13/lib/libnvrtc.so.13",
    ];
    let folder = tempfile::tempdir().unwrap();
    for path in COPIES.map(|copy| folder.path().join(copy)) {
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, "").unwrap();
    }
    let places = [
        ("CUDA_PATH", "toolkit"),
        ("CONDA_PREFIX", "conda"),
        ("VIRTUAL_ENV", "venv"),
        ("HOME", ""),
    ];
    let computer = places.into_iter().fold(fake::Gpu::no_driver(), |gpu, (name, place)| {
        gpu.set(name, folder.path().join(place))
    });
    computer.clone().set("SWARMBOY_NVRTC", "").run(|| {
        let own = |found: swarmboy_driver::nvrtc::Location| {
            Some(found.path.strip_prefix(variable("HOME")).ok()?.to_owned())
        };
        assert_eq!(
            swarmboy_driver::nvrtc::locate().into_iter().filter_map(own).collect::<Vec<_>>(),
            COPIES.map(Path::new)
        );
    });
    computer.set("SWARMBOY_NVRTC", folder.path().join("conda/lib")).run(|| {
        let (error, place) = (Nvrtc::find().unwrap_err(), variable("SWARMBOY_NVRTC"));
        let message = error.to_string();
        assert!(message.contains("libnvrtc.so.12.4.127, but it cannot be loaded"), "{message}");
        assert!(message.ends_with(&format!("looked in {}", place.display())), "{message}");
        assert!(error.help().unwrap().contains("SWARMBOY_NVRTC"));
        assert_eq!(compile_ptx(ROOT).unwrap_err().0, error);
    });
}

#[test]
#[ignore = "needs NVRTC: set SWARMBOY_NVRTC to what `cargo xtask nvrtc` prints"]
fn an_error_has_the_log_and_options_take_effect() {
    with_cache(|_| {
        let nvrtc = Nvrtc::find().unwrap();
        let error = nvrtc.compile(&Program::new("\nint x = oops;").name("mine.cu")).unwrap_err();
        assert!(
            error.to_string().contains("mine.cu(2): error: identifier \"oops\" is undefined"),
            "{error}"
        );
        let error = nvrtc.compile(&Program::new(ROOT).option("--no-such")).unwrap_err();
        assert!(error.to_string().contains("--no-such"), "{error}");
        assert!(matches!(nvrtc.compile(&Program::new("\0")), Err(Error::NulByte { .. })));

        assert!(compile_ptx(ROOT).unwrap().to_src().contains("sqrt.rn.f32"));
        let options = CompileOptions {
            ftz: Some(true),
            prec_sqrt: Some(false),
            arch: Some("compute_80"),
            ..Default::default()
        };
        let ptx = compile_ptx_with_opts(ROOT, options).unwrap().to_src();
        assert!(ptx.contains("sqrt.approx.ftz.f32") && ptx.contains(".target sm_80"), "{ptx}");
    });
}

#[test]
#[ignore = "needs NVRTC: set SWARMBOY_NVRTC to what `cargo xtask nvrtc` prints"]
fn the_cache_follows_the_source_the_options_and_the_headers() {
    with_cache(|folder| {
        let nvrtc = Nvrtc::find().unwrap();
        let source =
            "#include \"outer.h\"\ntemplate <class T> __global__ void fill(T* x) { *x = VALUE; }";
        let program =
            Program::new(source).include(folder).kernel("fill<int>").architecture("sm_80");
        fs::write(folder.join("outer.h"), "#  include <inner.h>").unwrap();
        fs::write(folder.join("inner.h"), "#define VALUE 1234").unwrap();
        let (first, second) = (nvrtc.compile(&program).unwrap(), nvrtc.compile(&program).unwrap());
        assert_eq!((first.was_cached(), second.was_cached()), (false, true));
        assert_eq!(
            (second.ptx(), second.symbol("fill<int>")),
            (first.ptx(), Some("_Z4fillIiEvPT_"))
        );
        for changed in [
            program.clone().option("-DOTHER"),
            program.clone().kernel("fill<char>"),
            program.clone().cache(false),
        ] {
            assert!(!nvrtc.compile(&changed).unwrap().was_cached());
        }

        for entry in fs::read_dir(folder.join("nvrtc")).unwrap().map(|entry| entry.unwrap().path())
        {
            let mut bytes = fs::read(&entry).unwrap();
            bytes[100] ^= 1;
            fs::write(entry, bytes).unwrap();
        }
        assert!(!nvrtc.compile(&program).unwrap().was_cached());
        assert!(nvrtc.compile(&program).unwrap().was_cached());

        fs::write(folder.join("inner.h"), "#define VALUE 4321").unwrap();
        assert!(nvrtc.compile(&program).unwrap().ptx().contains("4321"));
        fs::remove_dir_all(folder.join("nvrtc")).unwrap();
        fs::write(folder.join("nvrtc"), "in the way").unwrap();
        assert!(!nvrtc.compile(&program).unwrap().was_cached());
    });
}
