//! Pieces of small projects that mislead a search which runs only the tests that reach a mutant. `{K}` is a number.

/// Some code, the bodies of its tests in their order, and a condition that must hold at the end of the process.
pub struct Trap(pub &'static str, pub &'static [&'static str], pub Option<&'static str>);

pub const PYTHON: &[Trap] = &[
    Trap("def add(n):\n    return n + {K}", &["assert app.add(1) > 1", "assert app.add(0) != 0"], None),
    // State in the standard library, which only a later test looks at.
    Trap(
        "def tune():\n    sys.setswitchinterval({K})",
        &["app.tune()", "assert sys.getswitchinterval() == {K}"],
        None,
    ),
    // An earlier, slow test hides the mutant from one that fails alone.
    Trap(
        "cache = []\ndef label():\n    if not cache:\n        cache.append('x')\n    return cache[0]",
        &["app.cache.append('x'); time.sleep(0.03 * {K})", "assert app.label() == 'x'"],
        None,
    ),
    Trap(
        "held = []\ndef lend():\n    held.append({K})\n    held.pop()",
        &["app.lend()"],
        Some("not app.held"),
    ),
    Trap(
        "memo = {}\ndef fib(n):\n    if n not in memo:\n        memo[n] = n if n < 2 else fib(n - 1) + fib(n - 2)\n    return memo[n]",
        &["assert app.fib(25) == 75025"],
        None,
    ),
    Trap("def rate():\n    return int(open('rate.txt').read()) * 2", &["assert app.rate() >= 2 * {K}"], None),
    Trap("def unused(n):\n    return n > {K}", &["assert 'n > {K}' in open('app.py').read()"], None),
    // The same, after a test that reaches the mutant too.
    Trap(
        "flags = {}\ndef enable(on):\n    if on:\n        flags['on'] = True\n    return flags.get('on')",
        &["app.enable(False)", "app.flags['on'] = True; time.sleep(0.3)", "assert app.enable(True)"],
        None,
    ),
    // An earlier test hides the mutant only when it runs with it.
    Trap(
        "sizes = []\ndef size():\n    return {K}",
        &["app.sizes.append(app.size())", "time.sleep(0.3)", "assert app.size() <= (app.sizes or [{K}])[0]"],
        None,
    ),
    Trap("LIMIT = {K}\nNAME = 'n'", &["assert app.LIMIT > 1"], None),
];

pub const JAVASCRIPT: &[Trap] = &[
    Trap(
        "exports.add = function (n) { return n + {K}; };",
        &["assert(app.add(1) > 1);", "assert(app.add(0) !== 0);"],
        None,
    ),
    Trap(
        "exports.tune = function () { require('events').defaultMaxListeners = 20 + {K}; };",
        &["app.tune();", "assert.equal(require('events').defaultMaxListeners, 20 + {K});"],
        None,
    ),
    Trap(
        "exports.cache = [];\nexports.label = function () { if (!exports.cache.length) exports.cache.push('x'); return exports.cache[0]; };",
        &[
            "app.cache.push('x'); await new Promise((done) => setTimeout(done, 30 * {K}));",
            "assert.equal(app.label(), 'x');",
        ],
        None,
    ),
    Trap(
        "exports.held = [];\nexports.lend = function () { exports.held.push({K}); exports.held.pop(); };",
        &["app.lend();"],
        Some("!app.held.length"),
    ),
    Trap(
        "const memo = {};\nexports.fib = function fib(n) { if (!(n in memo)) memo[n] = n < 2 ? n : fib(n - 1) + fib(n - 2); return memo[n]; };",
        &["assert.equal(app.fib(29), 514229);"],
        None,
    ),
    Trap(
        "exports.rate = function () { return fs.readFileSync('rate.txt', 'utf8') * 2; };",
        &["assert(app.rate() >= 2 * {K});"],
        None,
    ),
    Trap(
        "exports.unused = function (n) { return n > {K}; };",
        &["assert(fs.readFileSync('app.js', 'utf8').includes('n > {K}'));"],
        None,
    ),
    Trap("exports.limit = {K};\nexports.name = 'n';", &["assert(app.limit > 1);"], None),
];

pub const GO: &[Trap] = &[
    Trap(
        "func tune() { os.Setenv(\"TUNED\", \"yes\") }",
        &["tune()", "check(os.Getenv(\"TUNED\") == \"yes\")"],
        None,
    ),
    Trap(
        "var cache string\nfunc label() string {\n\tif cache == \"\" {\n\t\tcache = \"x\"\n\t}\n\treturn cache\n}",
        &["cache = \"x\"; time.Sleep(300 * time.Millisecond)", "check(label() == \"x\")"],
        None,
    ),
    Trap("var held int\nfunc lend() {\n\theld++\n\theld--\n}", &["lend()"], Some("held == 0")),
    Trap(
        "var memo [40]int\nfunc fib(n int) int {\n\tif memo[n] == 0 {\n\t\tmemo[n] = n\n\t\tif n > 1 {\n\t\t\tmemo[n] = fib(n-1) + fib(n-2)\n\t\t}\n\t}\n\treturn memo[n]\n}",
        &["check(fib(35) == 9227465)"],
        None,
    ),
    Trap(
        "func unused(n int) bool { return n > {K} }",
        &["text, _ := os.ReadFile(\"app.go\"); check(strings.Contains(string(text), \"n > {K}\"))"],
        None,
    ),
];

pub const RUST: &[Trap] = &[
    Trap(
        "pub fn tune() { std::env::set_var(\"TUNED\", \"yes\"); }",
        &["tune();", "assert_eq!(std::env::var(\"TUNED\").unwrap(), \"yes\");"],
        None,
    ),
    Trap(
        "pub static CACHE: std::sync::OnceLock<u8> = std::sync::OnceLock::new();\npub fn label() -> u8 { *CACHE.get_or_init(|| 1 + {K}) }",
        &[
            "CACHE.get_or_init(|| 1 + {K}); std::thread::sleep(std::time::Duration::from_millis(300));",
            "assert_eq!(label(), 1 + {K});",
        ],
        None,
    ),
    Trap(
        "pub fn fib(n: usize, memo: &mut [usize]) -> usize {\n    if memo[n] == 0 {\n        memo[n] = if n < 2 { n } else { fib(n - 1, memo) + fib(n - 2, memo) };\n    }\n    memo[n]\n}",
        &["assert_eq!(fib(33, &mut [0; 40]), 3524578);"],
        None,
    ),
    Trap(
        "pub fn unused(n: u8) -> bool { n > {K} }",
        &["assert!(include_str!(\"../src/lib.rs\").contains(\"n > {K}\"));"],
        None,
    ),
];
