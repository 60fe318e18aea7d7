//! Products of matrices in a GPU's memory.

use std::sync::Arc;

use swarmboy_driver::{
    ByValue, Device, DeviceBuffer, DeviceSlice, DeviceSliceMut, LaunchConfig, Pool, Stream,
    TensorElement, TensorMap,
};

use crate::element::Type;
use crate::kernel::{BOX_ROWS, Kernel};
use crate::modules::{Modules, Source};
use crate::product::{Operand, Product};
use crate::{Element, Error, Gemm, Generation, Result};

/// The largest distance between rows that the copy engine (TMA) accepts.
const MAX_STRIDE_BYTES: u64 = (1 << 40) - 1;
/// The side, in elements, of the square that each block of a packing kernel copies.
const PACK_SIDE: u32 = 64;

/// The matrix multiplication kernels of one GPU. Clones share the kernels, and any thread may use
/// them on any stream of that GPU.
///
/// ```no_run
/// use swarmboy_blas::driver::Device;
/// use swarmboy_blas::{Blas, Gemm};
///
/// let device = Device::open(0)?;
/// let (blas, stream) = (Blas::new(&device)?, device.stream()?);
/// let a = device.alloc_from(&[1.0, 2.0, 3.0, 4.0, 5.0, 6.0])?;
/// let mut c = device.alloc_zeros(4)?;
/// let gram = Gemm::new(2, 2, 3).row_major().transpose(false, true);
/// blas.sgemm(&stream, gram, a.as_slice(), a.as_slice(), c.as_mut_slice())?;
///
/// let mut result = [0.0; 4];
/// stream.download(c.as_slice(), &mut result)?;
/// assert_eq!(result, [14.0, 32.0, 32.0, 77.0]);
/// # Ok::<(), swarmboy_blas::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Blas {
    device: Device,
    generation: Generation,
    modules: Arc<Modules>,
    /// The pool for temporary copies of operands.
    pub(crate) pool: Pool,
}

impl Blas {
    /// Creates a `Blas` with the newest matrix kernels that `device` can run, each of which is
    /// compiled on its first use. Fails with [`Error::OldGpu`] below compute capability 6.1.
    pub fn new(device: &Device) -> Result<Self> {
        let (major, minor) = device.compute_capability();
        let generation = Generation::of((major, minor)).ok_or_else(|| Error::OldGpu {
            gpu: device.name().into(),
            major,
            minor,
        })?;
        Ok(Self {
            device: device.clone(),
            generation,
            modules: Arc::default(),
            pool: device.pool()?,
        })
    }

    /// Restricts this `Blas` to kernels no newer than the generation `newest`.
    #[must_use]
    pub fn limit(self, newest: Generation) -> Self {
        Self { generation: self.generation.at_most(newest), ..self }
    }

    /// Returns the newest generation of kernels that this `Blas` uses.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Describes the kernel that [`Self::tensor_core_matmul`] would use for `gemm`, for a person to
    /// read. The wording may change.
    pub fn kernel_for<T: Element>(&self, gemm: Gemm) -> Result<&'static str> {
        gemm.check_dimensions()?;
        Ok(self.choose(T::kind(gemm.allow_tf32), gemm).description())
    }

    /// Queues on `stream` the matrix product that `gemm` describes, in true fp32 whatever
    /// [`Gemm::allow_tf32`] says.
    ///
    /// A slice may be longer than its matrix. A slice that is too short, or any other bad shape, is
    /// an error that leaves C unchanged.
    pub fn sgemm(
        &self,
        stream: &Stream,
        gemm: Gemm,
        a: DeviceSlice<'_, f32>,
        b: DeviceSlice<'_, f32>,
        c: DeviceSliceMut<'_, f32>,
    ) -> Result<()> {
        self.tensor_core_matmul(stream, gemm.allow_tf32(false), a, b, c)
    }

    /// Queues on `stream` the matrix product that `gemm` describes, on the tensor cores, summed and
    /// stored in fp32. Operands of `f32` use the tensor cores only with [`Gemm::allow_tf32`].
    /// Without that, or without tensor cores, the product is computed as by [`Self::sgemm`].
    ///
    /// An operand that the kernel cannot read in place is first copied into pooled memory. That
    /// happens if its address or leading dimension is not a multiple of 16 bytes, or, except for
    /// 16-bit types on Hopper, if its adjacent elements do not lie along k. GPUs other than Hopper
    /// also need k elements to fill a multiple of 16 bytes.
    pub fn tensor_core_matmul<T: Element>(
        &self,
        stream: &Stream,
        gemm: Gemm,
        a: DeviceSlice<'_, T>,
        b: DeviceSlice<'_, T>,
        c: DeviceSliceMut<'_, f32>,
    ) -> Result<()> {
        let mut product = gemm.product([
            (stream.address_of(a)?, a.len()),
            (stream.address_of(b)?, b.len()),
            (stream.address_of(c.as_slice())?, c.len()),
        ])?;
        let Product { m, n, k, .. } = product;
        if m == 0 || n == 0 || (k == 0 && product.beta == 1.0) {
            return Ok(());
        }
        let kind = T::kind(gemm.allow_tf32);
        let kernel = self.choose(kind, gemm);
        // Dropping a copy frees it in the stream's order, so it must come after the launch.
        let _copies = [
            self.pack(stream, kernel, kind, &mut product.a, (m, k))?,
            self.pack(stream, kernel, kind, &mut product.b, (n, k))?,
        ];
        self.launch(stream, kernel, kind, product)
    }

    fn choose(&self, kind: Type, gemm: Gemm) -> Kernel {
        Kernel::choose(self.generation, kind, gemm.kernel_shape(), self.device.multiprocessors())
    }

    /// If `kernel` cannot read `operand` in place, queues a copy in a form that it can read, points
    /// `operand` at the copy, and returns the copy's buffer.
    fn pack(
        &self,
        stream: &Stream,
        kernel: Kernel,
        kind: Type,
        operand: &mut Operand,
        (lines, k): (u32, u32),
    ) -> Result<Option<DeviceBuffer<u8>>> {
        let any_direction = Source::of(kernel) == Source::Wgmma && kind.bytes() == 2;
        // `cp.async` counts as reading whole pieces of 16 bytes, so a line must end with one.
        let ends_whole = kernel != Kernel::Mma || (k as usize * kind.bytes()).is_multiple_of(16);
        let suits_tensor_cores = operand.is_aligned(kind.bytes())
            && ends_whole
            && operand.stride() * kind.bytes() as u64 <= MAX_STRIDE_BYTES
            && (operand.lies_along_k() || any_direction);
        let (entry, bytes) = match (kernel.uses_tensor_cores(), kind) {
            _ if k == 0 => return Ok(None),
            (true, _) if suits_tensor_cores => return Ok(None),
            (true, Type::F16 | Type::Bf16) => ("pack_16", 2),
            (true, Type::Tf32 | Type::F32) => ("pack_32", 4),
            (false, Type::F16) => ("widen_f16", 4),
            (false, Type::Bf16) => ("widen_bf16", 4),
            (false, Type::Tf32 | Type::F32) => return Ok(None),
        };
        let stride = u64::from(k).next_multiple_of(8);
        let size = usize::try_from(u64::from(lines) * stride * bytes).unwrap_or(usize::MAX);
        let mut copy = self.pool.alloc_async(stream, size)?;
        let function = self.modules.function(&self.device, Source::Basic, entry)?;
        let config =
            LaunchConfig::new(lines.div_ceil(PACK_SIDE).saturating_mul(k.div_ceil(PACK_SIDE)), 256);
        // SAFETY: each packing kernel takes an `Operand`, a pointer, a 64-bit stride and two 32-bit
        // counts. It reads the operand's `lines` lines of `k` elements, which `Gemm::product`
        // checked against the slice, and writes `lines` lines of `stride` elements, the size of
        // `copy`.
        unsafe {
            stream.launch(&function, config, (ByValue(*operand), &mut copy, stride, lines, k))?
        };
        *operand = Operand { address: copy.device_ptr(), line_stride: stride, k_stride: 1 };
        Ok(Some(copy))
    }

    fn launch(&self, stream: &Stream, kernel: Kernel, kind: Type, product: Product) -> Result<()> {
        let source = Source::of(kernel);
        let function = self.modules.function(&self.device, source, kernel.entry(kind, &product))?;
        let config = kernel
            .config(product.m as usize, product.n as usize, self.device.multiprocessors())
            .shared_bytes(source.shared_bytes());
        // SAFETY: each product kernel takes a `Product`, and the wgmma kernels also take two tensor
        // maps. `Gemm::product` checked each matrix against its slice, and `pack` has given each
        // operand the alignment and layout that this kernel needs.
        Ok(unsafe {
            if source == Source::Wgmma {
                let a = self.tensor_map(kind, product.a, product.m, product.k)?;
                let b = self.tensor_map(kind, product.b, product.n, product.k)?;
                stream.launch(&function, config, (ByValue(product), ByValue(a), ByValue(b)))
            } else {
                stream.launch(&function, config, (ByValue(product),))
            }
        }?)
    }

    /// Describes an operand of `lines` lines of `k` elements to the copy engine (TMA).
    fn tensor_map(&self, kind: Type, operand: Operand, lines: u32, k: u32) -> Result<TensorMap> {
        let element = if kind.bytes() == 2 { TensorElement::Bits16 } else { TensorElement::Tf32 };
        let (lines, k, row_bytes) =
            (lines.into(), k.into(), operand.stride() * kind.bytes() as u64);
        let shape = if operand.lies_along_k() { (lines, k) } else { (k, lines) };
        Ok(TensorMap::swizzled_matrix(
            &self.device,
            element,
            operand.address,
            shape,
            row_bytes,
            BOX_ROWS,
        )?)
    }
}
