//! Explanations, as data and as figures.
