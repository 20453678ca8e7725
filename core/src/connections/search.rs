//! Ranks tools by how well their names and descriptions match a few words, with BM25.

use std::collections::BTreeMap;
use std::ops::Bound;

const MAX_QUERY_WORDS: usize = 32;
/// A word of a tool's name counts as much as this many of its description.
const NAME_WEIGHT: f64 = 4.0;
/// A word that only starts with the query's word counts this much.
const PREFIX_WEIGHT: f64 = 0.3;
/// Shorter words are neither cut to a stem nor matched as a prefix.
const MIN_STEM_LENGTH: usize = 3;
const ENDINGS: [&str; 7] = ["ies", "ing", "es", "ed", "s", "e", "y"];
/// BM25's `k1`: how soon repeating a word stops adding to the score.
const SATURATION: f64 = 1.2;
/// BM25's `b`: how much a long text is marked down.
const LENGTH_PENALTY: f64 = 0.75;

/// How often one tool has a word.
struct Occurrence {
    tool: usize,
    weight: f64,
}

/// The words of some tools. A tool is known by its position among them.
#[derive(Default)]
pub(crate) struct SearchIndex {
    /// Sorted, so that the words with one prefix are neighbours.
    by_word: BTreeMap<String, Vec<Occurrence>>,
    /// The weighted number of words of each tool.
    lengths: Vec<f64>,
}

impl SearchIndex {
    /// Takes each tool's name and description.
    pub(crate) fn new<'a>(tools: impl Iterator<Item = (&'a str, &'a str)>) -> Self {
        let mut index = Self::default();
        for (name, description) in tools {
            index.add(name, description);
        }
        index
    }

    fn add(&mut self, name: &str, description: &str) {
        let tool = self.lengths.len();
        let mut length = 0.0;
        for (text, weight) in [(name, NAME_WEIGHT), (description, 1.0)] {
            for word in words(text) {
                length += weight;
                let occurrences = self.by_word.entry(word).or_default();
                match occurrences.last_mut() {
                    Some(last) if last.tool == tool => last.weight += weight,
                    _ => occurrences.push(Occurrence { tool, weight }),
                }
            }
        }
        self.lengths.push(length);
    }

    /// The positions of the tools that match, best first. A blank query matches all.
    pub(crate) fn rank(&self, query: &str) -> Vec<usize> {
        let tool_count = self.lengths.len();
        if query.trim().is_empty() {
            return (0..tool_count).collect();
        }
        let average_length = self.lengths.iter().sum::<f64>() / tool_count.max(1) as f64;
        let mut scores = vec![0.0; tool_count];
        for term in words(query).iter().take(MAX_QUERY_WORDS) {
            let frequencies = self.frequencies(term);
            let with_term = frequencies.iter().filter(|count| **count > 0.0).count() as f64;
            let without_term = tool_count as f64 - with_term;
            let rarity = (1.0 + (without_term + 0.5) / (with_term + 0.5)).ln();
            for (tool, frequency) in frequencies.into_iter().enumerate() {
                let relative_length = self.lengths[tool] / average_length;
                let damping = 1.0 - LENGTH_PENALTY + LENGTH_PENALTY * relative_length;
                let share = frequency / (frequency + SATURATION * damping);
                scores[tool] += rarity * (SATURATION + 1.0) * share;
            }
        }
        let mut ranked: Vec<usize> = (0..tool_count).filter(|tool| scores[*tool] > 0.0).collect();
        ranked.sort_by(|a, b| scores[*b].total_cmp(&scores[*a]));
        ranked
    }

    /// How often each tool has the term.
    fn frequencies(&self, term: &str) -> Vec<f64> {
        let mut frequencies = vec![0.0; self.lengths.len()];
        let from_term = (Bound::Included(term), Bound::Unbounded);
        for (word, occurrences) in self.by_word.range::<str, _>(from_term) {
            let factor = if word == term {
                1.0
            } else if term.len() >= MIN_STEM_LENGTH && word.starts_with(term) {
                PREFIX_WEIGHT
            } else {
                break;
            };
            for occurrence in occurrences {
                frequencies[occurrence.tool] += occurrence.weight * factor;
            }
        }
        frequencies
    }
}

/// Lower-case stems, split within camelCase and at anything but letters and digits.
fn words(text: &str) -> Vec<String> {
    let mut spaced = String::with_capacity(text.len());
    let mut previous = ' ';
    for character in text.chars() {
        if character.is_uppercase() && previous.is_lowercase() {
            spaced.push(' ');
        }
        spaced.extend(character.to_lowercase());
        previous = character;
    }
    spaced
        .split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .map(|word| stem(word).to_owned())
        .collect()
}

fn stem(word: &str) -> &str {
    for ending in ENDINGS {
        if let Some(stem) = word.strip_suffix(ending)
            && stem.len() >= MIN_STEM_LENGTH
        {
            return stem;
        }
    }
    word
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_beats_a_description_which_beats_a_prefix() {
        let tools = [
            ("a", "Lists branchless repositories"),
            ("b", "Deletes old branches"),
            ("createBranch", "Makes one"),
            ("c", "Sends mail"),
        ];
        let index = SearchIndex::new(tools.into_iter());
        assert_eq!(index.rank("Branch"), [2, 1, 0]);
        assert_eq!(index.rank(" "), [0, 1, 2, 3]);
        assert!(index.rank("weather").is_empty());
    }
}
