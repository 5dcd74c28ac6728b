//! Saves that a release wrote. They are users' data: never change or remove one.

use crate::formats::Format;
use crate::sample;

pub(crate) const FORMAT_1: [(Format, &[u8]); 2] = [
    (Format::Json, include_bytes!("format-1.json")),
    (Format::Postcard, include_bytes!("format-1.postcard")),
];

#[test]
fn format_1_opens_whole() {
    for (format, save) in FORMAT_1 {
        sample::assert_whole(format.load(&sample::schema(), save).unwrap());
    }
}

/// If this fails, saves have changed: raise the format number, and add fixtures of the new format.
#[test]
fn format_1_is_what_is_written() {
    for (format, save) in FORMAT_1 {
        assert_eq!(format.save(&sample::schema(), &sample::world()), save);
    }
}
