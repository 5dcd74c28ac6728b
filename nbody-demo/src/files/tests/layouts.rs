//! Files that must be read, and read right.

use super::{Row, accepted, accepted_as, assert_noted, assert_refused, rows};

const PAIR: [Row; 2] = [
    [2.5, -1.0, 0.5, 3.0, 0.25, -4.0, 0.0],
    [0.5, 6.0, -7.0, -8.0, -9.0, 1.5, -2.0],
];
const PLAIN: &str = "2.5 -1 0.5 3 0.25 -4 0\n0.5 6 -7 -8 -9 1.5 -2\n";

/// `PAIR` with `separator` between the values and each row put in place of the `{}` in `row`.
fn table(separator: &str, row: &str) -> String {
    let line = |line: &str| row.replace("{}", &line.replace(' ', separator)) + "\n";
    PLAIN.lines().map(line).collect()
}

#[test]
fn headers_in_many_spellings() {
    for header in [
        "mass,x,y,z,vx,vy,vz",
        " M , X , Y , Z , VX , VY , VZ ",
        "Mass,pos_x,pos_y,pos_z,vel_x,vel_y,vel_z",
        "mass,Position X,Position Y,Position Z,Velocity (x),Velocity (y),Velocity (z)",
        "m,pos[0],pos[1],pos[2],vel[0],vel[1],vel[2]",
        "mass (M_sun),x (AU),y (AU),z (AU),vx (AU/yr),vy (AU/yr),vz (AU/yr)",
        "mass_kg,x_km,y_km,z_km,vx_km_s,vy_km_s,vz_km_per_s",
        "m/kg,x/m,y/m,z/m,v_x [m s^-1],v_y [m s^-1],v_z [m s^-1]",
        "\"mass\n(kg)\",x,y,z,vx,vy,vz",
        "mass,x,y,z,vx,vy,vz\nkg,m,m,m,m/s,m/s,m/s",
        "My bodies,,,,,,\n,,,,,,\n,Position,,,Velocity,,\nm,x,y,z,vx,vy,vz",
        "sep=,\nm,x,y,z,vx,vy,vz",
    ] {
        let file = accepted(format!("{header}\n{}", table(",", "{}")));
        assert_eq!(rows(&file), PAIR, "{header}");
        assert_eq!(file.names, [""; 0]);
    }
}

#[test]
fn columns_in_any_order_with_extras() {
    let file = accepted("radius,vy,Name,x,px,colour,mass,y,x_err,vx\n9,5,Io,2,9,#fa0,1,3,9,4\n");
    assert_eq!(rows(&file), [[1.0, 2.0, 3.0, 0.0, 4.0, 5.0, 0.0]]);
    assert_noted(&file, r#""radius", "px", "colour", "x_err""#);
    assert_noted(&file, "no z");
    assert_eq!(file.names, ["Io"]);
}

#[test]
fn missing_velocities_are_zero_and_said_so() {
    let file = accepted("id m x y z\nIo 1 2 3 4\n");
    assert_eq!(rows(&file), [[1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0]]);
    assert_noted(&file, "at rest");
    assert_eq!(file.names, ["Io"]);
}

#[test]
fn a_header_in_a_comment_counts() {
    for header in [
        "# x y z vx vy vz m",
        "## Columns: x, y, z, vx, vy, vz, mass",
        "% x (AU) y (AU) z (AU) vx vy vz mass (10^24 kg)\n% made on Monday",
        "# 1:x 2:y 3:z 4:vx 5:vy 6:vz 7:m",
    ] {
        let file = accepted(format!("{header}\n1 2 3 4 5 6 7\n"));
        assert_eq!(
            rows(&file),
            [[7.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0]],
            "{header}"
        );
    }
}

#[test]
fn tables_without_a_header_state_their_layout() {
    for (text, layout) in [
        (table(" ", "{}"), "m x y z vx vy vz"),
        (table("\t\t", "\t{}"), "m x y z vx vy vz"),
        (table(", ", "{} # a, b"), "m x y z vx vy vz"),
        (table(" ", "\"{}\""), "m x y z vx vy vz"),
        (
            format!("Mass and x y z of two stars\n{PLAIN}"),
            "m x y z vx vy vz",
        ),
        (table(" ", "{},,"), "m x y z vx vy vz"),
        (table("  ", "-1 {} #a"), "id m x y z vx vy vz"),
        (table(" ", "\"Voyager 1\" {}"), "name m x y z vx vy vz"),
        (table("\t", "{}\tVoyager 1"), "m x y z vx vy vz name"),
        (table(" ", "{}").replace('.', ","), "m x y z vx vy vz"),
    ] {
        let file = accepted(&text);
        assert_eq!(rows(&file), PAIR, "{text}");
        assert_noted(&file, &format!("assumed to be {layout};"));
    }
}

#[test]
fn tiny_typed_tables_need_no_flags() {
    for text in [
        "1 0 0 0 0 0 0",
        "1 0 0 0 0 0 0\n0 1 0 0 0 1 0",
        "0 1 0 0 0 1 0\n1 0 0 0 0 0 0",
        "1 -1 0 0 0 -0.5 0\n2 1 0 0 0 0.5 0",
        "3 1 3 0 0 0 0\n4 -2 -1 0 0 0 0\n5 1 -1 0 0 0 0",
        "1.989e30 0 0 0 0 0 0\n5.972e24 1.496e11 0 0 0 29780 0",
    ] {
        let numbers = |line: &str| -> Row {
            let numbers: Vec<f64> = line.split(' ').map(|it| it.parse().unwrap()).collect();
            numbers.try_into().unwrap()
        };
        let expected: Vec<Row> = text.lines().map(numbers).collect();
        assert_eq!(rows(&accepted(text)), expected);
        let labelled = text.lines().map(|line| format!("-1 {line}\n"));
        assert_eq!(rows(&accepted(labelled.collect::<String>())), expected);
    }
    let numbered = |rows| {
        (1..=rows)
            .map(|id| format!("{id} 0.5 -{id} 0 0 0 0 0\n"))
            .collect::<String>()
    };
    assert_eq!(accepted(numbered(5)).bodies[4].mass, 0.5);
    assert_refused(numbered(2), &["--columns _,m,x,y,z,vx,vy,vz", "m,_,x"]);
}

#[test]
fn a_comment_may_follow_a_row() {
    for separator in [" ", ",", ";", "\t"] {
        for row in ["{} // the star, 1 of 2", "{}// a \"b", "{} # 3 4", "{} //"] {
            assert_eq!(rows(&accepted(table(separator, row))), PAIR, "{row}");
        }
    }
    assert_eq!(rows(&accepted(table(",", "{}, // a, b"))), PAIR);
    let file = accepted("m,x,y,vx,vy,name,# moons\n1,0,0,0,0,a // b,2\n1,1,0,0,0,\"c\",3 // d\n");
    assert_eq!(file.names, ["a // b", "c"]);
}

#[test]
fn the_mass_is_last_where_it_cannot_be_first() {
    let file = accepted("-1 0.5 3 0.25 -4 0 2.5\n6 -7 -8 -9 1.5 -2 0.5\n");
    assert_eq!(rows(&file), PAIR);
    assert_noted(&file, "x y z vx vy vz m;");

    let file = accepted("2\n2.5e11\n0 0 0 0 2e30 sun.gif\n1.5e11 0 0 3e4 6e24 earth.gif\nBy me");
    assert_eq!(rows(&file)[1], [6e24, 1.5e11, 0.0, 0.0, 0.0, 3e4, 0.0]);
}

#[test]
fn a_table_that_reads_two_ways_asks_for_columns() {
    for (text, columns) in [
        (
            "1 0 0 0 0.25 0 2.5\n2 0 0 0 -0.25 0 0.5",
            "x,y,z,vx,vy,vz,m",
        ),
        ("2 0 0 2.5 0 0 0\n1 0 0 0.5 0 1 0", "x,y,z,m,vx,vy,vz"),
        (
            "2.5 0.1 0 0 0 0 0 0\n0.5 0.1 1 0 0 0 1 0",
            "m,_,x,y,z,vx,vy,vz",
        ),
        ("1 2.5 0 0 0\n2 0.5 1 0 0", "_,m,x,y,z"),
    ] {
        assert_refused(text, &["line 1", &format!("--columns {columns}")]);
        let bodies = accepted_as(columns, text).bodies;
        assert_eq!([bodies[0].mass, bodies[1].mass], [2.5, 0.5]);
    }
    assert_refused("1000 5 0 0 0 0 0 0\n1 2 9 0 0 0 1 0", &["--columns"]);
    assert_refused("1 2 3 4 5 6", &["--columns"]);
    assert_refused("1 2 3 4 5 6 7 8 9", &["--columns"]);
    assert_refused("0,1,2,3,4,5,6\n1,0,0,0,0,0,0", &["line 1", "--columns"]);
}

#[test]
fn columns_override_a_header() {
    for header in ["m,x,y,z", "a,b,c,d"] {
        let file = accepted_as("y,_,mass,x", &format!("{header}\n1,2,3,4\n"));
        assert_eq!(rows(&file), [[3.0, 4.0, 1.0, 0.0, 0.0, 0.0, 0.0]]);
    }
    let file = accepted_as("name,_,_,m,x,y", "Io moon red 1 2 3\n");
    assert_eq!(rows(&file), [[1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 0.0]]);
}

#[test]
fn a_count_line_allows_notes_below() {
    for count in [
        "2",
        "2 0.0",
        "2,,,,,,",
        "A title\n2 # bodies",
        "N = 2",
        "2 bodies",
    ] {
        let file = accepted(format!("{count}\n{PLAIN}\n\"Made in 1993\n1 2 3 4 5 6 7\n"));
        assert_eq!(rows(&file), PAIR, "{count}");
    }
    assert_noted(&accepted(format!("2\n{PLAIN}The end")), "line 4");
    assert_refused(format!("3\n{PLAIN}"), &["line 1", "ends after 2"]);
}

#[test]
fn several_dates_give_the_first() {
    let by_date = "date,name,m,x,y\nMon,Sun,9,0,0\nMon,Io,1,2,3\nTue,Sun,9,0,0\nTue,Io,1,4,5\n";
    let by_body = "date,name,m,x,y\nMon,Sun,9,0,0\nTue,Sun,9,0,0\nMon,Io,1,2,3\nTue,Io,1,4,5\n";
    let unnamed = "t,m,x,y\n0,9,0,0\n0,1,2,3\n1,9,0,0\n1,1,4,5\n";
    for (text, lines) in [(by_date, [2, 3]), (by_body, [2, 4]), (unnamed, [2, 3])] {
        let file = accepted(text);
        assert_eq!(file.lines, lines);
        assert_eq!(file.bodies[1].position, [2.0, 3.0, 0.0]);
        assert_noted(&file, "several dates");
    }
    assert_eq!(accepted(by_body).names, ["Sun", "Io"]);
    assert_noted(&accepted_as("_,name,m,x,y", by_date), "repeats the name");
    assert_refused(
        by_date.replace("Tue,Io", "Tue,Eos"),
        &["line 5", "--columns"],
    );

    assert_refused("t,m,x,y\n9,1,0,0\n9,1,1,0\n5,1,2,0\n4,1,3,0", &["line 4"]);

    let bare = accepted("2024-01-01 Io 1 2 3 4\n2024-01-02 Io 1 -5 -6 -7\n");
    assert_eq!(rows(&bare), [[1.0, 2.0, 3.0, 4.0, 0.0, 0.0, 0.0]]);

    let discoveries = "name,year,m,x,y\nIo,1610,1,0,0\nEos,1882,1,2,3\n";
    assert_refused(discoveries, &["line 3", "the date changes", "--columns"]);
    assert_eq!(accepted_as("name,_,m,x,y", discoveries).bodies.len(), 2);
}

#[test]
fn numbers_as_programs_print_them() {
    for (text, value) in [
        ("1.5D+02", 150.0),
        ("-.15d-1", -0.015),
        ("1.0-100", 1e-100),
        ("0.25+101", 0.25e101),
        ("+5.", 5.0),
        ("\u{2212}2e\u{2212}3", -0.002),
        ("1.5×10^3", 1500.0),
        ("1.5*^3", 1500.0),
    ] {
        for file in [format!("m,x,y\n1,{text},0"), format!("m x y\n1 {text} 0")] {
            assert_eq!(accepted(file).bodies[0].position[0], value, "{text}");
        }
    }
    assert_refused("m x y z\n1.0 2.0-3.0 4.0\n", &["line 2", "3 values"]);
}

#[test]
fn a_byte_order_mark_gives_the_encoding() {
    let text = "name;m;x;y\r\nCérès;1,5;2;3\r\n";
    let utf16 =
        |text: &str, bytes: fn(u16) -> [u8; 2]| text.encode_utf16().flat_map(bytes).collect();
    let marked = format!("\u{feff}{text}");
    let saves: [Vec<u8>; 4] = [
        utf16(&marked, u16::to_le_bytes),
        utf16(&marked, u16::to_be_bytes),
        marked.into_bytes(),
        text.into(),
    ];
    for bytes in saves {
        let file = accepted(bytes);
        assert_eq!(rows(&file), [[1.5, 2.0, 3.0, 0.0, 0.0, 0.0, 0.0]]);
        assert_eq!(file.names, ["Cérès"]);
    }
}

#[test]
fn bytes_that_cannot_be_decoded_matter_only_in_what_is_read() {
    let fix = "CSV UTF-8";
    assert_refused(
        b"name;m;x;y\nIo;1;0;0\nC\xe9r\xe8s;1;2;3\n",
        &["line 3", "name", fix],
    );
    let unmarked = "m,x,y\n1,2,3\n".encode_utf16().flat_map(u16::to_le_bytes);
    assert_refused(unmarked.collect::<Vec<u8>>(), &[fix]);
    let file = accepted(b"# \xe9t\xe9\nDonn\xe9es\nm,x,y,vx,vy,not\xe9\n1,2,3,4,5,\xe0 voir\n");
    assert_eq!(file.bodies.len(), 1);

    let saved = ["a\u{fffd}".to_owned()];
    assert_eq!(
        accepted(super::state_file(&PAIR[..1], Some(&saved))).names,
        saved
    );
}

#[test]
fn a_row_behind_a_comment_sign_is_mentioned() {
    let file = accepted("name,m,x,y\nIo,1,2,3\n#2,1,4,5\n");
    assert_eq!(file.bodies.len(), 1);
    assert_noted(&file, "line 3");
}

#[test]
fn every_row_behind_a_comment_sign_is_counted() {
    let file = accepted("name,m,x,y\n#1,1,0,0\n#2,1,1,0\n#3,1,2,0\nd,1,3,0\n");
    assert_noted(&file, "left out (3 in all)");
}

#[test]
fn a_quoted_name_keeps_its_comment_sign() {
    let file = accepted("m,x,y,name\n1,0,0,\"67 #b\"\n");
    assert_eq!(file.names, ["67 #b"]);
    let file = accepted("name,m,x,y\n\"a\",1,0,2 # a note\n");
    assert_eq!(file.bodies[0].position, [0.0, 2.0, 0.0]);
}
