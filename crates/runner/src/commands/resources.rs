//! `--threads` and `--memory`.

use crate::{Error, limits, machine};
use clap::Args;
use serde::Deserialize;

#[derive(Args, Debug, Deserialize)]
pub(crate) struct Resources {
    /// The number of threads [default: all cores]
    #[arg(long, value_name = "N")]
    pub(crate) threads: Option<usize>,
    /// The memory that all threads together may use, in GB [default: all]
    #[arg(long, value_name = "GB")]
    memory: Option<f64>,
}

impl Resources {
    /// The bytes that the user grants. They count even if the machine seems to have fewer.
    pub(super) fn grant(&self) -> Option<f64> {
        let bytes = self.memory.map(|gigabytes| gigabytes * 1e9);
        bytes.inspect(|&bytes| limits::allow(bytes))
    }

    /// Runs `work` on these threads and within this memory.
    pub(super) fn within<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Error> + Send,
    ) -> Result<T, Error> {
        machine::within(self.threads, self.grant(), work)
    }
}
