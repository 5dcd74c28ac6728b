//! Lists of values on their way into a format, and the check that they will load.
//!
//! serde does not promise that a `Deserialize` takes what its `Serialize` wrote, so packed values are
//! *read back* before they go to the format. To read them all would make a save several times slower.
//! But values of one type with the same [`Route`] run the same code when they load, so the first vouches
//! for the rest. That fails where a value's content decides what it loads as, as in an untagged enum.
//! Such a type has to *guess*: it asks the reader what comes next. Each value that does is read back,
//! and compared with its original.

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
    /// Fails unless the next value of `from` loads as the one at `index`. Returns whether it guessed.
    fn read_back(&self, index: usize, route: Route, from: &mut Unpacker<'_>) -> Outcome<bool>;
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
        let mut pack = |value: &T| {
            let start = packer.position();
            (value.serialize(&mut *packer)).map(|()| (start, packer.take_route()))
        };
        let mut first = values.next().map(&mut pack).transpose()?;
        while let Some((start, route)) = first.take() {
            let index = range.end - values.len() - 1;
            runs.push(Run {
                index,
                start,
                route,
            });
            for value in &mut values {
                let next = pack(value)?;
                if next.1 != route {
                    first = Some(next);
                    break;
                }
            }
        }
        Ok(())
    }

    fn read_back(&self, index: usize, route: Route, from: &mut Unpacker<'_>) -> Outcome<bool> {
        let (original, copy) = (&self[index], from.next::<T>()?);
        let guess = from.take_guess();
        // An untagged enum does not tell its variant to serde, but we can see the outermost one.
        let is_other_variant = guess == Some(0) && discriminant(original) != discriminant(&copy);
        // Other values are not compared, since a type may round or tidy what it loads on purpose.
        let is_doubtful = guess.is_some() || route.is_irregular();
        if is_other_variant || is_doubtful && fingerprint(original)? != fingerprint(&copy)? {
            return Err(Error::custom("it would load as another value"));
        }
        Ok(guess.is_some())
    }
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

    fn read_back(&self, index: usize, route: Route, from: &mut Unpacker<'_>) -> Outcome<bool> {
        self.all.read_back(self.places[index] as usize, route, from)
    }
}

/// Some packed values.
#[derive(Default)]
pub(super) struct Piece {
    packer: Packer,
    runs: Vec<Run>,
}

/// Values in a row that have the same route.
struct Run {
    /// Of the first, in the list.
    index: usize,
    /// Where the first is in the piece.
    start: usize,
    route: Route,
}

/// The routes of one type, in one of its two forms, that are known to load without a guess.
#[derive(Default)]
struct Proven(TypeMap<Route, ()>);

impl Proven {
    fn has(&self, route: Route) -> bool {
        self.0.contains_key(&route)
    }

    fn add(&mut self, route: Route) {
        if !route.is_irregular() {
            self.0.insert(route, ());
        }
    }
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

    fn read_back(&self, mut index: usize, route: Route, from: &mut Unpacker<'_>) -> Outcome<bool> {
        for slice in &self.slices {
            if index < slice.len() {
                return slice.read_back(index, route, from);
            }
            index -= slice.len();
        }
        unreachable!("the index is that of a packed value")
    }

    /// Makes a piece of the values in `range` that will load, in their compact forms if it can.
    ///
    /// A type that guesses keeps what it has read in a buffer of serde's, which calls itself
    /// human-readable whatever filled it. So such values must be packed in their readable forms.
    fn pack_checked(&self, range: Range<usize>, piece: &mut Piece, proven: &mut Proven) -> Outcome {
        let mut attempt = |is_readable, proven: &mut Proven| {
            self.pack(range.clone(), is_readable, piece)?;
            if piece.runs.iter().all(|run| proven.has(run.route)) {
                return Ok(());
            }
            let mut from = Unpacker::new(piece.packer.piece(), self.name)?;
            for (run, indices) in piece.runs(range.end) {
                from.seek(run.start);
                for index in indices {
                    if proven.has(run.route) {
                        break;
                    } else if !self.read_back(index, run.route, &mut from)? {
                        proven.add(run.route);
                    } else if !is_readable {
                        return Err(Error::custom("it guesses"));
                    }
                }
            }
            Ok(())
        };
        attempt(false, proven).or_else(|_| attempt(true, &mut Proven::default()))
    }

    fn write_pieces<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        struct Bytes<'a>(&'a [u8]);
        impl Serialize for Bytes<'_> {
            fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
                to.serialize_bytes(self.0)
            }
        }
        let (mut piece, mut proven) = (Piece::default(), Proven::default());
        let mut list = to.serialize_seq(Some(self.pieces().len()))?;
        for range in self.pieces() {
            (self.pack_checked(range, &mut piece, &mut proven)).map_err(|it| self.refusal(it))?;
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
        let (mut proven, refusal) = (Proven::default(), |cause| self.refusal::<E>(cause));
        for range in self.pieces() {
            self.pack(range.clone(), true, &mut piece)
                .map_err(refusal)?;
            let from = Unpacker::new(piece.packer.piece(), self.name).map_err(refusal)?;
            let from = RefCell::new(from);
            let mut can_spell = |index, route| {
                if proven.has(route) {
                    return true;
                }
                let guesses = [FieldOrder::Written, FieldOrder::Sorted]
                    .map(|order| self.read_back(index, route, &mut rehearsal.run(&from, order)?));
                if matches!(guesses, [Ok(false), Ok(false)]) {
                    proven.add(route);
                }
                guesses.iter().all(Result::is_ok)
            };
            for (run, indices) in piece.runs(range.end) {
                for index in indices {
                    if can_spell(index, run.route) {
                        write(Text::Next(&from))?;
                        continue;
                    }
                    self.pack_checked(index..index + 1, &mut single, &mut Proven::default())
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
