//! The user's names for the nodes.

use super::number::whole_number;
use rustc_hash::{FxHashMap, FxHashSet};
use std::borrow::Cow;
use std::hint::black_box;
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
    /// Small whole numbers, the commonest names, are looked up by position.
    by_number: Vec<u32>,
    number_limit: usize,
    by_name: FxHashMap<Box<str>, u32>,
}

impl Interner {
    const UNSEEN: u32 = u32::MAX;
    /// An entry holds the node in its low bits, which 4 GiB of names cannot fill, and two marks.
    const NODE_BITS: u32 = 30;
    const NODE: u32 = (1 << Self::NODE_BITS) - 1;

    /// The table of numbers never outgrows the file, which has `file_bytes` bytes.
    pub(super) fn new(file_bytes: usize) -> Self {
        Self {
            text: String::new(),
            ends: Vec::new(),
            by_number: Vec::new(),
            number_limit: file_bytes / 4,
            by_name: FxHashMap::default(),
        }
    }

    pub(super) fn count(&self) -> usize {
        self.ends.len()
    }

    pub(super) fn intern(&mut self, name: &str) -> u32 {
        self.intern_marked(name, 0).0
    }

    /// The node of a name, and whether it lacked `mark`, which is 1 or 2. Marks lie beside the
    /// node, where testing them costs no second cache miss.
    pub(super) fn intern_marked(&mut self, name: &str, mark: u8) -> (u32, bool) {
        let mark = u32::from(mark) << Self::NODE_BITS;
        let update = |entry: &mut u32| {
            let old = std::mem::replace(entry, *entry | mark);
            (old & Self::NODE, old & mark != mark)
        };
        let next = self.ends.len() as u32;
        if let Some(number) = small_number(name).filter(|&number| number < self.number_limit) {
            if number >= self.by_number.len() {
                self.by_number.resize(number + 1, Self::UNSEEN);
            }
            if self.by_number[number] != Self::UNSEEN {
                return update(&mut self.by_number[number]);
            }
            self.by_number[number] = next | mark;
        } else {
            let key = canonical(name);
            if let Some(entry) = self.by_name.get_mut(&*key) {
                return update(entry);
            }
            self.by_name.insert(key.into(), next | mark);
        }
        self.text.push_str(name);
        self.ends.push(self.text.len());
        (next, true)
    }

    pub(super) fn names(&self) -> impl Iterator<Item = &str> + Clone {
        let starts = std::iter::once(&0).chain(&self.ends);
        starts
            .zip(&self.ends)
            .map(|(&start, &end)| &self.text[start..end])
    }

    /// The node of this name, if there is one.
    pub(super) fn find(&self, name: &str) -> Option<u32> {
        let entry = match small_number(name).filter(|&number| number < self.number_limit) {
            Some(number) => self.by_number.get(number),
            None => self.by_name.get(&*canonical(name)),
        };
        entry
            .filter(|&&entry| entry != Self::UNSEEN)
            .map(|entry| entry & Self::NODE)
    }

    /// Brings the entries of these names into the cache. In a large graph each look-up is a miss,
    /// and misses overlap only when little else stands between them.
    pub(super) fn warm<'a>(&self, names: impl Iterator<Item = &'a str>) {
        let mut numbers = Vec::with_capacity(names.size_hint().0);
        for name in names {
            match small_number(name) {
                Some(number) => numbers.push(number),
                None => _ = black_box(self.by_name.get(name)),
            }
        }
        let entries = numbers
            .into_iter()
            .filter_map(|number| self.by_number.get(number));
        black_box(entries.fold(0, |all, entry| all | entry));
    }

    /// The names other than small whole numbers.
    pub(super) fn words(&self) -> impl Iterator<Item = &str> + Clone {
        let count = if self.by_name.is_empty() {
            0
        } else {
            self.count()
        };
        self.names()
            .take(count)
            .filter(|name| small_number(name).is_none())
    }

    /// Two names that differ only in case, width or a final full stop, as a slip of the keys does.
    pub(super) fn lookalikes(&self) -> Option<[&str; 2]> {
        let bare = |name: &str| match name.trim_end_matches('.') {
            name if name.is_ascii() => name.to_lowercase(),
            name => name.nfkc().collect::<String>().to_lowercase(),
        };
        let mut seen = FxHashMap::default();
        self.words()
            .find_map(|name| Some([seen.insert(bare(name), name)?, name]))
    }

    pub(super) fn finish(self) -> Names {
        Names(Storage::Listed {
            text: self.text,
            ends: self.ends,
        })
    }
}

/// One spelling for names that look the same: accents composed, and no-break spaces plain.
pub(super) fn canonical(name: &str) -> Cow<'_, str> {
    if name.is_ascii() {
        return name.into();
    }
    name.nfc()
        .map(|c| if c.is_whitespace() { ' ' } else { c })
        .collect()
}

fn small_number(name: &str) -> Option<usize> {
    if name.is_empty() || name.len() > 9 || (name.len() > 1 && name.starts_with('0')) {
        return None;
    }
    let digit = |sum, byte: u8| {
        byte.is_ascii_digit()
            .then(|| 10 * sum + usize::from(byte - b'0'))
    };
    name.bytes().try_fold(0, digit)
}

/// Finds nodes by name.
pub(super) struct Directory<'a>(FxHashMap<Cow<'a, str>, usize>);

impl<'a> Directory<'a> {
    pub(super) fn new(names: &'a Names) -> Self {
        let mut nodes: FxHashMap<_, _> = names.iter().zip(0..).collect();
        for (name, node) in names.iter().zip(0..).filter(|(name, _)| !name.is_ascii()) {
            nodes
                .entry(canonical(&name).into_owned().into())
                .or_insert(node);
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
