//! Lists of values on their way into a format, and the check that they will load.
//!
//! serde does not promise that a `Deserialize` takes what its `Serialize` wrote, so every packed value is
//! *read back* before it goes to the format. Where a value's content decides what it loads as, as in an untagged
//! enum, its type has to *guess*: it asks the reader what comes next. Such a value is also compared with its original.
//!
//! A text format keeps less than a piece does, so that trip is rehearsed too. It is slow, but what it loses
//! depends on a value's structure, so one value that does not guess vouches for all with its [`Route`].

use std::any::type_name;
use std::cell::RefCell;
use std::mem::discriminant;
use std::ops::{Deref, Range};

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::ser::{Error, SerializeSeq};
use serde::{Serialize, Serializer};

use super::error::Message;
use super::fingerprint::fingerprint;
use super::layout::Count;
use super::packed::{FieldOrder, Packer, Rehearsal, Route, Text, Unpacker};
use crate::type_map::TypeMap;

type Outcome<T = ()> = Result<T, Message>;

/// The values in each piece but the last. A piece of small ones stays in the cache until it is written.
const PIECE_VALUES: usize = 4096;

/// Values to save.
pub(super) trait Outgoing {
    fn len(&self) -> usize;
    fn type_name(&self) -> &'static str;
    fn pack(&self, range: Range<usize>, piece: &mut Piece) -> Outcome;
    /// Fails unless the next values of `from` load as those in `range`, which have that route. Returns whether any guessed.
    fn read_back(
        &self,
        range: Range<usize>,
        route: Route,
        from: &mut Unpacker<'_>,
    ) -> Outcome<bool>;
}

impl<T: Serialize + DeserializeOwned, List: Deref<Target = [T]>> Outgoing for List {
    fn len(&self) -> usize {
        <[T]>::len(self)
    }

    fn type_name(&self) -> &'static str {
        type_name::<T>()
    }

    fn pack(&self, range: Range<usize>, Piece { packer, runs }: &mut Piece) -> Outcome {
        let mut values = self[range.clone()].iter();
        let mut pack = |value: &T| (value.serialize(&mut *packer)).map(|()| packer.take_route());
        let mut first = values.next().map(&mut pack).transpose()?;
        while let Some(route) = first.take() {
            let index = range.end - values.len() - 1;
            runs.push(Run { index, route });
            for value in &mut values {
                let next = pack(value)?;
                if next != route {
                    first = Some(next);
                    break;
                }
            }
        }
        Ok(())
    }

    fn read_back(
        &self,
        range: Range<usize>,
        route: Route,
        from: &mut Unpacker<'_>,
    ) -> Outcome<bool> {
        let mut has_guessed = false;
        for original in &self[range] {
            let start = from.position();
            drop(from.next::<T>()?);
            // Other values are not compared, since a type may round or tidy what it loads on purpose.
            if from.has_guessed() || route.is_irregular() {
                // Reading these few twice lets all others be dropped where they are, without a move.
                from.seek(start);
                let (copy, guess) = (from.next::<T>()?, from.take_guess());
                compare(original, &copy, guess)?;
                has_guessed |= guess.is_some();
            }
        }
        Ok(has_guessed)
    }
}

/// `guess` is the depth at which the copy first guessed.
#[inline(never)]
fn compare<T: Serialize>(original: &T, copy: &T, guess: Option<u32>) -> Outcome {
    // An untagged enum does not tell its variant to serde, but we can see the outermost one.
    let is_other_variant = guess == Some(0) && discriminant(original) != discriminant(copy);
    if is_other_variant || fingerprint(original)? != fingerprint(copy)? {
        return Err(Error::custom("it would load as another value"));
    }
    Ok(())
}

/// Some of the values of a list.
pub(super) struct Picked<'a> {
    pub(super) all: Box<dyn Outgoing + 'a>,
    pub(super) places: Vec<u32>,
}

impl Outgoing for Picked<'_> {
    fn len(&self) -> usize {
        self.places.len()
    }

    fn type_name(&self) -> &'static str {
        self.all.type_name()
    }

    fn pack(&self, range: Range<usize>, piece: &mut Piece) -> Outcome {
        for index in range {
            let place = self.places[index] as usize;
            self.all.pack(place..place + 1, piece)?;
            piece
                .runs
                .last_mut()
                .expect("the value has started a run")
                .index = index;
        }
        Ok(())
    }

    fn read_back(
        &self,
        range: Range<usize>,
        route: Route,
        from: &mut Unpacker<'_>,
    ) -> Outcome<bool> {
        let mut places = self.places[range].iter().map(|&it| it as usize);
        places.try_fold(false, |any, it| {
            Ok(any | self.all.read_back(it..it + 1, route, from)?)
        })
    }
}

/// Some packed values.
#[derive(Default)]
pub(super) struct Piece {
    packer: Packer,
    runs: Vec<Run>,
}

/// Values in a row that have the same route. They are of one slice.
struct Run {
    /// Of the first, in the list.
    index: usize,
    route: Route,
}

/// Serialises some slices of one type as one list.
pub(super) struct Writing<'a> {
    /// Part of the checksums, which then also show a damaged name.
    pub(super) name: &'a str,
    pub(super) slices: Vec<Box<dyn Outgoing + 'a>>,
    pub(super) count: Count,
    pub(super) is_binary: bool,
}

impl Serialize for Writing<'_> {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        if self.is_binary {
            return self.write_pieces(to);
        } else if self.count == Count::One {
            let (mut to, mut done) = (Some(to), None);
            self.spell(|value| {
                done = to.take().map(|to| value.serialize(to)).transpose()?;
                Ok(())
            })?;
            return Ok(done.expect("there is one value"));
        }
        let mut list = to.serialize_seq(Some(self.len()))?;
        self.spell(|value| list.serialize_element(&value))?;
        list.end()
    }
}

impl Writing<'_> {
    pub(super) fn len(&self) -> usize {
        self.slices.iter().map(|slice| slice.len()).sum()
    }

    fn pieces(&self) -> impl ExactSizeIterator<Item = Range<usize>> {
        let len = self.len();
        ((0..len).step_by(PIECE_VALUES)).map(move |start| start..len.min(start + PIECE_VALUES))
    }

    fn pack(&self, range: Range<usize>, is_readable: bool, piece: &mut Piece) -> Outcome {
        piece.packer.start(is_readable);
        piece.runs.clear();
        let mut before = 0;
        for slice in &self.slices {
            let within = |index: usize| index.saturating_sub(before).min(slice.len());
            let known = piece.runs.len();
            slice.pack(within(range.start)..within(range.end), piece)?;
            (piece.runs[known..].iter_mut()).for_each(|run| run.index += before);
            before += slice.len();
        }
        piece.packer.finish(self.name);
        Ok(())
    }

    /// `range` must lie within a run.
    fn read_back(
        &self,
        mut range: Range<usize>,
        route: Route,
        from: &mut Unpacker<'_>,
    ) -> Outcome<bool> {
        for slice in &self.slices {
            if range.start < slice.len() {
                return slice.read_back(range, route, from);
            }
            range = range.start - slice.len()..range.end - slice.len();
        }
        unreachable!("the range is that of packed values")
    }

    /// Makes a piece of the values in `range` that will load, in their compact forms if it can.
    ///
    /// A type that guesses keeps what it has read in a buffer of serde's, which calls itself
    /// human-readable whatever filled it. So such values must be packed in their readable forms.
    fn pack_checked(&self, range: Range<usize>, piece: &mut Piece) -> Outcome {
        let mut attempt = |is_readable| {
            self.pack(range.clone(), is_readable, piece)?;
            let mut from = Unpacker::unchecked(piece.packer.piece())?;
            for (run, indices) in piece.runs(range.end) {
                if self.read_back(indices, run.route, &mut from)? && !is_readable {
                    return Err(Error::custom("it guesses"));
                }
            }
            Ok(())
        };
        attempt(false).or_else(|_| attempt(true))
    }

    fn write_pieces<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        struct Bytes<'a>(&'a [u8]);
        impl Serialize for Bytes<'_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_bytes(self.0)
            }
        }
        let mut piece = Piece::default();
        let mut list = to.serialize_seq(Some(self.pieces().len()))?;
        for range in self.pieces() {
            (self.pack_checked(range, &mut piece)).map_err(|it| self.refusal(it))?;
            list.serialize_element(&Bytes(piece.packer.piece()))?;
        }
        list.end()
    }

    /// Calls `write` with each value, in a form for a human-readable format that will load.
    fn spell<E: Error>(
        &self,
        mut write: impl FnMut(Text<'_, '_>) -> Result<(), E>,
    ) -> Result<(), E> {
        let (mut piece, mut single, mut rehearsal) = <(Piece, Piece, Rehearsal)>::default();
        // The routes that have been rehearsed.
        let (mut proven, refusal) = (TypeMap::<Route, ()>::default(), |cause| {
            self.refusal::<E>(cause)
        });
        for range in self.pieces() {
            self.pack(range.clone(), true, &mut piece)
                .map_err(refusal)?;
            let from = Unpacker::unchecked(piece.packer.piece()).map_err(refusal)?;
            let from = RefCell::new(from);
            let mut can_spell = |index, route: Route| {
                let read_back =
                    |from: &mut Unpacker<'_>| self.read_back(index..index + 1, route, from);
                if proven.contains_key(&route) && from.borrow_mut().look_ahead(read_back).is_ok() {
                    return true;
                }
                let guesses = [FieldOrder::Written, FieldOrder::Sorted]
                    .map(|order| read_back(&mut rehearsal.run(&from, order)?));
                if matches!(guesses, [Ok(false), Ok(false)]) && !route.is_irregular() {
                    proven.insert(route, ());
                }
                guesses.iter().all(Result::is_ok)
            };
            for (run, indices) in piece.runs(range.end) {
                for index in indices {
                    if can_spell(index, run.route) {
                        write(Text::Next(&from))?;
                        continue;
                    }
                    self.pack_checked(index..index + 1, &mut single)
                        .map_err(refusal)?;
                    from.borrow_mut().next::<IgnoredAny>().map_err(refusal)?;
                    write(Text::Piece(single.packer.piece()))?;
                }
            }
        }
        Ok(())
    }

    fn refusal<E: Error>(&self, cause: Message) -> E {
        E::custom(format_args!(
            "a `{}` in \"{}\" cannot be saved: {cause}. Change the type so that it reads what it writes: \
             tag an `untagged` enum, give a field that may be skipped a `default` that matches, keep \
             128-bit integers out of `flatten` and `tag`, and keep a long chain in a `Vec`",
            self.slices[0].type_name(),
            self.name,
        ))
    }
}

impl Piece {
    /// Each run, with the indices of its values. The last one's stop at `end`.
    fn runs(&self, end: usize) -> impl Iterator<Item = (&Run, Range<usize>)> {
        let ends = self.runs.iter().skip(1).map(|run| run.index).chain([end]);
        (self.runs.iter().zip(ends)).map(|(run, end)| (run, run.index..end))
    }
}
