//! The specification of what makes a failure a kill.

mod conditions;
mod doubts;
mod kills;
mod table;
