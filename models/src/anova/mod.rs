//! A Gaussian process of main effects and their products.
