//! Saves, in JSON, RON, postcard, bincode, MessagePack and CBOR.

mod checksums;
mod continuation;
mod damage;
mod events;
mod evolution;
mod fixture;
mod forged;
mod formats;
mod generated;
mod prefabs;
mod round_trip;
mod sample;
mod squads;
mod states;
mod values;
