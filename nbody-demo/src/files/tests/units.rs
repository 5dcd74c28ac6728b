//! Units in a header, and the G that they give.

use super::{accepted, accepted_as, assert_refused};
use crate::files::Gravity;

fn gravity(header: &str) -> Gravity {
    let row = vec!["1"; header.lines().next().unwrap().split(',').count()];
    accepted(format!("{header}\n{}\n", row.join(","))).gravity
}

#[test]
fn known_units_give_g_and_the_unit_of_time() {
    const YEAR: f64 = 3.15576e7;
    for (header, g, seconds) in [
        ("mass_kg,x_km,y_km,vx_km_s,vy_km_s", 6.6743e-20, 1.0),
        ("m,x,y,vx,vy\ng,cm,cm,cm s^-1,cm s^-1", 6.6743e-8, 1.0),
        ("m (kg),x (m),y (m),vx,vy", 6.6743e-11, 1.0),
        ("m (10^24 kg),x (km),y (km)", 6.6743e4, 1.0),
        (
            "m (M_sun),x (AU),y (AU),vx (AU/yr),vy (AU/yr)",
            39.4769,
            YEAR,
        ),
        (
            "m (M_sun),x (AU),y (AU),vx (AU/d),vy (AU/d)",
            2.959122e-4,
            86_400.0,
        ),
        (
            "m (M_sun),x (pc),y (pc),vx (km/s),vy (km/s)",
            4.300917e-3,
            977_792.0 * YEAR,
        ),
        ("GM,x (km),y (km),vx (km/s),vy (km/s)", 1.0, 1.0),
        ("GM (m^3/s^2),x (km),y (km),vx (km/s),vy (km/s)", 1e-9, 1.0),
    ] {
        let is_near = |a: f64, b: f64| (a / b - 1.0).abs() < 1e-5;
        let found = gravity(header);
        let is_right =
            matches!(found, Gravity::Known(a, b) if is_near(a, g) && is_near(b, seconds));
        assert!(is_right, "{header}: {found:?}");
    }
}

#[test]
fn units_that_are_known_in_part_give_no_g() {
    for header in [
        "m,x (km),y (km)",
        "m (kg),x,y",
        "m (kg),x (km),y (km),vx,vy",
        "m (kg * 10^24),x (m),y (m)",
        "m (\u{fffd}10^24 kg),x (m),y (m)",
        "m (kg),x (m),y (m),vx (knots),vy (knots)",
    ] {
        assert!(matches!(gravity(header), Gravity::Unsettled(_)), "{header}");
    }
    assert_eq!(gravity("m (code),x [-],y [-]"), Gravity::Unstated);
}

#[test]
fn named_columns_keep_the_units_above_them() {
    let file = accepted_as("m,x,y", "weight (kg),east (m),north (m)\n1,2,3\n");
    assert_eq!(file.gravity, Gravity::Known(6.6743e-11, 1.0));
}

#[test]
fn axes_in_different_units_are_refused() {
    assert_refused(
        "m,x (km),y (m)\n1,2,3\n",
        &["line 1", "y in \"m\"", "one unit"],
    );
    assert_refused("m,x (km),y (leagues)\n1,2,3\n", &["line 1", "leagues"]);
    let spelt_two_ways = gravity("m (kg),x (m),y (metres)");
    assert_eq!(spelt_two_ways, Gravity::Known(6.6743e-11, 1.0));
}
