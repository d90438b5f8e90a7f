//! PeerScope shows how NVIDIA GPUs are connected, tests the routes between them, and says what to do.

mod backend;
mod compare;
mod demo;
mod diagnose;
mod export;
mod figures;
mod import;
mod model;
#[allow(unsafe_code)]
mod os;
mod pi;
mod runner;
mod store;
mod supervisor;
mod tables;
mod worker;
mod workload;
