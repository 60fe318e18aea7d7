//! Products of what is on a device.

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

/// The copy engine cannot step further than this from row to row.
const MAX_STRIDE_BYTES: u64 = (1 << 40) - 1;
/// The side of the square that each block of a packing kernel copies.
const PACK_SIDE: u32 = 64;

/// The matrix kernels of one GPU. Clones share them, and any thread may use them on any stream.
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
    /// For copies of operands.
    pub(crate) pool: Pool,
}

impl Blas {
    /// Readies the newest kernels that a GPU can run. Each is compiled on its first use.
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

    /// Keeps to kernels no newer than `newest`.
    #[must_use]
    pub fn limit(self, newest: Generation) -> Self {
        Self { generation: self.generation.at_most(newest), ..self }
    }

    /// The newest kernels that it uses.
    pub fn generation(&self) -> Generation {
        self.generation
    }

    /// Describes the kernel that [`Self::tensor_core_matmul`] would take, for a person to read. The
    /// words may change.
    pub fn kernel_for<T: Element>(&self, gemm: Gemm) -> Result<&'static str> {
        gemm.check_dimensions()?;
        Ok(self.choose(T::kind(gemm.allow_tf32), gemm).description())
    }

    /// Queues a product in true fp32, whatever [`Gemm::allow_tf32`] says.
    ///
    /// A slice may be longer than its matrix. One that is too short, or any other bad shape, is an
    /// error that leaves C as it was.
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

    /// Queues a product on the tensor cores, summed and stored in fp32. Operands of `f32` go there
    /// only with [`Gemm::allow_tf32`]. Without that, or without tensor cores, it is [`Self::sgemm`].
    ///
    /// An operand that the kernel cannot read as it lies is first copied, into a pool. That is the
    /// case if its address or leading dimension is no multiple of 16 bytes, and, except for 16-bit
    /// types on Hopper, if its adjacent elements do not lie along k. Other GPUs also need k to
    /// fill a multiple of 16 bytes.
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

    /// If the kernel cannot read an operand, queues a copy that it can, and points the operand there.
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
        // SAFETY: the arguments are the kernel's, the operand has been checked against its slice,
        // and the copy has `lines` of `stride`.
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
        // SAFETY: the arguments are the kernel's. Each matrix has been checked against its slice,
        // and lies as the kernel needs.
        Ok(unsafe {
            if source == Source::Wgmma {
                let a = self.map(kind, product.a, product.m, product.k)?;
                let b = self.map(kind, product.b, product.n, product.k)?;
                stream.launch(&function, config, (ByValue(product), ByValue(a), ByValue(b)))
            } else {
                stream.launch(&function, config, (ByValue(product),))
            }
        }?)
    }

    fn map(&self, kind: Type, operand: Operand, lines: u32, k: u32) -> Result<TensorMap> {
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
