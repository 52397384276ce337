//! The views of the dashboard and of a report.
