//! What each setting of the pi slider costs and buys on one GPU.

use serde::Serialize;

#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct TradeOff {
    pub device: String,
    /// Set where the effect is modelled.
    pub label: Option<String>,
    pub idle_frame_ms: Option<f64>,
    pub points: Vec<TradeOffPoint>,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct TradeOffPoint {
    pub responsiveness: u8,
    pub chunk_ms: f64,
    pub sleep_ms: f64,
    pub terms_per_second: f64,
    /// The median.
    pub frame_ms: f64,
}
