//! Which of the lines above a table is its header.

use super::{FirstRow, Header, Role};
use crate::files::{
    error::{ReadError, quote},
    text::{Line, Separator, Source, Splitter, is_number},
};

/// Takes the header out of `titles`, and gives the lines below it back to `source` as rows.
pub(super) fn take_header(
    titles: &mut Vec<Line>,
    first: Option<&FirstRow>,
    source: &mut Source<'_>,
    notes: &mut Vec<String>,
) -> Option<Header> {
    let splitter = &mut source.splitter;
    let mut find = |accept: &mut dyn FnMut(Header, &mut Splitter) -> Option<Header>| {
        let mut lines = titles.iter().rev();
        lines.find_map(|line| {
            let mut headers = headers_in(line, splitter).into_iter();
            headers.find_map(|header| accept(header, splitter))
        })
    };
    // A header that does not fit the first row is still the header: that row is bad.
    let header = find(&mut |header, splitter| first?.under(header, splitter))
        .or_else(|| {
            find(&mut |header, _| {
                let is_title = header.separator == Separator::Spaces && header.is_prose();
                (header.names(Role::Mass) && !is_title).then_some(header)
            })
        })
        .or_else(|| unknown_header(titles.last()?, first?, splitter));
    let Some(header) = header else {
        let header = header_in_comments(first?, source)?;
        notes.push(format!(
            "the comment on line {} names the columns",
            header.line
        ));
        return Some(header);
    };
    while let Some(line) = titles.pop_if(|line| line.number >= header.line) {
        if line.number > header.line {
            source.put_back(line);
        }
    }
    Some(header)
}

/// The ways to read `line` as a header that names at least x and y.
fn headers_in(line: &Line, splitter: &mut Splitter) -> Vec<Header> {
    let headers = Separator::ALL.map(|separator| Header::new(line, separator, splitter));
    let has_axes = |it: &Header| it.names(Role::Position(0)) && it.names(Role::Position(1));
    headers.into_iter().filter(has_axes).collect()
}

/// `line` as a header, if it has the shape of one although it lacks x or y.
fn unknown_header(line: &Line, first: &FirstRow, splitter: &mut Splitter) -> Option<Header> {
    let header = Header::new(line, first.separator, splitter);
    // Between spaces, it could be a title that happens to have as many words.
    let is_prose = first.separator == Separator::Spaces && 3 * header.known() < first.width;
    (header.width() == first.width && !is_prose).then_some(header)
}

/// The comments above the table as a header, if they name its columns.
fn header_in_comments(first: &FirstRow, source: &mut Source<'_>) -> Option<Header> {
    let splitter = &mut source.splitter;
    let mut header_in = |number, text| {
        let headers = headers_in(&Line { number, text }, splitter).into_iter();
        let mut headers = headers.filter(|header| !header.is_prose());
        headers.find_map(|header| first.under(header, splitter))
    };
    let above = source.comments.iter();
    let above: Vec<&Line> = above.filter(|it| it.number < first.line.number).collect();
    // A plain list, perhaps after a label; or names among other words, as in `1:x 2:y 3:m`.
    let on_one_line = above.iter().rev().find_map(|Line { number, text }| {
        let list = text.split_once(':').map_or(&**text, |(_, list)| list);
        header_in(*number, list.trim_start_matches('#').to_owned()).or_else(|| {
            let names: Vec<&str> = quantities_in(text).collect();
            let mut header = header_in(*number, names.join(" "))?;
            header.is_from_sentence = true;
            Some(header)
        })
    });
    on_one_line.or_else(|| {
        let one_each = above.iter().filter_map(|it| quantities_in(&it.text).next());
        header_in(
            above.first()?.number,
            one_each.collect::<Vec<_>>().join(" "),
        )
    })
}

/// Refuses a `header` that was picked out of a sentence, unless it puts the mass first as is usual.
/// A sentence need not mention the columns in their order.
pub(super) fn check_is_list(header: &Header, source: &Source<'_>) -> Result<(), ReadError> {
    let Some(comment) = source.comments.iter().find(|it| it.number == header.line) else {
        return Ok(());
    };
    let names: Vec<&str> = quantities_in(&comment.text).collect();
    let from_first_name = words(&comment.text).skip_while(|it| !is_quantity(it));
    let others: Vec<&str> = from_first_name.filter(|it| !is_quantity(it)).collect();
    let is_numbered = others.iter().filter(|it| is_number(it)).count() + 1 >= names.len();
    let starts_with_mass = names.first().and_then(|it| role_of(it)) == Some(Role::Mass);
    if !header.is_from_sentence || others.is_empty() || is_numbered || starts_with_mass {
        return Ok(());
    }
    let problem = format!(
        "the comment {} may give the order of the columns, or only mention them; add a header, \
         or name them, perhaps with --columns {}",
        quote(comment.text.trim()),
        names.join(",")
    );
    Err(ReadError::at(header.line, problem))
}

/// The words of `text` that name a mass, a position or a velocity.
fn quantities_in(text: &str) -> impl Iterator<Item = &str> {
    words(text).filter(|word| is_quantity(word))
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty())
}

fn role_of(word: &str) -> Option<Role> {
    Role::named(&word.to_lowercase()).map(|(role, _)| role)
}

fn is_quantity(word: &str) -> bool {
    role_of(word).and_then(Role::slot).is_some()
}
