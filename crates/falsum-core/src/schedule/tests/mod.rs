//! Whole campaigns on a fake project: the verdicts that they give, and the runs that they take.

mod builds;
mod in_place;
mod interruptions;
mod order;
mod plain;
mod switched;
mod verdicts;
mod withdrawals;
