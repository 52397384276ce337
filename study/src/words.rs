//! Counts as people read them.

/// A whole number with its thousands marked.
pub fn grouped(number: impl ToString) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev().map(String::from_utf8_lossy);
    groups.collect::<Vec<_>>().join(",")
}

/// A whole number with its noun.
pub fn counted(count: impl ToString, one: &str, many: &str) -> String {
    let count = grouped(count);
    format!("{count} {}", if count == "1" { one } else { many })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_has_its_thousands_marked_and_a_noun_that_agrees() {
        assert_eq!(
            [0, 1, 999, 1001, 1_234_567].map(|count| counted(count, "study", "studies")),
            ["0 studies", "1 study", "999 studies", "1,001 studies", "1,234,567 studies"]
        );
    }
}
