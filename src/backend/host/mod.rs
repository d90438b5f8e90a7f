//! What the operating system tells an ordinary user about the PCI bus, the driver and its logs.

#[cfg(unix)]
mod acs;
#[cfg(any(windows, test))]
mod event_log;
#[cfg(unix)]
mod linux;
#[cfg(unix)]
mod sysfs;
#[cfg(windows)]
mod windows;
#[cfg(windows)]
mod windows_pci;

#[cfg(unix)]
pub use linux::{acs_of_every_port, ports_of, survey};
#[cfg(windows)]
pub use windows::{acs_of_every_port, ports_of, survey};
