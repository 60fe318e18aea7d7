//! Numbers and tables for a person to read.

use std::fmt;

use thousands::Separable;

/// Formats a number with commas between its thousands, or with three digits if it is small.
pub fn grouped(value: f64) -> String {
    match value.round() as u64 {
        whole if whole >= 100 || value.fract() == 0.0 => whole.separate_with_commas(),
        _ => format!("{value:.*}", if value < 10.0 { 2 } else { 1 }),
    }
}

/// Writes rows of cells as an aligned Markdown table.
pub fn write_table(f: &mut fmt::Formatter<'_>, rows: &[Vec<String>]) -> fmt::Result {
    let widths: Vec<_> = (0..rows[0].len())
        .map(|column| rows.iter().map(|row| row[column].len()).fold(3, usize::max))
        .collect();
    let rule = widths.iter().map(|width| format!("{:->width$}", ":")).collect();
    for row in [&rows[0], &rule].into_iter().chain(&rows[1..]) {
        let cells: Vec<_> =
            row.iter().zip(&widths).map(|(cell, width)| format!("{cell:>width$}")).collect();
        writeln!(f, "| {} |", cells.join(" | "))?;
    }
    writeln!(f)
}
