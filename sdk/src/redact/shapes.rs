//! Finds secrets that need no name: by their shape, or their place in an address, a header, a command or a call.

use std::{ops::Range, sync::LazyLock};

use regex::Regex;

use super::{name, value};

/// Keys and tokens whose issuers give them a shape. `W` is a letter or a digit, `B` also `_` or `-`, and `H` a hex digit.
const ISSUED: &[&str] = &[
    r"bk_(?:live|test|at|rt|st)_<B>+",
    r"sk-<B>{20,}",
    r"(?:[sr]k_(?:live|test|prod)|whsec|gh[pousr]|github_pat|do[opr]_v1|shp(?:at|ss|ca|pa)|lin_(?:api|oauth))_<B>{16,}",
    r"(?:npm|hf|gsk|ntn|r8|sbp|sk|secret|pul|rubygems|bkua|pscale_(?:tkn|pw|oauth)|api_org|pnu|rnd|napi|vcp)[_-]<W>{30,}",
    r"(?:sb_secret|dckr_(?:pat|oat)|sntry[su]|glsa|lsv2_(?:pt|sk)|pcsk|nfp|figd|fo1|hcaik|sgp|phx|tr_(?:dev|prod))_[A-Za-z0-9_+/=-]{20,}",
    r"(?:gl(?:pat|dt|rt|ptt|cbt|oas|soat|ft|agent)-|xox[abeoprs][.-]|xapp-[0-9]-|GOCSPX-|pypi-Ag[EJ]|hv[sbr]\.|ya29\.)[A-Za-z0-9_.-]{15,}<B>",
    r"(?:xai|pplx|nvapi|tvly|fc|csk|xkeysib|xsmtpsib|PMAK|NRAK|NRII|CFPAT|tskey-[a-z]+|sq0(?:atp|csp)|pat-(?:na|eu)[0-9])-(?:dev-)?<B>*[0-9]<B>{12,}",
    r"(?:glc_|ops_eyJ|fm[12][ar]?_|ABSK|ATATT3|ATCTT3|AKCp|cmVmdGtu|LS0tLS1CRUdJTiB(?:SU0Eg|FQyB|PUEVOU1NI|QUklW))[A-Za-z0-9_+/=-]{30,}",
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}(?-u:\b)|LTAI<W>{16,20}(?-u:\b)",
    r"AIza<B>{35,}|1//0<B>{40,}|EAA[A-Z]<W>{56,}|AAAAAAAAAAAAAAAAAAAAA[A-Za-z0-9]{1,12}%[A-Za-z0-9%]{40,}|sl\.(?:u\.)?<B>{100,}",
    r"SG\.<B>{16,}\.<B>{16,}|dp\.(?:pt|st|sa|ct)\.[A-Za-z0-9_.-]{39,}<W>|<W>{14}\.atlasv1\.[A-Za-z0-9_=-]{40,}",
    r"(?:SK|key-|dapi)<H>{32}(?:-[0-9])?(?-u:\b)|<H>{32}-us[0-9]{1,2}(?-u:\b)|pat<W>{14}\.<H>{64}|cio<W>{32}(?-u:\b)",
    r"re_<W>{8}_<W>{24}|[A-Za-z0-9_~.]{3}[0-9]Q~[A-Za-z0-9_~.-]{31,34}|[MNO]<B>{23,25}\.<B>{6}\.<B>{27,}",
    r"(?:[ps]k\.)?eyJ<B>{8,}\.<B>{8,}(?:\.<B>*)?",
    r"AGE-SECRET-KEY-1[A-Z0-9]{20,}",
];

/// Secrets known by their place. The first group that matches is the secret. `<ARG>` is one word of a shell command,
/// `<STR>` a literal in quotes, and `<MORE>` the other arguments of the same command.
const PLACED: &[&str] = &[
    // A private key, to its last line or, if the paste was cut short, as far as it looks like one.
    r"(-----BEGIN [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----(?:(?:[^-]|-[^-])*-----END [A-Z0-9 ]*PRIVATE KEY[A-Z ]*-----|(?:(?:[ \t\r\n>\x22]|\\[nr]?)*(?:[A-Za-z0-9+/=]{16,}|[A-Za-z-]+: [^\r\n]*))*))",
    r"Private-Lines: *[0-9]+[\r\n]+([A-Za-z0-9+/=]+(?:[\r\n]+[A-Za-z0-9+/=]{16,})*)",
    // In addresses. A password may hold an `@` or a `/` that nobody escaped; a port is no password.
    r#"://[^ \t\r\n/:@"']*:((?:(?:/|[0-9]*[^ \t\r\n"'/0-9])[^ \t\r\n"'@]*|[0-9]+)(?:@[^ \t\r\n"'/@]*)*)@"#,
    r"://(<B>{20,})@|[a-z0-9_]:([^ \t\r\n:@]+)@(?:tcp|unix)\(|(?:jdbc:oracle:thin:|sqlplus +)<B>+/([^ \t\r\n@]+)@",
    r"(?:hooks\.slack\.com/(?:services|workflows|triggers)|discord(?:app)?\.com/api/webhooks|webhook\.office\.com/webhookb2|hooks\.zapier\.com/hooks/catch)/([A-Za-z0-9/@_-]{12,})",
    r"[?&;](?i-u:key|sig|code|(?:x-amz-|x-goog-)?signature)=([A-Za-z0-9%+/=_-]{16,})",
    r"(?:(?-u:\b)|bot)([0-9]{8,10}:AA<B>{30,})",
    // A line of `.pgpass`.
    r"(?mR)^[A-Za-z0-9.*_-]+:(?:5432|6432|\*):[A-Za-z0-9*_-]+:[A-Za-z0-9*_-]+:([^ \r\n]+)$",
    // In headers.
    r#"(?i-u:authorization)\\?["']?\]?[ \t]*(?:=>|[:=,])?[ \t]*\\?["'`]?(?i-u:bearer|basic|token|api-?key|bot|key|ssws|negotiate) +([A-Za-z0-9._~+/=:|-]{3,}[A-Za-z0-9=_+/-])"#,
    r"(?i-u:bearer) +([A-Za-z0-9._~+/=-]{19,}[A-Za-z0-9=])",
    r#"(?i-u:cookie)["']?: *["']?([A-Za-z0-9_.-]+=[^\r\n"']+)"#,
    r#"(?i-u:bearer) ["'] *[+.] *<STR>"#,
    // In commands.
    r#"curl<MORE>[ \t](?:-[a-zA-Z]*[uU]|--(?:proxy-)?user[ =]) *["']?[^ \t\r\n:"']*:([^ \t\r\n"']+)"#,
    r#"curl<MORE>[ \t](?:-b|--cookie) +["']?([A-Za-z0-9_.-]+=[^\r\n"' ]+)"#,
    r"(?:mysql(?:dump|admin|sh)?|mariadb(?:-dump)?|7z)(?: <MORE>)? -p<ARG>",
    r"(?:sshpass|(?:docker|podman|az|oc|cf|registry) login|mongo(?:sh|dump|restore|export|import)?|cqlsh)(?: <MORE>)? -p +<ARG>",
    r"(?:(?:redis|valkey)-cli(?: <MORE>)? -a|(?:sqlcmd|bcp|unzip|zip|mosquitto_[ps]ub|ipmitool)(?: <MORE>)? -P|ldap[a-z]+(?: <MORE>)? -w|ssh-keygen(?: <MORE>)? -N) +<ARG>",
    r"(?:-pass(?:in|out|word)? +pass:|smbclient<MORE> -U *[A-Za-z0-9_.\\/-]+%|htpasswd +-[a-zA-Z]*b[a-zA-Z]* +[^ \r\n]+ +[^ \r\n]+ +|rabbitmqctl +(?:add_user|change_password) +[^ \r\n]+ +|ConvertTo-SecureString +(?:-String +)?|(?:vault|wandb|cargo) login +|add-authtoken +|lftp +-u +[^ ,]+,)<ARG>",
    r"(?:echo|printf)(?: +-n)? +<ARG> *\| *(?:sudo +-S|(?:sudo +)?chpasswd|[^\r\n|]{0,120}(?:--password-stdin|--with-token|passwd +--stdin|secret +(?:put|set|create)))",
    r"net user +[^ \r\n/]+ +<ARG> +/|(?mR)^AUTH +(?:default +)?([^ \r\n]*[0-9][^ \r\n]*)$",
    // In SQL and in calls that take a user and then a password.
    r"(?i-u:identified +(?:with +[a-z0-9_]+ +)?by +(?:password +)?)(?:<STR>|([A-Za-z_#$]*[0-9][A-Za-z0-9_#$]*))",
    r#"(?i-u:auth *= *|basic_?auth[a-z]*|digestauth|credentials?|\.login|\.auth|\.authenticate|PasswordAuthentication)[(\[] *["'][^"'\r\n]*["'], *<STR>"#,
    r#"jwt\.(?:sign|verify|encode|decode)\((?:\{[^{}]*\}|[A-Za-z_.]+), *<STR>"#,
    r#"(?:getConnection|new PDO|mysqli(?:_connect)?)\([^,\r\n]+, *["'][^"'\r\n]*["'], *<STR>"#,
];

/// The start of a word, also after a `\n` or `\t` that is written out, as in pasted JSON.
const START: &str = r"(?:(?-u:\b)|\\[nrt]|%3D|%20)";

static RULES: LazyLock<Vec<Regex>> = LazyLock::new(|| {
    let issued = format!("{START}({})", ISSUED.join("|"));
    PLACED.iter().copied().chain([&*issued]).map(compile).collect()
});

static INSERT: LazyLock<[Regex; 2]> = LazyLock::new(|| {
    let statement = r"(?i-u:insert +into) +[^ (]+ *\(([^()]+)\)[ \r\n]*(?i-u:values)((?:[ \r\n,]*\((?:'[^']*'|[^'()]|\([^()]*\))*\))+)";
    [statement, r"'((?:[^']|'')*)'|[(),]"].map(compile)
});

static VALUE_FIRST: LazyLock<Regex> = LazyLock::new(|| {
    compile(r#"[-{] *"?value"?: *["']?([^"'\r\n]+?)["']?(?:,|\r?\n)[ \r\n]*"?(?:name|key)"?: *["']?(<B>+)"#)
});

fn compile(rule: &str) -> Regex {
    let parts = [
        ("<ARG>", r#"(?:<STR>|((?:[^ \t\r\n"'`|;-]|[|;-]<W>{2,}[0-9]|[|;-]<W>[0-9]<W>)[^ \t\r\n"'`]*))"#),
        ("<STR>", r#"(?:"([^"\r\n]+)"|'([^'\r\n]+)')"#),
        ("<MORE>", r"(?:[^\n|]|\\\r?\n)*?"),
        ("<W>", "[A-Za-z0-9]"),
        ("<B>", "[A-Za-z0-9_-]"),
        ("<H>", "[0-9a-f]"),
    ];
    let rule = parts.iter().fold(rule.to_owned(), |rule, (part, meaning)| rule.replace(part, meaning));
    Regex::new(&rule).expect("a valid pattern")
}

pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let matches = RULES.iter().flat_map(|rule| rule.captures_iter(text));
    let mut secrets: Vec<_> =
        matches.filter_map(|groups| Some(groups.iter().skip(1).flatten().next()?.range())).collect();
    secrets.extend(inserted(text));
    secrets.extend(named_afterwards(text));
    secrets.retain(|secret| !value::is_placeholder(&text[secret.clone()]));
    secrets
}

/// The values of pairs that give the name last.
fn named_afterwards(text: &str) -> impl Iterator<Item = Range<usize>> {
    VALUE_FIRST
        .captures_iter(text)
        .filter_map(|pair| value::is_literal_secret(name::kind(&pair[2])?, &pair[1]).then_some(pair.get(1)?.range()))
}

/// The values that an `INSERT` puts into columns with a secret's name.
fn inserted(text: &str) -> Vec<Range<usize>> {
    let ([statement, token], mut secrets) = (&*INSERT, Vec::new());
    for insert in statement.captures_iter(text) {
        let kinds: Vec<_> = insert[1].split(',').map(name::kind).collect();
        let (start, mut depth, mut column) = (insert.get_match().end() - insert[2].len(), 0, 0);
        for found in token.captures_iter(&insert[2]) {
            match (&found[0], found.get(1), kinds.get(column)) {
                ("(", ..) => depth += 1,
                (")", ..) => depth -= 1,
                (",", ..) if depth <= 1 => column = if depth == 1 { column + 1 } else { 0 },
                (_, Some(literal), Some(Some(kind))) if value::is_literal_secret(*kind, literal.as_str()) => {
                    secrets.push(start + literal.start()..start + literal.end());
                }
                _ => {}
            }
        }
    }
    secrets
}
