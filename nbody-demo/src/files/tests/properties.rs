//! Properties of the reader over seeded random files.

use std::io::{self, Read};

use rand::{RngExt, SeedableRng, rngs::Xoshiro256PlusPlus as Rng, seq::SliceRandom};

use super::{RUN, Row, accepted, assert_refused, rows, state_file};
use crate::files::read;

fn for_each_seed(cases: u64, test: impl Fn(&mut Rng)) {
    (0..cases).for_each(|seed| test(&mut Rng::seed_from_u64(seed)));
}

fn pick<T: Copy>(rng: &mut Rng, choices: &[T]) -> T {
    choices[rng.random_range(0..choices.len())]
}

fn random_rows(rng: &mut Rng) -> Vec<Row> {
    let count = rng.random_range(1..8);
    let mut number = |slot| {
        let value = match rng.random_range(0..3) {
            0 => f64::from_bits(rng.random()),
            1 => f64::from(rng.random::<i8>()),
            _ => rng.random::<f64>() - 0.5,
        };
        let value = if value.is_finite() { value } else { -0.0 };
        if slot == 0 { value.abs() } else { value }
    };
    (0..count)
        .map(|_| std::array::from_fn(&mut number))
        .collect()
}

fn bits(rows: &[Row]) -> Vec<[u64; 7]> {
    rows.iter().map(|row| row.map(f64::to_bits)).collect()
}

/// `rows` under a header, saved in some way, and the line of each.
fn saved_somehow(rows: &[Row], rng: &mut Rng) -> (String, Vec<usize>) {
    let separator = pick(rng, &[",", ", ", ";", "\t", " ", "   ", " | "]);
    let point = pick(rng, &[".", if separator == ";" { "," } else { "." }]);
    let quote = pick(rng, &["", "\""]);
    let mut order: Vec<usize> = (0..9).collect();
    order.shuffle(rng);
    let join = |cells: Vec<String>| {
        let cells = order
            .iter()
            .map(|&it| format!("{quote}{}{quote}", cells[it]));
        cells.collect::<Vec<_>>().join(separator)
    };

    let header = "Mass x Y z VX v_y vz name radius".split(' ');
    let mut lines = vec![pick(rng, &["Run 7 of 12", "# a \"comment", " "]).to_owned()];
    lines.push(join(header.map(String::from).collect()));
    let mut numbers = Vec::new();
    for (index, row) in rows.iter().enumerate() {
        if rng.random() {
            lines.push(pick(rng, &[" ", "# note", ";;;", ",,,", "-----"]).to_owned());
        }
        let spell = |value: &f64| {
            let text = format!("{value:e}").replace('.', point);
            text.replace('e', pick(rng, &["e", "E", "D"]))
        };
        let extras = [format!("b{index}"), "7".to_owned()];
        lines.push(join(row.iter().map(spell).chain(extras).collect()));
        numbers.push(lines.len());
    }
    let ends = lines
        .into_iter()
        .map(|it| it + pick(rng, &["\n", "\r\n", "\r"]));
    (ends.collect(), numbers)
}

/// Hands out its bytes a few at a time, as a pipe may.
struct Trickle<'a>(&'a [u8], Rng);

impl Read for Trickle<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1.random_range(1..6));
        self.0.read(&mut buffer[..length])
    }
}

#[test]
fn the_way_of_saving_changes_nothing() {
    for_each_seed(200, |rng| {
        let expected = random_rows(rng);
        let (text, lines) = saved_somehow(&expected, rng);
        let marked = format!("\u{feff}{text}");
        let bytes = match rng.random_range(0..3) {
            0 => marked.encode_utf16().flat_map(u16::to_le_bytes).collect(),
            1 => marked.into_bytes(),
            _ => text.clone().into_bytes(),
        };
        let file = read(Trickle(&bytes, rng.fork()), None).expect(&text);
        assert_eq!(bits(&rows(&file)), bits(&expected), "{text}");
        assert_eq!(file.lines, lines, "{text}");
    });
}

#[test]
fn a_spoilt_row_is_blamed() {
    for_each_seed(200, |rng| {
        let mut rows = random_rows(rng);
        let index = rng.random_range(0..rows.len());
        rows[index][rng.random_range(0..7)] = 12345.0;
        let (text, lines) = saved_somehow(&rows, rng);
        let spoilt = text.replace("2345", "23?45");
        if text.matches("2345").count() == 1 {
            assert_refused(spoilt, &[&format!("line {}:", lines[index]), "23?45"]);
        }
    });
}

#[test]
fn a_state_file_gives_back_every_bit_and_name() {
    let pieces: Vec<&str> = "a~é~迹~1~ ~,~;~\t~|~\"~'~#~=~-~\n~Mar~total~.5"
        .split('~')
        .collect();
    for_each_seed(200, |rng| {
        let expected = random_rows(rng);
        // Names come from the reader, so pass the random ones through it first.
        let name = |_| {
            let text: String = (0..rng.random_range(0..6))
                .map(|_| pick(rng, &pieces))
                .collect();
            let table = format!("m,x,y,name\n1,2,3,\"{}\"\n", text.replace('"', "\"\""));
            let names = read(table.as_bytes(), None).map(|it| it.names);
            names.unwrap_or_default().pop().unwrap_or_default()
        };
        let names: Vec<String> = (0..expected.len()).map(name).collect();
        let names = names.iter().any(|it| !it.is_empty()).then_some(names);

        let text = state_file(&expected, names.as_deref());
        let file = accepted(&text);
        assert_eq!(bits(&rows(&file)), bits(&expected), "{text}");
        assert_eq!(
            (file.names, file.saved),
            (names.unwrap_or_default(), Some(RUN)),
            "{text}"
        );
        assert_eq!(file.notes, [""; 0], "{text}");
    });
}

#[test]
fn a_mangled_file_gives_an_error_or_sound_bodies() {
    for_each_seed(500, |rng| {
        let original = random_rows(rng);
        let text = match rng.random_range(0..3) {
            0 => state_file(&original, None),
            1 => saved_somehow(&original, rng).0,
            _ => format!("{original:?}")
                .replace("], ", "\n")
                .replace(['[', ']', ','], ""),
        };
        let mut bytes = text.into_bytes();
        for _ in 0..rng.random_range(1..8) {
            let start = rng.random_range(0..=bytes.len());
            let end = bytes.len().min(start + rng.random_range(0..12));
            let byte = pick(rng, b"\n\r\t \",;|#(-.0e\0\xc3\xff");
            bytes.splice(start..end, [byte]);
        }
        match read(&bytes[..], None) {
            Err(error) => assert!(!error.contains(char::is_control)),
            Ok(file) => {
                let is_sound = |row: &Row| row[0] >= 0.0 && row.iter().all(|it| it.is_finite());
                assert!(!file.bodies.is_empty() && rows(&file).iter().all(is_sound));
                assert_eq!(file.lines.len(), file.bodies.len());
                assert!([0, file.bodies.len()].contains(&file.names.len()));
            }
        }
    });
}
