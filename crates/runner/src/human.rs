//! Rough quantities, and lists, as people write them.

pub(crate) use crate::numbers::count;

/// A time to about two digits, in a fitting unit.
pub(crate) fn duration(seconds: f64) -> String {
    let (size, unit) = match seconds {
        ..100.0 => (1.0, "s"),
        ..6e3 => (60.0, "min"),
        ..2e5 => (3600.0, "h"),
        ..6e7 => (86_400.0, "days"),
        _ => (3.156e7, "years"),
    };
    format!("{} {unit}", rough(seconds / size))
}

/// An amount of memory, in a fitting unit.
pub(crate) fn bytes(bytes: f64) -> String {
    bytesize::ByteSize(bytes as u64).display().si().to_string()
}

fn rough(value: f64) -> String {
    match value {
        ..9.95 => format!("{:.1}", value.max(0.1)),
        ..1e6 => format!("{value:.0}"),
        _ => format!("{value:.1e}"),
    }
}

/// What to try in place of `word`: the choice that it is a misspelling of, or else all of them.
pub(crate) fn suggest(word: &str, choices: &[&str]) -> String {
    let word = word.to_lowercase();
    let likeness = |choice: &str| strsim::normalized_damerau_levenshtein(&word, choice);
    let nearest = choices
        .iter()
        .max_by(|a, b| likeness(a).total_cmp(&likeness(b)));
    match nearest {
        Some(choice) if likeness(choice) >= 0.6 => format!("did you mean `{choice}`?"),
        _ => format!("use one of `{}`", choices.join("`, `")),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn quantities_get_fitting_units() {
        assert_eq!(duration(2.34), "2.3 s");
        assert_eq!(duration(1800.0), "30 min");
        assert_eq!(duration(1e9), "32 years");
        assert_eq!(bytes(2.5e9), "2.5 GB");
    }

    #[test]
    fn only_a_near_miss_gets_a_suggestion() {
        assert_eq!(suggest("Nosie", &["nu", "noise"]), "did you mean `noise`?");
        assert_eq!(
            suggest("colour", &["nu", "noise"]),
            "use one of `nu`, `noise`"
        );
    }
}
