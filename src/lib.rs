//! PeerScope shows how NVIDIA GPUs are connected, tests the routes between them, and says what to do.

mod backend;
mod demo;
mod diagnose;
mod import;
mod model;
#[allow(unsafe_code)]
mod os;
mod pi;
mod runner;
mod store;
mod supervisor;
mod worker;
mod workload;
