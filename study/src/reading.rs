//! Reading the parts of a spec that people write in other ways than serde expects.

use std::collections::BTreeMap;
use std::fmt;

use serde::de::value::MapAccessDeserializer;
use serde::de::{Error, MapAccess, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use crate::Declaration;

/// Declarations, each as a table. By itself serde would take `[32, 64]` for a `low` and a `high`.
pub(crate) fn space<'de, D: Deserializer<'de>>(
    from: D,
) -> Result<BTreeMap<String, Declaration>, D::Error> {
    let tables = BTreeMap::<String, Table>::deserialize(from)?;
    Ok(tables.into_iter().map(|(name, Table(declared))| (name, declared)).collect())
}

#[derive(Default)]
struct Table(Declaration);

impl<'de> Deserialize<'de> for Table {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_map(Self::default())
    }
}

impl<'de> Visitor<'de> for Table {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(
            "a parameter of the space, such as { low = 0, high = 1 } or { choices = [32, 64] }",
        )
    }

    fn visit_map<A: MapAccess<'de>>(self, map: A) -> Result<Self, A::Error> {
        Declaration::deserialize(MapAccessDeserializer::new(map)).map(Self)
    }
}

/// A count of steps, which may be written as `1e6`.
pub(crate) fn whole<'de, D: Deserializer<'de>>(from: D) -> Result<u64, D::Error> {
    Ok(Whole::deserialize(from)?.0)
}

pub(crate) fn whole_if_any<'de, D: Deserializer<'de>>(from: D) -> Result<Option<u64>, D::Error> {
    Ok(Option::deserialize(from)?.map(|Whole(count)| count))
}

struct Whole(u64);

impl<'de> Deserialize<'de> for Whole {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        from.deserialize_any(Self(0))
    }
}

impl Visitor<'_> for Whole {
    type Value = Self;

    fn expecting(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str("a whole number from 0 up")
    }

    fn visit_u64<E: Error>(self, count: u64) -> Result<Self, E> {
        Ok(Self(count))
    }

    fn visit_i64<E: Error>(self, count: i64) -> Result<Self, E> {
        count.try_into().map(Self).map_err(|_| E::invalid_value(Unexpected::Signed(count), &self))
    }

    fn visit_f64<E: Error>(self, count: f64) -> Result<Self, E> {
        let is_whole = count.fract() == 0.0 && (0.0..u64::MAX as f64).contains(&count);
        is_whole
            .then_some(Self(count as u64))
            .ok_or(E::invalid_value(Unexpected::Float(count), &self))
    }
}
