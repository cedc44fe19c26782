//! What the baseline learns from a fake project, and which runs it takes for that.

mod failures;
mod faults;
mod listing;
mod measuring;
mod recording;
mod reference;
mod reliability;
