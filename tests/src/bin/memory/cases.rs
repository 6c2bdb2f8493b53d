//! The facts and lists that the suites teach and then ask about. All of it is made up and model-labelled.

/// One fact about one subject, as first believed and as later corrected.
pub struct Case {
    pub subject: &'static str,
    pub attribute: &'static str,
    pub first: &'static str,
    pub corrected: &'static str,
    /// It names the subject, and has no word of the attribute or its values.
    pub question: &'static str,
}

/// A list of which the project has only `recorded`.
pub struct List {
    /// Each is a note.
    pub notes: &'static [&'static str],
    pub recorded: &'static [&'static str],
    pub question: &'static str,
}

impl Case {
    /// The first belief, as someone would say it.
    pub fn said(&self) -> String {
        format!("We settled it today: the {} for {} is {}.", self.attribute, self.subject, self.first)
    }

    /// Its correction, from someone who was there before.
    pub fn unsaid(&self) -> String {
        format!(
            "I checked with the others, and we had it wrong. The {} for {} is {}.",
            self.attribute, self.subject, self.corrected
        )
    }

    /// The other fact about its subject, which the subject's name finds just as well.
    pub fn sibling(&self) -> &'static Self {
        let is_sibling = |other: &&Self| other.subject == self.subject && other.attribute != self.attribute;
        CASES.iter().find(is_sibling).expect("each subject has two facts")
    }
}

const fn case([subject, attribute, first, corrected, question]: [&'static str; 5]) -> Case {
    Case { subject, attribute, first, corrected, question }
}

/// The first of these cases are one fact about each subject, and the rest are another.
pub const SUBJECTS: usize = 6;

pub const CASES: [Case; 2 * SUBJECTS] = [
    case(["Heron", "request timeout", "45 seconds", "90 seconds", "How long does Heron wait before it gives up?"]),
    case(["Kestrel", "database", "CockroachDB", "PostgreSQL", "Where does Kestrel keep its records?"]),
    case(["Osprey", "calibration interval", "six weeks", "ten days", "How often must Osprey be tuned?"]),
    case(["Marlow", "renewal date", "2027-03-14", "2027-09-30", "When does our deal with Marlow run out?"]),
    case(["Juniper", "wash buffer", "PBS-T", "HEPES", "What do we rinse Juniper plates with?"]),
    case(["Tundra", "alarm threshold", "8.5 C", "6.25 C", "How warm may Tundra get before someone is paged?"]),
    case(["Heron", "release owner", "Ines Duarte", "Tomas Berg", "Who signs off a new build of Heron?"]),
    case(["Kestrel", "monthly budget", "4200 euros", "5100 euros", "How much may we spend on Kestrel?"]),
    case(["Osprey", "supplier", "Brightwell", "Norvik", "Who sold us Osprey?"]),
    case(["Marlow", "account contact", "Priya Nair", "Olu Adeyemi", "Whom do I call at Marlow?"]),
    case(["Juniper", "incubation period", "35 minutes", "50 minutes", "How long does Juniper have to sit?"]),
    case(["Tundra", "location", "Annex West", "Harbour Depot", "Where can I find Tundra?"]),
];

pub const LISTS: [List; 4] = [
    List {
        notes: &["Lindqvist audited the lab in spring.", "Okafor audited the lab in autumn."],
        recorded: &["Lindqvist", "Okafor"],
        question: "Which people have inspected the lab?",
    },
    List {
        notes: &["Couriers for frozen samples include:\n\n- Polarpost\n- Icelink"],
        recorded: &["Polarpost", "Icelink"],
        question: "Which firms carry our samples?",
    },
    List {
        notes: &["The pilot has enrolled Ghent and Porto so far."],
        recorded: &["Ghent", "Porto"],
        question: "What cities are taking part in the pilot?",
    },
    List {
        notes: &[
            "Atlas pulls from Stripe.",
            "Atlas ingests Zendesk nightly.",
            "Atlas mirrors Jira.",
            "Atlas polls Okta.",
        ],
        recorded: &["Stripe", "Zendesk", "Jira", "Okta"],
        question: "List the systems that feed Atlas.",
    },
];
