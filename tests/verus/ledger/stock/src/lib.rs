//! Shelves that hold a bounded number of each item.

pub mod measure;
pub mod shelf;
