//! Tests of the `falsum` program against real Cargo projects, as one binary so that it links once.

mod commands;
mod full_tier;
mod machine;
mod plain_path;
mod sources;
mod support;
mod syntax;
mod verdicts;
