//! The pieces of a report that more than one page shows.

pub mod comparison;
pub mod findings;
pub mod plots;
pub mod route;
pub mod source;
pub mod topology;
pub mod verdict;
