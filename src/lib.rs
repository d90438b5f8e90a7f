//! PeerScope shows how NVIDIA GPUs are connected, tests the routes between them, and says what to do.

pub mod import;
pub mod model;
pub mod pi;
