//! The description of a matrix product, in BLAS's terms.

use crate::product::{Operand, Product};
use crate::{Error, Result};

/// The limit on m, n and k. The kernels count with `int`s, and need room to round up to whole
/// tiles.
const MAX_DIMENSION: usize = 1 << 30;

/// The settings of the matrix product C = alpha * op(A) * op(B) + beta * C, where op(A) is m by k,
/// op(B) is k by n, and op optionally transposes.
///
/// As in BLAS, matrices are stored by columns unless told otherwise, C is not read if beta is zero,
/// and A and B are not read if alpha is zero. By default alpha is 1, beta is 0, nothing is
/// transposed, and no matrix has gaps between its columns or rows.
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
    /// Describes the product of an m by k matrix and a k by n matrix, with the default settings.
    /// Each dimension may be from 0 to 2^30.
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

    /// Declares that the product's matrices A, B and C are all stored by rows, as in the C language
    /// and NumPy.
    pub const fn row_major(self) -> Self {
        Self { row_major: true, ..self }
    }

    /// Sets whether A is transposed (`a`) and whether B is transposed (`b`) before they are
    /// multiplied.
    pub const fn transpose(self, a: bool, b: bool) -> Self {
        Self { transposes: [a, b], ..self }
    }

    /// Sets alpha, the factor on the product of A and B. The default is 1.
    pub const fn alpha(self, alpha: f32) -> Self {
        Self { alpha, ..self }
    }

    /// Sets beta, the factor on C's previous contents, which are added to the product. The default
    /// is 0.
    pub const fn beta(self, beta: f32) -> Self {
        Self { beta, ..self }
    }

    /// Sets, for A, B and C, the distance in elements from the start of one stored column to the
    /// next, or from row to row with [`Self::row_major`].
    pub const fn leading_dimensions(self, lda: usize, ldb: usize, ldc: usize) -> Self {
        Self { leading_dimensions: Some([lda, ldb, ldc]), ..self }
    }

    /// Sets whether [`tensor_core_matmul`](crate::Blas::tensor_core_matmul) may round `f32`
    /// operands to tf32, which has 10 bits of mantissa. By default it may not.
    pub const fn allow_tf32(self, allow_tf32: bool) -> Self {
        Self { allow_tf32, ..self }
    }

    /// Checks these settings against the lengths of A, B and C, each given as an address and a
    /// length, and converts them to the kernels' row-major form.
    pub(crate) fn product(&self, [a, b, c]: [(u64, usize); 3]) -> Result<Product> {
        let &Self { m, n, k, row_major, transposes, alpha, beta, .. } = self;
        self.check_dimensions()?;
        let a = self.operand(0, a, (m, k), row_major != transposes[0])?;
        let b = self.operand(1, b, (n, k), row_major == transposes[1])?;
        let c = self.operand(2, c, (m, n), row_major)?;
        // A column-major C is its transpose in row-major order, and that transpose is the product
        // of B's transpose and A's.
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

    /// Returns m, n and k of the row-major product that the kernels compute. k is 0 if alpha is.
    pub(crate) fn kernel_shape(&self) -> [usize; 3] {
        let k = if self.alpha == 0.0 { 0 } else { self.k };
        if self.row_major { [self.m, self.n, k] } else { [self.n, self.m, k] }
    }

    /// Checks A, B or C (`index` 0, 1 or 2) against its slice's length, and describes it as `lines`
    /// lines of `depth` elements. `lines_are_contiguous` says whether a line's elements are
    /// adjacent.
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
        // An unused stride may be anything, so it is replaced with one that every kernel accepts.
        let stride =
            if runs > 1 && run > 0 { leading } else { (run + 1).next_multiple_of(8) } as u64;
        let (line_stride, k_stride) = if lines_are_contiguous { (stride, 1) } else { (1, stride) };
        Ok(Operand { address, line_stride, k_stride })
    }
}
