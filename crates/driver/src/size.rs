//! Formatting sizes for a person to read.

/// Formats a number of bytes in the largest binary unit that it fills, such as `1.5 GiB`.
pub fn size(bytes: impl Into<u128>) -> String {
    let bytes = bytes.into();
    [(40, "TiB"), (30, "GiB"), (20, "MiB"), (10, "KiB")]
        .into_iter()
        .find(|(shift, _)| bytes >> shift != 0)
        .map_or_else(
            || format!("{bytes} bytes"),
            |(shift, unit)| format!("{:.1} {unit}", bytes as f64 / (1_u64 << shift) as f64),
        )
}

#[cfg(test)]
mod tests {
    use super::size;

    #[test]
    fn sizes_take_the_largest_unit() {
        assert_eq!(size(1023_u32), "1023 bytes");
        assert_eq!(size(1024_u32), "1.0 KiB");
        assert_eq!(size(3_u32 << 29), "1.5 GiB");
    }
}
