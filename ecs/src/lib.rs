//! An entity store whose entities are identified by their address.
