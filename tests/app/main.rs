//! Tests of the real executable and the real window. One binary keeps the linking short.

mod check;
mod demos;
mod explain;
mod files;
mod hardware;
mod layers;
mod pi;
#[cfg(target_os = "linux")]
mod signals;
#[cfg(target_os = "linux")]
mod start_up;
mod stress;
mod support;
#[cfg(feature = "gui")]
mod window;
