//! The characters and the pieces of a string.
//!
//! A position is a block of bytes, and holds the items that *start* in it. So a claim finds the first boundary
//! in its bytes and the first after them, and std goes through the text in between.

use std::ops::{Range, RangeBounds};

use super::slice;
use crate::parallel_iter::Copied;
use crate::parallel_iter::consumer::{Consumer, SinkOf};
use crate::parallel_iter::drive::Claim;
use crate::parallel_iter::shape::Shape;
use crate::prelude::*;

/// The bytes of a position.
const BLOCK: usize = 16;

/// Parallel iterators over a string. Each has the items of its namesake in std.
///
/// ```
/// use scheduler::prelude::*;
///
/// let text = "one two\nthree\n";
/// assert_eq!(text.par_lines().collect::<Vec<_>>(), ["one two", "three"]);
/// assert_eq!(text.par_split_whitespace().map(str::len).max(), Some(5));
/// ```
pub trait ParallelString {
    /// The string that the other methods work on.
    fn as_parallel_string(&self) -> &str;

    /// The characters.
    fn par_chars(&self) -> Chars<'_> {
        Chars::new(self.as_parallel_string())
    }

    /// The characters, each after the index of its first byte.
    fn par_char_indices(&self) -> CharIndices<'_> {
        CharIndices::new(self.as_parallel_string())
    }

    /// The bytes.
    fn par_bytes(&self) -> Bytes<'_> {
        self.as_parallel_string().as_bytes().par_iter().copied()
    }

    /// The code units of the string in UTF-16.
    fn par_encode_utf16(&self) -> EncodeUtf16<'_> {
        EncodeUtf16::new(self.as_parallel_string())
    }

    /// The pieces between the characters that match `separator`.
    fn par_split<P: Pattern>(&self, separator: P) -> Split<'_, P> {
        Split::new(self.as_parallel_string(), separator)
    }

    /// The pieces that each end with a `separator`, or with the string.
    fn par_split_inclusive<P: Pattern>(&self, separator: P) -> SplitInclusive<'_, P> {
        SplitInclusive::new(self.as_parallel_string(), separator)
    }

    /// As [`par_split`](Self::par_split), but without an empty last piece.
    fn par_split_terminator<P: Pattern>(&self, terminator: P) -> SplitTerminator<'_, P> {
        SplitTerminator::new(self.as_parallel_string(), terminator)
    }

    /// The lines, without their `\n` or `\r\n`.
    fn par_lines(&self) -> Lines<'_> {
        Lines::new(self.as_parallel_string())
    }

    /// The words between any whitespace.
    fn par_split_whitespace(&self) -> SplitWhitespace<'_> {
        SplitWhitespace::new(self.as_parallel_string())
    }

    /// The words between ASCII whitespace.
    fn par_split_ascii_whitespace(&self) -> SplitAsciiWhitespace<'_> {
        SplitAsciiWhitespace::new(self.as_parallel_string())
    }

    /// The characters that match `pattern`, as strings.
    fn par_matches<P: Pattern>(&self, pattern: P) -> Matches<'_, P> {
        Matches::new(self.as_parallel_string(), pattern)
    }

    /// The same, each after the index of its first byte.
    fn par_match_indices<P: Pattern>(&self, pattern: P) -> MatchIndices<'_, P> {
        MatchIndices::new(self.as_parallel_string(), pattern)
    }
}

impl ParallelString for str {
    fn as_parallel_string(&self) -> &str {
        self
    }
}

/// Which characters match: one, those of a slice or an array, or those for which a closure is true.
#[diagnostic::on_unimplemented(
    message = "`{Self}` is not a pattern for a parallel search",
    note = "pass a `char`, several, or a closure on a `char`; matches of a string could overlap"
)]
pub trait Pattern: Send + Sync {
    /// The matches in `text`, each after the index of its first byte.
    #[doc(hidden)]
    fn matches_in<'a>(&self, text: &'a str) -> impl Iterator<Item = (usize, &'a str)>;

    /// `str::split`.
    #[doc(hidden)]
    fn pieces_in<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str>;

    /// `str::split_terminator`.
    #[doc(hidden)]
    fn terminated_in<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str>;

    /// `str::split_inclusive`.
    #[doc(hidden)]
    fn inclusive_in<'a>(&self, text: &'a str) -> impl Iterator<Item = &'a str>;
}

macro_rules! patterns {
    ($([$($generics:tt)*] $type:ty, |$this:ident| $serial:expr;)+) => {$(
        impl<$($generics)*> Pattern for $type {
            #[inline]
            fn matches_in<'a>(&$this, text: &'a str) -> impl Iterator<Item = (usize, &'a str)> {
                text.match_indices($serial)
            }

            #[inline]
            fn pieces_in<'a>(&$this, text: &'a str) -> impl Iterator<Item = &'a str> {
                text.split($serial)
            }

            #[inline]
            fn terminated_in<'a>(&$this, text: &'a str) -> impl Iterator<Item = &'a str> {
                text.split_terminator($serial)
            }

            #[inline]
            fn inclusive_in<'a>(&$this, text: &'a str) -> impl Iterator<Item = &'a str> {
                text.split_inclusive($serial)
            }
        }
    )+};
}

patterns! {
    [] char, |self| *self;
    [] &[char], |self| *self;
    [const N: usize] [char; N], |self| self;
    [const N: usize] &[char; N], |self| *self;
    [F: Fn(char) -> bool + Send + Sync] F, |self| self;
}

/// The start of the character that has the byte `index`, or else the end.
#[inline]
fn char_start(text: &str, index: usize) -> usize {
    let mut starts = (0..index.min(text.len()) + 1).rev();
    starts.find(|it| text.is_char_boundary(*it)).unwrap_or(0)
}

/// The bytes of the characters that belong to `claim`.
#[inline]
fn chars_of(text: &str, claim: &Claim) -> Range<usize> {
    char_start(text, claim.range().start * BLOCK)..char_start(text, claim.range().end * BLOCK)
}

/// The pieces that belong to `claim`: with the last one's separator, and if there are any, without it.
///
/// A piece belongs to the claim that has the separator before it, and the first to the first claim.
#[inline]
fn pieces_of<'a>(
    text: &'a str,
    claim: &Claim,
    separator: &impl Pattern,
) -> (&'a str, Option<&'a str>) {
    let first_separator = |bytes: Range<usize>| {
        let (index, found) = separator.matches_in(&text[bytes.clone()]).next()?;
        Some(bytes.start + index..bytes.start + index + found.len())
    };
    let own = chars_of(text, claim);
    let before = match claim.range() {
        Range { start: 0, end: 1.. } => Some(0..0),
        _ => first_separator(own.clone()),
    };
    // Only a claim with a piece looks beyond itself. So one long piece is searched once, not once for each claim.
    before.map_or(("", None), |before| {
        let after = first_separator(own.end..text.len()).unwrap_or(text.len()..text.len());
        (
            &text[before.end..after.end],
            Some(&text[before.end..after.start]),
        )
    })
}

/// Each row is an iterator's type, the method that makes it, its items, and the serial iterator for a claim.
macro_rules! text_sources {
    ($(
        $name:ident $(<$pattern:ident: $P:ident>)?, $doc:literal -> $item:ty,
        |$text:ident, $claim:ident| $items:expr;
    )+) => {$(
        iterator_type! {
            #[doc = concat!("Made by [`ParallelString::", $doc, "`].")]
            #[derive(Clone)]
            pub struct $name<'a $(, $P)?> {
                text: &'a str,
                $($pattern: $P,)?
            }
        }

        impl<'a $(, $P)?> $name<'a $(, $P)?> {
            fn new(text: &'a str $(, $pattern: $P)?) -> Self {
                Self { text $(, $pattern)? }
            }
        }

        impl<'a $(, $P: Pattern)?> ParallelIterator for $name<'a $(, $P)?> {
            type Item = $item;
            type ParScratch = ();

            #[inline]
            fn par_shape(&self) -> Shape {
                Shape::exact(self.text.len() / BLOCK + 1).inexact()
            }

            #[inline]
            fn par_items(&self, (): &mut (), $claim: Claim) -> impl Iterator<Item = $item> {
                let $text = self.text;
                $(let $pattern = &self.$pattern;)?
                $items
            }
        }
    )+};
}

text_sources! {
    Chars, "par_chars" -> char, |text, claim| text[chars_of(text, &claim)].chars();
    EncodeUtf16, "par_encode_utf16" -> u16, |text, claim| text[chars_of(text, &claim)].encode_utf16();
    CharIndices, "par_char_indices" -> (usize, char), |text, claim| {
        let Range { start, end } = chars_of(text, &claim);
        text[start..end].char_indices().map(move |(index, it)| (start + index, it))
    };
    Matches<pattern: P>, "par_matches" -> &'a str, |text, claim| {
        pattern.matches_in(&text[chars_of(text, &claim)]).map(|(_, found)| found)
    };
    MatchIndices<pattern: P>, "par_match_indices" -> (usize, &'a str), |text, claim| {
        let Range { start, end } = chars_of(text, &claim);
        pattern.matches_in(&text[start..end]).map(move |(index, it)| (start + index, it))
    };
    Split<separator: P>, "par_split" -> &'a str, |text, claim| {
        let own = pieces_of(text, &claim, separator).1;
        let mut pieces = separator.pieces_in(own.unwrap_or_default());
        // Even an empty string has a piece.
        if own.is_none() {
            pieces.next();
        }
        pieces
    };
    SplitTerminator<separator: P>, "par_split_terminator" -> &'a str, |text, claim| {
        separator.terminated_in(pieces_of(text, &claim, separator).0)
    };
    SplitInclusive<separator: P>, "par_split_inclusive" -> &'a str, |text, claim| {
        separator.inclusive_in(pieces_of(text, &claim, separator).0)
    };
    Lines, "par_lines" -> &'a str, |text, claim| pieces_of(text, &claim, &'\n').0.lines();
    SplitWhitespace, "par_split_whitespace" -> &'a str, |text, claim| {
        pieces_of(text, &claim, &char::is_whitespace).0.split_whitespace()
    };
    SplitAsciiWhitespace, "par_split_ascii_whitespace" -> &'a str, |text, claim| {
        pieces_of(text, &claim, &|it: char| it.is_ascii_whitespace()).0.split_ascii_whitespace()
    };
}

/// Made by [`ParallelString::par_bytes`].
pub type Bytes<'a> = Copied<slice::Iter<'a, u8>>;

/// Made by [`par_drain`](ParallelDrainRange::par_drain) on a `String`.
#[must_use = "a parallel iterator does nothing until it is consumed"]
#[derive(Debug)]
pub struct Drain<'a> {
    string: &'a mut String,
    range: Range<usize>,
}

impl<'a> ParallelDrainRange for &'a mut String {
    type Iter = Drain<'a>;
    type Item = char;

    #[track_caller]
    fn par_drain<R: RangeBounds<usize>>(self, range: R) -> Drain<'a> {
        // Indexing checks the range.
        let drained = &self[(range.start_bound().cloned(), range.end_bound().cloned())];
        let start = drained.as_ptr().addr() - self.as_ptr().addr();
        Drain {
            range: start..start + drained.len(),
            string: self,
        }
    }
}

impl ParallelIterator for Drain<'_> {
    type Item = char;
    type ParScratch = ();

    fn par_shape(&self) -> Shape {
        self.string[self.range.clone()].par_chars().par_shape()
    }

    fn par_drive<C: Consumer<char>>(self, consumer: &C, sink: SinkOf<'_, C>) {
        (self.string[self.range.clone()].par_chars()).par_drive(consumer, sink);
    }
}

impl Drop for Drain<'_> {
    fn drop(&mut self) {
        self.string.drain(self.range.clone());
    }
}
