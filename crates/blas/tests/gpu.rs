//! Every kernel against an f64 reference, on a real GPU. These fail where there is none.

mod reference;

use std::collections::BTreeSet;

use reference::{Case, Value};
use swarmboy_blas::driver::Device;
use swarmboy_blas::{Blas, Generation, bf16, f16, matmul};

/// Ragged shapes with 0 and 1 in each place, and some that take the largest tiles, several to a
/// block.
#[rustfmt::skip]
const SHAPES: [[usize; 3]; 16] = [
    [0, 5, 7], [5, 0, 7], [5, 7, 0], [1, 1, 1], [1, 70, 131], [70, 1, 131], [97, 83, 1], [2, 2, 2],
    [13, 11, 17], [128, 256, 64], [129, 65, 77], [200, 136, 1000], [2048, 2048, 24], [2045, 2043, 77],
    [2053, 2300, 330], [20_000, 60, 200],
];

/// Runs each shape in both layouts with every transpose, and returns the kernels that were taken.
fn check<T: Value>(generation: Generation, allow_tf32: bool) -> BTreeSet<&'static str> {
    let device = Device::open(0).unwrap();
    let (blas, stream) = (Blas::new(&device).unwrap().limit(generation), device.stream().unwrap());
    let mut kernels = BTreeSet::new();
    for (seed, case) in Case::all(&SHAPES, allow_tf32).enumerate() {
        let data = case.data::<T>(seed as u64);
        let (a, b) = (device.alloc_from(&data.a).unwrap(), device.alloc_from(&data.b).unwrap());
        let mut c = device.alloc_from(&data.c).unwrap();
        let (a, b) = (a.slice(case.offset..).unwrap(), b.slice(case.offset..).unwrap());
        blas.tensor_core_matmul(&stream, case.gemm(), a, b, c.slice_mut(case.offset..).unwrap())
            .unwrap();
        let mut found = vec![0.0; c.len()];
        stream.download(c.as_slice(), &mut found).unwrap();
        case.assert_right(&data, &found);
        kernels.insert(blas.kernel_for::<T>(case.gemm()).unwrap());
    }
    kernels
}

fn check_tensor_types(generation: Generation, kernels: &[&str]) {
    let own = Blas::new(&Device::open(0).unwrap()).unwrap().limit(generation).generation();
    if own != generation {
        return eprintln!("SKIPPED: this GPU cannot run the {generation:?} kernels");
    }
    for taken in [
        check::<f16>(generation, false),
        check::<bf16>(generation, false),
        check::<f32>(generation, true),
    ] {
        assert_eq!(Vec::from_iter(taken), kernels);
    }
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn fp32_is_true_fp32() {
    assert_eq!(
        Vec::from_iter(check::<f32>(Generation::Wgmma, false)),
        ["direct", "fp32 128x128", "fp32 64x64"]
    );
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn without_tensor_cores_operands_are_widened() {
    check_tensor_types(Generation::Fp32, &["direct", "fp32 128x128", "fp32 64x64"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn mma_matches_the_reference() {
    check_tensor_types(Generation::Mma, &["direct", "mma 128x128"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn wgmma_matches_the_reference() {
    check_tensor_types(Generation::Wgmma, &["direct", "wgmma 128x256", "wgmma 128x64"]);
}

#[test]
#[ignore = "needs an NVIDIA GPU: cargo xtask check-gpu"]
fn matmul_of_a_large_product_matches_the_reference() {
    let device = Device::open(0).unwrap();
    let case = Case::plain([500, 450, 401]);
    let data = case.data::<f32>(0);
    let found = matmul(&data.a, &data.b, 500, 450, 401).unwrap();
    case.assert_right(&data, &found);

    // The CPU sums in another order, so this shows that the GPU made it.
    let [a, b, mut c] =
        [&data.a, &data.b, &data.c].map(|values| device.alloc_from(values).unwrap());
    let (stream, mut on_gpu) = (device.stream().unwrap(), data.c.clone());
    Blas::new(&device)
        .unwrap()
        .sgemm(&stream, case.gemm(), a.as_slice(), b.as_slice(), c.as_mut_slice())
        .unwrap();
    stream.download(c.as_slice(), &mut on_gpu).unwrap();
    assert!(found == on_gpu);
}
