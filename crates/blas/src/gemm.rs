//! A product as BLAS describes it.

use crate::product::{Operand, Product};
use crate::{Error, Result};

/// The kernels count with `int`s, and round up to whole tiles.
const MAX_DIMENSION: usize = 1 << 30;

/// The settings of C = alpha * op(A) * op(B) + beta * C, where op(A) is m by k and op(B) is k by n.
///
/// As in BLAS, matrices are stored by columns unless told otherwise, a beta of zero reads nothing of
/// C, and an alpha of zero nothing of A and B. By default alpha is 1, beta is 0, nothing is
/// transposed, and no matrix has gaps.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Gemm {
    m: usize,
    n: usize,
    k: usize,
    row_major: bool,
    transposes: [bool; 2],
    alpha: f32,
    beta: f32,
    leading_dimensions: Option<[usize; 3]>,
    pub(crate) allow_tf32: bool,
}

impl Gemm {
    /// A product of that shape. Each dimension may be from 0 to 2^30.
    pub const fn new(m: usize, n: usize, k: usize) -> Self {
        Self {
            m,
            n,
            k,
            row_major: false,
            transposes: [false; 2],
            alpha: 1.0,
            beta: 0.0,
            leading_dimensions: None,
            allow_tf32: false,
        }
    }

    /// All three matrices are stored by rows, as in C and NumPy.
    pub const fn row_major(self) -> Self {
        Self { row_major: true, ..self }
    }

    /// Whether op transposes A, and B.
    pub const fn transpose(self, a: bool, b: bool) -> Self {
        Self { transposes: [a, b], ..self }
    }

    /// Scales the product.
    pub const fn alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Scales what C held.
    pub const fn beta(self, beta: f32) -> Self {
        Self { beta, ..self }
    }

    /// The elements from each stored column, or row, to the next.
    pub const fn leading_dimensions(self, lda: usize, ldb: usize, ldc: usize) -> Self {
        Self { leading_dimensions: Some([lda, ldb, ldc]), ..self }
    }

    /// Lets [`tensor_core_matmul`](crate::Blas::tensor_core_matmul) round `f32` operands to tf32,
    /// which has 10 bits of mantissa.
    pub const fn allow_tf32(self, allow_tf32: bool) -> Self {
        Self { allow_tf32, ..self }
    }

    /// Checks it against the address and length of A, B and C, and puts it as the kernels take it.
    pub(crate) fn product(&self, [a, b, c]: [(u64, usize); 3]) -> Result<Product> {
        let &Self { m, n, k, row_major, transposes, alpha, beta, .. } = self;
        self.check_dimensions()?;
        let a = self.operand(0, a, (m, k), row_major != transposes[0])?;
        let b = self.operand(1, b, (n, k), row_major == transposes[1])?;
        let c = self.operand(2, c, (m, n), row_major)?;
        // By columns, C is its transpose by rows, and that is the product of B's and A's transposes.
        let (a, b, ldc) = if row_major { (a, b, c.line_stride) } else { (b, a, c.k_stride) };
        let [m, n, k] = self.kernel_shape().map(|dimension| dimension as u32);
        // With no terms the product is zero, even if alpha is not finite.
        let alpha = if k == 0 { 0.0 } else { alpha };
        Ok(Product { a, b, c: c.address, ldc, m, n, k, alpha, beta, padding: 0 })
    }

    pub(crate) fn check_dimensions(&self) -> Result<()> {
        let dimensions = [('m', self.m), ('n', self.n), ('k', self.k)];
        match dimensions.into_iter().find(|&(_, value)| value > MAX_DIMENSION) {
            Some((name, value)) => Err(Error::Dimension { name, value, limit: MAX_DIMENSION }),
            None => Ok(()),
        }
    }

    /// m, n and k of the product by rows that the kernels make.
    pub(crate) fn kernel_shape(&self) -> [usize; 3] {
        let k = if self.alpha == 0.0 { 0 } else { self.k };
        if self.row_major { [self.m, self.n, k] } else { [self.n, self.m, k] }
    }

    /// Matrix `index` of the three, as `lines` of `depth` elements, which are adjacent or not.
    fn operand(
        &self,
        index: usize,
        (address, given): (u64, usize),
        (lines, depth): (usize, usize),
        lines_are_contiguous: bool,
    ) -> Result<Operand> {
        let matrix = ['A', 'B', 'C'][index];
        let (runs, run) = if lines_are_contiguous { (lines, depth) } else { (depth, lines) };
        let leading = self.leading_dimensions.map_or(run, |all| all[index]);
        if leading < run {
            let lines = if self.row_major { "rows" } else { "columns" };
            return Err(Error::LeadingDimension { matrix, given: leading, needed: run, lines });
        }
        let needed = if runs == 0 || run == 0 {
            0
        } else {
            (runs as u128 - 1) * leading as u128 + run as u128
        };
        if needed > given as u128 {
            return Err(Error::Length { matrix, given, needed });
        }
        // A stride that is never taken may be anything, so it becomes one that every kernel accepts.
        let stride =
            if runs > 1 && run > 0 { leading } else { (run + 1).next_multiple_of(8) } as u64;
        let (line_stride, k_stride) = if lines_are_contiguous { (stride, 1) } else { (1, stride) };
        Ok(Operand { address, line_stride, k_stride })
    }
}
