//! Reads a save. The fields are gathered first, and only a whole save goes on to `build`.

use std::collections::BTreeMap;
use std::fmt;
use std::sync::Arc;

use serde::de::{DeserializeSeed, Error, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};

use super::Schema;
use super::build::{Contents, Named};
use super::error::{LoadError, Message, bad_index, damaged, damaged_in};
use super::incoming::{ByteAccess, Encoding, Incoming, Reading};
use super::layout::{Count, FORMAT, Field, Tally};
use super::sections::{Sections, subject};
use crate::entity::{Records, Subset, while_loading};
use crate::panics::CarefulVec;
use crate::relations::Link;
use crate::storage::{Assembly, Newcomers};

/// What the handles in values lead to.
struct Handles<'a> {
    /// Made when the first values come.
    assembly: Option<Assembly>,
    /// Only for a load into a running world: the handles there, and their numbers in the save.
    newcomers: Option<&'a mut Newcomers>,
    subset: Option<Subset>,
}

/// What has been read so far.
struct Gathered<'s> {
    schema: &'s Schema,
    seen: Vec<Field>,
    format: u32,
    is_binary: bool,
    byte_access: ByteAccess,
    free: Vec<u32>,
    gaps: Vec<u32>,
    indices: Vec<Vec<u32>>,
    links: Vec<(&'s str, Vec<Link>)>,
    resources: Named<'s>,
    sections: Named<'s>,
    /// `None` for an empty table of a type that the game no longer has.
    tables: Vec<Option<Named<'s>>>,
    tally: Tally,
    saved_tally: Option<[u8; 8]>,
    /// The cause of the failure, which the format may have dropped from its own error.
    error: Option<LoadError>,
}

/// Handles lead to the `newcomers`, or without those to the records of the assembly.
pub(super) fn read<'s, 'de>(
    schema: &'s Schema,
    deserializer: impl Deserializer<'de>,
    newcomers: Option<&mut Newcomers>,
) -> Result<(Contents<'s>, Assembly), LoadError> {
    let mut gathered = Gathered {
        schema,
        seen: Vec::new(),
        format: FORMAT,
        // A save of format 1 does not say.
        is_binary: !deserializer.is_human_readable(),
        byte_access: ByteAccess::Borrow,
        free: Vec::new(),
        gaps: Vec::new(),
        indices: Vec::new(),
        links: Vec::new(),
        resources: Named::new(),
        sections: Named::new(),
        tables: Vec::new(),
        tally: Tally::default(),
        saved_tally: None,
        error: None,
    };
    let mut handles = Handles {
        assembly: None,
        newcomers,
        subset: None,
    };
    let visitor = Save(&mut gathered, &mut handles);
    let read = deserializer.deserialize_struct("World", Field::NAMES, visitor);
    // Ours comes first, since the format may even have swallowed it.
    (gathered.error.take()).map_or_else(|| read.map_err(damaged), Err)?;
    match gathered.next_field() {
        Some(field) => Err(damaged(Message::missing_field(field.name()))),
        None => Ok((
            gathered.into_contents()?,
            handles.assembly.expect("the tables have been read"),
        )),
    }
}

impl<'s> Gathered<'s> {
    /// Keeps the first error, and returns one for the format to pass up.
    fn fail<E: Error>(&mut self, error: LoadError) -> E {
        E::custom(self.error.get_or_insert(error))
    }

    /// The first field that the save should have, and that has not been read.
    fn next_field(&self) -> Option<Field> {
        let mut fields = Field::ALL.iter().copied();
        fields.find(|it| it.is_in(self.format, self.is_binary) && !self.seen.contains(it))
    }

    /// Lends `read` a seed that adds to `values`.
    fn read_values<T, E: Error>(
        &mut self,
        name: &str,
        count: Count,
        values: Option<&mut dyn Incoming>,
        read: impl FnOnce(Reading<'_>) -> Result<T, E>,
    ) -> Result<T, E> {
        let mut fault = None;
        let reading = Reading {
            name,
            values: values.map(|it| it as _),
            count,
            encoding: match (self.is_binary, self.format) {
                (true, _) => Encoding::Pieces(self.byte_access),
                (false, 1) => Encoding::Native,
                (false, _) => Encoding::Spelled,
            },
            fault: &mut fault,
        };
        read(reading).map_err(|error| match fault {
            Some(fault) => self.fail(damaged_in(name, fault)),
            None => self.fail(damaged_in(name, error)),
        })
    }

    fn is_skipped(&self, name: &str) -> bool {
        self.schema.skipped.iter().any(|it| **it == *name)
    }

    /// Reads one relation, or all of a map's.
    fn read_links<'de, A: MapAccess<'de>>(&mut self, mut map: A) -> Result<(), A::Error> {
        while let Some(name) = map.next_key_seed(Name)? {
            self.tally.add(&name);
            let mut links = CarefulVec::<Link>(Vec::new());
            let values = Some(&mut links as _);
            self.read_values(&name, Count::Many, values, |it| map.next_value_seed(it))?;
            match self.schema.relations.by_name.get_key_value(&*name) {
                Some((name, _)) => self.links.push((name, links.into_vec())),
                None if links.0.is_empty() || self.is_skipped(&name) => {}
                None => return Err(self.fail(LoadError::UnknownName(name))),
            }
        }
        Ok(())
    }

    /// Reads a map of resources or of columns, which have as many values as `rows` says, or else of
    /// sections. Returns `None` if there are no rows and a name is unknown, which loses nothing.
    fn read_named<'de, A: MapAccess<'de>, Codec>(
        &mut self,
        mut map: A,
        (count, rows): (Count, Option<usize>),
        listed: &'s BTreeMap<Arc<str>, Codec>,
        incoming: impl Fn(&Codec) -> Box<dyn Incoming>,
    ) -> Result<Option<Named<'s>>, A::Error> {
        let (mut named, mut is_known) = (Named::new(), true);
        while let Some(name) = map.next_key_seed(Name)? {
            self.tally.add(&name);
            let Some((name, codec)) = listed.get_key_value(&*name) else {
                self.read_values(&name, count, None, |it| map.next_value_seed(it))?;
                is_known &= self.is_skipped(if rows.is_some() {
                    &name
                } else {
                    subject(&name)
                });
                if !is_known && rows != Some(0) {
                    return Err(self.fail(LoadError::UnknownName(name)));
                }
                continue;
            };
            let mut values = incoming(codec);
            values.expect(rows.unwrap_or(0));
            self.read_values(name, count, Some(&mut *values), |it| {
                map.next_value_seed(it)
            })?;
            if let Some(rows) = rows.filter(|&rows| rows != values.len()) {
                let cause = format!("there are {} values in place of {rows}", values.len());
                return Err(self.fail(damaged_in(name, cause)));
            } else if named.insert(name, values).is_some() {
                return Err(self.fail(damaged_in(name, "the name is there twice")));
            }
        }
        Ok(is_known.then_some(named))
    }

    fn read_resources<'de, A: MapAccess<'de>>(&mut self, map: A) -> Result<(), A::Error> {
        let listed = &self.schema.resources.by_name;
        let resources =
            self.read_named(map, (Count::One, Some(1)), listed, |it| (it.incoming)())?;
        self.resources = resources.unwrap_or_default();
        Ok(())
    }

    fn read_sections<'de, A: MapAccess<'de>>(&mut self, map: A) -> Result<(), A::Error> {
        let listed = &self.schema.sections;
        let sections = self.read_named(map, (Count::Many, None), listed, |new| new())?;
        self.sections = sections.unwrap_or_default();
        Ok(())
    }

    fn read_table<'de, A: MapAccess<'de>>(&mut self, map: A) -> Result<(), A::Error> {
        let Some(rows) = self.indices.get(self.tables.len()).map(Vec::len) else {
            return Err(self.fail(damaged("a table has no list of indices")));
        };
        let listed = &self.schema.components.by_name;
        let columns =
            self.read_named(map, (Count::Many, Some(rows)), listed, |it| (it.incoming)())?;
        self.tables.push(columns);
        Ok(())
    }

    /// The records, which handles in the values lead to.
    fn start_assembly(&self) -> Result<Assembly, LoadError> {
        if let Some(field @ (Field::Free | Field::Gaps | Field::Indices)) = self.next_field() {
            return Err(damaged(format_args!(
                "`{}` must come before the values",
                field.name()
            )));
        }
        let live = self.indices.iter().map(Vec::len).sum::<usize>();
        if live + self.free.len() + self.gaps.len() > Records::MAX_INDICES {
            return Err(damaged("there are more entities than a world can hold"));
        }
        Assembly::new(live, &self.free, &self.gaps).map_err(bad_index)
    }

    fn into_contents(self) -> Result<Contents<'s>, LoadError> {
        if self.tables.len() != self.indices.len() {
            return Err(damaged("a list of indices has no table"));
        } else if self
            .saved_tally
            .is_some_and(|it| it != self.tally.to_bytes())
        {
            return Err(damaged("the checksum of the names is wrong"));
        }
        let tables = self.indices.into_iter().zip(self.tables);
        Ok(Contents {
            schema: self.schema,
            format: self.format,
            tables: tables.filter_map(|it| Some((it.0, it.1?))).collect(),
            links: self.links,
            resources: self.resources,
            sections: Sections(self.sections),
        })
    }
}

/// The whole save: a map, or a list in a format that does not name fields.
struct Save<'a, 's, 'n>(&'a mut Gathered<'s>, &'a mut Handles<'n>);

impl<'de> Visitor<'de> for Save<'_, '_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a saved world")
    }

    fn visit_seq<A: SeqAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        while let Some(field) = self.0.next_field() {
            if fields.next_element_seed(Value(field, &mut self))?.is_none() {
                break;
            }
        }
        Ok(())
    }

    fn visit_map<A: MapAccess<'de>>(mut self, mut fields: A) -> Result<(), A::Error> {
        // A format that names fields describes itself, and so need not trust a length.
        self.0.byte_access = ByteAccess::Copy;
        while let Some(field) = fields.next_key_seed(FieldName(self.0))? {
            fields.next_value_seed(Value(field, &mut self))?;
        }
        Ok(())
    }
}

/// The name of a type. Unlike a `String`, it asks the format to lend the text: see [`ByteAccess`].
struct Name;

impl<'de> DeserializeSeed<'de> for Name {
    type Value = String;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<String, D::Error> {
        deserializer.deserialize_str(self)
    }
}

impl Visitor<'_> for Name {
    type Value = String;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a type")
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<String, E> {
        Ok(name.into())
    }
}

/// The name of a field, or its place among those that the save has.
struct FieldName<'a, 's>(&'a Gathered<'s>);

impl<'de> DeserializeSeed<'de> for FieldName<'_, '_> {
    type Value = Field;

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<Field, D::Error> {
        deserializer.deserialize_identifier(self)
    }
}

impl Visitor<'_> for FieldName<'_, '_> {
    type Value = Field;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("the name of a field")
    }

    fn visit_u64<E: Error>(self, place: u64) -> Result<Field, E> {
        let Gathered {
            format, is_binary, ..
        } = *self.0;
        let fields = Field::ALL.iter().filter(|it| it.is_in(format, is_binary));
        let field = fields.zip(0..).find(|it| it.1 == place).map(|it| *it.0);
        field.ok_or_else(|| E::unknown_field(&place.to_string(), Field::NAMES))
    }

    fn visit_str<E: Error>(self, name: &str) -> Result<Field, E> {
        let place = Field::NAMES.iter().position(|it| *it == name);
        Ok(Field::ALL[place.ok_or_else(|| E::unknown_field(name, Field::NAMES))?])
    }

    fn visit_bytes<E: Error>(self, name: &[u8]) -> Result<Field, E> {
        self.visit_str(&String::from_utf8_lossy(name))
    }
}

/// The value of one field.
struct Value<'a, 'b, 's, 'n>(Field, &'a mut Save<'b, 's, 'n>);

impl<'de> DeserializeSeed<'de> for Value<'_, '_, '_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        let Self(field, Save(gathered, handles)) = self;
        if gathered.seen.contains(&field) {
            let cause = Message::duplicate_field(field.name());
            return Err(gathered.fail(damaged(cause)));
        }
        // Both say how the values are held.
        if let Some(first @ (Field::Format | Field::IsBinary)) = gathered.next_field()
            && first != field
        {
            let cause = format_args!("`{}` must come before `{}`", first.name(), field.name());
            return Err(gathered.fail(damaged(cause)));
        }
        gathered.seen.push(field);
        match field {
            Field::Format => match u32::deserialize(deserializer)? {
                known @ 1..=FORMAT => {
                    gathered.format = known;
                    Ok(())
                }
                0 => Err(gathered.fail(damaged("there is no format 0"))),
                newer => Err(gathered.fail(LoadError::NewerFormat(newer))),
            },
            Field::IsBinary => bool::deserialize(deserializer).map(|it| gathered.is_binary = it),
            Field::Tally => {
                Deserialize::deserialize(deserializer).map(|it| gathered.saved_tally = Some(it))
            }
            Field::Free | Field::Gaps => {
                let mut indices = CarefulVec::<u32>(Vec::new());
                let read = |it: Reading<'_>| it.deserialize(deserializer);
                gathered.read_values(field.name(), Count::Many, Some(&mut indices), read)?;
                match field {
                    Field::Free => gathered.free = indices.into_vec(),
                    _ => gathered.gaps = indices.into_vec(),
                }
                Ok(())
            }
            Field::Indices | Field::Links => deserializer.deserialize_seq(List(field, gathered)),
            Field::Resources | Field::Sections | Field::Tables => {
                let assembly = match &mut handles.assembly {
                    Some(assembly) => assembly,
                    none => {
                        let assembly = gathered.start_assembly().map_err(|it| gathered.fail(it))?;
                        handles.subset = handles.newcomers.as_mut().map(|it| it.reserve(&assembly));
                        none.insert(assembly)
                    }
                };
                while_loading(
                    assembly.records(),
                    handles.subset.as_ref(),
                    || match field {
                        Field::Tables => deserializer.deserialize_seq(List(field, gathered)),
                        _ => Map(field, gathered).deserialize(deserializer),
                    },
                )
            }
        }
    }
}

/// The list that a field is.
struct List<'a, 's>(Field, &'a mut Gathered<'s>);

impl<'de> Visitor<'de> for List<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "the list of {}", self.0.name())
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut list: A) -> Result<(), A::Error> {
        let Self(field, gathered) = self;
        if field != Field::Indices {
            while list.next_element_seed(Map(field, gathered))?.is_some() {}
            return Ok(());
        }
        loop {
            let mut indices = CarefulVec::<u32>(Vec::new());
            let read = |it: Reading<'_>| list.next_element_seed(it);
            match gathered.read_values("indices", Count::Many, Some(&mut indices), read)? {
                Some(()) => gathered.indices.push(indices.into_vec()),
                None => return Ok(()),
            }
        }
    }
}

/// A map from names, in that field.
struct Map<'a, 's>(Field, &'a mut Gathered<'s>);

impl<'de> DeserializeSeed<'de> for Map<'_, '_> {
    type Value = ();

    fn deserialize<D: Deserializer<'de>>(self, deserializer: D) -> Result<(), D::Error> {
        deserializer.deserialize_map(self)
    }
}

impl<'de> Visitor<'de> for Map<'_, '_> {
    type Value = ();

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "a map from names, in {}", self.0.name())
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<(), A::Error> {
        match self.0 {
            Field::Links => self.1.read_links(map),
            Field::Resources => self.1.read_resources(map),
            Field::Sections => self.1.read_sections(map),
            _ => self.1.read_table(map),
        }
    }
}
