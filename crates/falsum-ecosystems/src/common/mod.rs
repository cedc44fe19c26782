//! What several ecosystems share.

mod checkpoint;
pub mod compilers;
pub mod driver;
pub mod instrument;
pub mod manifest;
pub mod own_command;
mod protocol;
mod records;
pub mod shell;
pub mod shell_runner;
pub mod sources;
pub mod tools;
mod whole_command;

pub use self::whole_command::whole_command;
