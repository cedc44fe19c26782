//! Where a test binary keeps its statics. Each test has a thread of its own, so whatever it leaves in memory for a later
//! one must be reachable from there.

use std::fs::File;
use std::ops::Range;
use std::path::Path;

use object::{Object, ObjectSection, ObjectSymbol, ReadCache, SymbolKind};

/// Tells `forks.rs` which memory to compare.
pub const VARIABLE: &str = "FALSUM_STATICS";
/// What it prints at the end, if that memory, the environment and the working folder are as they were.
pub const UNCHANGED: &str = "falsum: no state is left\n";

/// Their statics serve the harness, or remember what the processor can do. `test` and `core` are not among them, since
/// projects give those names to crates of their own.
const HARMLESS_CRATES: &[&str] = &["memchr", "std", "std_detect"];
/// Any other shared library has memory of its own.
const SYSTEM_LIBRARIES: &[&str] =
    &["ld-linux", "libc.", "libdl.", "libgcc_s.", "libm.", "libpthread.", "librt."];
/// A static of the runtime, from which it finds the others.
const ANCHOR: &str = "::__falsum::forks::NAME";
/// More would slow each run down.
const MOST_BYTES: u64 = 1 << 18;

/// The value for [`VARIABLE`]: the offset from the anchor and the length of each stretch. Gives `None` if the tests may
/// keep state elsewhere.
pub fn watched(program: &Path) -> Option<String> {
    let file = ReadCache::new(File::open(program).ok()?);
    let binary = object::read::elf::ElfFile64::<object::Endianness, _>::parse(&file).ok()?;
    let (endian, sections) = (binary.endian(), binary.elf_section_table());
    let (dynamic, names) = sections.dynamic(endian, &file).ok()??;
    let names = sections.strings(endian, &file, names).ok()?;
    for needed in dynamic.iter().filter(|entry| entry.d_tag.get(endian) == u64::from(object::elf::DT_NEEDED))
    {
        let name = names.get(needed.d_val.get(endian) as u32).ok()?;
        SYSTEM_LIBRARIES.iter().find(|start| name.starts_with(start.as_bytes()))?;
    }
    let writable = [".data", ".bss"].into_iter().filter_map(|name| binary.section_by_name(name));
    let writable: Vec<Range<u64>> =
        writable.map(|section| section.address()..section.address() + section.size()).collect();
    let (mut anchor, mut harmless) = (None, Vec::new());
    for symbol in binary.symbols().filter(|symbol| symbol.kind() == SymbolKind::Data) {
        if writable.iter().any(|section| section.contains(&symbol.address())) {
            let name = format!("{:#}", rustc_demangle::demangle(symbol.name().ok()?));
            anchor = anchor.or(name.ends_with(ANCHOR).then_some(symbol.address()));
            harmless.extend(is_harmless(&name).then(|| symbol.address()..symbol.address() + symbol.size()));
        }
    }
    let (anchor, stretches) = (anchor?, without(writable, harmless));
    (stretches.iter().map(|stretch| stretch.end - stretch.start).sum::<u64>() <= MOST_BYTES).then_some(())?;
    let words = stretches
        .iter()
        .map(|Range { start, end }| format!("{} {} ", start.wrapping_sub(anchor) as i64, end - start));
    Some(words.collect())
}

fn is_harmless(name: &str) -> bool {
    let owner = name.trim_start_matches('<').split_once("::").map(|(owner, _)| owner);
    owner.is_some_and(|owner| HARMLESS_CRATES.contains(&owner)) || name.contains("::__falsum::")
}

/// Each gap lies within one of the sections.
fn without(sections: Vec<Range<u64>>, mut gaps: Vec<Range<u64>>) -> Vec<Range<u64>> {
    gaps.sort_by_key(|gap| gap.start);
    let mut stretches = Vec::new();
    for section in sections {
        let mut start = section.start;
        for gap in gaps.iter().filter(|gap| section.contains(&gap.start)) {
            stretches.push(start..gap.start);
            start = start.max(gap.end);
        }
        stretches.push(start..section.end);
    }
    stretches.retain(|stretch| !stretch.is_empty());
    stretches
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn all_but_the_statics_of_the_harness_are_watched() {
        assert_eq!(without(vec![0..10, 20..30], vec![22..24, 0..2, 22..23, 8..10]), [2..8, 20..22, 24..30]);
        let names = [
            "std::io::STDOUT",
            "<std::thread::Id>::new::COUNTER",
            "app::__falsum::FUEL",
            "app::std::A",
            "errno",
        ];
        assert_eq!(names.map(is_harmless), [true, true, true, false, false]);
    }
}
