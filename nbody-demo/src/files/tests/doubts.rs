//! Files whose numbers could be read, but not as the bodies that they stand for.

use std::fmt::Write;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng, seq::SliceRandom};

use super::{accepted, accepted_as, assert_noted, assert_refused, rows};
use crate::files::read;

/// `count` bodies in the unit box, in the given `columns`, and their masses.
fn in_a_box(columns: &str, count: usize, mass: fn(f64) -> f64, seed: u64) -> (String, Vec<f64>) {
    let mut rng = Rng::seed_from_u64(seed);
    let masses: Vec<f64> = (0..count).map(|_| mass(rng.random())).collect();
    let mut text = String::new();
    for &mass in &masses {
        for name in columns.split(',') {
            let value = match name {
                "m" => mass,
                "x" | "y" | "z" => rng.random_range(0.05..1.0),
                _ => rng.random_range(-1.0..1.0),
            };
            write!(text, "{value} ").unwrap();
        }
        text.push('\n');
    }
    (text, masses)
}

#[test]
fn bodies_in_a_box_get_their_own_masses_or_a_question() {
    let kinds: [fn(f64) -> f64; 3] = [|_| 1.0, |it| 0.1 + it, |it| 1e30 * (1.0 + it)];
    for columns in [
        "m,x,y,z",
        "x,y,z,m",
        "x,y,vx,vy,m",
        "m,x,y,z,vx,vy,vz",
        "x,y,z,m,vx,vy,vz",
        "x,y,z,vx,vy,vz,m",
    ] {
        for (count, seed) in [5, 6, 40].into_iter().flat_map(|it| [it; 5]).zip(0..) {
            for mass in kinds {
                let (text, masses) = in_a_box(columns, count, mass, seed);
                let Ok(file) = read(text.as_bytes(), None) else {
                    assert_refused(&text, &[&format!("--columns {columns}")]);
                    continue;
                };
                let found: Vec<f64> = file.bodies.iter().map(|it| it.mass).collect();
                assert_eq!(found, masses, "{text}");
            }
        }
    }
}

#[test]
fn a_second_column_that_could_be_the_mass_brings_a_question() {
    let colours = "2\n4.0E08\n0 0 0 0 6E24 255 255 0\n-1.25E08 0 0 1.79E03 3E20 200 200 255\n";
    for (text, columns) in [
        (colours, "x,y,vx,vy,m,_,_,_"),
        (
            "0.31 0.52 2 0.1 -0.2\n0.84 0.17 2 -0.3 0.1\n",
            "x,y,m,vx,vy",
        ),
        (
            "0.31 -0.52 0 0.1 -0.2\n0.84 0.17 2 -0.3 0.1\n",
            "x,y,m,vx,vy",
        ),
        (
            "-0.31 -0.52 2 0.1 -0.2\n0.84 0.17 2 -0.3 0.1\n",
            "x,y,m,vx,vy",
        ),
        ("1 2 3 4 5 6 7\n", "m,x,y,z,vx,vy,vz"),
    ] {
        assert_refused(text, &[&format!("--columns {columns}")]);
    }
}

#[test]
fn no_order_of_the_columns_gives_wrong_masses() {
    for seed in 0..400 {
        let mut columns = ["m", "x", "y", "z", "vx", "vy", "vz"][..[4, 5, 7][seed % 3]].to_vec();
        columns.shuffle(&mut Rng::seed_from_u64(seed as u64));
        let (text, masses) = in_a_box(&columns.join(","), 1 + seed % 11, |it| it, seed as u64);
        // Centring leaves no position that could be the mass.
        let centred = columns.join(",").replace(['x', 'y', 'z'], "c");
        let (centred, _) = in_a_box(&centred, 1 + seed % 11, |it| it, seed as u64);
        for file in [text, centred]
            .iter()
            .flat_map(|it| read(it.as_bytes(), None))
        {
            assert!(
                file.bodies.iter().map(|it| it.mass).eq(masses.clone()),
                "{columns:?}"
            );
        }
    }
}

#[test]
fn columns_are_not_advised_where_they_cannot_help() {
    for (text, cause) in [
        ("1 0 0 0\n0 1 0\n2 1 0 0\n0 -1 0\n", "several lines"),
        ("0 0 0\n0 1 0 5\n1 0 0\n0 -1 0 5\n", "several lines"),
        ("1\n2 0 0\n0 1 0\n", "several lines"),
        ("Sun\n1 0 0 0 0\nEarth\n2 1 0 0 1\n", "several lines"),
        ("x,y,vx,vy\n1,2,3,4\n", "no column mass"),
        ("-1 -2 -3 -4\n-2 1 1 1\n", "could be the mass"),
    ] {
        let message = read(text.as_bytes(), None).unwrap_err();
        assert!(
            message.contains(cause) && !message.contains("--columns"),
            "{message}"
        );
    }
}

#[test]
fn a_table_without_masses_is_told_so() {
    let (text, _) = in_a_box("x,y,z,vx,vy,vz", 6, |it| it, 1);
    let numbered = text
        .lines()
        .zip(1..)
        .map(|(row, id)| format!("{id} {row}\n"));
    let centred = "-1 2 0 0 1 0\n1 -2 0 0 -1 0\n";
    let unlabelled = "-1 1 2 3 0 0 4\n-1 2 3 1 0 0 5\n-1 3 1 2 0 0 6\n";
    let signed = "-1 -1 -1 -1\n-2 -2 -2 -2\n3 3 3 3\n";
    for text in [&numbered.collect::<String>(), unlabelled] {
        assert_refused(text, &["--columns"]);
    }
    for text in [centred, signed] {
        assert_refused(text, &["no column that could be the mass"]);
    }
}

#[test]
fn a_negative_mass_is_refused_in_whichever_column_it_stands() {
    let settled = "-1 0 0 0 1 0 4\n-2 0 0 0 -1 0 -3\n0 0 0 0 0 0 5";
    assert_refused(settled, &["line 2", "\"-3\" is negative"]);
    for text in [
        "-1 0 0 4 1 0 0\n-2 0 0 -3 -1 0 0\n1 0 0 5 0 0 0",
        "4 0 0 -1 1 0 -1\n-3 0 0 -2 -1 0 1\n5 0 0 1 0 0 0",
    ] {
        assert_refused(text, &["could be the mass", "negative"]);
    }
}

#[test]
fn motion_under_another_name_is_not_dropped() {
    for motion in [
        "px,py,pz",
        "P_x,P_y,P_z",
        "v1,v2,v3",
        "dx,dy,dz",
        "vr,vtheta,vphi",
        "rdot,a,c",
        "initial vx,initial vy,initial vz",
        "vx_helio,vy_helio,vz_helio",
        "Speed,direction,tilt",
        "momentum_x,momentum_y,momentum_z",
        "initialVelocityX,initialVelocityY,initialVelocityZ",
        "orbitalSpeed,angle,tilt",
        "xp,yp,zp",
        "impulse_x,impulse_y,impulse_z",
        "ẋ,ẏ,ż",
        "east (km/s),north (km/s),up (km/s)",
    ] {
        let text = format!("m,x,y,z,{motion}\n1,2,3,4,5,6,7\n");
        let first = motion.split(',').next().unwrap();
        assert_refused(&text, &["line 1", first, "motion", "--columns"]);
        let file = accepted_as("m,x,y,z,vx,vy,vz", &text);
        assert_eq!(rows(&file), [[1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0]]);
    }
    assert_refused("m,x,y,velocity\n1,2,3,\"(4, 5)\"\n", &["motion"]);
    assert_refused("m,x,y,east\nkg,m,m,m/s\n1,2,3,4\n", &["east", "motion"]);
    assert_refused("# m x y z px py pz\n1 2 3 4 5 6 7\n", &["px", "motion"]);
    for last in ["(0,1,0)", "[0.5,1,0]", "30km/s"] {
        assert_refused(format!("1 0 0 0 {last}\n1 1 0 0 {last}\n"), &[last]);
    }
}

#[test]
fn without_velocities_any_unknown_column_brings_a_question() {
    let text = "id,m,x,y,radius\n7,1,2,3,4\n";
    assert_refused(text, &["line 1", "\"radius\"", "--columns _,mass,x,y,_"]);
    let file = accepted_as("_,mass,x,y,_", text);
    assert_eq!(rows(&file), [[1.0, 2.0, 3.0, 0.0, 0.0, 0.0, 0.0]]);
    assert_noted(&accepted("id,m,x,y\n7,1,2,3\n"), "at rest");
}

#[test]
fn orbital_elements_are_refused_as_such() {
    for header in [
        "m a e i Omega omega M",
        "# m a e i Omega omega M",
        "mass,a (AU),ecc,inc,node,peri,anomaly",
        "GM,Semi-major axis,Eccentricity,i,om,w,ma",
        "epoch,q,e,i,w,node,tp",
    ] {
        let separator = if header.contains(',') { "," } else { " " };
        let row = "3e-6 1 0.02 0 0 1.8 0.1".replace(' ', separator);
        assert_refused(
            format!("{header}\n{row}\n"),
            &["line 1", "orbital elements"],
        );
    }
    assert_eq!(
        accepted("m,a,e,x,y,vx,vy\n1,2,3,4,5,6,7\n").bodies[0].position[0],
        4.0
    );
    assert_eq!(accepted("A massa e a posição\n1 0 0 0 0 0 0\n").lines, [2]);
}

#[test]
fn a_row_of_units_may_have_only_one() {
    assert_eq!(accepted("m,x,y\nkg,,\n1,2,3\n").lines, [3]);
    assert_refused("name,m,x,y\nIo,,,\nEos,1,2,3\n", &["line 2", "empty"]);
}

#[test]
fn a_name_that_the_first_date_lacks_is_named() {
    let text = "t,name,m,x,y\n0,Sun,9,0,0\n0,Io,1,2,3\n1,Sun,9,0,0\n1,IO,1,4,5\n";
    assert_refused(text, &["line 5", "\"IO\""]);
}
