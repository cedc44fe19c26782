//! `hook install` and `hook uninstall`.

use std::path::Path;

use falsum_core::Result;
use falsum_engine::Project;
use falsum_engine::gate::hook::Hook;

use crate::exit::Exit;
use crate::flags::HookAction;
use crate::progress::tell;

pub fn hook(folder: &Path, action: HookAction) -> Result<Exit> {
    let hook = Hook::find(&Project::locate(folder, &falsum_ecosystems::REGISTRY)?)?;
    let file = hook.file.display();
    let message = match action {
        HookAction::Install if hook.install()? => {
            format!("The gate now runs from {file}, after the hook that was there.")
        }
        HookAction::Install => format!("The gate now runs from {file}."),
        HookAction::Uninstall if hook.uninstall()? => format!("Took the gate out of {file}."),
        HookAction::Uninstall => format!("The gate is not in {file}."),
    };
    tell(&message);
    Ok(Exit::Done)
}
