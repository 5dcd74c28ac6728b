//! Why a body file was refused: the line, the value and the fix, as far as there are any.

pub(super) type Result<T, E = String> = std::result::Result<T, E>;

/// The fix for bytes that are no text in an encoding that we read.
pub(super) const SAVE_AS_UTF8: &str = "save it as UTF-8 text (in a spreadsheet, as \"CSV UTF-8\")";

/// Text from a file, made fit for a message: quoted, short and free of control characters.
pub(super) fn quote(text: &str) -> String {
    let shown: String = text.chars().take(60).collect();
    let rest = if shown.len() < text.len() { "..." } else { "" };
    format!("{shown:?}{rest}")
}
