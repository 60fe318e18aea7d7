//! A product on the host, and one on the tensor cores:
//! `cargo run -p swarmboy-blas --example products`.

use swarmboy_blas::driver::Device;
use swarmboy_blas::{Blas, Gemm, Result, bf16, matmul};

fn main() -> Result<()> {
    let (a, b) = ([1.0, 2.0, 3.0, 4.0], [5.0, 6.0, 7.0, 8.0]);
    println!("matmul: {:?}", matmul(&a, &b, 2, 2, 2)?);

    let device = match Device::open(0) {
        Err(error) if error.is_unavailable() => {
            println!("no tensor cores: {error}");
            return Ok(());
        }
        device => device?,
    };
    let (blas, stream) = (Blas::new(&device)?, device.stream()?);
    let a = device.alloc_from(&a.map(bf16::from_f32))?;
    let b = device.alloc_from(&b.map(bf16::from_f32))?;
    let mut c = device.alloc_zeros(4)?;
    let gemm = Gemm::new(2, 2, 2).row_major();
    blas.tensor_core_matmul(&stream, gemm, a.as_slice(), b.as_slice(), c.as_mut_slice())?;

    let mut result = [0.0; 4];
    stream.download(c.as_slice(), &mut result)?;
    println!("{} on {}: {result:?}", blas.kernel_for::<bf16>(gemm)?, device.name());
    Ok(())
}
