//! Steps that several rules give, each right for the system at hand.

use crate::model::{Advice, Evidence, Os};

pub fn turn_off_iommu(evidence: &Evidence) -> Advice {
    let cpu = evidence.host.cpu.as_deref().unwrap_or_default();
    let logged = |name: &str| evidence.host.events().iter().any(|event| event.text.contains(name));
    let setting = match () {
        () if cpu.contains("AMD") || logged("AMD-Vi") => "IOMMU (also called AMD-Vi)",
        () if cpu.contains("Intel") || logged("DMAR") => "VT-d (Intel's IOMMU)",
        () => "the IOMMU (VT-d on Intel, AMD-Vi on AMD)",
    };
    let step = Advice::new(format!("Turn off {setting} in the BIOS."))
        .cost("This removes a guard between devices and memory, and virtual machines can no longer be given a device.");
    if evidence.host.kernel_options.as_deref().is_some_and(|options| options.contains("iommu=pt")) {
        return step;
    }
    Advice {
        action: format!("{} If you need it, add this option to the Linux kernel's command line instead:", step.action),
        ..step
    }
    .command("iommu=pt")
}

pub fn turn_off_acs() -> Advice {
    Advice::new("Turn off ACS (Access Control Services) in the BIOS. If it has no such setting, turn off VT-d or the IOMMU there.")
        .cost("Devices are then no longer isolated from each other, which matters if you give them to virtual machines.")
}

pub fn update_firmware() -> Advice {
    Advice::new("Ask the board's maker for its latest BIOS and PCIe switch firmware, and send them this report.")
}

pub fn update_driver() -> Advice {
    Advice::new("Install the newest NVIDIA driver for these cards, and restart the computer.")
}

pub fn ask_the_host() -> Advice {
    Advice::new("This is a virtual machine, so the fix lies on its host. Send this report to whoever runs it.")
}

pub fn reseat(evidence: &Evidence, what: &str) -> Advice {
    if evidence.host.is_virtual() {
        return ask_the_host();
    }
    Advice::new(format!(
        "Switch the computer off, and reseat {what} and its power cables. Leave out any riser cable if you can."
    ))
}

pub fn stock_clocks(evidence: &Evidence) -> Advice {
    if evidence.host.is_virtual() {
        return ask_the_host();
    }
    Advice::new(
        "Remove any overclock or undervolt, and test again. If errors remain, send this report to the card's seller.",
    )
}

pub fn restart() -> Advice {
    Advice::new("Restart the computer.")
}

pub fn avoid_direct(evidence: &Evidence) -> Advice {
    match evidence.host.os {
        Os::Windows => {
            Advice::new("Until then, turn off peer-to-peer (P2P) transfers in the program that uses both cards.")
        }
        _ => Advice::new("Until then, keep training jobs off the direct route:").command("NCCL_P2P_DISABLE=1"),
    }
}

/// Adds a command that exists only on Linux, unless this is Windows.
pub fn with_linux_command(evidence: &Evidence, advice: Advice, command: &str) -> Advice {
    if evidence.host.os == Os::Windows { advice } else { advice.command(command) }
}
