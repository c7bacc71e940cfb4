//! `reproduce configs`.

use super::terminal::print;
use crate::config::shipped;
use crate::{Error, human};

/// Prints one shipped file, or lists the configs.
pub(super) fn show(name: Option<&str>) -> Result<(), Error> {
    let names = shipped::names();
    let Some(name) = name else {
        let width = names.iter().map(|name| name.len()).max().unwrap_or(0);
        let line = |name: &&str| {
            format!(
                "{name:width$}  {}\n",
                shipped::title(name).unwrap_or_default()
            )
        };
        return print(names.iter().map(line).collect::<String>());
    };
    let unknown = || {
        Error::input(format!(
            "no shipped config is named `{name}`; {}",
            human::suggest(name, &names)
        ))
    };
    print(shipped::find(name).ok_or_else(unknown)?.1)
}
