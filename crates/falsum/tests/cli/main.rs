//! Tests of the `falsum` program against real projects, as one binary so that it links once.

mod build_tools;
mod commands;
mod foundry;
mod full_tier;
mod gate;
mod go;
mod hazards;
mod integrations;
mod machine;
mod mewt;
mod mixed;
mod node;
mod plain_path;
mod python;
mod reports;
mod reruns;
mod scope;
mod sources;
mod support;
mod syntax;
mod ton;
mod verdicts;
mod web;
