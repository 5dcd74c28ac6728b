//! Which of the lines above a table is its header.

use super::{FirstRow, Header, Role};
use crate::files::text::{Fields, Line, SEPARATORS, SPACES, Source};

/// Takes the header out of `titles`, and gives the lines below it back to `source` as rows. Looks
/// in the comments too, unless the columns `are_named` by the user.
pub(super) fn take(
    titles: &mut Vec<Line>,
    first: Option<&FirstRow>,
    are_named: bool,
    source: &mut Source<'_>,
) -> Option<Header> {
    let headers = || titles.iter().rev().flat_map(headers_in);
    let is_title = |it: &Header| it.separator == SPACES && it.is_prose();
    let header = (headers().find_map(|it| fitted(it, first?)))
        // A header that does not fit the first row is still the header: that row is bad.
        .or_else(|| headers().find(|it| it.names(Role::Mass) && !is_title(it)))
        .or_else(|| unknown_header(titles.last()?, first?));
    let Some(header) = header else {
        return in_comments(first.filter(|_| !are_named)?, source);
    };
    while let Some(row) = titles.pop_if(|it| it.number > header.line.number) {
        source.put_back(row);
    }
    titles.pop();
    Some(header.with_units_from(source))
}

/// The ways to read `line` as a header that says where the bodies are.
fn headers_in(line: &Line) -> impl Iterator<Item = Header> + use<> {
    let headers = SEPARATORS.map(|separator| Header::new(line, separator));
    headers.into_iter().filter(Header::has_places)
}

/// `header`, with the separator of the rows, if `first` has a field for each of its columns.
fn fitted(mut header: Header, (row, separator, _): &FirstRow) -> Option<Header> {
    let fits = |&it: &_| Fields::of(&row.text, it).fit(header.headings.len());
    header.separator = [header.separator, separator].into_iter().find(fits)?;
    Some(header)
}

/// `line` as a header, if it has the shape of one although it lacks x or y.
fn unknown_header(line: &Line, &(_, separator, width): &FirstRow) -> Option<Header> {
    let header = Header::new(line, separator);
    // Between spaces, it could be a title that happens to have as many words.
    let is_prose = separator == SPACES && 3 * header.known() < width;
    (header.headings.len() == width && !is_prose).then_some(header)
}

/// The nearest comment above the table that lists its columns, perhaps after a label such as
/// `Columns:`. A sentence does not count, as it need not mention them in their order.
fn in_comments(first: &FirstRow, source: &mut Source<'_>) -> Option<Header> {
    let above = (source.comments.iter()).filter(|it| it.number < first.0.number);
    let lists = above.map(|line| {
        let list = line.text.split_once(": ").map_or(&*line.text, |it| it.1);
        let text = list.trim_start_matches('#').to_owned();
        Line { text, ..*line }
    });
    let header = (lists.flat_map(|it| headers_in(&it)))
        .filter(|it| it.has_elements() || !it.is_prose())
        .find_map(|it| fitted(it, first))?;
    let line = header.line.number;
    (source.notes).push(format!("the comment on line {line} names the columns"));
    Some(header.with_units_from(source))
}
