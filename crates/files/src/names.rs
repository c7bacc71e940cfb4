//! The user's names for the nodes.

use super::number::{small_number, whole_number};
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::fmt::Write;
use unicode_normalization::UnicodeNormalization;

/// The name of each node, as the file gave it. No two are equal.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Names(Storage);

#[derive(Clone, Debug, PartialEq, Eq)]
enum Storage {
    Numbered { first: usize, count: usize },
    Listed { text: String, ends: Vec<usize> },
}

impl Names {
    /// The name of `node`.
    ///
    /// # Panics
    /// If there is no such node.
    pub fn get(&self, node: usize) -> Cow<'_, str> {
        match &self.0 {
            Storage::Numbered { first, count } => {
                assert!(node < *count, "there is no node {node}");
                (first + node).to_string().into()
            }
            Storage::Listed { text, ends } => {
                text[node.checked_sub(1).map_or(0, |before| ends[before])..ends[node]].into()
            }
        }
    }

    /// All names, in the order of the nodes.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = Cow<'_, str>> {
        let count = match &self.0 {
            Storage::Numbered { count, .. } => *count,
            Storage::Listed { ends, .. } => ends.len(),
        };
        (0..count).map(|node| self.get(node))
    }

    pub(super) fn numbered(first: usize, count: usize) -> Self {
        Self(Storage::Numbered { first, count })
    }

    /// The labels as names, if no two are equal and none is empty.
    pub(super) fn if_distinct(labels: &[Cow<'_, str>]) -> Option<Self> {
        let mut seen = FxHashSet::default();
        if !labels
            .iter()
            .all(|label| !label.is_empty() && seen.insert(label))
        {
            return None;
        }
        let lengths = labels.iter().scan(0, |end, label| {
            *end += label.len();
            Some(*end)
        });
        Some(Self(Storage::Listed {
            text: labels.concat(),
            ends: lengths.collect(),
        }))
    }
}

/// Numbers names in the order in which they first appear.
pub(super) struct Interner {
    text: String,
    ends: Vec<usize>,
    /// Whole numbers, the commonest names, are looked up by position below `number_limit`.
    by_position: Vec<u32>,
    number_limit: usize,
    by_number: FxHashMap<u32, u32>,
    /// A short name is its own key, which saves a cache miss in each look-up.
    by_short_name: FxHashMap<[u64; 2], u32>,
    by_name: FxHashMap<Box<str>, u32>,
}

impl Interner {
    const UNSEEN: u32 = u32::MAX;

    /// The table of numbers never outgrows the input, which has about `bytes` bytes.
    pub(super) fn new(bytes: usize) -> Self {
        Self {
            text: String::new(),
            ends: Vec::new(),
            by_position: Vec::new(),
            number_limit: bytes / 4,
            by_number: FxHashMap::default(),
            by_short_name: FxHashMap::default(),
            by_name: FxHashMap::default(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn intern(&mut self, name: &str) -> u32 {
        let key = canonical(name);
        if let Some(number) = small_number(&key) {
            return self.intern_number(number);
        }
        let next = self.count() as u32;
        let node = match packed(&key) {
            Some(short) => *self.by_short_name.entry(short).or_insert(next),
            None => match self.by_name.get(&*key) {
                Some(&node) => node,
                None => *self.by_name.entry(key.into()).or_insert(next),
            },
        };
        if node == next {
            self.text.push_str(name);
            self.ends.push(self.text.len());
        }
        node
    }

    #[inline]
    pub(super) fn intern_number(&mut self, number: u32) -> u32 {
        let position = number as usize;
        let entry = if position < self.number_limit {
            if position >= self.by_position.len() {
                self.by_position.resize(position + 1, Self::UNSEEN);
            }
            &mut self.by_position[position]
        } else {
            self.by_number.entry(number).or_insert(Self::UNSEEN)
        };
        if *entry == Self::UNSEEN {
            *entry = self.ends.len() as u32;
            write!(self.text, "{number}").expect("a String takes any text");
            self.ends.push(self.text.len());
        }
        *entry
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| &self.text[start..end])
    }

    /// The node of this name, if there is one.
    pub(super) fn find(&self, name: &str) -> Option<u32> {
        let key = canonical(name);
        let entry = match small_number(&key) {
            Some(number) => (self.by_position.get(number as usize)).or(self.by_number.get(&number)),
            None => packed(&key).map_or_else(
                || self.by_name.get(&*key),
                |short| self.by_short_name.get(&short),
            ),
        };
        entry.copied().filter(|&node| node != Self::UNSEEN)
    }

    /// The names other than small whole numbers.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> + Clone {
        let words = self.names().filter(|name| small_number(name).is_none());
        words.take(self.by_short_name.len() + self.by_name.len())
    }

    pub(super) fn finish(self) -> Names {
        Names(Storage::Listed {
            text: self.text,
            ends: self.ends,
        })
    }
}

/// A name of up to 15 bytes, and its length, as two words.
fn packed(name: &str) -> Option<[u64; 2]> {
    let mut bytes = [0; 16];
    bytes[..15]
        .get_mut(..name.len())?
        .copy_from_slice(name.as_bytes());
    bytes[15] = name.len() as u8;
    let word = u128::from_le_bytes(bytes);
    Some([word as u64, (word >> 64) as u64])
}

/// One spelling for names that look the same: accents composed, no-break spaces plain, and
/// neither padding nor invisible marks.
pub(super) fn canonical(name: &str) -> Cow<'_, str> {
    const INVISIBLE: [char; 8] = [
        '\u{ad}', '\u{200b}', '\u{200e}', '\u{200f}', '\u{202a}', '\u{202c}', '\u{2060}',
        '\u{feff}',
    ];
    if name.is_ascii() {
        return name.trim_ascii().into();
    }
    let visible = name.nfc().filter(|c| !INVISIBLE.contains(c));
    let plain: String = visible
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .collect();
    plain.trim().to_owned().into()
}

/// Finds nodes by name.
pub(super) struct Directory<'a>(FxHashMap<Cow<'a, str>, usize>);

impl<'a> Directory<'a> {
    pub(super) fn new(names: &'a Names) -> Self {
        let mut nodes: FxHashMap<_, _> = names.iter().zip(0..).collect();
        for (name, node) in names.iter().zip(0..) {
            let plain = canonical(&name);
            if plain != name {
                nodes.entry(plain.into_owned().into()).or_insert(node);
            }
        }
        Self(nodes)
    }

    /// Also finds nodes by `aliases`, unless one of them is the name of another node.
    pub(super) fn with_aliases(mut self, aliases: &'a Names) -> Self {
        let is_free =
            |(alias, node): (Cow<str>, usize)| self.find(&alias).is_none_or(|owner| owner == node);
        if aliases.iter().zip(0..).all(is_free) {
            self.0.extend(Self::new(aliases).0);
        }
        self
    }

    /// Failing an exact match, `7.0` finds `7`, and a spreadsheet's `'=x` finds `=x`.
    pub(super) fn find(&self, name: &str) -> Option<usize> {
        let exact = |name: &str| self.0.get(name).copied();
        exact(name)
            .or_else(|| exact(&canonical(name)))
            .or_else(|| exact(name.strip_prefix('\'')?))
            .or_else(|| exact(&whole_number(name)?.to_string()))
    }
}
