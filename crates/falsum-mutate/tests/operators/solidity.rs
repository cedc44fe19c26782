//! Tests the mutants of Solidity.

use crate::{Template, assert_auxiliary};

const BODY: Template =
    Template("a.sol", "pragma solidity ^0.8.0;\ncontract C { function f() public {\n§\n} }\n");
const MEMBER: Template = Template("a.sol", "contract C {\n§\n}\n");
const FILE: Template = Template("a.sol", "§\n");
const YUL: Template = Template("a.sol", "function f() { assembly (\"memory-safe\") {\n§\n} }\n");

#[test]
fn operands_are_those_that_the_compiler_sees() {
    BODY.makes(&[
        ("AOS", "x = a + b[0];", "a - b[0] ¦ a * b[0]"),
        ("LOS", "x = a && b.x > 1;", "a || b.x > 1"),
        ("COS", "x = a && b.x > 1;", "b.x != 1 ¦ b.x >= 1 ¦ false"),
        ("BOS", "x = a & b == c;", "a | b ¦ a ^ b"),
        ("AOS", "x = a ** b ** c;", "a * b ** c ¦ (b * c)"),
        ("NR", "x = !a[b].c;", "a[b].c"),
        ("AAOS", "++a; b--;", "--a ¦ b++"),
    ]);
}

#[test]
fn checks_events_and_calls_are_dropped() {
    BODY.makes(&[
        (
            "drop-check",
            "require(a, \"b\"); assert(c); if (d) revert E(); if (e) { revert(); } g();",
            "∅ ¦ ∅ ¦ { } ¦ ∅",
        ),
        ("CR", "require(a); emit E(); delete a; g();", "∅ ¦ ∅ ¦ ∅ ¦ ∅"),
        ("RCI", "require(a > b, \"c\"); assert(d);", "!(a > b) ¦ !(d)"),
        ("drop-emit", "emit E(a); g();", "∅"),
        ("drop-delete", "delete a[b]; g();", "∅"),
        ("ignore-result", "require(t.transfer(a), \"b\"); require(t.isOpen());", "t.transfer(a);"),
        ("ignore-result", "(bool ok, ) = a.call{value: b}(\"\"); require(ok); require(other);", "∅"),
        ("AS", "require(a, \"b\"); g(a, b);", "g(b, a)"),
        ("ER", "for (a = 0; ; ) { break; } g();", "require(false);"),
        ("caller", "a = msg.sender; b = tx.origin; c = msg.value;", "tx.origin ¦ msg.sender"),
    ]);
    MEMBER.makes(&[
        ("drop-modifier", "function f() external onlyOwner only(a) view override(A, B) {}", "∅ ¦ ∅"),
        ("drop-modifier", "constructor() Base(a) initializer {}", "∅"),
        (
            "function-body",
            "modifier m { g(); _; } function f() public { g(); } function e() public {}",
            "{ _; } ¦ { }",
        ),
    ]);
}

#[test]
fn amounts_and_overflow_change() {
    BODY.makes(&[
        (
            "unit",
            "g(1 ether, 2 wei, 3 days, 4 seconds, 5 weeks);",
            "1 gwei ¦ 2 gwei ¦ 3 hours ¦ 4 minutes ¦ 5 days",
        ),
        (
            "unchecked",
            "a -= b; c = d / e; return a * b;",
            "unchecked { a -= b; } ¦ unchecked { return a * b; }",
        ),
        ("unchecked", "unchecked { a -= b; } if (c) a += b;", "{ a -= b; }"),
        ("number", "a = 1e18; b = 0x0000000000000000000000000000000000000001;", "2e18 ¦ 0e18"),
        ("text", "g(\"a\" \"b\", hex\"00\", unicode\"é\", '');", "\"\" ¦ \"\" ¦ \"xyzzy\""),
    ]);
    MEMBER.makes(&[("unchecked", "function f() public { a -= b; }", "")]);
}

#[test]
fn a_returned_value_becomes_the_zero_of_its_type() {
    MEMBER.makes(&[
        (
            "RDV",
            "function f() public returns (uint8 x, bool, address) { return (a, b, c); }",
            "0 ¦ false ¦ address(0)",
        ),
        ("RDV", "function f() public returns (string memory) { return a; }", "\"\""),
        ("RDV", "function f() public returns (bytes32) { return a; }", "0"),
        ("RDV", "function f() public returns (address payable) { return a; }", "payable(0)"),
        ("RDV", "function f() public returns (uint, uint) { return g(); }", ""),
        ("RDV", "function f() public returns (uint[] memory) { return a; }", ""),
    ]);
}

#[test]
fn inline_assembly_has_its_own_operators() {
    YUL.makes(&[
        (
            "opcode",
            "let a, b := add(x.slot, shr(1, iszero(c)))",
            "sub(x.slot, shr(1, iszero(c))) ¦ shl(1, iszero(c)) ¦ c",
        ),
        ("CR", "let a := 1 a := 2 sstore(a, hex\"00\") leave", "∅ ¦ ∅ ¦ ∅"),
        ("IF", "if a { } switch b case 0 { if c { } } default { }", "0 ¦ 0"),
        ("IT", "function g(a) -> b { if a { } }", "1"),
        ("WF", "for { } a { } { }", "0"),
        ("caller", "pop(caller())", "origin()"),
    ]);
}

#[test]
fn every_form_parses_and_has_its_item() {
    FILE.names(&[
        ("X", &["import {A as B} from \"a.sol\"; using {f as +} for T global; type T is int; uint constant X = 7;"]),
        ("C.x", &["contract C is A(1) layout at 0x10 { mapping(address a => uint[2]) m; uint transient public x = 7; }"]),
        ("C.f", &[
            "abstract contract C { function (uint) external view returns (bool) g; function e() public virtual; function f() public { a = .5 + 7; } }",
            "library C { event E(uint indexed a) anonymous; error F(); enum G { H } struct S { uint a; } function f() public { (, a) = g({b: 7}); } }",
            "contract C { function f() public { try new D{salt: s}(a) returns (D d) {} catch Error(string memory) {} catch { a = 7; } } }",
            "contract C { function f() public { uint[] memory a = new uint[](7); do { b = a[1:][:2]; } while (type(uint).max > c ? d : e); } }",
            "contract C { function f() public { if (a) {} else if (b) (c, d) = (e, 7); else return; } }",
        ]),
        ("C.constructor", &["contract C { constructor() { a = 7; } }"]),
        ("C.receive", &["contract C { receive() external payable { a = 7; } }"]),
    ]);
    BODY.has_eligibility(&[
        ("on request", &["console.log(7);", "console2.logUint(7);"]),
        ("usual", &["log(7);"]),
    ]);
    assert_auxiliary("a.t.sol Deploy.s.sol MockToken.sol TokenMock.sol", "a.sol Vault.sol");
}

#[test]
fn a_long_chain_of_branches_is_no_deep_nesting() {
    BODY.makes(&[("WF", &format!("{} while (b) {{}}", "if (a) {} else ".repeat(400)), "false")]);
}
