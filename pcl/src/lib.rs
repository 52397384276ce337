//! pcl
