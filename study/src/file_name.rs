//! Studies' names as those of files.

use sha2::{Digest, Sha256};

/// A study's name as a file's, which no other study's gives. It is no path, no option and not hidden.
pub fn file_name(study: &str) -> String {
    let is_odd = |c: char| !c.is_alphanumeric() && !"_-.@".contains(c);
    let plain = study.replace(is_odd, "_").trim_start_matches(['.', '-']).to_string();
    // The digest keeps `a/b` apart from `a b`.
    if plain == study { plain } else { format!("{plain}+{:.8x}", Sha256::digest(study)) }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn different_studies_get_different_file_names() {
        let kept = ["迷路", "実験", "ppo@0", "ppo_0", "a_b"];
        assert_eq!(kept.map(file_name), kept);
        // As `sha256sum` gives them.
        assert_eq!(["a/b", "a b"].map(file_name), ["a_b+c14cddc0", "a_b+c8687a08"]);
    }
}
