//! How long a device works at a stretch, and how long it rests.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Pace {
    pub chunk_ms: f64,
    pub sleep_ms: f64,
}

impl Pace {
    /// The longest chunk leaves room under 100 ms for a card that slows down.
    pub const CHUNK_MS: RangeInclusive<f64> = 0.5..=80.0;
    pub const SLEEP_MS: RangeInclusive<f64> = 0.0..=1000.0;
    pub const FASTEST: Self = Self { chunk_ms: 64.0, sleep_ms: 0.0 };

    /// The slider, from 0 (fastest) to 100 (smoothest desktop).
    pub fn at(responsiveness: u8) -> Self {
        let position = f64::from(responsiveness.min(100)) / 100.0;
        let chunk_ms = Self::FASTEST.chunk_ms.powf(1.0 - position);
        let share = 1.0 - 0.8 * position.powf(1.5);
        let hundredths = |value: f64| (value * 100.0).round() / 100.0;
        Self { chunk_ms: hundredths(chunk_ms), sleep_ms: hundredths(chunk_ms / share - chunk_ms) }
    }

    /// The part of the device's time that is worked.
    pub fn share(self) -> f64 {
        self.chunk_ms / (self.chunk_ms + self.sleep_ms)
    }
}

/// Sizes chunks by measured time. It starts small, since nothing is known about the device.
#[derive(Clone, Copy, Debug, Default)]
pub struct Sizer {
    /// The last chunk's indices and seconds.
    last: Option<(u64, f64)>,
}

impl Sizer {
    const FIRST: u64 = 1 << 10;
    const GROWTH: u64 = 16;

    pub fn next(&self, pace: Pace) -> u64 {
        self.last.map_or(Self::FIRST, |(indices, seconds)| {
            ((indices as f64 * pace.chunk_ms / 1e3 / seconds) as u64)
                .clamp(64, indices.max(64).saturating_mul(Self::GROWTH))
        })
    }

    pub fn measured(&mut self, indices: u64, seconds: f64) {
        self.last = Some((indices, seconds));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_slider_trades_steadily() {
        assert_eq!(Pace::at(0), Pace::FASTEST);
        assert_eq!(Pace::at(100), Pace { chunk_ms: 1.0, sleep_ms: 4.0 });
        assert!(
            (0..100).all(|at| Pace::at(at + 1).chunk_ms < Pace::at(at).chunk_ms
                && Pace::at(at + 1).share() < Pace::at(at).share())
        );
    }

    #[test]
    fn chunks_reach_their_length_without_overshoot_on_slow_and_fast_devices() {
        for indices_per_second in [2e4, 1e7, 2e10] {
            let (mut sizer, mut seconds) = (Sizer::default(), 0.0);
            for _ in 0..12 {
                let indices = sizer.next(Pace::FASTEST);
                seconds = 2e-5 + indices as f64 / indices_per_second;
                assert!(seconds < 0.065);
                sizer.measured(indices, seconds);
            }
            assert!(seconds > 0.063);
        }
    }
}
