//! The data folder: reports, journals, checkpoints and settings. Every kind of file there has a format version.

pub mod avoided;
pub mod checkpoints;
pub mod files;
pub mod journal;
pub mod reports;

use std::path::PathBuf;

#[derive(Clone, Debug)]
pub struct Store {
    pub root: PathBuf,
}

impl Store {
    /// `PEERSCOPE_HOME`, or else the user's own data folder.
    pub fn of_user() -> Self {
        let chosen = std::env::var_os("PEERSCOPE_HOME").filter(|home| !home.is_empty()).map(PathBuf::from);
        let root =
            chosen.unwrap_or_else(|| dirs::data_local_dir().unwrap_or_else(std::env::temp_dir).join("peerscope"));
        Self { root: std::path::absolute(&root).unwrap_or(root) }
    }

    /// The files with this extension in one of its folders, in the order of their names.
    pub fn list(&self, folder: &str, extension: &str) -> Vec<PathBuf> {
        let paths = std::fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten().map(|entry| entry.path());
        crate::model::words::sorted(paths.filter(|path| path.extension().is_some_and(|found| found == extension)))
    }
}
