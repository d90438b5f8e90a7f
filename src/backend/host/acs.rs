//! Access Control Services, from a port's configuration space.

use crate::model::Acs;

const EXTENDED_START: usize = 0x100;
const ACS_ID: u32 = 0x000d;
/// Request redirect, completion redirect and egress control.
const REDIRECTING: u32 = 0x04 | 0x08 | 0x20;

/// Without root the kernel hands out only the first 64 bytes, and the answer is unknown.
pub fn from_config(config: &[u8]) -> Acs {
    let word = |offset: usize| config.get(offset..)?.first_chunk().map(|bytes| u32::from_le_bytes(*bytes));
    let control = || {
        let mut offset = EXTENDED_START;
        // The bound ends a list that loops.
        for _ in 0..config.len() / 4 {
            let header = word(offset).filter(|&header| header != u32::MAX)?;
            if header & 0xffff == ACS_ID {
                return word(offset + 4).filter(|_| !word(0).is_some_and(has_displaced_control)).map(|word| word >> 16);
            }
            offset = (header >> 20) as usize & !3;
            if offset < EXTENDED_START {
                return Some(0);
            }
        }
        None
    };
    match control() {
        None => Acs::Unknown,
        Some(control) if control & REDIRECTING != 0 => Acs::Redirects,
        Some(_) => Acs::Clear,
    }
}

/// The root ports of Intel's 100 and 200 series chipsets keep the control register elsewhere.
fn has_displaced_control(id: u32) -> bool {
    id & 0xffff == 0x8086
        && matches!(id >> 16, 0xa110..=0xa11f | 0xa167..=0xa16a | 0xa290..=0xa29f | 0xa2e7..=0xa2ee | 0x9d10..=0x9d1b)
}

#[cfg(test)]
pub mod tests {
    use super::*;

    /// A configuration space whose second extended capability is ACS.
    pub fn config(control: u16) -> Vec<u8> {
        let mut config = vec![0; 4096];
        config[0x100..0x104].copy_from_slice(&0x1481_0001_u32.to_le_bytes());
        config[0x148..0x14c].copy_from_slice(&0x0001_000d_u32.to_le_bytes());
        config[0x14c] = 0x5f;
        config[0x14e..0x150].copy_from_slice(&control.to_le_bytes());
        config
    }

    #[test]
    fn only_the_redirect_bits_count() {
        assert_eq!(from_config(&config(0x1d)), Acs::Redirects);
        assert_eq!(from_config(&config(0x11)), Acs::Clear);
        assert_eq!(from_config(&[0; 4096]), Acs::Clear);
    }

    #[test]
    fn a_short_read_or_a_dead_port_is_unknown() {
        assert_eq!(from_config(&config(0x1d)[..64]), Acs::Unknown);
        assert_eq!(from_config(&[0xff; 4096]), Acs::Unknown);
    }
}
