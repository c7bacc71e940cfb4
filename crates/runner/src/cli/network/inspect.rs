//! `reproduce inspect`.

use super::{GraphFile, Reply};
use crate::Error;
use crate::cli::print;
use crate::network::Inspection;
use clap::Args;
use gpcurves_files::Network;

#[derive(Args)]
pub(in crate::cli) struct Arguments {
    /// Print JSON in place of text
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    pub(in crate::cli) file: GraphFile,
}

impl Arguments {
    pub(in crate::cli) fn run(self) -> Result<(), Error> {
        let network = self.file.read_aloud(true)?;
        let found = Inspection::of_network(&network);
        if self.json {
            return print(format!("{:#}\n", found.to_json()));
        }
        let (name, format) = (self.file.name(), network.report.format);
        print(format!("{name} ({format})\n{found}"))
    }

    pub(in crate::cli) fn reply(&self, network: &Network) -> Reply {
        let found = Inspection::of_network(network);
        Reply::new(
            format!("{}\n{found}", self.file.name()),
            found.to_json().to_string(),
        )
    }
}
