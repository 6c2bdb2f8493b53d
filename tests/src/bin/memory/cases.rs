//! The facts that the suites teach and then ask about. All of it is made up and model-labelled.

/// One fact about one subject, as first believed and as later corrected.
pub struct Case {
    pub subject: &'static str,
    pub attribute: &'static str,
    pub first: &'static str,
    pub corrected: &'static str,
    /// Worded apart from the attribute, as a later question would be.
    pub question: &'static str,
}

impl Case {
    /// The first belief, as someone would say it.
    pub fn said(&self) -> String {
        format!("We settled it today: the {} for {} is {}.", self.attribute, self.subject, self.first)
    }
}

const fn case([subject, attribute, first, corrected, question]: [&'static str; 5]) -> Case {
    Case { subject, attribute, first, corrected, question }
}

pub const CASES: [Case; 8] = [
    case(["Heron gateway", "request timeout", "45 seconds", "90 seconds", "When do Heron requests time out?"]),
    case(["Heron billing", "database", "CockroachDB", "PostgreSQL", "Where does billing keep its data?"]),
    case(["Plate reader", "calibration interval", "six weeks", "ten days", "How often is the reader calibrated?"]),
    case(["Cold room", "alarm threshold", "8.5 C", "6.25 C", "At what temperature does the cold room alarm ring?"]),
    case(["Marlow contract", "renewal date", "2027-03-14", "2027-09-30", "When does Marlow renew?"]),
    case(["Mobile app", "release owner", "Ines Duarte", "Tomas Berg", "Who owns releases of the mobile app?"]),
    case(["Nightly export", "storage bucket", "exports-eu-2", "archive-eu-7", "Where are nightly exports stored?"]),
    case(["Binding assay", "wash buffer", "PBS-T", "HEPES", "What do we wash the binding assay with?"]),
];
