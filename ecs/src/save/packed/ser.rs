//! Writes a piece.

use std::{mem, ptr};

use serde::ser::{
    Error, SerializeMap, SerializeSeq, SerializeStruct, SerializeStructVariant, SerializeTuple,
    SerializeTupleStruct, SerializeTupleVariant,
};
use serde::{Serialize, Serializer};

use super::{MAX_DEPTH, checksum, mix, tag, too_deep};
use crate::save::error::Message;
use crate::save::unordered;

type Name = &'static str;
type Outcome<T = ()> = Result<T, Message>;

/// The first node of the trie: no name yet.
const ROOT: usize = 0;
const UNNUMBERED: usize = usize::MAX;

/// A node in the trie of the lists of names so far. serde tells a struct's fields one at a time, and may
/// leave some out, so a shape is known only at the struct's end.
struct Node {
    name: Name,
    parent: usize,
    /// The child that was taken last. It is nearly always the next one too.
    likely: usize,
    /// Of the shape that ends here.
    number: usize,
    children: Vec<usize>,
}

/// What a value's structure is, apart from its numbers and texts: a hash of its [`Choice`]s, in order.
/// Two values of a type with the same regular route have parts of the same types.
///
/// The lowest bit is set if the route is irregular. All is one word, since every value has one.
#[derive(Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(in crate::save) struct Route(u64);

impl Route {
    /// Whether the value skips or flattens fields, which the choices do not show.
    pub(in crate::save) fn is_irregular(self) -> bool {
        self.0 & 1 == 1
    }

    #[inline(always)]
    fn set_irregular(&mut self) {
        self.0 |= 1;
    }

    #[inline(always)]
    fn choose(&mut self, choice: usize) {
        self.0 = mix(self.0, choice as u64) & !1 | self.0 & 1;
    }
}

/// What can differ between the structures of two values of one type.
#[derive(Clone, Copy)]
enum Choice {
    /// Not 0, which would leave the first route as it is.
    None = 2,
    Some,
    /// A list or a map starts, whose length its type does not fix.
    Open,
    CloseEmpty,
    Close,
    /// This plus the node of the variant's name.
    Variant,
}

pub(in crate::save) struct Packer {
    pub(super) bytes: Vec<u8>,
    pub(super) depth: u32,
    is_readable: bool,
    /// Of the value that is being packed.
    route: Route,
    nodes: Vec<Node>,
    /// The last node of each shape.
    shapes: Vec<usize>,
}

impl Node {
    fn new(name: Name, parent: usize) -> Self {
        Self {
            name,
            parent,
            likely: ROOT,
            number: UNNUMBERED,
            children: Vec::new(),
        }
    }
}

impl Default for Packer {
    fn default() -> Self {
        Self {
            bytes: Vec::new(),
            depth: 0,
            is_readable: false,
            route: Route::default(),
            // No field has this name at this address.
            nodes: vec![Node::new("\0root", ROOT)],
            shapes: Vec::new(),
        }
    }
}

impl Packer {
    /// Starts another piece, of values in their human-readable forms or in their compact ones.
    pub(in crate::save) fn start(&mut self, is_readable: bool) {
        (self.depth, self.route, self.is_readable) = (0, Route::default(), is_readable);
        self.bytes.clear();
        self.bytes.extend(is_readable.then_some(tag::READABLE));
        for node in self.shapes.drain(..) {
            self.nodes[node].number = UNNUMBERED;
        }
    }

    /// The route of what has been packed since the last call.
    #[inline(always)]
    pub(in crate::save) fn take_route(&mut self) -> Route {
        mem::take(&mut self.route)
    }

    /// The piece that has been finished.
    pub(in crate::save) fn piece(&self) -> &[u8] {
        &self.bytes
    }

    /// Ends the piece, which will be saved under `name`.
    pub(in crate::save) fn finish(&mut self, name: &str) {
        let len = self.bytes.len() as u64;
        for shape in 0..self.shapes.len() {
            let (mut node, mut names) = (self.shapes[shape], Vec::new());
            while node != ROOT {
                names.push(self.nodes[node].name);
                node = self.nodes[node].parent;
            }
            self.unsigned(names.len() as u64);
            for name in names.into_iter().rev() {
                self.bytes.push(name.len() as u8);
                self.bytes.extend(name.bytes());
            }
        }
        self.bytes.extend(len.to_le_bytes());
        let sum = checksum(&self.bytes, name);
        self.bytes.extend(sum.to_le_bytes());
    }

    /// Writes the tag and the bytes with one test for room. `M` is one more than `N`.
    #[inline(always)]
    fn put<const N: usize, const M: usize>(&mut self, tag: u8, bytes: [u8; N]) {
        let mut both = [tag; M];
        both[1..].copy_from_slice(&bytes);
        self.bytes.extend_from_slice(&both);
    }

    #[inline(always)]
    fn unsigned(&mut self, value: u64) {
        match value {
            ..=0x7F => self.bytes.push(value as u8),
            0x80..=0xFF => self.put::<1, 2>(tag::U8, [value as u8]),
            0x100..=0xFFFF => self.put::<2, 3>(tag::U16, (value as u16).to_le_bytes()),
            0x1_0000..=0xFFFF_FFFF => self.put::<4, 5>(tag::U32, (value as u32).to_le_bytes()),
            _ => self.put::<8, 9>(tag::U64, value.to_le_bytes()),
        }
    }

    #[inline(always)]
    fn signed(&mut self, value: i64) {
        match value {
            0.. => self.unsigned(value as u64),
            -0x80.. => self.put::<1, 2>(tag::I8, [value as u8]),
            -0x8000_0000.. => self.put::<4, 5>(tag::I32, (value as i32).to_le_bytes()),
            _ => self.put::<8, 9>(tag::I64, value.to_le_bytes()),
        }
    }

    fn wide_unsigned(&mut self, value: u128) {
        match u64::try_from(value) {
            Ok(value) => self.unsigned(value),
            Err(_) => self.put::<16, 17>(tag::U128, value.to_le_bytes()),
        }
    }

    fn wide_signed(&mut self, value: i128) {
        match (u128::try_from(value), i64::try_from(value)) {
            (Ok(value), _) => self.wide_unsigned(value),
            (_, Ok(value)) => self.signed(value),
            _ => self.put::<16, 17>(tag::I128, value.to_le_bytes()),
        }
    }

    fn run(&mut self, tag: u8, bytes: &[u8]) {
        self.bytes.push(tag);
        self.unsigned(bytes.len() as u64);
        self.bytes.extend_from_slice(bytes);
    }

    /// The node for the names of `node` and then `name`.
    #[inline(always)]
    fn child(&mut self, node: usize, name: Name) -> Outcome<usize> {
        let likely = self.nodes[node].likely;
        if ptr::eq(self.nodes[likely].name, name) {
            return Ok(likely);
        }
        self.find_child(node, name)
    }

    #[inline(never)]
    fn find_child(&mut self, node: usize, name: Name) -> Outcome<usize> {
        let mut children = self.nodes[node].children.iter().copied();
        let child = match children.find(|&it| self.nodes[it].name == name) {
            Some(child) => child,
            None if name.len() > u8::MAX.into() => {
                return Err(Error::custom(format_args!("the name `{name}` is too long")));
            }
            None => {
                let child = self.nodes.len();
                self.nodes.push(Node::new(name, node));
                self.nodes[node].children.push(child);
                child
            }
        };
        (self.nodes[node].likely, self.nodes[child].name) = (child, name);
        Ok(child)
    }

    /// The number of the shape that ends at `node`.
    #[inline(always)]
    fn shape(&mut self, node: usize) -> usize {
        let number = &mut self.nodes[node].number;
        if *number == UNNUMBERED {
            *number = self.shapes.len();
            self.shapes.push(node);
        }
        *number
    }

    /// Makes the byte at `start` the tag of a record with the names of `node`.
    #[inline(always)]
    fn set_shape(&mut self, start: usize, node: usize) {
        let shape = self.shape(node);
        if shape <= usize::from(tag::LAST_RECORD - tag::FIRST_RECORD) {
            self.bytes[start] = tag::FIRST_RECORD + shape as u8;
        } else {
            self.insert_shape(start + 1, shape);
        }
    }

    #[cold]
    fn insert_shape(&mut self, at: usize, shape: usize) {
        let end = self.bytes.len();
        self.unsigned(shape as u64);
        let added = self.bytes.len() - end;
        self.bytes[at..].rotate_right(added);
    }

    #[inline(always)]
    pub(super) fn descend(&mut self) -> Outcome {
        self.depth += 1;
        if self.depth > MAX_DEPTH {
            return Err(too_deep());
        }
        Ok(())
    }

    #[inline(always)]
    fn nested<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
        self.descend()?;
        value.serialize(&mut *self)?;
        self.depth -= 1;
        Ok(())
    }

    /// Starts the record whose one field is a variant's content.
    fn start_variant(&mut self, name: Name) -> Outcome {
        let (start, node) = (self.bytes.len(), self.child(ROOT, name)?);
        self.route.choose(Choice::Variant as usize + node);
        self.bytes.push(tag::RECORD);
        self.set_shape(start, node);
        Ok(())
    }

    #[inline(always)]
    fn open(&mut self, tag: u8, variant: Option<Name>) -> Outcome<Compound<'_>> {
        let outer_depth = self.depth;
        if let Some(name) = variant {
            self.start_variant(name)?;
            self.descend()?;
        }
        self.descend()?;
        let start = self.bytes.len();
        self.bytes.push(tag);
        Ok(Compound {
            packer: self,
            outer_depth,
            start,
            node: ROOT,
        })
    }
}

macro_rules! simple {
    ($($method:ident($packer:ident $(, $name:tt: $type:ty)*) => $write:expr;)*) => {$(
        #[inline(always)]
        fn $method(self $(, $name: $type)*) -> Outcome {
            let $packer = self;
            $write;
            Ok(())
        }
    )*};
}

macro_rules! compound {
    ($($method:ident($($name:tt: $type:ty),*) => $tag:ident, $variant:expr;)*) => {$(
        #[inline(always)]
        fn $method(self, $($name: $type),*) -> Outcome<Compound<'a>> {
            self.open(tag::$tag, $variant)
        }
    )*};
}

impl<'a> Serializer for &'a mut Packer {
    type Ok = ();
    type Error = Message;
    type SerializeSeq = Compound<'a>;
    type SerializeTuple = Compound<'a>;
    type SerializeTupleStruct = Compound<'a>;
    type SerializeTupleVariant = Compound<'a>;
    type SerializeMap = Compound<'a>;
    type SerializeStruct = Compound<'a>;
    type SerializeStructVariant = Compound<'a>;

    simple! {
        serialize_bool(to, value: bool) => to.bytes.push(if value { tag::TRUE } else { tag::FALSE });
        serialize_u8(to, value: u8) => to.unsigned(value.into());
        serialize_u16(to, value: u16) => to.unsigned(value.into());
        serialize_u32(to, value: u32) => to.unsigned(value.into());
        serialize_u64(to, value: u64) => to.unsigned(value);
        serialize_u128(to, value: u128) => to.wide_unsigned(value);
        serialize_i8(to, value: i8) => to.signed(value.into());
        serialize_i16(to, value: i16) => to.signed(value.into());
        serialize_i32(to, value: i32) => to.signed(value.into());
        serialize_i64(to, value: i64) => to.signed(value);
        serialize_i128(to, value: i128) => to.wide_signed(value);
        serialize_f32(to, value: f32) => to.put::<4, 5>(tag::F32, value.to_le_bytes());
        serialize_f64(to, value: f64) => to.put::<8, 9>(tag::F64, value.to_le_bytes());
        serialize_char(to, value: char) => to.put::<4, 5>(tag::CHAR, u32::from(value).to_le_bytes());
        serialize_str(to, text: &str) => to.run(tag::TEXT, text.as_bytes());
        serialize_bytes(to, bytes: &[u8]) => to.run(tag::BYTES, bytes);
        serialize_unit(to) => to.bytes.push(tag::UNIT);
        serialize_unit_struct(to, _: Name) => to.bytes.push(tag::UNIT);
    }

    compound! {
        serialize_tuple(_: usize) => LIST, None;
        serialize_tuple_struct(_: Name, _: usize) => LIST, None;
        serialize_tuple_variant(_: Name, _: u32, name: Name, _: usize) => LIST, Some(name);
        serialize_struct(_: Name, _: usize) => RECORD, None;
        serialize_struct_variant(_: Name, _: u32, name: Name, _: usize) => RECORD, Some(name);
    }

    #[inline(always)]
    fn serialize_seq(self, _: Option<usize>) -> Outcome<Compound<'a>> {
        self.route.choose(Choice::Open as usize);
        self.open(tag::LIST, None)
    }

    #[inline(always)]
    fn serialize_map(self, len: Option<usize>) -> Outcome<Compound<'a>> {
        // A struct with a flattened field comes as a map of unknown length.
        if len.is_none() {
            self.route.set_irregular();
        }
        self.route.choose(Choice::Open as usize);
        self.open(tag::MAP, None)
    }

    #[inline(always)]
    fn serialize_none(self) -> Outcome {
        self.route.choose(Choice::None as usize);
        self.bytes.push(tag::NONE);
        Ok(())
    }

    #[inline(always)]
    fn serialize_some<T: Serialize + ?Sized>(self, value: &T) -> Outcome {
        self.route.choose(Choice::Some as usize);
        self.bytes.push(tag::SOME);
        self.nested(value)
    }

    #[inline(always)]
    fn serialize_newtype_struct<T: Serialize + ?Sized>(self, _: Name, value: &T) -> Outcome {
        self.nested(value)
    }

    fn serialize_unit_variant(self, _: Name, _: u32, name: Name) -> Outcome {
        let node = self.child(ROOT, name)?;
        let shape = self.shape(node);
        self.route.choose(Choice::Variant as usize + node);
        self.bytes.push(tag::NAME);
        self.unsigned(shape as u64);
        Ok(())
    }

    fn serialize_newtype_variant<T: Serialize + ?Sized>(
        self,
        _: Name,
        _: u32,
        name: Name,
        value: &T,
    ) -> Outcome {
        self.start_variant(name)?;
        self.nested(value)
    }

    fn collect_seq<I: IntoIterator<Item: Serialize>>(self, items: I) -> Outcome {
        unordered::collect_seq(self, items)
    }

    fn collect_map<K: Serialize, V: Serialize, I>(self, entries: I) -> Outcome
    where
        I: IntoIterator<Item = (K, V)>,
    {
        unordered::collect_map(self, entries)
    }

    fn is_human_readable(&self) -> bool {
        self.is_readable
    }
}

/// A list, a map or a record that is being written.
pub(in crate::save) struct Compound<'a> {
    packer: &'a mut Packer,
    outer_depth: u32,
    /// Where its tag is.
    start: usize,
    /// The names of its fields so far.
    node: usize,
}

macro_rules! with_end_tag {
    ($($trait:ident $($method:ident)*, $may_be_empty:literal;)*) => {$(
        impl $trait for Compound<'_> {
            type Ok = ();
            type Error = Message;

            $(#[inline(always)]
            fn $method<T: Serialize + ?Sized>(&mut self, value: &T) -> Outcome {
                value.serialize(&mut *self.packer)
            })*

            #[inline(always)]
            fn end(self) -> Outcome {
                if $may_be_empty {
                    let is_empty = self.packer.bytes.len() == self.start + 1;
                    self.packer.route.choose(if is_empty { Choice::CloseEmpty } else { Choice::Close } as usize);
                }
                self.packer.bytes.push(tag::END);
                self.packer.depth = self.outer_depth;
                Ok(())
            }
        }
    )*};
}

with_end_tag! {
    SerializeSeq serialize_element, true;
    SerializeTuple serialize_element, false;
    SerializeTupleStruct serialize_field, false;
    SerializeTupleVariant serialize_field, false;
    SerializeMap serialize_key serialize_value, true;
}

macro_rules! with_shape {
    ($($trait:ident)*) => {$(
        impl $trait for Compound<'_> {
            type Ok = ();
            type Error = Message;

            #[inline(always)]
            fn serialize_field<T: Serialize + ?Sized>(&mut self, name: Name, value: &T) -> Outcome {
                self.node = self.packer.child(self.node, name)?;
                value.serialize(&mut *self.packer)
            }

            #[inline(always)]
            fn skip_field(&mut self, _: Name) -> Outcome {
                self.packer.route.set_irregular();
                Ok(())
            }

            #[inline(always)]
            fn end(self) -> Outcome {
                self.packer.set_shape(self.start, self.node);
                self.packer.depth = self.outer_depth;
                Ok(())
            }
        }
    )*};
}

with_shape!(SerializeStruct SerializeStructVariant);
