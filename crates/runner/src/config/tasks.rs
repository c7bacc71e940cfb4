//! Builds a panel's tasks.

use super::keys::TaskKeys;
use super::tree::Node;
use crate::Error;
use gpcurves_model::Tasks;

pub(super) fn build(keys: &TaskKeys, table: &Node) -> Result<Tasks, Error> {
    let no_count = || table.error("`count` is missing; add it, as in count = 2");
    let count = || keys.count.ok_or_else(no_count);
    let mut tasks = match (&keys.covariance, keys.correlation, keys.memory) {
        (Some(rows), None, None) if keys.count.is_some_and(|count| count != rows.len()) => {
            let message = "its number of rows differs from `count`; drop `count`";
            return Err(table.at("covariance").error(message));
        }
        (Some(rows), None, None) => table.at("covariance").blame(Tasks::new(rows))?,
        (None, Some(correlation), None) => {
            (table.at("correlation")).blame(Tasks::correlated(count()?, correlation))?
        }
        (None, None, Some(memory)) => table.at("memory").blame(Tasks::in_time(count()?, memory))?,
        _ => {
            return Err(table.error(
                "give exactly one of `covariance`, `correlation` and `memory`, as in \
                 tasks = { count = 2, correlation = 0.8 }",
            ));
        }
    };
    if let Some(shares) = &keys.shares {
        tasks = table.at("shares").blame(tasks.with_shares(shares))?;
    }
    if let Some(target) = keys.target {
        if target > tasks.count() {
            let allowed = format!("a whole number from 1 to {}", tasks.count());
            return Err(table.at("target").expected(&allowed));
        }
        tasks = table.at("target").blame(tasks.with_target(target - 1))?;
    }
    if let Some(rewired) = keys.rewired {
        tasks = table.at("rewired").blame(tasks.with_rewired(rewired))?;
    }
    Ok(tasks)
}
