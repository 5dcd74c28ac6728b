//! Reads another platform's report, or nothing, and prints this one's.

use std::io;

fn main() -> io::Result<()> {
    let theirs = io::read_to_string(io::stdin())?;
    print!("{}", crossplay::scheduler_report());
    print!("{}", crossplay::game_report(&theirs));
    Ok(())
}
