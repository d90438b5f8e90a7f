//! The picture that is sent along each route, and what became of it.

use std::sync::LazyLock;

use base64::Engine as _;
use base64::engine::general_purpose::STANDARD;
use serde::{Deserialize, Serialize};

/// Width and height in pixels. Part of the report format.
pub const SIDE: usize = 96;
pub const ROW_BYTES: usize = SIDE * 3;
pub const BYTES: usize = ROW_BYTES * SIDE;

/// What arrived. Only a picture that differs from the one sent keeps its pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct Picture(Option<Vec<u8>>);

impl Picture {
    pub fn arrived(pixels: Vec<u8>) -> Self {
        Self((pixels != sent()).then_some(pixels))
    }

    pub fn is_intact(&self) -> bool {
        self.0.is_none()
    }

    /// RGB, row by row.
    pub fn pixels(&self) -> Vec<u8> {
        self.0.clone().unwrap_or_else(sent)
    }
}

impl From<Picture> for String {
    fn from(picture: Picture) -> Self {
        picture.0.map_or_else(|| "intact".to_owned(), |pixels| STANDARD.encode(pixels))
    }
}

impl TryFrom<String> for Picture {
    type Error = &'static str;

    fn try_from(text: String) -> Result<Self, Self::Error> {
        if text == "intact" {
            return Ok(Self(None));
        }
        let pixels = STANDARD.decode(text).ok().filter(|pixels| pixels.len() == BYTES);
        pixels.map(|pixels| Self(Some(pixels))).ok_or("a picture is damaged")
    }
}

/// A sailing boat under the sun, as RGB.
pub fn sent() -> Vec<u8> {
    const SAMPLES: [(f32, f32); 4] = [(0.375, 0.125), (0.875, 0.375), (0.625, 0.875), (0.125, 0.625)];
    static PIXELS: LazyLock<Vec<u8>> = LazyLock::new(|| {
        paint(|x, y| {
            let samples = SAMPLES.map(|(dx, dy)| scene(x as f32 + dx, y as f32 + dy));
            [0, 1, 2].map(|channel| (samples.iter().map(|rgb| u32::from(rgb[channel])).sum::<u32>() / 4) as u8)
        })
    });
    PIXELS.clone()
}

/// The chequerboard that the destination holds beforehand, and still shows where nothing arrives.
pub fn blank() -> Vec<u8> {
    paint(|x, y| if (x / 8 + y / 8) % 2 == 0 { [201, 205, 213] } else { [229, 231, 237] })
}

fn paint(colour: impl Fn(usize, usize) -> [u8; 3]) -> Vec<u8> {
    (0..SIDE * SIDE).flat_map(|pixel| colour(pixel % SIDE, pixel / SIDE)).collect()
}

fn scene(x: f32, y: f32) -> [u8; 3] {
    let above_deck = y < 64.0;
    let ripple = (x % 16.0 - 8.0).abs() * 0.3;
    if (67.0..77.0).contains(&y) && (x - 44.0).abs() < 27.0 - (y - 67.0) * 0.8 && y < 74.0 + ripple {
        [150, 78, 48]
    } else if (43.0..45.0).contains(&x) && (14.0..67.0).contains(&y) {
        [92, 62, 44]
    } else if above_deck && x > 46.0 && x - 46.0 < (y - 15.0) * 0.5 {
        [252, 250, 244]
    } else if above_deck && x < 42.0 && 42.0 - x < (y - 24.0) * 0.52 {
        [244, 120, 72]
    } else if y > 84.0 + ripple {
        [24, 92, 168]
    } else if y > 70.0 + ripple {
        [40, 122, 200]
    } else if (x - 77.0).powi(2) + (y - 19.0).powi(2) < 110.0 {
        [254, 212, 72]
    } else {
        [(128.0 + y * 0.8) as u8, (194.0 + y * 0.4) as u8, 246]
    }
}
