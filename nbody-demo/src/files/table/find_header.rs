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
) -> Option<Header> {
    let splitter = &mut source.splitter;
    let mut find = |accept: &mut dyn FnMut(Header, &mut Splitter) -> Option<Header>| {
        let mut lines = titles.iter().rev();
        lines.find_map(|line| headers_in(line, splitter).find_map(|it| accept(it, splitter)))
    };
    // A header that does not fit the first row is still the header: that row is bad.
    let mut has_mass = |header: Header, _: &mut Splitter| {
        let is_title = header.separator == Separator::Spaces && header.is_prose();
        (header.names(Role::Mass) && !is_title).then_some(header)
    };
    let header = find(&mut |header, splitter| first?.under(header, splitter))
        .or_else(|| find(&mut has_mass))
        .or_else(|| unknown_header(titles.last()?, first?, splitter))?;
    while let Some(line) = titles.pop_if(|line| line.number >= header.line) {
        if line.number > header.line {
            source.put_back(line);
        }
    }
    Some(header)
}

/// The ways to read `line` as a header that says where the bodies are.
fn headers_in(line: &Line, splitter: &mut Splitter) -> impl Iterator<Item = Header> + use<> {
    let headers = Separator::ALL.map(|separator| Header::new(line, separator, splitter));
    headers.into_iter().filter(Header::has_places)
}

/// `line` as a header, if it has the shape of one although it lacks x or y.
fn unknown_header(line: &Line, first: &FirstRow, splitter: &mut Splitter) -> Option<Header> {
    let header = Header::new(line, first.separator, splitter);
    // Between spaces, it could be a title that happens to have as many words.
    let is_prose = first.separator == Separator::Spaces && 3 * header.known() < first.width;
    (header.width() == first.width && !is_prose).then_some(header)
}

/// The comments above the table as a header, if they name its columns.
pub(super) fn header_in_comments(
    first: &FirstRow,
    source: &mut Source<'_>,
) -> Result<Option<Header>, ReadError> {
    let splitter = &mut source.splitter;
    let mut header_in = |number, text| {
        let headers = headers_in(&Line { number, text }, splitter);
        let mut headers = headers.filter(|it| it.has_elements() || !it.is_prose());
        headers.find_map(|header| first.under(header, splitter))
    };
    let above = source.comments.iter();
    let above: Vec<&Line> = above.filter(|it| it.number < first.line.number).collect();
    // A plain list, perhaps after a label; or names among other words, as in `1:x 2:y 3:m`.
    let on_one_line = above.iter().rev().find_map(|Line { number, text }| {
        let list = text.split_once(':').map_or(&**text, |(_, list)| list);
        let plain = header_in(*number, list.trim_start_matches('#').to_owned());
        plain.map(Ok).or_else(|| {
            let header = header_in(*number, quantities_in(text).join(" "))?;
            Some(check_is_list(*number, text).map(|()| header))
        })
    });
    let header = on_one_line.transpose()?.or_else(|| {
        let first_name = |it: &&Line| quantities_in(&it.text).first().map(|&it| it.to_owned());
        let one_each: Vec<String> = above.iter().filter_map(first_name).collect();
        header_in(above.first()?.number, one_each.join(" "))
    });
    let note = |it: &Header| format!("the comment on line {} names the columns", it.line);
    source.notes.extend(header.as_ref().map(note));
    Ok(header)
}

/// Refuses names that were picked out of a sentence, unless it puts the mass first as is usual.
/// A sentence need not mention the columns in their order.
fn check_is_list(line: usize, text: &str) -> Result<(), ReadError> {
    let names = quantities_in(text);
    let from_first_name = words(text).skip_while(|it| slot(it).is_none());
    let others: Vec<&str> = from_first_name.filter(|it| slot(it).is_none()).collect();
    let is_numbered = others.iter().filter(|it| is_number(it)).count() + 1 >= names.len();
    if others.is_empty() || is_numbered || slot(names[0]) == Role::Mass.slot() {
        return Ok(());
    }
    let (text, names) = (quote(text.trim()), names.join(","));
    let problem = format!(
        "the comment {text} may give the order of the columns, or only mention them; add a \
         header, or name them, perhaps with --columns {names}"
    );
    Err(ReadError::at(line, problem))
}

/// The words of `text` that name a mass, a position or a velocity.
fn quantities_in(text: &str) -> Vec<&str> {
    words(text).filter(|word| slot(word).is_some()).collect()
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    let words = text.split(|c: char| !c.is_alphanumeric());
    words.filter(|word| !word.is_empty())
}

fn slot(word: &str) -> Option<usize> {
    Role::named(word)?.0.slot()
}
