//! Files that must be refused, with the line, the value and the fix.

use std::io::{self, Read};

use super::{accepted, assert_refused};
use crate::files::{Columns, read, read_at_most, text::lines::MAX_LINE};

#[test]
fn a_bad_value_is_named_on_whichever_line_it_stands() {
    let values = [
        "abc", "NaN", "-inf", "1e999", "#N/A", "#DIV/0!", "1.2.3", "5-", "(5)", "10-100",
    ];
    for (header, separator) in [("m,x,y,z,vx,vy,vz", ","), ("", ","), ("", " ")] {
        for (bad, row, column) in values
            .iter()
            .flat_map(|it| (0..21).map(move |i| (it, i / 7, i % 7)))
        {
            let mut cells = [["1", "-0.5", "0", "0", "0", "0", "0"]; 3];
            cells[row][column] = bad;
            let lines = cells.map(|row| row.join(separator)).join("\n");
            assert_refused(
                format!("{header}\n{lines}"),
                &[&format!("line {}:", row + 2), bad],
            );
        }
    }
}

#[test]
fn bad_rows() {
    let plain = "1 0 0 0 0 0 0\n";
    assert_refused("m,x,y\n1,,3\n", &["line 2", "x", "empty"]);
    assert_refused("m\tx\ty\n1\t\t3\n", &["line 2", "x", "empty"]);
    assert_refused("m,x,y\n-1,2,3\n", &["line 2", "\"-1\"", "negative"]);
    assert_refused(format!("{plain}-1 1 0 0 0 0 0"), &["line 2", "negative"]);
    assert_refused("m,x,y\n1,2\n1,2,3\n", &["line 2", "2 values", "3 columns"]);
    assert_refused(format!("1 0 x\n{plain}"), &["line 1", "3 values"]);
    assert_refused(format!("1 a b c d 0 0\n{plain}"), &["line 1", "\"a\""]);
    assert_refused("-1 1 0 0 0 0 0 0.5,a", &["line 1", "vz \"0.5,a"]);
    assert_refused("m,x,y\n1,5,2,3\n", &["line 2", "4 values"]);
    assert_refused("m,x,y\na,b,c\n1,2,3\n", &["line 2", "\"a\""]);
    assert_refused(format!("{plain}1 0 0\n{plain}"), &["line 2", "3 values"]);
    assert_refused(
        format!("1 0 0 0 0 0\n{plain}{plain}"),
        &["line 1", "6 values"],
    );
    assert_refused(
        format!("{plain}{plain}The end"),
        &["line 3", "start it with #"],
    );
    assert_refused("name,m,x,y\nIo,1,2,3\nTotal,1,2,3\n", &["line 3", "totals"]);
    assert_refused("name,m,x,y\n\"Io,1,2,3\nEos,1,2,3\n", &["line 2", "quote"]);
    assert_refused(
        "name,m,x,y\n\"Io,1,2,3\n\"Eos,1,2,3\n",
        &["line 2", "quote"],
    );
}

#[test]
fn thousands_are_not_taken_for_decimals() {
    for (text, number) in [
        ("m,x,y\n\"1,234\",2,3", "1,234"),
        ("m\tx\ty\n1,234\t2\t3", "1,234"),
        ("m;x;y\n1.234;2;3", "1.234"),
        ("m;x;y\n1.234;2,5;3", "1.234"),
        ("m;x;y\n1,234;2.5;3", "1,234"),
        ("m x y\n1.234 2,5 3", "1.234"),
    ] {
        assert_refused(text, &["line 2", number, "could be 1234"]);
        let mended = text.replace(number, &format!("{number}0"));
        assert_eq!(accepted(mended).bodies[0].mass, 1.234);
    }
    assert_refused("m;x;y\n1.234,5;2;3", &["line 2", "1.234,5"]);
    for text in [
        "m;x;y\n1,234;2;3",
        "m;x;y\n1.234;0.125;3",
        "m x y\n1,234 2,5 3",
    ] {
        assert_eq!(accepted(text).bodies[0].mass, 1.234);
    }
}

#[test]
fn bad_headers() {
    assert_refused(
        "x,y,z,vx,vy,vz\n1,2,3,4,5,6\n",
        &["line 1", "no column mass"],
    );
    assert_refused("m,x,z,vx,vz\n1,2,3,4,5\n", &["line 1", "no column y"]);
    assert_refused(
        "m,x,y,z,vx,vy,vzz\n1,2,3,4,5,6,7\n",
        &["line 1", "no column vz"],
    );
    assert_refused("m,x,y,X\n1,2,3,4\n", &["line 1", "columns 2 and 4"]);
    assert_refused("a,b,c,d,e,f,g\n1,2,3,4,5,6,7\n", &["line 1", "--columns"]);
}

#[test]
fn files_without_bodies() {
    for text in ["", "\n# nothing\n", "mass,x,y\n", "Dear reader\n"] {
        assert_refused(text, &["no bodies"]);
    }
    assert_refused(b"PK\x03\x04\x14\0...", &["unpack", "CSV UTF-8"]);
}

#[test]
fn bad_column_lists() {
    for (list, part) in [
        ("m,x,y,speed", "\"speed\""),
        ("m,x,x,y", "twice"),
        ("m,,x,y", "\"\""),
        ("x,y,z", "mass is missing"),
    ] {
        let message = list.parse::<Columns>().unwrap_err();
        assert!(message.contains(part), "{message}");
    }
}

/// A text that repeats, and that fails the test if a megabyte of it is read.
struct Endless(&'static str, usize);

impl Read for Endless {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let Self(text, position) = self;
        assert!(*position < 1 << 20, "the reader does not give up");
        for byte in &mut *buffer {
            *byte = text.as_bytes()[*position % text.len()];
            *position += 1;
        }
        Ok(buffer.len())
    }
}

#[test]
fn endless_input_is_refused_at_the_limits() {
    for (start, repeated, part) in [
        ("", "\0", "line 1: longer than 65536 bytes"),
        ("", "yes\n", "no bodies"),
        ("\"", "yes\n", "never closed"),
        ("", "1 0 0 0 0 0 0\n", "line 301: more than 300 bodies"),
        ("301\n", "1 0 0 0 0 0 0\n", "line 302: more than 300 bodies"),
    ] {
        let mut input = start.as_bytes().chain(Endless(repeated, 0));
        let message = read_at_most(300, &mut input, None).unwrap_err();
        assert!(message.contains(part), "{message}");
    }
}

#[test]
fn the_limits_themselves_are_allowed() {
    let row = "1 0 0 0 0 0 0";
    let longest = row.to_owned() + &" ".repeat(MAX_LINE - row.len());
    assert_eq!(read(longest.as_bytes(), None).unwrap().bodies.len(), 1);
    assert_refused(longest + " ", &["line 1", "limit"]);

    let text = format!("{row}\n").repeat(3);
    let file = read_at_most(3, &mut text.as_bytes(), None).unwrap();
    assert_eq!(file.bodies.len(), 3);
}

#[test]
fn a_sentence_that_mentions_the_columns_is_no_header() {
    let rows = "1 0 0 0 0 0 0\n2 1 0 0 0 1 0\n";
    for sentence in [
        "positions x y z and velocities vx vy vz, mass first",
        "The x y z positions, vx vy vz velocities and mass of 2 bodies",
        "each has x y z vx vy vz, mass comes first",
    ] {
        let text = format!("# {sentence}\n{rows}");
        assert_eq!(accepted(text).bodies[1].mass, 2.0);
    }
    let unsettled = "# the x y z and then the mass\n1 2 3 4\n";
    assert_refused(unsettled, &["line 2", "--columns"]);
}

#[test]
fn brackets_around_rows_are_not_taken_for_names() {
    for text in [
        "[[1,0,0,0,0,0,0],\n[1,1,0,0,0,1,0]]\n",
        "[[1. 0. 0. 0. 0. 0. 0.]\n [1. 1. 0. 0. 0. 1. 0.]]\n",
    ] {
        assert_refused(text, &["line 1", "in brackets"]);
    }
}

#[test]
fn the_limit_on_titles_is_exact_and_named() {
    let below = |titles| "a title\n".repeat(titles) + "1 0 0 0 0 0 0\n";
    assert_eq!(super::accepted(below(1000)).lines, [1001]);
    assert_refused(below(1001), &["1000 lines of text", "limit"]);
}
