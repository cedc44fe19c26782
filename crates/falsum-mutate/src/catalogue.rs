//! The catalogue of mutation operators: each one's name, severity, advice and the short code (slug) that mewt uses.
//!
//! This module only names the operators. The code that applies them is in `operators` and `languages`.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

/// How serious it is that a mutant survives, from most to least.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    High,
    Medium,
    Low,
}

impl Severity {
    pub const ALL: [Self; 3] = [Self::High, Self::Medium, Self::Low];

    pub fn name(self) -> &'static str {
        match self {
            Self::High => "high",
            Self::Medium => "medium",
            Self::Low => "low",
        }
    }
}

impl FromStr for Severity {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        let known = Self::ALL.into_iter().find(|severity| severity.name().eq_ignore_ascii_case(name));
        known.ok_or_else(|| format!("`{name}` is not a severity; use high, medium or low"))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Operator {
    StatementError,
    FunctionBody,
    DeleteStatement,
    ConditionFalse,
    ConditionTrue,
    DropNegation,
    EmptyReturn,
    RangeBound,
    MatchArm,
    MatchGuard,
    StructField,
    DropAwait,
    DropDefer,
    Nullish,
    EmptyValue,
    EmptyCollection,
    DropArgument,
    LoopFalse,
    SwapArguments,
    LoopControl,
    Boolean,
    Number,
    Text,
    Regex,
    SwapMethod,
    DropMethod,
    OptionalChain,
    UnwrapError,
    DropSign,
    Arithmetic,
    ArithmeticAssign,
    Bitwise,
    BitwiseAssign,
    Shift,
    ShiftAssign,
    Logical,
    Comparison,
    NegateCheck,
    DropCheck,
    DropModifier,
    IgnoreResult,
    DropEmit,
    DropDelete,
    Caller,
    Unchecked,
    Unit,
    Opcode,
    IfnotFalse,
    IfnotTrue,
    TernaryFalse,
    TernaryTrue,
    RepeatZero,
    UntilFalse,
    StoreUint,
    StoreInt,
    StoreCoins,
    Division,
    DivisionAssign,
    Modulo,
    ModuloAssign,
    DeleteForm,
    DropVirtual,
    DropMove,
    QueryLogic,
    DropFilter,
    SortDirection,
    PageBound,
    DropGuard,
    DropNormalising,
    DropInvalidation,
}

struct OperatorInfo {
    operator: Operator,
    name: &'static str,
    slug: Option<&'static str>,
    severity: Severity,
    /// What a test must do to kill this kind of mutant.
    advice: &'static str,
}

/// The entries must be in the same order as the variants of [`Operator`], which index them.
#[rustfmt::skip]
const CATALOGUE: &[OperatorInfo] = {
    use Operator::*;
    use Severity::*;
    const fn entry(
        operator: Operator, name: &'static str, slug: Option<&'static str>, severity: Severity, advice: &'static str,
    ) -> OperatorInfo {
        OperatorInfo { operator, name, slug, severity, advice }
    }
    const RESULT: &str = "assert the exact result, with operands for which the two forms differ";
    const STORED: &str = "assert this field of the cell, with a value other than zero";
    const ROUNDED: &str = "assert the exact result of a division that leaves a remainder";
    &[
        entry(StatementError, "statement-error", Some("ER"), High, "add a test that runs this and expects no error"),
        entry(FunctionBody, "function-body", None, High, "assert what this function returns or changes"),
        entry(DeleteStatement, "delete-statement", Some("CR"), Medium, "assert the effect of this statement"),
        entry(ConditionFalse, "condition-false", Some("IF"), Medium, "check a case where this condition holds"),
        entry(ConditionTrue, "condition-true", Some("IT"), Medium, "check a case where this condition does not hold"),
        entry(DropNegation, "drop-negation", Some("NR"), Medium, "check a case where the negation decides the result"),
        entry(EmptyReturn, "empty-return", Some("RDV"), Medium, "assert the value returned here"),
        entry(RangeBound, "range-bound", Some("RBR"), Medium, "check a case where the end of the range matters"),
        entry(MatchArm, "match-arm", None, Medium, "check a value that only this arm handles"),
        entry(MatchGuard, "match-guard", None, Medium, "check a value on each side of this guard"),
        entry(StructField, "struct-field", None, Medium, "assert this field of the result"),
        entry(DropAwait, "drop-await", Some("AWR"), Medium, "check what depends on this having finished or failed"),
        entry(DropDefer, "drop-defer", Some("DR"), Medium, "check a case where this must not happen early"),
        entry(Nullish, "nullish", Some("NCR"), Medium, "check a value such as 0, false or an empty string"),
        entry(EmptyValue, "empty-value", None, Medium, "assert something that depends on this value"),
        entry(EmptyCollection, "empty-collection", None, Medium, "assert what this collection holds"),
        entry(DropArgument, "drop-argument", None, Medium, "check a case where this argument matters"),
        entry(LoopFalse, "loop-false", Some("WF"), Low, "check a case where this loop has work to do"),
        entry(SwapArguments, "swap-arguments", Some("AS"), Low, "check a case where the order of arguments matters"),
        entry(LoopControl, "loop-control", Some("LC"), Low, "check a case with more items after this point"),
        entry(Boolean, "boolean", Some("BL"), Low, "assert something that depends on this value"),
        entry(Number, "number", None, Low, "assert something that depends on this exact number"),
        entry(Text, "text", None, Low, "assert something that depends on this exact text"),
        entry(Regex, "regex", None, Low, "check a text that only one of the two patterns matches"),
        entry(SwapMethod, "swap-method", None, Low, "check a case where the two methods differ"),
        entry(DropMethod, "drop-method", None, Low, "check a case where this call changes the value"),
        entry(OptionalChain, "optional-chain", None, Low, "check a case where this value is missing"),
        entry(UnwrapError, "unwrap-error", None, Low, "check a case where this fails and the error is passed on"),
        entry(DropSign, "drop-sign", None, Low, "assert the sign, with a value other than zero"),
        entry(Arithmetic, "arithmetic", Some("AOS"), Low, RESULT),
        entry(ArithmeticAssign, "arithmetic-assign", Some("AAOS"), Low, RESULT),
        entry(Bitwise, "bitwise", Some("BOS"), Low, RESULT),
        entry(BitwiseAssign, "bitwise-assign", Some("BAOS"), Low, RESULT),
        entry(Shift, "shift", Some("SOS"), Low, RESULT),
        entry(ShiftAssign, "shift-assign", Some("SAOS"), Low, RESULT),
        entry(Logical, "logical", Some("LOS"), Low, "check a case where only one side holds"),
        entry(Comparison, "comparison", Some("COS"), Low, "check values below, at and above the boundary"),
        entry(NegateCheck, "negate-check", Some("RCI"), Medium, "check a case that must get past this"),
        entry(DropCheck, "drop-check", None, High, "check that a call which breaks this rule is refused"),
        entry(DropModifier, "drop-modifier", None, High, "check that a caller whom this keeps out is refused"),
        entry(IgnoreResult, "ignore-result", None, High, "check a case where this call fails"),
        entry(DropEmit, "drop-emit", None, Medium, "expect this event, with its arguments"),
        entry(DropDelete, "drop-delete", None, Medium, "assert that this is cleared"),
        entry(Caller, "caller", None, Medium, "check a call that comes through another contract"),
        entry(Unchecked, "unchecked", None, Low, "check a case where this overflows"),
        entry(Unit, "unit", None, Low, "check values on each side of this amount"),
        entry(Opcode, "opcode", None, Low, RESULT),
        entry(IfnotFalse, "ifnot-false", Some("INF"), Low, "check a case where this condition holds"),
        entry(IfnotTrue, "ifnot-true", Some("INT"), Low, "check a case where this condition does not hold"),
        entry(TernaryFalse, "ternary-false", Some("TF"), Low, "check a case where this condition holds"),
        entry(TernaryTrue, "ternary-true", Some("TT"), Low, "check a case where this condition does not hold"),
        entry(RepeatZero, "repeat-zero", Some("RZ"), Low, "check a case where this loop has work to do"),
        entry(UntilFalse, "until-false", Some("UF"), Low, "add a test that runs this loop"),
        entry(StoreUint, "store-uint", Some("SU"), Low, STORED),
        entry(StoreInt, "store-int", Some("SI"), Low, STORED),
        entry(StoreCoins, "store-coins", Some("SC"), Low, STORED),
        entry(Division, "division", Some("DOS"), Low, ROUNDED),
        entry(DivisionAssign, "division-assign", Some("DAOS"), Low, ROUNDED),
        entry(Modulo, "modulo", Some("MOS"), Low, ROUNDED),
        entry(ModuloAssign, "modulo-assign", Some("MAOS"), Low, ROUNDED),
        entry(DeleteForm, "delete-form", Some("DAS"), High, "run the tests under AddressSanitizer"),
        entry(DropVirtual, "drop-virtual", Some("VR"), High, "call this through a pointer to the base"),
        entry(DropMove, "drop-move", Some("MR"), Low, "assert that this value is not copied"),
        entry(QueryLogic, "query-logic", None, Medium, "query data that meets only one of the two conditions"),
        entry(DropFilter, "drop-filter", None, Medium, "query data that this filter must leave out"),
        entry(SortDirection, "sort-direction", None, Medium, "assert the order of two or more results"),
        entry(PageBound, "page-bound", None, Low, "assert the first and the last item of a later page"),
        entry(DropGuard, "drop-guard", None, Medium, "check that a user without the right is refused"),
        entry(DropNormalising, "drop-normalising", None, Low, "check an input in another case, or with spaces around it"),
        entry(DropInvalidation, "drop-invalidation", None, Medium, "check that the old session no longer works"),
    ]
};

impl Operator {
    pub fn all() -> impl Iterator<Item = Self> {
        CATALOGUE.iter().map(|entry| entry.operator)
    }

    pub fn name(self) -> &'static str {
        CATALOGUE[self as usize].name
    }

    pub fn slug(self) -> Option<&'static str> {
        CATALOGUE[self as usize].slug
    }

    /// The operator of which this one is a special case, such as `delete-statement` for `drop-emit`, or else itself.
    pub fn general(self) -> Self {
        let deletes =
            matches!(self, Self::DropCheck | Self::DropDelete | Self::DropEmit | Self::IgnoreResult);
        if deletes { Self::DeleteStatement } else { self }
    }

    pub fn severity(self) -> Severity {
        CATALOGUE[self as usize].severity
    }

    pub fn advice(self) -> &'static str {
        CATALOGUE[self as usize].advice
    }
}

impl FromStr for Operator {
    type Err = String;

    /// Takes a name or a mewt slug, in any letter case.
    fn from_str(word: &str) -> Result<Self, String> {
        let is_named = |operator: &Self| {
            [Some(operator.name()), operator.slug()]
                .into_iter()
                .flatten()
                .any(|name| name.eq_ignore_ascii_case(word))
        };
        Self::all().find(is_named).ok_or_else(|| {
            let names: Vec<_> = Self::all().map(Self::name).collect();
            format!("`{word}` is not an operator; these are: {}", names.join(", "))
        })
    }
}

impl fmt::Display for Operator {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        out.pad(self.name())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_operator_is_found_by_its_name_and_its_slug() {
        for operator in Operator::all() {
            assert_eq!(operator.name().parse(), Ok(operator));
            assert!(operator.slug().is_none_or(|slug| slug.to_lowercase().parse() == Ok(operator)));
        }
    }
}
