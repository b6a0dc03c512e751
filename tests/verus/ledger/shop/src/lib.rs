//! Deliveries to a shelf.

pub mod delivery;
