//! The save key.

use std::{
    fs::{self, File},
    io::{self, ErrorKind},
};

use crate::picture::{self, Picture};

/// Writes the picture to the current directory, under a name that nothing has. Returns that name.
pub(super) fn save(picture: &Picture) -> io::Result<String> {
    let mut number = 0_u64;
    loop {
        number += 1;
        let name = format!("nbody-{number:04}.png");
        let file = match File::create_new(&name) {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => continue,
            file => file?,
        };
        if let Err(error) = picture::write_png(file, picture) {
            // The failure to write is the one worth telling.
            let _ = fs::remove_file(&name);
            return Err(error);
        }
        return Ok(name);
    }
}
