//! Gradle's home directory. Gradle locks files there by their real paths, which a mutant in a copy may not do.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use falsum_sandbox::{Mirror, link};

const HOME: &str = "GRADLE_USER_HOME";
/// Names a cache of dependencies that Gradle reads and does not lock.
const READ_ONLY_CACHE: &str = "GRADLE_RO_DEP_CACHE";
const SETTINGS: &[&str] = &["gradle.properties", "init.d", "init.gradle", "init.gradle.kts"];
const DISTRIBUTIONS: &str = "wrapper/dists";

pub fn find(project: &Path, users_home: &Path) -> PathBuf {
    let given = std::env::var_os(HOME).filter(|value| !value.is_empty());
    given.map_or(users_home.join(".gradle"), |value| project.join(value))
}

/// Gives a mirror a home that lasts for this run, with the settings, distributions and dependencies of the real one.
pub fn make_private(real: &Path, mirror: &mut Mirror) -> io::Result<()> {
    let own = mirror.cache_folder().join("gradle");
    if !own.exists() {
        fs::create_dir_all(&own)?;
        // The wrapper locks a file beside each distribution, which is two folders down.
        let distributions = children(&real.join(DISTRIBUTIONS))
            .flat_map(|version| children(&version))
            .flat_map(|hash| children(&hash));
        let settings = SETTINGS.iter().map(|name| real.join(name)).filter(|path| path.exists());
        for path in
            settings.chain(distributions.filter(|path| path.extension().is_none_or(|end| end != "lck")))
        {
            let place = own.join(path.strip_prefix(real).unwrap_or(&path));
            fs::create_dir_all(place.parent().unwrap_or(&own))?;
            link(&path, &place)?;
        }
    }
    let text = |path: PathBuf| Some(path.to_string_lossy().into_owned());
    mirror.env.insert(HOME.to_owned(), text(own));
    if real.join("caches/modules-2").is_dir() && std::env::var_os(READ_ONLY_CACHE).is_none() {
        mirror.env.insert(READ_ONLY_CACHE.to_owned(), text(real.join("caches")));
    }
    Ok(())
}

fn children(folder: &Path) -> impl Iterator<Item = PathBuf> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().map(|child| child.path())
}
