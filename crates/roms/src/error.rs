//! The assembler's errors: what is wrong in a source, on which line, and how to fix it.

/// The longest piece of a source that an error repeats, in characters.
const EXCERPT_LIMIT: usize = 160;

/// An error that reports a mistake in an assembly source. It prints as the source line, the cause
/// and a remedy:
///
/// ```text
/// line 2: 300 is out of range for a byte
///     ld a, 300
/// help: use a value from -128 to 255
/// ```
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {cause}\n    {text}\nhelp: {remedy}")]
pub struct Error {
    line: usize,
    text: String,
    cause: String,
    remedy: String,
}

impl Error {
    /// Returns the number of the source line that holds the mistake, counted from 1.
    pub fn line(&self) -> usize {
        self.line
    }
}

/// The cause and remedy of an error, before [`Mistake::on_line`] attaches the source line.
#[derive(Debug)]
pub(crate) struct Mistake {
    cause: String,
    remedy: String,
}

impl Mistake {
    pub fn new(cause: impl Into<String>, remedy: impl Into<String>) -> Self {
        Self { cause: cause.into(), remedy: remedy.into() }
    }

    pub fn on_line(self, line: usize, text: &str) -> Error {
        Error { line, text: excerpt(text.trim()), cause: excerpt(&self.cause), remedy: self.remedy }
    }
}

/// Shortens `text` and blanks its control characters, so that a message stays readable even when
/// the source is not text.
fn excerpt(text: &str) -> String {
    let printable = text.chars().map(|c| if c.is_control() { ' ' } else { c });
    let mut excerpt: String = printable.take(EXCERPT_LIMIT).collect();
    if text.chars().nth(EXCERPT_LIMIT).is_some() {
        excerpt.push_str("...");
    }
    excerpt
}
