//! What could not be read, and how to get it.

use crate::model::{Acs, Evidence, Iommu, Os, Source, pairs, topology};

pub struct Gap {
    pub what: &'static str,
    pub how: &'static str,
}

pub fn gaps(evidence: &Evidence) -> Vec<Gap> {
    let (host, is_linux) = (&evidence.host, evidence.host.os == Os::Linux);
    if evidence.source == Source::Pasted || evidence.gpus.is_empty() {
        return Vec::new();
    }
    let gaps = [
        (
            host.is_virtual(),
            "The real PCI tree",
            "A virtual machine invents its own. Run PeerScope on the host to see it.",
        ),
        (
            is_linux && lacks_acs(evidence),
            "ACS",
            "It needs an administrator: use Read ACS in the window, or `peerscope check --read-acs`.",
        ),
        (!is_linux && lacks_acs(evidence), "ACS", "Windows does not show it. Look for it in the BIOS."),
        (
            is_linux && evidence.gpus.iter().any(|gpu| gpu.on_bus && gpu.iommu == Iommu::Unknown),
            "The IOMMU's mode",
            "This kernel does not tell it. Run `sudo dmesg | grep -i iommu`.",
        ),
        (
            is_linux && host.log.is_none(),
            "The kernel's log",
            "Run `sudo dmesg > log.txt` and open that file in PeerScope.",
        ),
        (
            host.os == Os::Windows && host.log.is_none(),
            "The system's event log",
            "Open Event Viewer, and look under System for nvlddmkm.",
        ),
    ];
    gaps.into_iter().filter(|(is_open, ..)| *is_open).map(|(_, what, how)| Gap { what, how }).collect()
}

/// Whether ACS is unknown somewhere on the path of a direct route.
pub fn lacks_acs(evidence: &Evidence) -> bool {
    pairs(&evidence.indices()).into_iter().any(|(a, b)| {
        let path = topology::path(evidence, a, b).filter(|_| evidence.offered(a, b) == Some(true));
        path.is_some_and(|path| path.downstream_ports().any(|port| port.acs == Acs::Unknown))
    })
}
