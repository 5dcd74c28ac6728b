//! State files: written, read back, damaged, and passed through a spreadsheet.

use nbody_demo::{Integrator, Method};

use super::{RUN, Row, accepted, assert_noted, assert_refused, rows, state_file};
use crate::files::{read, write_state};

/// Written by release 1.0.0. Never change it: every later release must open it.
const FORMAT_1: &str = include_str!("../../../tests/cli/state-format-1.csv");
/// Never change this one either.
const FORMAT_2: &str = include_str!("../../../tests/cli/state-format-2.csv");
const ROWS: [Row; 3] = [
    [1.989e30, -0.0, 0.1, 1e-300, 0.25, -4.0, 0.0],
    [0.0, 1.496e11, -7.0, 8.0, -9.0, 29780.5, 1.0 / 3.0],
    [5e-324, 1.0, 2.0, 3.0, 4.0, 5.0, 6.125],
];

fn names() -> Vec<String> {
    ["Sun", "=1+1", "Mar 1, \"B\""].map(String::from).to_vec()
}

#[test]
fn format_1_opens() {
    let file = accepted(FORMAT_1);
    assert_eq!(rows(&file), ROWS);
    assert_eq!(file.names, names());
    assert_eq!(file.saved, Some(RUN));
    assert_eq!(file.notes, [""; 0]);
}

#[test]
fn only_the_current_format_is_written() {
    let text = state_file(&ROWS, None);
    assert!(text.starts_with("# nbody-demo state format 2\n"), "{text}");
    assert!(text.contains("\nmass,x,y,z,vx,vy,vz\n1.989e30,"));
}

#[test]
fn format_2_opens_and_is_written() {
    let mut run = RUN;
    run.settings.integrator = Integrator::Yoshida;
    (run.settings.method, run.settings.theta) = (Method::Tree, 0.45);
    let file = accepted(FORMAT_2);
    assert_eq!(rows(&file), ROWS);
    assert_eq!((file.saved, &file.notes[..]), (Some(run), &[][..]));

    let written = |run| {
        let mut bytes = Vec::new();
        write_state(&mut bytes, &run, &file.bodies, &names()).unwrap();
        String::from_utf8(bytes).unwrap()
    };
    assert!(written(run).lines().eq(FORMAT_2.lines()));

    // A checkpoint between two samples of a trajectory names the earlier one.
    run.sample = Some((2, 77));
    let lines = "# trajectory-step: 2\n# trajectory-checksum: 77\nmass,";
    let checkpoint = FORMAT_2.replace("mass,", lines);
    assert!(written(run).lines().eq(checkpoint.lines()));
    assert_eq!(accepted(checkpoint).saved, Some(run));
}

#[test]
fn the_method_is_a_setting_in_format_2_and_a_comment_in_format_1() {
    assert_refused(FORMAT_2.replace("# method: tree", ""), &["# method"]);
    assert_refused(FORMAT_2.replace("0.45", "-1"), &["line 8", "theta"]);
    let commented = FORMAT_1.replace("# dt", "# method: by eye\n# method: tree\n# dt");
    assert_eq!(accepted(commented).saved, Some(RUN));
}

#[test]
fn a_newer_format_is_refused_whatever_follows() {
    let text = "# nbody-demo state format 3\n\"something new";
    assert_refused(text, &["line 1", "version \"3\"", "newer release"]);
}

#[test]
fn every_cut_is_noticed() {
    let plain_names = ["Sun", "Io", "Ganymede"].map(String::from);
    for names in [None, Some(&plain_names[..]), Some(&names()[..])] {
        let text = state_file(&ROWS, names);
        for end in 0..text.len() - 1 {
            let cut = &text[..end];
            assert!(read(cut.as_bytes(), None).is_err(), "{cut}");
        }
        assert_refused(&text[..text.len() - 3], &["cut short"]);
        assert_eq!(rows(&accepted(text.trim_end())), ROWS);
    }
}

#[test]
fn the_settings_survive_a_spreadsheet() {
    let text = state_file(&ROWS, None);
    let (settings, table) = text.split_at(text.find("mass").unwrap());
    let each = |change: fn(&str) -> String| settings.lines().map(change).collect::<String>();
    let european = table.replace(',', ";").replace('.', ",");
    for saved in [
        each(|line| format!("{line},,,,,,\r\n")) + table,
        each(|line| format!("\"{line}\",\"\",\"\"\n")) + table,
        each(|line| format!("{line};;;;;;\n")) + &european,
        each(|line| format!("{line}\t\t\n")) + &table.replace(',', "\t"),
        each(|line| line.replace(' ', ",") + "\n") + table,
        text.lines().map(|line| format!("\"{line}\"\n")).collect(),
        format!("{table}{settings}"),
    ] {
        let file = accepted(&saved);
        assert_eq!(file.saved, Some(RUN), "{saved}");
        assert_eq!(rows(&file), ROWS);
        assert_eq!(file.notes, [""; 0]);
    }
}

#[test]
fn damage_is_never_silent() {
    let changed = |from: &str, to: &str| FORMAT_1.replace(from, to);
    assert_refused(changed("# dt: 0.1", ""), &["# dt"]);
    assert_refused(changed("dt: 0.1", "dt: 0,1"), &["line 3", "dt"]);
    assert_refused(changed("dt: 0.1", "dt: inf"), &["line 3", "finite"]);
    assert_refused(changed("# steps", "# dt: 1\n# steps"), &["line 7", "twice"]);
    assert_noted(&accepted(changed("0.3333333333333333", "0.333")), "rounded");

    let unsigned = accepted(changed("# nbody-demo state format 1", ""));
    assert_eq!(unsigned.saved, None);
    assert_noted(&unsigned, "settings");
}

#[test]
fn names_stay_text_in_a_spreadsheet() {
    let cell = |name: &str| {
        let text = state_file(&ROWS[..1], Some(&[name.to_owned()]));
        assert_eq!(accepted(&text).names, [name]);
        text.trim_end().rsplit(',').next().unwrap().to_owned()
    };
    for name in [
        "=A1",
        "+1",
        "-1",
        "@SUM(A1)",
        "007",
        "1E5",
        "1/2",
        "2024-01-02",
        "SEPT2",
        "Mar 1",
        "TRUE",
        "#N/A",
        "'Oumuamua",
        "'=1",
    ] {
        assert_eq!(cell(name), format!("'{name}"));
    }
    for name in ["Mars", "Voyager 1", "Cérès", "Total"] {
        assert_eq!(cell(name), name);
    }
    let typed = accepted("name,m,x,y\n'Oumuamua,1,2,3\n");
    assert_eq!(typed.names, ["'Oumuamua"]);
}

#[test]
fn a_saved_name_keeps_its_comment_sign() {
    for name in ["Nan // x", "Inf #2", "5 // d", "// c", "# e"] {
        let file = accepted(state_file(&ROWS[..1], Some(&[name.to_owned()])));
        assert_eq!(file.names, [name]);
    }
}
