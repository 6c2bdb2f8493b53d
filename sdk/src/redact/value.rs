//! Whether the value that a secret's name is given is a secret, or only code, prose or a placeholder.

pub(super) const MARK: &str = "[redacted]";

/// How much a name says about its value.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Kind {
    /// A person may have chosen it, so it may be any word.
    Password,
    /// A token or an API key.
    Secret,
    /// It may be anything, so only a value that looks random counts.
    Key,
}

/// Words that follow `password:` in code and prose, and are nobody's password.
const ORDINARY: &str = "string str int bool boolean bytes number text secret token password passwd pass key none null \
    nil undefined true false yes no on off required optional await self this that your with from when the and for not \
    new any option value varchar include omit same-origin bearer basic empty unset hidden redacted enabled disabled \
    read write invalid missing incorrect wrong expired must should see use enter type function async lambda \
    return expected user username credentials impl dyn api_key";

/// Words that make a sentence of what follows a secret's name.
const GRAMMAR: &str = "a an the and or but not no if else is was are be to for of in on at by as with from when that \
    which after before still too very again always never set reset";

pub(super) fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|known| known.eq_ignore_ascii_case(word))
}

/// Whether `value` only says where a secret goes: `$TOKEN`, `${token}`, `%KEY%`, `<key>`, `***`, `your-key-here`.
pub(super) fn is_placeholder(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_variable = |name: &str| {
        name.starts_with(['{', '('])
            || name.starts_with("env:")
            || is_constant(name)
            || is_about_one(name) && !has_digit(name)
    };
    let is_wrapped = |(open, close): (char, char)| value.starts_with(open) && value.ends_with(close);
    if looks_random(without_signs(value)) && !value.ends_with(['%', '.']) && !is_constant(without_signs(value)) {
        return false;
    }
    value.starts_with(&MARK[..MARK.len() - 1])
        || value == "%s"
        || value.strip_prefix('{').is_some_and(|name| is_identifier(name) && !has_digit(name))
        || value.strip_prefix('$').is_some_and(is_variable)
        || ["{{", "#{", "%(", "<%", "%s:"].iter().any(|open| value.starts_with(open))
        || [('<', '>'), ('{', '}'), ('%', '%')].into_iter().any(is_wrapped)
        || value.chars().all(|c| "*.xX•… ".contains(c))
        || (value.len() < 16 && (value.ends_with("...") || value.ends_with('…')))
        || (["your-", "your_"].iter().any(|start| lower.starts_with(start)) && !has_digit(value))
}

/// Whether a value in quotes, or one that a variable of the environment is set to, is a secret.
pub(super) fn is_literal_secret(kind: Kind, value: &str) -> bool {
    let is_harmless = || is_among(ORDINARY, value) || is_path(value) || (is_constant(value) && value.contains('_'));
    match kind {
        _ if is_placeholder(value) => false,
        Kind::Password => !is_harmless() && value.contains(char::is_alphanumeric) && !speaks_of_one(value),
        Kind::Secret => value.len() >= 4 && !is_harmless() && !is_address(value) && !speaks_of_one(value),
        Kind::Key => looks_random(value),
    }
}

/// Whether a value with no quotes is one. It may as well be a type, a call, a variable or a common word.
pub(super) fn is_bare_secret(kind: Kind, value: &str) -> bool {
    let rest = value.trim_start_matches(|c: char| c.is_ascii_alphanumeric() || "_.:$@-".contains(c));
    let is_call = rest.len() < value.len() && rest.trim_start_matches(['!', '?']).starts_with(['(', '[', '<', '>']);
    let is_member = value.contains("::") || (value.contains('.') && value.split('.').all(is_identifier));
    // Code opens with these, and so may a password that was drawn from the whole keyboard.
    if value.starts_with(['=', ':', '{', '[', '(', '&', '<', '|']) {
        let rest = without_signs(value);
        let is_mixed = has_digit(rest) && rest.contains(char::is_alphabetic) && rest.len() >= 7;
        let is_code = rest.contains(['.', ':', '(', '[', '<', '>', '/']) || is_about_one(rest) || is_constant(rest);
        return looks_random(rest) || is_mixed && !is_code && is_literal_secret(kind, rest);
    }
    if value.len() < 4 || is_call || is_member {
        return looks_random(value) && !is_call;
    }
    is_literal_secret(kind, value)
        && match kind {
            Kind::Password => !is_identifier(value) || has_digit(value) || !reads_as_variable(value),
            _ if value.chars().all(|c| c.is_ascii_digit() || ",._".contains(c)) => value.len() >= 8,
            _ => has_digit(value) && value.len() >= 6 || looks_random(value) || is_long_phrase(value),
        }
}

/// Whether a word that merely follows a secret's name, as in a sentence, can be nothing else.
pub(super) fn stands_out(kind: Kind, value: &str) -> bool {
    let is_mixed = has_digit(value) && value.contains(char::is_alphabetic) && value.len() >= 6;
    is_bare_secret(kind, value) && (looks_random(value) || is_mixed && kind == Kind::Password && !value.contains('='))
}

/// Whether a plain word that ends its line or sentence is one, as in `secret: swordfish`, and does not describe one.
pub(super) fn is_plain_secret(value: &str) -> bool {
    let describes = ["ed", "ing", "ly", "ble", "al", "ive", "nt", "ure", "ct", "ous", "ary", "ory", "tion"];
    let is_name = ["key", "token", "secret", "pass"].iter().any(|part| value.contains(part));
    value.len() >= 7
        && value.chars().all(|c| c.is_ascii_lowercase())
        && !(is_name || is_among(ORDINARY, value) || describes.iter().any(|end| value.ends_with(end)))
}

/// How many of these words, which have no quotes, are one secret. `is_expected` if the name or place says that all are.
pub(super) fn phrase_length(words: &[&str], is_expected: bool) -> usize {
    let [first, rest @ ..] = words else { return 0 };
    let is_grammar = |word: &&str| is_among(GRAMMAR, word);
    let is_ordinary = is_among(ORDINARY, first) || is_grammar(first) || first.ends_with("ed") || first.ends_with("ly");
    if !is_expected {
        let run = words.iter().take_while(|word| !is_grammar(word) && word.chars().all(char::is_alphabetic)).count();
        return if run > 2 && !is_ordinary && !reads_as_variable(first) { run } else { 0 };
    }
    // "The passphrase is stored in the vault", `passphrase: the passphrase of the key`, `password: impl Secret`.
    let is_prose = match is_among("the this a my use", first) {
        true => rest.len() < 2 || rest.iter().any(|word| is_among("password passphrase", word)),
        false => is_ordinary && (rest.len() < 2 || words.iter().any(is_grammar)) || reads_as_variable(first),
    };
    if is_prose || rest.is_empty() { 0 } else { words.len() }
}

/// Whether a machine seems to have made it: it is long, and goes often between letters, capitals and digits.
pub(super) fn looks_random(value: &str) -> bool {
    let class = |c: &u8| (c.is_ascii_digit(), c.is_ascii_uppercase());
    let runs = value.as_bytes().split(|c| !c.is_ascii_alphanumeric());
    // The step down from a capital is how words are written too, so it does not count.
    let steps = runs.flat_map(|run| run.windows(2)).filter(|pair| class(&pair[0]) != class(&pair[1]));
    let changes = steps.filter(|pair| !(pair[0].is_ascii_uppercase() && pair[1].is_ascii_lowercase())).count();
    value.len() >= 12
        && value.chars().all(|c| c.is_ascii_alphanumeric() || "+/=_-.~:|%!@#$^*".contains(c))
        && !is_address(value)
        && changes * if has_digit(value) { 7 } else { 5 } >= value.len().max(if has_digit(value) { 21 } else { 25 })
}

fn without_signs(value: &str) -> &str {
    value.trim_start_matches(|c: char| c.is_ascii_punctuation())
}

fn is_about_one(word: &str) -> bool {
    let lower = word.to_ascii_lowercase();
    ["pass", "pw", "token", "key", "secret"].iter().any(|part| lower.contains(part))
}

fn has_digit(value: &str) -> bool {
    value.contains(|c: char| c.is_ascii_digit())
}

fn is_identifier(value: &str) -> bool {
    let name = value.trim_start_matches(['$', '@', '*']).trim_end_matches(['?', '!']);
    name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_')
}

fn is_constant(value: &str) -> bool {
    value.starts_with(|c: char| c.is_ascii_uppercase())
        && value.chars().all(|c| c.is_ascii_uppercase() || c == '_' || (c.is_ascii_digit() && value.contains('_')))
}

/// `db_password`, `newPassword` or `SecretStr`, where a password is expected.
fn reads_as_variable(value: &str) -> bool {
    let lower = value.to_ascii_lowercase();
    let is_joined = value.contains('_') || value.chars().skip(1).any(char::is_uppercase);
    is_joined && ["pass", "pw", "secret", "str", "field", "input"].iter().any(|part| lower.contains(part))
}

/// `correct-horse-battery-staple`, or letters that spell nothing.
fn is_long_phrase(value: &str) -> bool {
    let is_one_case = !value.contains(char::is_uppercase) || !value.contains(char::is_lowercase);
    value.len() >= 16 && is_one_case && value.chars().all(|c| c.is_ascii_alphabetic() || c == '-')
}

/// "Enter your password" and "Bearer " are labels, messages and parts of a header.
fn speaks_of_one(value: &str) -> bool {
    let mut words = value.split(|c: char| !c.is_alphanumeric());
    let is_label = value.starts_with(char::is_uppercase)
        || value.ends_with([' ', ':', '.', '!', '?'])
        || words.clone().any(|word| is_among(GRAMMAR, word))
        || words.clone().next().is_some_and(|first| is_among(ORDINARY, first));
    value.contains(' ')
        && is_label
        && words.any(|word| is_among("password passphrase token key secret bearer credentials", word))
}

fn is_path(value: &str) -> bool {
    let rest = ["/", "./", "../", "~/"].iter().find_map(|start| value.strip_prefix(start));
    let is_word = |rest: &str| has_digit(rest) && !rest.contains(['/', '.']);
    rest.is_some_and(|rest| !is_word(rest) && !rest.contains(['+', '=', '!']) && !looks_random(value))
}

fn is_address(value: &str) -> bool {
    value.contains("://")
}
