//! `completions`, `man` and `schema`: Falsum described to shells, readers and editors.

use std::path::Path;

use clap::CommandFactory;
use clap_complete::Shell;
use falsum_core::Result;
use falsum_engine::decisions::Decisions;
use falsum_sandbox::at_path;

use crate::exit::Exit;
use crate::flags::{Cli, Out, UserFile};
use crate::report::Destination;

fn print(text: &[u8]) -> Result<Exit> {
    Destination::new(Out::default())?.write(|out| out.write_all(text)).map(|()| Exit::Done)
}

pub fn completions(shell: Shell) -> Result<Exit> {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut Cli::command(), "falsum", &mut script);
    print(&script)
}

pub fn man(folder: Option<&Path>) -> Result<Exit> {
    let Some(folder) = folder else {
        let mut page = Vec::new();
        clap_mangen::Man::new(Cli::command()).render(&mut page)?;
        return print(&page);
    };
    std::fs::create_dir_all(folder)
        .and_then(|()| clap_mangen::generate_to(Cli::command(), folder))
        .map_err(at_path(folder))?;
    Ok(Exit::Done)
}

pub fn schema(file: UserFile) -> Result<Exit> {
    let schema = match file {
        UserFile::Config => format!("{:#}\n", crate::config::schema().as_value()),
        UserFile::Decisions => format!("{:#}\n", crate::config::schema_of::<Decisions>().as_value()),
        UserFile::Relations => format!("{:#}\n", falsum_relations::schema()),
    };
    print(schema.as_bytes())
}
