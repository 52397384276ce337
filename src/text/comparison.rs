//! Studies side by side, and the record of each.
