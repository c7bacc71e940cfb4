//! The configs that are built into the binary, and the data files that they name.

/// Every file under `configs/`, by its path there.
const FILES: &[(&str, &[u8])] = include!(concat!(env!("OUT_DIR"), "/shipped.rs"));

/// The names of the configs, without `.toml`.
pub(crate) fn names() -> Vec<&'static str> {
    FILES
        .iter()
        .filter_map(|(path, _)| path.strip_suffix(".toml"))
        .collect()
}

/// The file that `name` stands for: `fig1`, `fig1.toml` and `configs/fig1.toml` are all one.
pub(crate) fn find(name: &str) -> Option<(&'static str, &'static [u8])> {
    let name = name.replace('\\', "/");
    let name = name.trim_start_matches("./");
    let name = name.strip_prefix("configs/").unwrap_or(name);
    FILES
        .iter()
        .copied()
        .find(|(path, _)| *path == name || path.strip_suffix(".toml") == Some(name))
}

/// The `title` of a config.
pub(crate) fn title(name: &str) -> Option<String> {
    let table: toml::Table = toml::from_slice(find(name)?.1).ok()?;
    table.get("title")?.as_str().map(String::from)
}
