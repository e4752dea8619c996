//! "Did you mean".

/// The candidate that `typed` is most likely a misspelling of.
pub fn closest<'a>(typed: &str, candidates: impl IntoIterator<Item = &'a str>) -> Option<&'a str> {
    let (typed_lower, allowed) = (typed.to_lowercase(), typed.len() / 3);
    candidates
        .into_iter()
        .filter(|candidate| *candidate != typed && candidate.len().abs_diff(typed.len()) <= allowed)
        .map(|candidate| (strsim::osa_distance(&typed_lower, &candidate.to_lowercase()), candidate))
        .filter(|(distance, _)| *distance <= allowed)
        .min()
        .map(|(_, candidate)| candidate)
}

#[cfg(test)]
mod tests {
    use super::closest;

    #[test]
    fn only_near_names_are_offered() {
        assert_eq!(closest("normalise", ["normal", "normalize"]), Some("normalize"));
        assert_eq!(closest("X", ["x", "y"]), Some("x"));
        assert_eq!(closest("colour", ["position"]), None);
    }
}
