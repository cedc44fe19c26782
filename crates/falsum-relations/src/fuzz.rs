//! A small fuzzer damages valid samples, to test the code that parses text.
//!
//! Set `FULL_TIER` for many more rounds, and `FUZZ_SEED` for different ones.

use std::path::Path;
use std::{env, fs, panic};

use fastrand::Rng;

const FULL_TIER_FACTOR: u64 = 15;
const ODD: &[&str] = &[
    "é",
    "ß",
    "²",
    "٣",
    "🦀",
    "−",
    "\u{a0}",
    "\u{85}",
    "\u{2028}",
    "\u{feff}",
    "\u{fffe}",
    "\u{7f}",
    "\0",
    "\t",
    "\r",
    "\r\n",
    "\n",
    " ",
    "\\",
    "\\u",
    "\"",
    "'",
    " #",
    "%",
    "&a ",
    "*a",
    "<<: ",
    "? ",
    ": ",
    "- ",
    "|",
    "!",
    "\n---\n",
    "\n...\n",
    "${",
    "{",
    "}",
    "[",
    "(",
    ")",
    ",",
    ".",
    "-",
    "+",
    "/",
    "null",
    "~",
    "0",
    "99999999999999999999",
];

fn damage(rng: &mut Rng, text: &str, other: &str) -> String {
    let ends: fn(char) -> bool = [|c| c == '\n', |c: char| !c.is_alphanumeric(), |_| true][rng.usize(..3)];
    let [mut pieces, foreign] =
        [text, other].map(|text| text.split_inclusive(ends).chain([""]).collect::<Vec<_>>());
    let [here, there] = [(); 2].map(|()| rng.usize(..pieces.len()));
    let old = pieces[here];
    let new = match rng.u8(..16) {
        0..2 => String::new(),
        2 => old.repeat(rng.usize(2..5)),
        3..5 => std::mem::replace(&mut pieces[there], old).to_owned(),
        5..8 => [foreign[rng.usize(..foreign.len())], old].concat(),
        8 => return pieces[..here].concat(),
        9 => return text.replace('\n', if rng.bool() { "\r\n" } else { "\r" }),
        10 => return format!("\u{feff}{text}"),
        11 => {
            let [open, close] =
                rng.choice([["[", "]"], ["{ within: ", " }"], ["- ", ""], ["(", ")"]]).unwrap();
            let depth = rng.choice([1, 2, 60, 1000]).unwrap();
            [&open.repeat(depth), old, &close.repeat(depth)].concat()
        }
        _ => [ODD[rng.usize(..ODD.len())], old].concat(),
    };
    pieces[here] = &new;
    pieces.concat()
}

/// Calls `check` with damaged copies of the samples.
pub fn fuzz(samples: &[impl AsRef<str>], rounds: u64, check: impl Fn(&str)) {
    let first: u64 = env::var("FUZZ_SEED").map_or(0, |digits| digits.parse().unwrap());
    let factor = if env::var_os("FULL_TIER").is_some() { FULL_TIER_FACTOR } else { 1 };
    for seed in first..first + factor * rounds {
        let mut rng = Rng::with_seed(seed);
        let [sample, other] = [(); 2].map(|()| samples[rng.usize(..samples.len())].as_ref());
        let text = (0..rng.u8(1..4)).fold(sample.to_owned(), |text, _| damage(&mut rng, &text, other));
        let outcome = panic::catch_unwind(panic::AssertUnwindSafe(|| check(&text)));
        assert!(outcome.is_ok(), "FUZZ_SEED={seed}: {text:?}");
    }
}

/// The definitions of the largest example, and then its relations.
pub fn example_files() -> Vec<String> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/vendure/relations");
    let mut paths: Vec<_> = fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().path()).collect();
    paths.retain(|path| path.extension().is_some_and(|end| end == "yaml"));
    paths.sort_by_key(|path| (!path.ends_with("shared.yaml"), path.clone()));
    paths.iter().map(|path| fs::read_to_string(path).unwrap()).collect()
}
