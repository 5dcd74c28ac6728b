//! Files whose numbers could be read, but not as the bodies that they stand for.

use std::fmt::Write;

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng};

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
fn masses_that_are_equal_or_unlike_the_positions_need_no_question() {
    let kinds: [fn(f64) -> f64; 3] = [|_| 0.5, |it| 1e-4 * (1.0 + it), |it| 1e30 * (1.0 + it)];
    for columns in ["m,x,y,z", "m,x,y,z,vx,vy,vz"] {
        for mass in kinds {
            let (text, masses) = in_a_box(columns, 40, mass, 1);
            assert_eq!(accepted(text).bodies[39].mass, masses[39]);
        }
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
    let signed = "-1 0 0 -1 0 0 -1\n-2 0 0 -2 0 0 -2\n3 0 0 3 0 0 3\n";
    for text in [
        &numbered.collect::<Vec<_>>().concat(),
        centred,
        unlabelled,
        signed,
    ] {
        assert_refused(text, &["the mass cannot be left out"]);
    }
}

#[test]
fn a_negative_mass_is_blamed_in_whichever_column_it_stands() {
    for text in [
        "-1e11 0 0 0 4e30\n0 0 0 0 -3e30",
        "1e11 0 0 0 4e30\n0 0 0 0 -3e30",
        "-1e11 0 0 0 0\n0 0 0 0 -3e30",
    ] {
        assert_refused(text, &["line 2", "\"-3e30\" is negative"]);
    }
    for text in [
        "-1 0 0 0 1 0 4\n-2 0 0 0 1 0 -3\n0 1 0 0 0 0 5",
        "-1 0 0 4 1 0 0\n-2 0 0 -3 1 0 0\n0 1 0 5 0 0 0",
        "4 0 0 -1 1 0 -1\n-3 0 0 -2 1 0 1\n5 1 0 0 0 0 0",
    ] {
        assert_refused(text, &["line 2", "\"-3\" is negative"]);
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
fn other_columns_leave_the_bodies_at_rest() {
    for other in [
        "volume",
        "level",
        "vmag",
        "age (Myr)",
        "density (g/cm3)",
        "dot size",
    ] {
        assert_noted(&accepted(format!("m,x,y,{other}\n1,2,3,4\n")), "at rest");
    }
    for vector in ["ax,ay", "force_x,force_y", "x_err,y_err"] {
        assert_noted(&accepted(format!("m,x,y,{vector}\n1,2,3,4,5\n")), "at rest");
    }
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
        accepted("m,a,e,x,y\n1,2,3,4,5\n").bodies[0].position[0],
        4.0
    );
    assert_eq!(accepted("A massa e a posição\n1 2 3 4 5 6 7\n").lines, [2]);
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
