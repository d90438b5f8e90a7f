//! Hex digits of pi from any position, without the digits before it.

pub mod cpu;
pub mod launch;
pub mod ledger;
pub mod pace;
pub mod position;
pub mod published;
#[cfg(test)]
pub mod reference;
pub mod series;
