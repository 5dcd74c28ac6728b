//! Saves, in JSON and in postcard.

mod damage;
mod evolution;
mod fixture;
mod formats;
mod round_trip;
mod sample;
mod values;
