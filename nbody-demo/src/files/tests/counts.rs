//! Files that start with a count of their bodies: above rows, or above blocks.

use super::{Row, accepted, assert_noted, assert_refused, rows};

const PAIR: [Row; 2] = [
    [3.0, -1.0, 0.5, 0.0, 0.25, -4.0, 0.0],
    [0.5, 6.0, -7.0, 0.0, -9.0, 1.5, 0.0],
];
const PLAIN: &str = "3 -1 0.5 0 0.25 -4 0\n0.5 6 -7 0 -9 1.5 0\n";
const BLOCKS: &str = "3\n0.5\n-1 0.5 0\n6 -7 0\n0.25 -4 0\n-9 1.5 0\n";

#[test]
fn rows_beyond_the_count_are_left_out_and_said_so() {
    for count in ["2", "2 0.0", "N = 2", "2\n1e3"] {
        let file = accepted(format!("{count}\n{PLAIN}1 2 3 4 5 6 7\n"));
        assert_eq!(rows(&file), PAIR, "{count}");
        assert_noted(&file, "the count is 2; it looks like a body");
    }
}

#[test]
fn free_text_may_follow_even_one_body() {
    let file = accepted("1\n1 0 0 0 0 0 0\n\"An open quote\n");
    assert_eq!(file.lines, [2]);
}

#[test]
fn a_count_among_parameters_is_to_be_commented_out() {
    for above in ["2 0.01 4", "2 0.01 4 8 0.5", "2 1 2 3 4 5 6 7 8 9"] {
        let text = format!("{above}\n{PLAIN}");
        assert_refused(&text, &["line 1", "start it with #"]);
        assert_eq!(rows(&accepted(format!("# {text}"))), PAIR, "{above}");
    }
}

#[test]
fn a_spoilt_first_row_is_not_taken_for_a_count() {
    assert_refused("0\n1 0 0 0 0 0 0\n", &["the count is 0"]);
    for first in [
        "2 0 0 0 0 0",
        "1 0 0",
        "1 0 0 0 0",
        "3 0 0 0 0",
        "1000 0 0 0 0 0",
    ] {
        assert_refused(format!("{first}\n{PLAIN}"), &["line 1", "start it with #"]);
    }
    assert_refused(
        format!("m x y z vx vy vz\n2 0 0\n{PLAIN}"),
        &["line 2", "3 values"],
    );
}

#[test]
fn parameters_without_a_count_are_to_be_commented_out() {
    assert_refused(format!("0.01 4 8\n{PLAIN}"), &["line 1", "start it with #"]);
    assert_refused(
        format!("2\n0.01 4 8\n{PLAIN}"),
        &["line 2", "start it with #"],
    );
}

#[test]
fn blocks_of_masses_positions_and_velocities_are_joined() {
    for head in ["2\n3\n0.0", "  2 3 1.5E+00", "# a pair\n2 # bodies\n3 0"] {
        let file = accepted(format!("{head}\n{BLOCKS}"));
        assert_eq!(rows(&file), PAIR, "{head}");
        assert_noted(&file, "blocks");
    }
    let flat = accepted("2\n2\n0\n3\n0.5\n-1 0.5\n6 -7\n0.25 -4\n-9 1.5\n");
    assert_eq!(rows(&flat), PAIR);
    assert_eq!(flat.lines, [4, 5]);

    let two_snapshots = accepted(format!("2\n3\n0\n{BLOCKS}").repeat(2));
    assert_eq!(rows(&two_snapshots), PAIR);
    assert_noted(&two_snapshots, "line 10 and all after it");
}

#[test]
fn a_body_on_several_lines_is_not_taken_for_rows_of_three() {
    let bodies = "0.5\n1 0 0\n0 1 0\n0.5\n2 0 0\n0 1 0\n";
    for head in ["", "2\n", "2\n0.0\n"] {
        assert_refused(format!("{head}{bodies}"), &["several lines"]);
    }
}

#[test]
fn a_spoilt_block_is_blamed_on_its_own_line() {
    let changed = |from, to| format!("2\n3\n0\n{}", BLOCKS.replace(from, to));
    assert_refused(changed("3\n", "-3\n"), &["line 4", "negative"]);
    assert_refused(changed("6 -7 0", "6 -7"), &["line 7", "position of body 2"]);
    assert_refused(changed("-4", "NaN"), &["line 8", "velocity of body 1"]);
    assert_refused(
        changed("-9 1.5 0\n", ""),
        &["cut short", "velocity of body 2"],
    );
}
