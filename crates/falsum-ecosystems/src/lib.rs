//! All that Falsum knows about build tools and test runners, in one folder for each tool.
//!
//! A folder's `mod.rs` implements [`Ecosystem`](falsum_core::ecosystem::Ecosystem), `config.rs` reads the tool's
//! manifests, `runner.rs` builds and tests, and `runtime/` holds the code that runs inside the user's tests. The tools
//! know nothing of each other, and share only `common`. `docs/architecture.md` says how to add one.

mod cargo;
mod cmake;
mod command;
mod common;
mod foundry;
mod go;
mod gradle;
mod maven;
mod node;
mod python;

use falsum_core::ecosystem::Registry;

pub static REGISTRY: Registry = Registry {
    tools: &[
        &foundry::Foundry,
        &node::hardhat::Hardhat,
        &node::blueprint::Blueprint,
        &cmake::CMake,
        &maven::Maven,
        &gradle::Gradle,
        &cargo::Cargo,
        &go::Go,
        &python::Python,
        &node::Node,
    ],
    fallback: &command::AnyCommand,
};

/// The tools that can do more for a shell command than read its output.
const COMMAND_SUPPORT: &[common::shell_runner::FindSupport] = &[cargo::command_support];

/// Does the work of a helper process and exits, if a tool has started the program as one. Call it early in `main`.
pub fn serve_if_asked() {
    cargo::capture_if_asked();
}
