//! The tables in which a language lists its node kinds and keywords.
//!
//! The shared operators and the equivalence rules read these tables, so they need no code for any one language.

/// The node kinds and keywords that the shared operators need. The kinds are those of the language's grammar.
pub struct Tables {
    /// Nodes with the fields `left`, `operator` and `right`.
    pub binary: &'static [&'static str],
    pub compound_assignment: &'static str,
    /// The binary operators, from the lowest precedence to the highest.
    pub precedence: &'static [&'static [&'static str]],
    /// Groups of operators that the compiler does not allow to be mixed without parentheses.
    pub unmixable_operators: &'static [&'static [&'static str]],
    pub and_or: [&'static str; 2],
    /// The usual way to write `==` and `!=`.
    pub equality: [&'static str; 2],
    /// Nodes of a prefix operator and its operand.
    pub unary: &'static [&'static str],
    pub not: &'static str,
    pub boolean: &'static [&'static str],
    /// How the language writes false and true.
    pub false_true: [&'static str; 2],
    pub number: &'static [&'static str],
    /// String literals.
    pub text: &'static [&'static str],
    /// Nodes with the field `condition`.
    pub branch: &'static [&'static str],
    pub conditional_loop: &'static [&'static str],
    /// Conditions that bind names or are empty, and so cannot be replaced with `true` or `false`.
    pub unforceable_conditions: &'static [&'static str],
    /// Nodes with the field `arguments`.
    pub call: &'static [&'static str],
    /// Arguments that are never swapped with a neighbour, such as lambdas.
    pub unswappable_arguments: &'static [&'static str],
    pub break_continue: [&'static str; 2],
    /// Statements that can be deleted, or replaced with `error_statement`.
    pub statement: &'static [&'static str],
    /// A statement that fails when it runs.
    pub error_statement: &'static str,
    /// The text between the names of nested items, such as `::`.
    pub separator: &'static str,
    /// Whether code outside every item is mutated.
    pub runs_top_level: bool,
    /// Whether a compiler checks that each replacement has the type of the code that it replaces.
    pub is_typed: bool,
    pub quirks: Quirks,
}

/// The node kinds and words that only some languages have.
pub struct Quirks {
    /// Nodes that belong to the item after them.
    pub attributes: &'static [&'static str],
    /// Nodes that a suppression comment skips when it looks for the next statement or item.
    pub skipped_by_suppressions: &'static [&'static str],
    /// Bodies whose children are separate sections of the outline, as top-level declarations are.
    pub member_lists: &'static [&'static str],
    /// Lists of statements that have no brackets.
    pub bare_blocks: &'static [&'static str],
    /// Lists in which a trailing comma after a single entry changes the meaning.
    pub tuples: &'static [&'static str],
    /// Comparisons that can be chained, and so are not among the binary nodes.
    pub comparison_chains: &'static [&'static str],
    /// Nodes that wrap each side of an assignment, even if that side has one operand.
    pub operand_lists: &'static [&'static str],
    /// Words in comments that tell a test runner whether and how to run a file.
    pub pragmas: &'static [&'static str],
}

impl Quirks {
    pub const NONE: Self = Self {
        attributes: &[],
        skipped_by_suppressions: &[],
        member_lists: &[],
        bare_blocks: &[],
        tuples: &[],
        comparison_chains: &[],
        operand_lists: &[],
        pragmas: &[],
    };
}
