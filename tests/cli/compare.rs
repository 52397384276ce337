//! Comparing and repeating studies.
