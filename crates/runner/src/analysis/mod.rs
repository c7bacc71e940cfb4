//! Statistics on finished estimates.

use crate::results::Results;

/// Orders the points.
pub(crate) fn analyse(results: &mut Results) {
    for panel in &mut results.panels {
        panel.sort();
    }
}
