//! Turns other tools' output into evidence. Nothing here judges, or touches IO or a clock.

pub mod kernel_log;
mod scan;
