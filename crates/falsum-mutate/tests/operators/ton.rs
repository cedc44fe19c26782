//! Tests the mutants of FunC, Tact and Tolk.

use crate::{Template, assert_auxiliary};

const FUNC: Template = Template("a.fc", "() f() impure {\n§\n}\n");
const TACT: Template = Template("a.tact", "contract C { receive() {\n§\n} }\n");
const TOLK: Template = Template("a.tolk", "fun f() {\n§\n}\n");

#[test]
fn func_has_its_own_operators() {
    FUNC.makes(&[
        ("INF", "ifnot (a) { } elseif b { } elseifnot c { } else { }", "false ¦ false"),
        ("INT", "ifnot (a) { }", "true"),
        ("IF", "ifnot (a) { } elseif b { } x = c ? d : e;", "false ¦ false"),
        ("RZ", "repeat (a) { }", "0"),
        ("UF", "do { } until (a);", "false"),
        (
            "SU",
            "b = begin_cell().store_uint(a, 8).store_uint(0, 1); b~store_uint(c, 8); store_uint(b, d, 8);",
            "0 ¦ 0 ¦ 0",
        ),
        ("SI", "b.store_int(a, 8);", "0"),
        ("SC", "b.store_coins(a);", "0"),
        ("DOS", "x = a / b;", "a ~/ b ¦ a ^/ b"),
        ("DAOS", "x ^/= b;", "x /= b ¦ x ~/= b"),
        ("MOS", "x = a ~% b;", "a % b ¦ a ^% b"),
        ("MAOS", "x %= b;", "x ~%= b ¦ x ^%= b"),
        ("NR", "x = ~ a.empty?();", "a.empty?()"),
        ("ER", "return a;", "throw(65535); return a;"),
        ("IF", "if (a) & (b){ }", "false "),
        ("drop-check", "throw_unless(1, a); g();", "∅"),
    ]);
}

#[test]
fn func_is_cut_into_words_as_its_compiler_cuts_it() {
    FUNC.makes(&[
        ("AOS", "x = a+b; y = op::a-b;", ""),
        ("AOS", "x = a + b & c;", "a - b & c ¦ a * (b & c)"),
        ("CR", "int a = 1; (int b, _) = g(); var (c, d) = g(); [int e] = g(); cs~skip_bits(1);", "∅"),
        ("BL", "continue = false;", "true"),
        ("BL", "{- a\n;; -}\nb = true;\n-} c = false;", "true"),
        ("text", "g(\"a\"c, \"b\"); {- \"c\" {- -} \"d\" -} ;; \"e\"", "\"\""),
    ]);
    FUNC.has_eligibility(&[("on request", &["~dump(7);"])]);
    Template("a.fc", "§\n").names(&[
        ("b", &["#pragma version >=0.4.0; #include \"a.fc\"; global int g; const int a = x, b = 7;"]),
        ("~f", &["forall X -> (X, ()) g(X x) asm(x -> 1 0) \"NOP\"; (slice, ()) ~f(slice s) inline method_id(1) { try { } catch(_, x) { h(7); } }"]),
    ]);
    assert_auxiliary("stdlib.fc math_test.fc test_utils.fc", "latest.fc wallet.func");
}

#[test]
fn tact_has_its_own_operators() {
    TACT.makes(&[
        ("TT", "x = a ? b : c;", "true"),
        ("TF", "x = a ? b : c;", "false"),
        ("IF", "x = a ? b : c; if (d) { } else if (e) { }", "false ¦ false"),
        ("RZ", "repeat (a) { }", "0"),
        ("UF", "do { } until (a)", "false"),
        ("SC", "b.storeCoins(a);", "0"),
        ("ER", "let a: Int = b!!.c; g()", "require(false, \"mutant\");"),
        ("ER", "return a", "require(false, \"mutant\"); return a"),
        ("BL", "break = false;", "true"),
        ("BL", "g(a--1, b++c, false);", "true"),
        ("drop-check", "require(a, \"b\"); self.requireOwner(); g();", "∅ ¦ ∅"),
        ("text", "g(ton(\"1\"), \"a\");", "\"\""),
    ]);
    Template("a.tact", "§\n").names(&[
        ("C.receive(\"add\")", &["contract C(a: Int as uint8) with T { b: map<Int as uint8, S>; receive(\"add\") { send(S{ a: 7, b }); } }"]),
        ("C.init", &["@interface(\"a\") contract C { init(a: Int?) { foreach (k, v in m) { let S{ a, .. } = initOf D(7); } } }"]),
        ("C.x", &["message(1) M { a: Int } trait C { abstract const A: Int; abstract fun f(): Int; x: Int as coins = 7; }"]),
        ("C.f", &["asm(-> 1 0) extends mutates fun g(self: Slice): Int { <{ b{0} \"}\" }>CONT } contract C { get(1) fun f(): Int { return map<Int, Int> { a: 7 }.get(b)!! } }"]),
    ]);
}

#[test]
fn current_tolk_is_read() {
    TOLK.makes(&[
        ("ER", "val a = b ?? c; g()", "throw 65535;"),
        ("drop-check", "assert (a) throw 1; assert(b, 2); g();", "∅ ¦ ∅"),
        ("LOS", "x = a && b && c;", "(a && b) || c ¦ (a || b)"),
        ("BOS", "x = a | b | c;", "(a | b) & c ¦ (a | b) ^ c ¦ (a & b) ¦ (a ^ b)"),
        ("COS", "x = a < b; y = g<int>(c);", "a != b ¦ a <= b ¦ false"),
        ("IF", "x = a is B ? c : d as E?;", "false"),
        ("BL", "var x: E ? = g(d as E ?, false);", "true"),
        ("AS", "g(mutate a, b, c);", "g(mutate a, c, b)"),
    ]);
    Template("a.tolk", "§\n").names(&[
        ("X", &["tolk 1.4\nimport \"a\"\ncontract C { storage: S }\nenum E: int8 { A, B }\ntype T = | A | B<int>?\nconst X = 7"]),
        ("S<T>.f", &["struct (0x01) S<T = int> { a: T }\n@inline fun S<T>.f(self): self { return S<T> { a: 7 } }"]),
        ("f", &[
            "get fun f(): int { return match (val m = lazy M.fromSlice(s)) { A => 7, B => { g(); } else => throw 1 } }",
            "fun g(): int asm(a -> 1 0) \"NOP\"\nfun f() { var (a, [b]) = t!.0.1; g(fun(x: int) { return 7 }); if (a !is B) { } }",
        ]),
    ]);
}

#[test]
fn a_body_gives_the_empty_value_of_its_type() {
    Template("a.fc", "§").makes(&[(
        "function-body",
        "int f() { g(); } () e() { g(); } cell d() { g(); }",
        "{ return 0; } ¦ { }",
    )]);
    Template("a.tact", "§").makes(&[(
        "function-body",
        "fun f(): Bool { g() } fun e(): Cell? { g() }",
        "{ return false; } ¦ { return true; } ¦ { return null; }",
    )]);
    Template("a.tolk", "§").makes(&[(
        "function-body",
        "fun f() { g() } fun e() { return g() } fun d(): uint8 { g() }",
        "{ } ¦ { return 0; }",
    )]);
}
