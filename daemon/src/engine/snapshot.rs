//! What the dashboard reads of a study.
