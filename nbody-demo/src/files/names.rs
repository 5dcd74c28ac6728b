//! Names as cells that a spreadsheet leaves alone.
//!
//! A name that a spreadsheet would take for a formula, a number, a date or a truth value is written
//! after an apostrophe. The rule is part of the state file's format: changing it changes the names
//! that old files give.

/// The longest name, in bytes. With every byte a quote to be doubled, its row still fits a line.
pub(super) const MAX_NAME: usize = 4096;

/// How months start in English, French, German, Italian, Portuguese and Spanish.
const MONTHS: &str = "jan feb mar apr may jun jul aug sep oct nov dec \
                      fév avr mai aoû déc mär mrz okt dez gen mag giu lug ago set ott dic fev out ene abr";

/// The CSV cell that stands for `name`, in every table that we write.
pub(crate) fn to_cell(name: &str) -> String {
    let guard = if needs_guard(name) { "'" } else { "" };
    if name.contains([',', '"', '\n', '\r']) {
        return format!("\"{guard}{}\"", name.replace('"', "\"\""));
    }
    format!("{guard}{name}")
}

/// The name that `cell` stands for. `'Oumuamua` keeps its apostrophe, which guards nothing.
pub(super) fn from_cell(cell: &str) -> &str {
    let guarded = cell.strip_prefix('\'').filter(|name| needs_guard(name));
    guarded.unwrap_or(cell)
}

fn needs_guard(name: &str) -> bool {
    if !name.starts_with(char::is_alphabetic) {
        return !name.is_empty();
    }
    let name = name.to_lowercase();
    let has_digit = name.contains(|c: char| c.is_ascii_digit());
    let is_date = has_digit && MONTHS.split(' ').any(|month| name.starts_with(month));
    is_date || ["true", "false", "nan", "inf", "infinity"].contains(&name.as_str())
}
