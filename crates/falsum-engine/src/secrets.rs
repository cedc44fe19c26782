//! The values that must not reach the store or the log: those in `.env` files, and those of variables with secret-like names.

use std::collections::HashSet;
use std::path::Path;

const MASK: &str = "[masked]";
/// Tools cut, wrap and compare long values, so any part of one that is this long is masked.
const PART: usize = 12;
/// A shorter value would be found in any text.
const SHORTEST: usize = 4;
/// A name is secret-like if it holds one of the first, or has one of the second as a word.
const SECRET_PARTS: &[&str] =
    &["APIKEY", "CREDENTIAL", "MNEMONIC", "PASSPHRASE", "PASSW", "PRIVATE", "SECRET", "TOKEN"];
const SECRET_WORDS: &[&str] =
    &["AUTH", "COOKIE", "DSN", "JWT", "KEY", "KEYS", "PASS", "PAT", "PIN", "PWD", "SALT", "WEBHOOK"];

#[derive(Default)]
pub struct Secrets {
    all: Values,
    /// Those with secret-like names, and passwords. A `.env` file also holds words that tests are named after.
    certain: Values,
}

#[derive(Default)]
struct Values {
    /// The short values, and every part of the long ones.
    pieces: HashSet<Vec<u8>>,
    lengths: HashSet<usize>,
}

pub fn is_env_file(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    name.starts_with(".env") || name.ends_with(".env")
}

fn is_secret_like(name: &str) -> bool {
    let name = name.to_uppercase();
    SECRET_PARTS.iter().any(|part| name.contains(part))
        || name.split(|c: char| !c.is_alphanumeric()).any(|word| SECRET_WORDS.contains(&word))
}

impl Secrets {
    pub fn of_environment() -> Self {
        let mut secrets = Self::default();
        for (name, value) in std::env::vars_os() {
            secrets.add_variable(&name.to_string_lossy(), &value.to_string_lossy());
        }
        secrets
    }

    pub fn add_variable(&mut self, name: &str, value: &str) {
        // The path of a key is no secret, and would mask the paths in every backtrace.
        if is_secret_like(name) && !(value.starts_with('/') && Path::new(value).exists()) {
            self.add_certain(value);
        }
        let login = value.split_once("://").and_then(|(_, rest)| rest.rsplit_once('@'));
        login.inspect(|(login, _)| {
            self.add_certain(login.split_once(':').map_or(login, |(_, password)| password))
        });
    }

    /// Programs read these files in many ways, so every reading of a line counts, and no line is an error.
    pub fn add_env_file(&mut self, text: &str) {
        for line in text.split(['\n', '\r']).map(str::trim).filter(|line| !line.starts_with('#')) {
            let named =
                line.split_once('=').filter(|(_, value)| !value.trim_matches(['=', '"', '\'']).is_empty());
            // A line with no name goes on with the value above it, as in a private key.
            let (name, value) =
                named.unwrap_or(("", if line.ends_with('=') && line.len() < 40 { "" } else { line }));
            let value = value.trim();
            let quoted =
                ['"', '\'', '`'].into_iter().find_map(|quote| value.strip_prefix(quote)?.split(quote).next());
            for value in [value, quoted.unwrap_or(value.split(" #").next().unwrap_or(value).trim())] {
                self.add_variable(name, value);
                if value.len() > 5 || !value.bytes().all(|byte| byte.is_ascii_digit()) {
                    self.all.add(value);
                }
            }
        }
    }

    fn add_certain(&mut self, value: &str) {
        self.all.add(value);
        self.certain.add(value);
    }

    pub fn mask(&self, output: &str) -> String {
        self.all.mask(output)
    }

    /// For the name of a test, which must stay apart from other names.
    pub fn mask_name(&self, name: &str) -> String {
        let masked = self.certain.mask(name);
        if masked == name {
            masked
        } else {
            format!("{masked} ({:.4})", blake3::hash(name.as_bytes()).to_hex())
        }
    }
}

impl Values {
    fn add(&mut self, value: &str) {
        let is_setting = ["false", "none", "null", "true"]
            .iter()
            .any(|word| value.trim_matches(['"', '\'']).eq_ignore_ascii_case(word));
        if value.len() >= SHORTEST && !is_setting {
            // The log and many tools escape quotes and backslashes, and a shell line has its own way.
            let escaped = format!("{value:?}");
            for form in [value, &escaped[1..escaped.len() - 1], &value.replace('\'', r"'\''")] {
                let length = form.len().min(PART);
                self.lengths.insert(length);
                self.pieces.extend(form.as_bytes().windows(length).map(<[u8]>::to_vec));
            }
        }
    }

    fn mask(&self, text: &str) -> String {
        let mut is_secret = vec![false; text.len()];
        for length in &self.lengths {
            let found = text
                .as_bytes()
                .windows(*length)
                .enumerate()
                .filter(|(_, piece)| self.pieces.contains(*piece));
            found.for_each(|(start, _)| is_secret[start..start + length].fill(true));
        }
        let (mut masked, mut is_masking) = (String::with_capacity(text.len()), false);
        for (offset, character) in text.char_indices() {
            match (is_secret[offset], std::mem::replace(&mut is_masking, is_secret[offset])) {
                (true, true) => {}
                (true, false) => masked.push_str(MASK),
                (false, _) => masked.push(character),
            }
        }
        masked
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_masked_however_its_file_spells_it() {
        let mut secrets = Secrets::default();
        secrets.add_env_file(
            "\u{feff}A=plain1\r\nexport B = \"quoted 2\" # why\nC=two words # why\n# D=remark\nE=true\nPORT=3000\nPIN=4711\n\
             URL=postgres://app:hunter2@db/shop\nF=\"-----BEGIN-----\nMIIEvQIBADANBgkqhkiG9w0BAQEFAASC\n\"\nEMPTY=\n",
        );
        assert_eq!(
            secrets.mask("plain1, quoted 2, two words, 4711, hunter2, MIIEvQIBADANBg…, größe"),
            "[masked], [masked], [masked], [masked], [masked], [masked]…, größe"
        );
        assert_eq!(secrets.mask("remark true 3000 why EMPTY="), "remark true 3000 why EMPTY=");
    }

    #[test]
    fn only_variables_with_secret_like_names_are_masked() {
        let mut secrets = Secrets::default();
        let variables = [
            ("GH_TOKEN", "first"),
            ("api_key", "second"),
            ("GIT_AUTHOR_NAME", "third"),
            ("KEYBOARD", "fourth"),
            ("PWD", "/usr"),
        ];
        variables.iter().for_each(|(name, value)| secrets.add_variable(name, value));
        assert_eq!(secrets.mask("first second third fourth /usr"), "[masked] [masked] third fourth /usr");
    }
}
