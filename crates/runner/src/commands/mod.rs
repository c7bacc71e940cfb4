//! The commands that both front ends have. This module is public only for the Python package, and is
//! no part of the API.
//!
//! Each command is one function of one struct of options. The command line fills the struct from
//! flags, by clap, and Python from keywords, by serde, so a new option is one new field. A command
//! prints nothing: its notes and progress go to the caller's context, and it writes only if it has `out`.

mod backtest;
mod fit;
mod inspect;
mod keywords;
mod labelled;
mod learnt;
mod model;
mod output;
mod predict;
mod reading;
mod reply;
mod resources;
mod run;
mod tables;
mod variance;
mod variance_output;

pub use crate::config::{GivenGraph, Objects};
pub use keywords::Keywords;
pub use reading::Build;
pub use reply::Reply;
pub use run::Plan;
pub use tables::Given;

pub(crate) use backtest::{Backtest, backtest};
pub(crate) use fit::{Fit, fit};
pub(crate) use inspect::{Inspect, inspect};
pub(crate) use output::Running;
pub(crate) use predict::{Predict, predict};
pub(crate) use reading::Reading;
pub(crate) use run::{Run, warned};
pub(crate) use variance::{Variance, variance};

use crate::{Error, Results};
use gpcurves_files::{Network, ReadOptions};
use keywords::{fill, flags};
use std::collections::BTreeMap;
use std::sync::LazyLock;

/// The flags of each command.
static FLAGS: LazyLock<BTreeMap<&str, clap::Command>> = LazyLock::new(|| {
    BTreeMap::from([
        ("run", flags::<Run>()),
        ("inspect", flags::<Inspect>()),
        ("predict", flags::<Predict>()),
        ("variance", flags::<Variance>()),
        ("fit", flags::<Fit>()),
        ("backtest", flags::<Backtest>()),
    ])
});

/// Runs the command of this name on a graph.
pub fn answer(command: &str, keywords: Keywords, given: Given) -> Result<Reply, Error> {
    match command {
        "inspect" => inspect(&fill(keywords)?, given),
        "predict" => predict(&fill(keywords)?, given),
        "variance" => variance(&fill(keywords)?, given)?.reply(),
        "fit" => fit(&fill(keywords)?, given),
        "backtest" => backtest(&fill(keywords)?, given),
        _ => Err(Error::input(format!("there is no command `{command}`"))),
    }
}

/// Reads the file that the keyword `graph` names or, with `build`, a graph in memory. Doubts are
/// always reported, and `notes` if asked.
pub fn read(
    keywords: Keywords,
    build: Option<Build>,
    notes: bool,
) -> Result<(Network, ReadOptions), Error> {
    let reading = fill::<Reading>(keywords)?;
    Ok((reading.read(build, notes)?, reading.options()?))
}

/// The keywords of a command, apart from its graph or config.
pub fn keywords(command: &str) -> Vec<String> {
    FLAGS.get(command).map(keywords::names).unwrap_or_default()
}

/// A message as Python users need it. Messages are written for the command line, and here each
/// `--long-flag` of a command becomes its keyword.
pub fn in_keywords(message: &str) -> String {
    let known = Vec::from_iter(FLAGS.values().flat_map(keywords::names));
    let respelt = keywords::respell(message, &known);
    FLAGS.keys().fold(respelt, |text, command| {
        text.replace(&format!("`reproduce {command}`"), &format!("`{command}`"))
    })
}

/// The JSON Schema of configs.
pub fn schema() -> String {
    crate::config::schema()
}

/// The results whose `results.json` is `json`.
pub fn results(json: &[u8]) -> Result<Results, Error> {
    Ok(Results::parse(json, "results.json".as_ref())?)
}

#[cfg(test)]
mod tests {
    use super::*;
    use serde_json::json;

    fn filled<T: clap::Args + serde::de::DeserializeOwned>(
        given: serde_json::Value,
    ) -> Result<T, Error> {
        fill(serde_json::from_value(given).unwrap())
    }

    fn parsed<T: clap::Args>(line: &str) -> T {
        let matches = flags::<T>().try_get_matches_from(line.split(' ')).unwrap();
        T::from_arg_matches(&matches).unwrap()
    }

    #[test]
    fn keywords_and_flags_have_the_same_defaults() {
        fn same<T: clap::Args + serde::de::DeserializeOwned + std::fmt::Debug>(
            line: &str,
            given: serde_json::Value,
        ) {
            assert_eq!(
                format!("{:?}", filled::<T>(given).unwrap()),
                format!("{:?}", parsed::<T>(line))
            );
        }
        same::<Run>("run quick", json!({ "config": "quick" }));
        same::<Inspect>("inspect g", json!({ "graph": "g" }));
        same::<Predict>("predict g", json!({ "graph": "g" }));
        same::<Variance>("variance g", json!({ "graph": "g", "seed": null }));
        same::<Fit>("fit g --labels l", json!({ "graph": "g", "labels": "l" }));
        same::<Backtest>(
            "backtest g --labels l",
            json!({ "graph": "g", "labels": "l" }),
        );
        same::<Fit>(
            "fit g --labels l --budget 200 -p 2,4 --covariates a,b --ends 1,to --missing 0 --header \
             --normalization local --kernel random-walk --seed 18446744073709551615",
            json!({
                "graph": "g", "labels": "l", "budget": 200.0, "p": [2, 4], "covariates": "a,b",
                "ends": [1, "to"], "missing": 0, "header": true, "seed": u64::MAX,
                "kernel": { "kind": "random-walk", "normalisation": "global" }, "normalization": "local",
            }),
        );
    }

    #[test]
    fn a_bad_keyword_is_named() {
        for (given, message) in [
            (
                json!({ "noise": [1, 2] }),
                "`noise` cannot be [1,2]: give a number",
            ),
            (
                json!({ "suggest": -1 }),
                "`suggest` cannot be -1: give a whole number from 0 up",
            ),
            (
                json!({ "p": [] }),
                "`p` is empty; give a value, or None for the default",
            ),
            (
                json!({ "force": 1 }),
                "`force` cannot be 1: give True or False",
            ),
            (
                json!({ "node_column": true }),
                "`node_column` cannot be True: give a string",
            ),
            (
                json!({ "nosie": 1 }),
                "there is no keyword `nosie`; did you mean `noise`?",
            ),
        ] {
            let error = filled::<Variance>(given).unwrap_err();
            assert_eq!(in_keywords(&error.to_string()), message);
        }
    }

    #[test]
    fn only_flags_are_respelt() {
        for (message, expected) in [
            (
                "try --node-column, or (--out)",
                "try `node_column`, or (`out`)",
            ),
            (
                "set `header = true` (--header) or run `reproduce fit`",
                "set `header = true` or run `fit`",
            ),
            (
                "set `ends = \"a,b\"` (--ends a,b).",
                "set `ends = \"a,b\"`.",
            ),
            ("--set nu=x: bad", "nu=x: bad"),
            (
                "a--out, --outer and --shard -- stay",
                "a--out, --outer and --shard -- stay",
            ),
        ] {
            assert_eq!(in_keywords(message), expected);
        }
    }
}
