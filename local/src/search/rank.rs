//! Orders passages for a question: by BM25 first, and then the best of them by their sentences and their documents.

use std::collections::{HashMap, HashSet};

use beakr_embed::{Reranker, Task};
use beakr_readers::{languages::Languages, terms};
use beakr_sdk::text;

use super::{
    corrections, dense,
    explanation::{Explanations, Step},
    outdated::Outdated,
    question::{Question, Term, idf},
    quote::Quote,
    rerank,
    scores::{Ranked, best, sort},
};
use crate::{
    Result,
    store::{Db, Owner, Passage, Query},
};

/// A term in over a quarter of all passages says little. Past this many, it is not worth ranking them all.
const COMMON: i64 = 5000;
/// Two words of the question side by side count this much again.
const PAIR_WEIGHT: f64 = 0.4;
/// This many of the best passages are read, and as many again from transcripts.
const REREAD: usize = 30;
/// What a passage gains from its best sentence where an answer is wanted. For ranking documents that does harm.
const QUOTE_WEIGHT: f64 = 0.5;
/// A passage gains these shares for holding the whole question in its quote, and in one sentence. BM25 would let a
/// few words that recur outweigh that. The gain falls off by this power, so most of a question is worth little.
const WHOLE_IN_QUOTE: f64 = 0.5;
const WHOLE_IN_SENTENCE: f64 = 1.0;
const WHOLE_POWER: i32 = 6;
const OPENING_CHARS: usize = 1000;
const OPENING_WEIGHT: f64 = 0.5;
/// A document's best passage gains this share of its next two: a subject that recurs is no passing mention.
const SUPPORT_WEIGHT: f64 = 0.25;
/// What was said in passing counts less than what was written down, and a disclaimer next to nothing.
const TRANSCRIPT_WEIGHT: f64 = 0.8;
const HOLLOW_WEIGHT: f64 = 0.1;
/// A file or page with this share of the question stays ahead of any transcript that repeats the question.
const MAY_ANSWER: f64 = 0.3;
/// This many passages with a quoted phrase's stems are checked for its very words.
const PHRASE_CHECKS: usize = 200;

/// The ids of passages, each with its score.
type Scores = HashMap<i64, f64>;

/// Which passages a search covers.
pub struct Scope {
    /// Those whose files it covers.
    projects: Vec<String>,
    partitions: Vec<String>,
    transcripts: Vec<String>,
    /// If given, only those of these files and pages.
    only: Option<Vec<String>>,
    quote_weight: f64,
    /// The reranker is not run.
    is_quick: bool,
    is_explained: bool,
}

impl Scope {
    /// These kinds in these projects.
    pub fn new(owners: &[Owner], projects: &[String]) -> Self {
        let partitions = |owner: &Owner| projects.iter().map(|project| owner.partition(project)).collect::<Vec<_>>();
        let transcripts = owners.iter().filter(|owner| **owner == Owner::Transcript).flat_map(partitions).collect();
        let with_files = if owners.contains(&Owner::File) { projects.to_vec() } else { Vec::new() };
        Self {
            projects: with_files,
            partitions: owners.iter().flat_map(partitions).collect(),
            transcripts,
            only: None,
            quote_weight: 0.0,
            is_quick: false,
            is_explained: false,
        }
    }

    /// With `ids`, it leaves out every other file and page.
    pub fn only(self, ids: Option<Vec<String>>) -> Self {
        let only = match (self.only, ids) {
            (Some(earlier), Some(ids)) => {
                let earlier: HashSet<_> = earlier.into_iter().collect();
                Some(ids.into_iter().filter(|id| earlier.contains(id)).collect())
            }
            (earlier, ids) => earlier.or(ids),
        };
        Self { only, ..self }
    }

    /// Puts first the sentences that answer, rather than the documents that are on the subject.
    pub fn for_an_answer(self) -> Self {
        Self { quote_weight: QUOTE_WEIGHT, ..self }
    }

    /// For a caller that cannot wait for the reranker.
    pub fn quick(self, is_quick: bool) -> Self {
        Self { is_quick, ..self }
    }

    /// Gives each hit its [`Hit::explanation`].
    pub fn explained(self, is_explained: bool) -> Self {
        Self { is_explained, ..self }
    }

    pub fn files(projects: &[String]) -> Self {
        Self::new(&[Owner::File, Owner::Transcript], projects)
    }

    pub fn files_and_pages(projects: &[String]) -> Self {
        Self::new(&[Owner::File, Owner::Transcript, Owner::Page], projects)
    }
}

/// How much of the question a quote holds.
#[derive(Clone, Copy, PartialEq)]
pub enum Strength {
    Strong,
    Moderate,
    Weak,
}

impl Strength {
    pub fn word(self) -> &'static str {
        ["strong", "moderate", "weak"][self as usize]
    }

    /// A search's `match_strength`, and its `note` if the best hit deserves one.
    pub fn of_best(best: Option<&Hit>) -> (Option<&'static str>, Option<&'static str>) {
        let strength = best.map(|hit| hit.strength);
        let note = "Even the best match holds little of the query. Try the words that the source would use.";
        (strength.map(Self::word), (strength == Some(Self::Weak)).then_some(note))
    }
}

pub struct Hit {
    pub passage: Passage,
    pub quote: Quote,
    /// Relative to the best hit.
    pub score: f64,
    pub strength: Strength,
    /// Why its file, or the evidence behind it, does not hold.
    pub outdated: Option<String>,
    pub explanation: Option<Vec<Step>>,
}

impl Hit {
    /// The quote in one line, after any warning that it no longer holds.
    pub fn snippet(&self) -> String {
        let label = self.outdated.as_ref().map(|label| format!("[{label}] ")).unwrap_or_default();
        label + &text::one_line(&self.quote.text)
    }
}

/// The passages in `scope` that match the question, best first.
pub fn search<'a>(
    db: &'a Db,
    question: &'a Question,
    scope: &Scope,
) -> Result<impl Iterator<Item = Result<Hit>> + use<'a>> {
    let mut search = Search {
        db,
        question,
        outdated: Outdated::among(db, &scope.projects)?,
        read: HashMap::new(),
        explanations: Explanations::new(scope.is_explained),
    };
    let ranked =
        if question.terms.is_empty() || scope.partitions.is_empty() { Ranked::new() } else { search.rank(scope)? };
    let best = best(&ranked);
    Ok(ranked.into_iter().map(move |(id, score)| {
        let (passage, quote) = search.take(id)?;
        let strength = match question.coverage(quote.found) {
            _ if quote.is_hollow => Strength::Weak,
            0.7.. => Strength::Strong,
            0.4.. => Strength::Moderate,
            _ => Strength::Weak,
        };
        let outdated = passage.file.as_ref().and_then(|file| search.outdated.label(file));
        Ok(Hit { passage, quote, score: score / best, strength, outdated, explanation: search.explanations.take(id) })
    }))
}

struct Search<'a> {
    db: &'a Db,
    question: &'a Question,
    outdated: Outdated,
    read: HashMap<i64, (Passage, Quote)>,
    explanations: Explanations,
}

impl Search<'_> {
    fn take(&mut self, id: i64) -> Result<(Passage, Quote)> {
        if let Some(read) = self.read.remove(&id) {
            return Ok(read);
        }
        let passage = self.db.passage(id)?;
        let quote = Quote::of(&passage, self.question);
        Ok((passage, quote))
    }

    fn read(&mut self, id: i64) -> Result<&(Passage, Quote)> {
        let read = self.take(id)?;
        Ok(self.read.entry(id).or_insert(read))
    }

    fn rank(&mut self, scope: &Scope) -> Result<Ranked> {
        let within = Query::within(&scope.partitions);
        let only =
            scope.only.as_ref().map(|only| self.db.passages_of(only).map(HashSet::<i64>::from_iter)).transpose()?;
        let narrow = |ranked: &mut Ranked| {
            ranked.retain(|(id, _)| only.as_ref().is_none_or(|only| only.contains(id)));
            sort(ranked);
        };
        let spoken = match scope.transcripts.is_empty() {
            true => HashSet::new(),
            false => HashSet::from_iter(self.db.matching(&Query::within(&scope.transcripts))?),
        };

        let mut ranked = self.by_bm25(&within)?;
        narrow(&mut ranked);
        for is_spoken in [false, true] {
            let best = ranked.iter_mut().filter(|(id, _)| spoken.contains(id) == is_spoken).take(REREAD);
            self.reread(best.collect(), scope.quote_weight)?;
        }
        sort(&mut ranked);
        if let Some(encoder) = self.db.encoder()? {
            ranked = dense::fuse(self.db, ranked, &encoder, self.question, &within, &mut self.explanations)?;
            narrow(&mut ranked);
        }
        if let Some(model) = self.db.model(Task::Rerank)?.filter(|_| !scope.is_quick) {
            self.rerank(&Reranker(model), &mut ranked)?;
            self.note("the reranker's verdict", &ranked);
            sort(&mut ranked);
        }
        if !spoken.is_empty() {
            self.hold_back(&mut ranked, &spoken)?;
            self.note("it was said in a conversation", &ranked);
        }
        corrections::raise(self.db, self.question, &mut ranked)?;
        self.note("it corrects an earlier value", &ranked);
        self.outdated.lower(self.db, &mut ranked)?;
        self.note("one document supersedes another", &ranked);
        self.raise_phrases(&mut ranked)?;
        self.note("it has the quoted phrase", &ranked);
        sort(&mut ranked);
        Ok(ranked)
    }

    fn note(&mut self, step: &str, ranked: &Ranked) {
        self.explanations.note(|| step.into(), ranked.iter().copied());
    }

    fn rerank(&mut self, reranker: &Reranker<'_>, ranked: &mut Ranked) -> Result<()> {
        let (question, best) = (self.question, best(ranked));
        let (mut scores, mut texts, mut counts) = (Vec::new(), Vec::new(), HashMap::new());
        for (id, score) in ranked.iter_mut().take(rerank::PER_DOCUMENT * rerank::JUDGED) {
            let (passage, quote) = self.read(*id)?;
            let count = counts.entry(passage.document().map(|(_, id)| id.to_owned())).or_insert(0);
            *count += 1;
            if *count <= rerank::PER_DOCUMENT && texts.len() < rerank::JUDGED && rerank::is_readable(question, passage)
            {
                texts.push(rerank::in_context(passage, quote));
                scores.push(score);
            }
        }
        if texts.len() > 1 {
            let gains = rerank::gains(reranker, question, &texts)?;
            scores.into_iter().zip(gains).for_each(|(score, gain)| *score += gain * best);
        }
        Ok(())
    }

    fn by_bm25(&mut self, within: &Query) -> Result<Ranked> {
        let Question { terms, pairs, passages, phrases, .. } = self.question;
        // Terms that are nearly everywhere are left out, unless there are no others.
        let rarest = terms.iter().map(|term| term.count).filter(|count| *count > 0).min().unwrap_or_default();
        let tells = |term: &&Term| (1..=COMMON.max(passages / 4).max(rarest)).contains(&term.count);
        // A light word alone makes no match.
        let mut wanted: Vec<_> =
            terms.iter().filter(tells).filter(|term| !term.is_light).flat_map(|term| term.stems.clone()).collect();
        wanted.extend(phrases.iter().flat_map(|phrase| self.spellings(phrase)));
        if wanted.is_empty() {
            return Ok(Ranked::new());
        }
        let found = self.db.matching(&Query::any(&wanted).and(within))?;
        let mut scores: Scores = found.into_iter().map(|id| (id, 0.0)).collect();
        for term in terms.iter().filter(tells) {
            self.add_bm25(&mut scores, &term.stems, |_| term.idf)?;
            self.explanations.note(|| format!("BM25 of \"{}\", IDF {:.2}", term.word, term.idf), copied(&scores));
        }
        for (a, b) in pairs.iter().map(|(a, b)| (&terms[*a], &terms[*b])).filter(|(a, b)| tells(a) && tells(b)) {
            let language = |stem: &'_ str| stem.split_once('·').map(|(code, _)| code.to_owned());
            let both = a.stems.iter().flat_map(|a| b.stems.iter().map(move |b| (a, b)));
            let both: Vec<_> =
                both.filter(|(a, b)| language(a) == language(b)).map(|(a, b)| format!("{a} {b}")).collect();
            let weight = PAIR_WEIGHT * if a.is_light || b.is_light { 0.5 } else { 1.0 };
            self.add_bm25(&mut scores, &both, |count| weight * idf(count, *passages))?;
            self.explanations.note(|| format!("BM25 of \"{} {}\" side by side", a.word, b.word), copied(&scores));
        }
        Ok(Vec::from_iter(scores))
    }

    /// Adds the score of one term or pair, of which the index may have several `spellings`.
    fn add_bm25(&self, scores: &mut Scores, spellings: &[String], idf: impl Fn(i64) -> f64) -> Result<()> {
        let mut best = Scores::new();
        for spelling in spellings {
            let found = self.db.bm25(&Query::any(&[spelling]))?;
            // FTS5's own IDF is divided out. It is nothing for a term in half of all passages, as most are in a few files.
            let odds = (self.question.passages as f64 - found.len() as f64 + 0.5) / (found.len() as f64 + 0.5);
            let theirs = if odds > 1.0 { odds.ln() } else { 1e-6 };
            for (id, score) in found {
                best.entry(id).and_modify(|best| *best = best.max(score / theirs)).or_insert(score / theirs);
            }
        }
        let idf = idf(best.len() as i64);
        best.into_iter().for_each(|(id, score)| _ = scores.entry(id).and_modify(|sum| *sum += score * idf));
        Ok(())
    }

    /// Raises passages by their best sentences, by how their document opens, and by one another.
    fn reread(&mut self, mut best: Vec<&mut (i64, f64)>, quote_weight: f64) -> Result<()> {
        let mut documents = HashMap::<_, Vec<usize>>::new();
        for (at, (id, score)) in best.iter_mut().map(|entry| &mut **entry).enumerate() {
            let question = self.question;
            let (passage, quote) = self.read(*id)?;
            *score += quote_weight * quote.score;
            let whole = |found| question.coverage(found).powi(WHOLE_POWER);
            let gain = WHOLE_IN_QUOTE * whole(quote.found) + WHOLE_IN_SENTENCE * whole(quote.together);
            if let Some((owner, id)) = passage.document() {
                documents.entry((owner, id.to_owned())).or_default().push(at);
            }
            self.explanations.note(|| "its best sentence".into(), [(*id, *score)]);
            *score *= 1.0 + gain;
            self.explanations.note(|| "how much of the question it holds together".into(), [(*id, *score)]);
        }
        for ((owner, id), mut own) in documents {
            own.sort_by(|a, b| best[*b].1.total_cmp(&best[*a].1));
            best[own[0]].1 += SUPPORT_WEIGHT * own.iter().skip(1).take(2).map(|at| best[*at].1).sum::<f64>();
            self.explanations.note(|| "other passages of its document match".into(), [*best[own[0]]]);
            let gain = OPENING_WEIGHT * self.opening_score(owner, &id)?;
            own.iter().for_each(|at| best[*at].1 += gain);
            self.explanations.note(|| "its document opens on the subject".into(), own.iter().map(|at| *best[*at]));
        }
        Ok(())
    }

    /// How a file or page opens says what it is about.
    fn opening_score(&self, owner: Owner, document: &str) -> Result<f64> {
        let (mut found, mut room) = (Vec::new(), OPENING_CHARS);
        for id in self.db.opening_passages(owner, document)? {
            let Passage { text, languages, .. } = self.db.passage(id)?;
            found.extend(self.question.found_by_word(&text::clip(&text, room), Languages(languages)));
            room = room.saturating_sub(text.chars().count());
            if room < OPENING_CHARS / 10 {
                break;
            }
        }
        let Question { terms, pairs, .. } = self.question;
        let alone =
            |(at, term): (usize, &Term)| term.idf * saturate(found.iter().filter(|one| *one & 1 << at != 0).count());
        let paired = |(a, b): &(usize, usize)| {
            let count = found.windows(2).filter(|two| two[0] & 1 << a != 0 && two[1] & 1 << b != 0).count();
            PAIR_WEIGHT * terms[*a].idf.max(terms[*b].idf) * saturate(count)
        };
        Ok(terms.iter().enumerate().map(alone).chain(pairs.iter().map(paired)).sum())
    }

    /// Lowers transcripts, so that asking a question again and again does not make it its own best answer.
    fn hold_back(&mut self, ranked: &mut Ranked, spoken: &HashSet<i64>) -> Result<()> {
        let (question, mut ceiling) = (self.question, f64::MAX);
        for (id, score) in ranked.iter().filter(|(id, _)| !spoken.contains(id)).take(3) {
            if question.coverage(self.read(*id)?.1.found) >= MAY_ANSWER {
                ceiling = *score;
                break;
            }
        }
        let mut top = None;
        for (place, (id, score)) in ranked.iter_mut().filter(|(id, _)| spoken.contains(id)).enumerate() {
            let top = *top.get_or_insert(*score);
            let quote = if place < REREAD { Some(&self.read(*id)?.1) } else { None };
            let below = if quote.is_none_or(|quote| quote.repeats_question) { (ceiling / top).min(1.0) } else { 1.0 };
            *score *= below * if quote.is_none_or(|quote| quote.is_hollow) { HOLLOW_WEIGHT } else { TRANSCRIPT_WEIGHT };
        }
        Ok(())
    }

    /// A phrase as the index would have it, in each language.
    fn spellings(&self, phrase: &str) -> HashSet<String> {
        let spelled = |language| {
            terms::words(phrase).map(|word| terms::stems(word, language).swap_remove(0)).collect::<Vec<_>>().join(" ")
        };
        self.question.languages.iter().map(|(language, _)| spelled(language)).collect()
    }

    /// Puts the passages that hold the quoted phrases word for word before all others.
    fn raise_phrases(&mut self, ranked: &mut Ranked) -> Result<()> {
        let each = self.question.phrases.iter().map(|phrase| Query::any(&Vec::from_iter(self.spellings(phrase))));
        let Some(all) = each.reduce(|all, one| all.and(&one)) else { return Ok(()) };
        let likely = HashSet::<i64>::from_iter(self.db.matching(&all)?);
        sort(ranked);
        let best = best(ranked);
        let checked = ranked.iter_mut().enumerate().filter(|(place, (id, _))| *place < REREAD || likely.contains(id));
        for (_, (id, score)) in checked.take(PHRASE_CHECKS) {
            let Passage { heading, text, .. } = self.db.passage(*id)?;
            if self.question.is_quoted_in(&format!("{heading} {text}")) {
                *score += 1.01 * best;
            }
        }
        Ok(())
    }
}

fn copied(scores: &Scores) -> impl Iterator<Item = (i64, f64)> {
    scores.iter().map(|(id, score)| (*id, *score))
}

/// BM25's curve, on which each repeat of a term adds less than the one before.
fn saturate(count: usize) -> f64 {
    count as f64 * 2.2 / (count as f64 + 1.2)
}
