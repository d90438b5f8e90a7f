//! Turns other tools' output into evidence. Nothing here judges, or touches IO or a clock.
//!
//! `lines` cleans the text and offers each line to one parser for each tool. The parsers fill `facts`
//! in each tool's own GPU numbers, `join` works out which GPUs are the same, and `assemble` writes
//! the evidence.

mod assemble;
mod cuda_errors;
mod device_query;
mod facts;
mod join;
pub mod kernel_log;
mod lines;
mod lspci;
mod matrix;
mod next_command;
mod nvbandwidth;
mod p2p_test;
mod pci_tree;
mod routes;
mod run;
mod scan;
mod shell;
mod simple_p2p;
mod smi_errors;
mod smi_query;
mod smi_table;
mod smi_topo;
#[cfg(test)]
mod tests;

use crate::model::{Evidence, Os};
use facts::Facts;
use lines::Line;
use run::Tool;

/// The most input that a caller should hand over, all files together.
pub const MAX_BYTES: u64 = 64 << 20;

/// What can be read, for the message about text that holds none of it.
pub const UNDERSTOOD: &[&str] = &[
    "nvidia-smi: the table, -L, -q, topo -m, topo -p2p and its error lines",
    "simpleP2P, p2pBandwidthLatencyTest, deviceQuery and nvbandwidth",
    "lspci: plain, -tv, or -v up to -vvv",
    "kernel logs from dmesg, journalctl or syslog",
    "CUDA's start-up errors, from any program",
];

/// One file, or one piece of pasted text.
#[derive(Clone)]
pub struct Input {
    pub name: String,
    pub bytes: Vec<u8>,
}

/// What the inputs tell about one machine. `None` when nothing in them is recognised.
pub fn read(inputs: &[Input]) -> Option<Evidence> {
    let mut facts = Facts::default();
    for (file, input) in inputs.iter().enumerate() {
        let (text, _, _) = encoding_rs::UTF_8.decode(&input.bytes);
        let mut parsers = Parsers::default();
        lines::each(&text, file, |line| parsers.read(line, &mut facts));
        facts.end_file();
    }
    let names: Vec<&str> = inputs.iter().map(|input| input.name.as_str()).collect();
    (!facts.recognised.is_empty()).then(|| assemble::evidence(facts, &names))
}

/// The parsers that remember something from one line to the next.
#[derive(Default)]
struct Parsers {
    table: smi_table::Parser,
    query: smi_query::Parser,
    p2p_test: p2p_test::Parser,
    nvbandwidth: nvbandwidth::Parser,
    lspci: lspci::Parser,
}

impl Parsers {
    fn read(&mut self, line: Line, facts: &mut Facts) {
        if shell::read(line, facts) {
            *self = Self::default();
        } else if facts.log.read(line.text, line.place) {
            facts.recognised.insert(Tool::KernelLog);
            facts.suggest_os(Os::Linux);
            // A system log also holds what programs printed.
            cuda_errors::read(line, facts);
        } else if !self.lspci.read(line, facts) {
            let is_error = smi_errors::read(line, facts) || cuda_errors::read(line, facts);
            if is_error || self.read_gpu_tools(line, facts) {
                self.lspci = lspci::Parser::default();
            }
        }
    }

    fn read_gpu_tools(&mut self, line: Line, facts: &mut Facts) -> bool {
        self.p2p_test.read(line, facts)
            || self.nvbandwidth.read(line, facts)
            || self.table.read(line, facts)
            || smi_topo::read(line, facts)
            || device_query::read(line, facts)
            || simple_p2p::read(line, facts)
            || self.query.read(line, facts)
    }
}
