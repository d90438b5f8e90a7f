//! Digits that others have published, to compare a result with.

const DIGITS: [(u64, &str); 9] = [
    (1, "243F6A8885A308D3"),
    (1_000_000, "26C65E52CB459350"),
    (10_000_000, "17AF5863EFED8DE9"),
    (100_000_000, "ECB840E21926EC5A"),
    (1_000_000_000, "85895585A0428B56"),
    (10_000_000_000, "921C73C6838FB2B6"),
    (100_000_000_000, "C9C381872D27596F"),
    (1_000_000_000_000, "5B4466E8D215388C"),
    (10_000_000_000_000, "A0F9FF371D17593E"),
];

/// The 16 hex digits from `position`, if they are known.
pub fn digits(position: u64) -> Option<&'static str> {
    DIGITS.iter().find(|&&(known, _)| known == position).map(|&(_, digits)| digits)
}
