//! What an ecosystem can read from the output of a command or of a failed test.

#[derive(Debug, Default, PartialEq, Eq)]
pub struct OutputSigns {
    /// The compiler's first error about the code. A command that fails so has killed nothing.
    pub compile_error: Option<String>,
    /// A step other than the tests that has failed, such as a download.
    pub failed_step: Option<String>,
    /// The command says that it ran no test.
    pub ran_no_test: bool,
    /// The tool says that a test has failed. So the code was built, whatever that test has printed.
    pub has_failed_test: bool,
}

impl OutputSigns {
    /// Joins what two ecosystems have seen in the same output.
    pub fn or(self, other: Self) -> Self {
        Self {
            compile_error: self.compile_error.or(other.compile_error),
            failed_step: self.failed_step.or(other.failed_step),
            ran_no_test: self.ran_no_test || other.ran_no_test,
            has_failed_test: self.has_failed_test || other.has_failed_test,
        }
    }
}

#[derive(Debug, PartialEq, Eq)]
pub enum FailureKind {
    /// With its line of code, if the output shows where that is.
    Assertion(Option<String>),
    Crash,
}

/// A line of the project that a stack trace names.
pub struct Frame {
    pub code: String,
    pub is_product: bool,
    /// The line looks like an assertion.
    pub checks: bool,
}

/// Looks up the places in a stack trace.
pub trait Trace {
    /// Gives `None` for a place outside the project. The path and the line are as the output has them.
    fn frame(&self, path: &str, line: &str) -> Option<Frame>;

    /// Whether some code, in the language of the file at `path`, looks like an assertion.
    fn has_check(&self, path: &str, code: &str) -> bool;
}

impl FailureKind {
    /// An assertion counts only outside the product, whose own assertions are crashes.
    pub fn at(innermost: Option<Frame>, is_assertion: bool) -> Self {
        if !is_assertion || innermost.as_ref().is_some_and(|frame| frame.is_product) {
            return Self::Crash;
        }
        Self::Assertion(innermost.filter(|frame| frame.checks).map(|frame| frame.code))
    }
}
