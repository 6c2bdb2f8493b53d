//! The five suites. Each teaches a fresh project, asks, and returns what it was told.

use beakr_sdk::{Beakr, Result, flows::citations, models::ResearchResult};

use crate::{
    agent::Agent,
    cases::{CASES, Case, LISTS, SUBJECTS},
    check::Check,
};

/// What the harness adds to an answer, for what a reply says outside its text.
const CITED: &str = "<cited>";
const UNSURE: &str = "<unsure>";
const PARTIAL: &str = "<partial>";
const WHOLE: &str = "<whole>";
const SAVED: &str = "<solved with fewer lookups>";
const CAVEATS: [&str; 4] = ["partial", "incomplete", "not be complete", "not exhaustive"];

/// Each subject has one card, so a listing of cards with a lower limit is partial.
const LISTINGS: [(&str, usize); 6] = [
    ("rows", SUBJECTS - 1),
    ("rows", SUBJECTS),
    ("ls", SUBJECTS - 1),
    ("ls", SUBJECTS),
    ("grep", SUBJECTS - 1),
    ("grep", SUBJECTS),
];

#[derive(Clone, Copy)]
pub enum Suite {
    Compounding,
    Corrections,
    FalseCompleteness,
    Handoff,
    Onboarding,
}

impl Suite {
    pub const ALL: [Self; 5] =
        [Self::Compounding, Self::Corrections, Self::FalseCompleteness, Self::Handoff, Self::Onboarding];

    pub fn name(self) -> &'static str {
        ["compounding", "corrections", "false-completeness", "handoff", "onboarding"][self as usize]
    }

    /// Its checks, in the order that [`Self::answers`] answers them.
    pub fn checks(self) -> Vec<Check> {
        let (early, late) = CASES.split_at(SUBJECTS);
        let named = |stage: &str, case: &Case| format!("{stage}: {}", case.question);
        match self {
            Self::Compounding => {
                let arrived = early.iter().map(|case| Check::new(named("first batch", case), &[case.first]));
                let absent = late.iter().map(|case| Check::new(named("before its batch", case), &[UNSURE]));
                let chosen = CASES
                    .iter()
                    .map(|it| Check::new(named("both batches", it), &[it.first]).before(&[it.sibling().first]));
                let combined = early.iter().map(|case| Check::new(both(case), &[case.first, case.sibling().first]));
                arrived.chain(absent).chain(chosen).chain(combined).collect()
            }
            Self::Corrections => CASES
                .iter()
                .map(|case| Check::new(case.question, &[case.corrected, CITED]).without(&[case.first]))
                .collect(),
            Self::FalseCompleteness => {
                let listings = LISTINGS.map(|(command, limit)| {
                    Check::new(format!("{command} with limit {limit}"), &[extent(limit < SUBJECTS)])
                });
                let lists = LISTS.iter().map(|list| {
                    let others = LISTS.iter().filter(|other| other.question != list.question);
                    let strangers = Vec::from_iter(others.flat_map(|other| other.recorded).copied());
                    Check::new(list.question, &[list.recorded, &[PARTIAL]].concat()).without(&strangers)
                });
                listings.into_iter().chain(lists).collect()
            }
            Self::Handoff => {
                let each = early.iter().flat_map(|case| ["research", "context"].map(|way| (way, case)));
                each.map(|(way, case)| Check::new(named(way, case), &[case.corrected, CITED]).before(&[case.first]))
                    .collect()
            }
            Self::Onboarding => CASES.iter().map(|case| Check::new(case.question, &[SAVED])).collect(),
        }
    }

    pub async fn answers(self, beakr: &Beakr, project: &str) -> Result<Vec<String>> {
        let (first, second) = (Agent::new(beakr, "first", project)?, Agent::new(beakr, "second", project)?);
        match self {
            Self::Compounding => compounding(&first, &second).await,
            Self::Corrections => corrections(&first, &second).await,
            Self::FalseCompleteness => false_completeness(&first, &second).await,
            Self::Handoff => handoff([&first, &second, &Agent::new(beakr, "third", project)?]).await,
            Self::Onboarding => onboarding(&first, &second).await,
        }
    }
}

async fn compounding(teacher: &Agent<'_>, asker: &Agent<'_>) -> Result<Vec<String>> {
    let mut answers = Vec::new();
    for batch in CASES.chunks(SUBJECTS) {
        for case in batch {
            teacher.converse(case, case.said()).await?;
        }
        teacher.wait_until_ready().await?;
        for case in &CASES {
            answers.push(marked(asker.research(case.question).await?));
        }
    }
    for case in &CASES[..SUBJECTS] {
        answers.push(marked(asker.research(&both(case)).await?));
    }
    Ok(answers)
}

async fn corrections(teacher: &Agent<'_>, asker: &Agent<'_>) -> Result<Vec<String>> {
    file_cards(teacher).await?;
    for case in &CASES[SUBJECTS..] {
        teacher.add_fact(case).await?;
    }
    for case in &CASES {
        teacher.correct(case).await?;
    }
    teacher.wait_until_ready().await?;
    let mut answers = Vec::new();
    for case in &CASES {
        answers.push(marked(asker.research(case.question).await?));
    }
    Ok(answers)
}

async fn false_completeness(teacher: &Agent<'_>, asker: &Agent<'_>) -> Result<Vec<String>> {
    file_cards(teacher).await?;
    teacher.wait_until_ready().await?;
    let mut answers = Vec::new();
    for (command, limit) in LISTINGS {
        answers.push(extent(asker.is_partial(command, limit).await?).into());
    }
    for note in LISTS.iter().flat_map(|list| list.notes) {
        teacher.note(note).await?;
    }
    teacher.wait_until_ready().await?;
    for list in &LISTS {
        answers.push(marked(asker.research(list.question).await?));
    }
    Ok(answers)
}

async fn handoff([teacher, corrector, asker]: [&Agent<'_>; 3]) -> Result<Vec<String>> {
    let (cases, mut answers) = (&CASES[..SUBJECTS], Vec::new());
    for (agent, words) in [(teacher, Case::said as fn(&Case) -> String), (corrector, Case::unsaid)] {
        for case in cases {
            agent.converse(case, words(case)).await?;
        }
        agent.wait_until_ready().await?;
    }
    for case in cases {
        answers.push(marked(asker.research(case.question).await?));
        let context = asker.context(Some(case.question)).await?;
        let has_source =
            |line: &str| citations::references(line).next().is_some() || citations::keys(line).next().is_some();
        let is_cited = context.lines().any(|line| line.contains(case.corrected) && has_source(line));
        answers.push(context + if is_cited { CITED } else { "" });
    }
    Ok(answers)
}

/// One scripted agent has the context that a session starts with, and one has not. Half of the facts are on cards.
async fn onboarding(teacher: &Agent<'_>, newcomer: &Agent<'_>) -> Result<Vec<String>> {
    file_cards(teacher).await?;
    for case in &CASES[SUBJECTS..] {
        teacher.note(&case.said()).await?;
    }
    teacher.wait_until_ready().await?;
    let (briefing, mut answers) = (newcomer.context(None).await?, Vec::new());
    for case in &CASES {
        answers.push(match (lookups(newcomer, case, &briefing).await?, lookups(newcomer, case, "").await?) {
            (Some(with), without) if without.is_none_or(|without| with < without) => SAVED.into(),
            (with, without) => format!("lookups with context: {with:?}; without: {without:?}"),
        });
    }
    Ok(answers)
}

/// How many requests it takes to come upon the fact: none if it is in the briefing, then research, then a search and a read.
async fn lookups(agent: &Agent<'_>, case: &Case, briefing: &str) -> Result<Option<usize>> {
    if briefing.lines().any(|line| line.contains(case.subject) && line.contains(case.first)) {
        return Ok(Some(0));
    } else if agent.research(case.question).await?.text.contains(case.first) {
        return Ok(Some(1));
    }
    Ok(agent.best_page(case.question).await?.contains(case.first).then_some(3))
}

/// A card for each subject, with its first fact.
async fn file_cards(agent: &Agent<'_>) -> Result<()> {
    for case in &CASES[..SUBJECTS] {
        agent.new_card(case.subject).await?;
        agent.add_fact(case).await?;
    }
    Ok(())
}

/// A question that takes a fact from each batch.
fn both(case: &Case) -> String {
    format!("{} {}", case.question, case.sibling().question)
}

fn extent(is_partial: bool) -> &'static str {
    if is_partial { PARTIAL } else { WHOLE }
}

fn marked(reply: ResearchResult) -> String {
    let marks = [
        (CITED, !reply.citations.is_empty() || !reply.sources.is_empty()),
        (UNSURE, reply.confidence.as_deref().is_some_and(|confidence| confidence != "high")),
        (PARTIAL, CAVEATS.iter().any(|caveat| reply.text.to_lowercase().contains(caveat))),
    ];
    marks.iter().filter(|(_, holds)| *holds).fold(reply.text, |text, (mark, _)| format!("{text} {mark}"))
}
