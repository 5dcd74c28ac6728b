//! The settings of bodies from a table, which has none of its own.

use nbody_demo::{Settings, fitting_dt};

use crate::{
    cli::PhysicsFlags,
    console::{self, Failure, rounded},
    files::{BodyFile, Gravity},
};

/// What `flags` leave open comes from the file: G from its units, and dt from its bodies. Says both.
pub(super) fn for_table(file: &BodyFile, flags: &PhysicsFlags) -> Result<Settings, Failure> {
    let mut settings = flags.settings_over(Settings::default());
    match (&file.gravity, flags.g) {
        (&Gravity::Known(g, seconds), chosen) => {
            // The last digits are only the rounding of the units' sizes.
            settings.g = chosen.unwrap_or(format!("{g:.11e}").parse().unwrap_or(g));
            let unused = chosen.map_or("", |_| ", but --g overrides it");
            console::note(format_args!(
                "in the header's units, G is {}{unused}; the unit of time is {} s",
                rounded(g),
                rounded(seconds)
            ));
        }
        (Gravity::Unsettled(why), None) => {
            return Err(Failure::run(format_args!(
                "the header's units do not give G: {why}; name them all, as in `mass (kg)`, \
                 `x (km)` and `vx (km/s)`, or pass --g"
            )));
        }
        (Gravity::Unstated, None) => {
            console::note("the file names no known units, so G is 1; --g overrides this")
        }
        (_, Some(_)) => {}
    }
    if flags.dt.is_none() {
        // Where nothing will ever move, any step does.
        let fitting = fitting_dt(&file.bodies, &settings).map(console::roughly);
        settings.dt = fitting
            .and_then(|it| it.parse().ok())
            .unwrap_or(settings.dt);
        let dt = rounded(settings.dt);
        console::note(format_args!(
            "dt is {dt}, to suit these bodies; --dt overrides this"
        ));
    }
    Ok(settings)
}
