//! A serde format behind trait objects, so that a type and a format that never meet at compile time
//! can still talk. Most methods of `Serializer`, `Deserializer` and `Visitor` have a `dyn` method of the
//! same name, which is faster than packing each call into an enum. Errors cross as their text.

mod de;
mod ser;

pub(super) use de::Source;
pub(super) use ser::Value;

/// Calls `$apply` with each kind of scalar: its type and serde's three methods for it.
macro_rules! with_scalars {
    ($apply:ident) => {
        $apply! {
            bool, serialize_bool deserialize_bool visit_bool;
            i8, serialize_i8 deserialize_i8 visit_i8;
            i16, serialize_i16 deserialize_i16 visit_i16;
            i32, serialize_i32 deserialize_i32 visit_i32;
            i64, serialize_i64 deserialize_i64 visit_i64;
            i128, serialize_i128 deserialize_i128 visit_i128;
            u8, serialize_u8 deserialize_u8 visit_u8;
            u16, serialize_u16 deserialize_u16 visit_u16;
            u32, serialize_u32 deserialize_u32 visit_u32;
            u64, serialize_u64 deserialize_u64 visit_u64;
            u128, serialize_u128 deserialize_u128 visit_u128;
            f32, serialize_f32 deserialize_f32 visit_f32;
            f64, serialize_f64 deserialize_f64 visit_f64;
            char, serialize_char deserialize_char visit_char;
        }
    };
}
use with_scalars;

/// What was asked of a format that can no longer be asked that. Only a faulty `Serialize` or
/// `Deserialize` gets this far.
const OUT_OF_TURN: &str = "serde's methods were called out of turn";
