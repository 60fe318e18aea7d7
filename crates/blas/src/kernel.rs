//! Which kernel makes a product, and the shape of its launch.

use swarmboy_driver::LaunchConfig;

use crate::element::Type;
use crate::product::Product;

/// The most multiply-adds for which the direct kernel, with a thread for each element of C, is
/// quickest.
const TINY: u128 = 1 << 12;
/// The number of rows of an operand matrix that the GPU's copy engine (TMA) moves in one copy.
pub const BOX_ROWS: u32 = 64;

/// A family of matrix kernels, named for the instructions that it uses. Each GPU takes the newest
/// family that it can run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Generation {
    /// Kernels that use fp32 fused multiply-adds, for compute capability 6.1 and later.
    /// Half-precision operands are widened first.
    Fp32,
    /// Kernels that use the tensor cores through `mma.sync`, for compute capability 8.0 and later.
    Mma,
    /// Kernels that use the tensor cores through `wgmma` and the copy engine (TMA), for compute
    /// capability 9.0 only.
    Wgmma,
}

impl Generation {
    /// Returns the older of this generation and `limit`. A GPU that runs one generation also runs
    /// the older ones.
    pub(crate) fn at_most(self, limit: Self) -> Self {
        if self as u8 <= limit as u8 { self } else { limit }
    }

    /// Returns the newest generation that a GPU of this compute capability can run, if there is
    /// one.
    pub(crate) fn of(capability: (u32, u32)) -> Option<Self> {
        match capability {
            (9, 0) => Some(Self::Wgmma),
            (8.., _) => Some(Self::Mma),
            _ => (capability >= (6, 1)).then_some(Self::Fp32),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kernel {
    Direct,
    SmallSgemm,
    LargeSgemm,
    Mma,
    NarrowWgmma,
    WideWgmma,
}

impl Kernel {
    /// Returns the kernel that should be quickest for a row-major product of this shape and type.
    pub fn choose(
        generation: Generation,
        kind: Type,
        [m, n, k]: [usize; 3],
        multiprocessors: u32,
    ) -> Self {
        // Large tiles are more efficient, but there may be too few of them, or most of each unused.
        let cost = |kernel: Self, percent_per_element: u128| {
            let (rows, columns) = kernel.tile();
            let waves = kernel.blocks(m, n).div_ceil(multiprocessors.max(1).into());
            waves * u128::from(rows * columns) * percent_per_element
        };
        let cheaper = |small, percent, large| {
            if cost(small, percent) < cost(large, 100) { small } else { large }
        };
        match (generation, kind) {
            _ if k == 0 => Self::Direct,
            (Generation::Wgmma, Type::F16 | Type::Bf16 | Type::Tf32) => {
                cheaper(Self::NarrowWgmma, 200, Self::WideWgmma)
            }
            (Generation::Mma, Type::F16 | Type::Bf16 | Type::Tf32) => Self::Mma,
            _ if (m as u128 * n as u128).saturating_mul(k as u128) <= TINY => Self::Direct,
            _ => cheaper(Self::SmallSgemm, 125, Self::LargeSgemm),
        }
    }

    pub fn description(self) -> &'static str {
        match self {
            Self::Direct => "direct",
            Self::SmallSgemm => "fp32 64x64",
            Self::LargeSgemm => "fp32 128x128",
            Self::Mma => "mma 128x128",
            Self::NarrowWgmma => "wgmma 128x64",
            Self::WideWgmma => "wgmma 128x256",
        }
    }

    pub fn uses_tensor_cores(self) -> bool {
        matches!(self, Self::Mma | Self::NarrowWgmma | Self::WideWgmma)
    }

    /// Returns the kernel's name in its PTX module, for this element type and these operand
    /// layouts.
    pub fn entry(self, kind: Type, product: &Product) -> &'static str {
        let layout =
            2 * usize::from(product.a.lies_along_k()) + usize::from(product.b.lies_along_k());
        match self {
            Self::Direct => "direct",
            Self::SmallSgemm => ["small_ll", "small_lk", "small_kl", "small_kk"][layout],
            Self::LargeSgemm => ["large_ll", "large_lk", "large_kl", "large_kk"][layout],
            Self::Mma => ["f16", "bf16", "tf32"][kind as usize],
            Self::NarrowWgmma => ["narrow_f16", "narrow_bf16", "narrow_tf32"][kind as usize],
            Self::WideWgmma => ["wide_f16", "wide_bf16", "wide_tf32"][kind as usize],
        }
    }

    /// Returns the grid and block with which to launch this kernel for a product whose result, C,
    /// is m by n. C must fit in a GPU's memory.
    pub fn config(self, m: usize, n: usize, multiprocessors: u32) -> LaunchConfig {
        let blocks = u32::try_from(self.blocks(m, n)).unwrap_or(u32::MAX);
        match self {
            Self::Direct | Self::LargeSgemm => LaunchConfig::new(blocks, 256),
            Self::SmallSgemm | Self::Mma => LaunchConfig::new(blocks, 128),
            // These blocks are persistent: each takes one tile after another. The wide kernel's
            // blocks come in clusters of two.
            Self::NarrowWgmma => LaunchConfig::new(blocks.min(multiprocessors), 384),
            Self::WideWgmma => LaunchConfig::new(blocks.min(multiprocessors.max(2) / 2 * 2), 384),
        }
    }

    /// Returns the rows and columns of C that a block computes at a time.
    fn tile(self) -> (u32, u32) {
        match self {
            Self::Direct => (1, 256),
            Self::SmallSgemm => (64, 64),
            Self::LargeSgemm | Self::Mma => (128, 128),
            Self::NarrowWgmma => (128, 64),
            Self::WideWgmma => (128, 256),
        }
    }

    fn blocks(self, m: usize, n: usize) -> u128 {
        let (rows, columns) = self.tile();
        let (down, across) =
            ((m as u128).div_ceil(rows.into()), (n as u128).div_ceil(columns.into()));
        match self {
            Self::Direct => (m as u128 * n as u128).div_ceil(columns.into()),
            Self::WideWgmma => down.next_multiple_of(2) * across,
            _ => down * across,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::{Generation, Kernel, Type};

    #[test]
    fn each_gpu_takes_the_newest_kernels_that_it_can_run() {
        use Generation::{Fp32, Mma, Wgmma};
        let all =
            [(6, 0), (6, 1), (7, 5), (8, 0), (8, 9), (9, 0), (10, 0), (12, 0)].map(Generation::of);
        assert_eq!(all[0], None);
        assert_eq!(all[1..], [Fp32, Fp32, Mma, Mma, Wgmma, Mma, Mma].map(Some));
    }

    #[test]
    fn large_tiles_are_taken_when_they_fill_the_gpu() {
        for (kind, shape, kernel) in [
            (Type::F32, [2, 2, 2], Kernel::Direct),
            (Type::Bf16, [4096, 4096, 0], Kernel::Direct),
            (Type::F32, [1024; 3], Kernel::SmallSgemm),
            (Type::F32, [4096; 3], Kernel::LargeSgemm),
            (Type::Bf16, [1024; 3], Kernel::NarrowWgmma),
            (Type::Bf16, [65_536, 64, 256], Kernel::NarrowWgmma),
            (Type::Tf32, [4096; 3], Kernel::WideWgmma),
        ] {
            assert_eq!(Kernel::choose(Generation::Wgmma, kind, shape, 132), kernel, "{shape:?}");
        }
    }
}
