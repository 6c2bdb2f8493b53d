//! Writes an Office equation on one line, as a person would type it: `E=mc^2`, `(a+b)/2`.

use crate::{markdown::grouped, xml::Node};

pub fn linear(node: &Node) -> String {
    let part = |name: &str| node.at(name).map(linear).unwrap_or_default();
    let each = |name: &str, between: &str| node.all(name).map(linear).collect::<Vec<_>>().join(between);
    let script = |mark: &str, name: &str| match part(name) {
        term if term.is_empty() => term,
        term => format!("{mark}{}", grouped(&term)),
    };
    let scripts = || script("_", "sub") + &script("^", "sup");
    match node.name() {
        "t" => node.text(),
        "del" | "moveFrom" => String::new(),
        "f" => {
            let bar = if node.value("fPr/type") == Some("noBar") { "¦" } else { "/" };
            format!(" {}{bar}{} ", grouped(part("num").trim()), grouped(part("den").trim()))
        }
        "sSup" | "sSub" | "sSubSup" => part("e") + &scripts() + " ",
        "sPre" => scripts() + " " + &part("e"),
        "rad" => format!("√{}({})", script("^", "deg"), part("e").trim()),
        "d" => {
            let sign = |name: &str, usual| node.value(&format!("dPr/{name}")).unwrap_or(usual);
            [sign("begChr", "("), each("e", sign("sepChr", "|")).trim(), sign("endChr", ")")].concat()
        }
        "nary" => format!("{}{} {}", node.value("naryPr/chr").unwrap_or("∫"), scripts(), part("e")),
        "func" => format!(" {} {}", part("fName"), part("e")),
        "limLow" => part("e") + &script("_", "lim"),
        "limUpp" => part("e") + &script("^", "lim"),
        "acc" => part("e") + node.value("accPr/chr").unwrap_or("\u{302}"),
        "bar" => grouped(&part("e")) + "\u{305}",
        "m" => format!("[{}]", each("mr", "; ")),
        "mr" => each("e", ", "),
        "eqArr" => each("e", "; "),
        "oMathPara" => each("oMath", "\n"),
        "oMath" | "sub" | "sup" => node.children.iter().map(linear).collect::<String>().trim().into(),
        _ => node.children.iter().map(linear).collect(),
    }
}
