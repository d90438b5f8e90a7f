//! Windows' system event log, from the XML that `wevtutil` prints.

use crate::model::{Address, LogEvent, LogKind};

/// The last week's events that bear on a GPU.
#[cfg(windows)]
pub const QUERY: &str = "*[System[Provider[@Name='nvlddmkm' or @Name='Display' or \
    @Name='Microsoft-Windows-WHEA-Logger' or @Name='Microsoft-Windows-Kernel-Power'] and \
    (Level=1 or Level=2 or Level=3) and TimeCreated[timediff(@SystemTime) <= 604800000]]]";

pub fn events(xml: &str) -> Option<Vec<LogEvent>> {
    let document = roxmltree::Document::parse(xml).ok()?;
    let mut events: Vec<LogEvent> = Vec::new();
    for event in document.descendants().filter(|node| node.has_tag_name("Event")).filter_map(event) {
        match events.iter_mut().find(|seen| (seen.kind, seen.address) == (event.kind, event.address)) {
            Some(seen) => seen.count += 1,
            None => events.push(event),
        }
    }
    Some(events)
}

fn event(node: roxmltree::Node<'_, '_>) -> Option<LogEvent> {
    let child = |name: &str| node.descendants().find(|child| child.has_tag_name(name));
    let number = |name: &str| {
        let text = node.descendants().find(|child| child.attribute("Name") == Some(name))?.text()?;
        u32::from_str_radix(text.trim_start_matches("0x"), 16).ok()
    };
    let provider = child("Provider")?.attribute("Name")?;
    let id: u32 = child("EventID")?.text()?.parse().ok()?;
    let nvidia = provider == "nvlddmkm" || node.descendants().any(|child| child.text() == Some("nvlddmkm"));
    let kind = match (provider, id) {
        ("Display", 4101) if nvidia => LogKind::DisplayReset,
        ("nvlddmkm", _) => LogKind::DriverEvent(id),
        ("Microsoft-Windows-WHEA-Logger", 17) => LogKind::PcieCorrected,
        ("Microsoft-Windows-Kernel-Power", 41) => LogKind::UncleanStart,
        _ => return None,
    };
    let address = || {
        let (bus, device, function) = (number("Bus")? as u8, number("Device")? as u8, number("Function")? as u8);
        Some(Address { domain: number("Segment").unwrap_or(0), bus, device, function })
    };
    let text = format!("Windows logged event {id} from {provider}");
    Some(LogEvent { kind, address: address(), nvidia, count: 1, during_run: 0, text })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entry(provider: &str, id: u32, data: &str) -> String {
        format!(
            "<Event xmlns='http://schemas.microsoft.com/win/2004/08/events/event'><System>\
             <Provider Name='{provider}'/><EventID>{id}</EventID></System><EventData>{data}</EventData></Event>"
        )
    }

    #[test]
    fn resets_and_bus_errors_are_counted_and_other_makers_left_out() {
        let port = "<Data Name='Bus'>0x40</Data><Data Name='Device'>0x1</Data><Data Name='Function'>0x1</Data>";
        let entries = [
            entry("Display", 4101, "<Data>nvlddmkm</Data>"),
            entry("Display", 4101, "<Data>nvlddmkm</Data>"),
            entry("Display", 4101, "<Data>igfx</Data>"),
            entry("Microsoft-Windows-WHEA-Logger", 17, port),
        ];
        let events = events(&format!("<Events>{}</Events>", entries.concat())).unwrap();
        let seen: Vec<_> = events.iter().map(|event| (event.kind, event.address, event.count)).collect();
        assert_eq!(seen, [(LogKind::DisplayReset, None, 2), (LogKind::PcieCorrected, "40:01.1".parse().ok(), 1)]);
    }

    #[test]
    fn unreadable_output_is_not_an_empty_log() {
        assert_eq!(events("Access is denied."), None);
        assert_eq!(events("<Events></Events>"), Some(Vec::new()));
    }
}
