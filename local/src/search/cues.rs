//! What the wording of a sentence tells besides its subject. The words here are English; digits count in any language.

/// The kind of answer that a question asks for.
#[derive(Clone, Copy, PartialEq)]
pub enum Asked {
    Amount,
    Time,
}

const ASKS_AMOUNT: &str =
    "how many|how much|how old|how far|how large|how big|what percent|сколько|cuánt|wie viel|combien|多少";
const ASKS_TIME: &str = "how long|how often|how quickly|how soon|how fast|what year|which year|what date|what time|what day|\
    which day|deadline|когда|каком году|cuándo|wann |quand |什么时候|哪一年";
const AMOUNTS: &str = "one two three four five six seven eight nine ten eleven twelve fifteen twenty thirty forty fifty \
    hundred thousand million billion dozen half once twice no none free unlimited";
const TIMES: &str = "yesterday today tomorrow tonight ago last next recently immediately daily weekly monthly quarterly \
    yearly annually minute minutes hour hours day days week weeks weekend month months year years morning evening night \
    monday tuesday wednesday thursday friday saturday sunday january february march april june july august september \
    october november december spring summer autumn winter";
const DISCLAIMERS: &str = "not sure|unsure|not certain|don't know|do not know|no idea|don't have|do not have|can't find|\
    cannot find|couldn't find|could not find|didn't find|did not find|unable to|no information|no record|not aware|\
    can't tell|cannot tell|can't say|cannot say|don't see|do not see|no mention|found nothing|can't determine|cannot determine";

impl Asked {
    /// `question` is in lower case.
    pub fn by(question: &str) -> Option<Self> {
        let has = |cues: &str| cues.split('|').any(|cue| question.contains(cue));
        if has(ASKS_AMOUNT) {
            Some(Self::Amount)
        } else {
            (has(ASKS_TIME) || question.trim_start().starts_with("when ")).then_some(Self::Time)
        }
    }

    /// Whether `sentence` holds an answer of this kind.
    pub fn is_in(self, sentence: &str) -> bool {
        // The number of a list's item is no answer.
        let sentence = sentence
            .split_once(". ")
            .filter(|(number, _)| number.trim().parse::<u8>().is_ok())
            .map_or(sentence, |(_, rest)| rest);
        let cues = if self == Self::Amount { AMOUNTS } else { TIMES };
        let is_cue = |word: &str| word.len() > 1 && cues.split(' ').any(|cue| cue.eq_ignore_ascii_case(word));
        sentence.contains(char::is_numeric) || sentence.split(|c: char| !c.is_ascii_alphabetic()).any(is_cue)
    }
}

/// Whether `word` turns a question into its opposite.
pub fn negates(word: &str) -> bool {
    ["no", "not", "never", "without", "cannot", "except", "unless"].contains(&word)
}

pub fn is_question(sentence: &str) -> bool {
    sentence.trim_end_matches(['*', '_', '"', ')', ' ']).ends_with(['?', '？', '؟'])
}

/// Whether its speaker says that they have no answer.
pub fn is_disclaimer(sentence: &str) -> bool {
    let sentence = sentence.to_lowercase().replace('’', "'");
    DISCLAIMERS.split('|').any(|cue| sentence.contains(cue))
}
