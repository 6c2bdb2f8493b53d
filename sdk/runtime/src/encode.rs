//! Turns a [`Call`] into a URL and headers. Values stay data wherever they land.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::header::{self, HeaderMap, HeaderName, HeaderValue};
use serde_json::Value;
use url::Url;

use crate::{Call, Error, ErrorKind, Location, Output, Result, number};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');
/// What a parameter that allows reserved characters still escapes: whatever would end it, or change its meaning.
const ENDING: &AsciiSet = &RESERVED
    .remove(b'/')
    .remove(b':')
    .remove(b'@')
    .remove(b'!')
    .remove(b'$')
    .remove(b'(')
    .remove(b')')
    .remove(b'*')
    .remove(b',')
    .remove(b'=');
const ENDING_IN_QUERY: &AsciiSet = &ENDING.remove(b'?').remove(b'[').remove(b']').remove(b';');

impl Call {
    /// The address that this call goes to under `base`.
    pub fn url(&self, base: &Url) -> Result<Url> {
        let target = match &self.target {
            Some(target) => target.clone(),
            None => self.path()?,
        };
        let prefix = base.as_str().trim_end_matches('/');
        // The parser resolves dot segments, so this comparison catches a path that climbs out.
        let inside = |url: &Url| url.as_str().strip_prefix(prefix).is_some_and(|rest| rest.starts_with('/'));
        let mut url = Url::parse(&format!("{prefix}{target}")).ok().filter(inside).ok_or_else(|| {
            Error::usage(format!("{target:?} is not a path of the API.")).with_fix("give a path that starts with /")
        })?;
        let declared = self.parameters.iter().flat_map(|(field, value)| {
            // A key that is set by itself, as a page's number is, wins over the same one in an object.
            let is_own = move |key: &str| {
                key == field.name
                    || self.parameters.iter().all(|(set, _)| set.name != key || set.location != Location::Query)
            };
            let pairs = query_pairs(field.name, field.location, value).into_iter().filter(move |(key, _)| is_own(key));
            pairs.map(|pair| (pair, self.operation.reserved.contains(&field.name)))
        });
        let undeclared = self.undeclared.iter().flat_map(|(name, value)| query_pairs(name, Location::Query, value));
        let escaped = |text: &str| url::form_urlencoded::byte_serialize(text.as_bytes()).collect::<String>();
        let written = declared.chain(undeclared.map(|pair| (pair, false))).map(|((key, value), is_reserved)| {
            let value =
                if is_reserved { utf8_percent_encode(&value, ENDING_IN_QUERY).collect() } else { escaped(&value) };
            format!("{}={value}", escaped(&key))
        });
        let query: Vec<_> =
            url.query().filter(|it| !it.is_empty()).map(String::from).into_iter().chain(written).collect();
        if !query.is_empty() {
            url.set_query(Some(&query.join("&")));
        }
        Ok(url)
    }

    fn path(&self) -> Result<String> {
        let mut path = self.operation.path.to_owned();
        for field in self.operation.inputs.iter().filter(|field| field.location == Location::Path) {
            let text = self.value_of(field).map(|value| joined(value, ',')).unwrap_or_default();
            let is_reserved = self.operation.reserved.contains(&field.name);
            let (text, escapes) = if is_reserved { (text.trim_start_matches('/'), ENDING) } else { (&*text, RESERVED) };
            let is_dots = |segment| matches!(segment, "." | "..");
            if text.is_empty() || is_dots(text) || is_reserved && text.split('/').any(is_dots) {
                return Err(Error::usage(format!("{} cannot be {text:?}.", field.name)));
            }
            path = path.replace(&format!("{{{}}}", field.name), &utf8_percent_encode(text, escapes).to_string());
        }
        Ok(path)
    }

    /// The headers that the call itself asks for, besides its cookies.
    pub(crate) fn own_headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let accept = self.operation.accept.unwrap_or(match self.operation.output {
            Output::Events => "text/event-stream",
            Output::Text | Output::Bytes | Output::Lines => "*/*",
            Output::Json | Output::Empty => "application/json",
        });
        let parameters = self.parameters.iter().filter(|(field, _)| field.location == Location::Header);
        // The writer of the body sets its type, so that the two agree.
        let has_body = self.operation.body.is_some() || self.body.is_some() || self.bytes.is_some();
        let parameters = parameters.filter(|(field, _)| !(has_body && field.name.eq_ignore_ascii_case("content-type")));
        let parameters = parameters.map(|(field, value)| header_pair(field.name, &joined(value, ',')));
        let added = self.headers.iter().map(|(name, value)| header_pair(name, value));
        for pair in [header_pair("accept", accept)].into_iter().chain(parameters).chain(added) {
            let (name, value) = pair?;
            headers.insert(name, value);
        }
        Ok(headers)
    }

    pub(crate) fn add_cookies(&self, headers: &mut HeaderMap) -> Result<()> {
        let mut cookies = self.parameters.iter().filter(|(field, _)| field.location == Location::Cookie);
        cookies.try_for_each(|(field, value)| add_cookie(headers, field.name, &joined(value, ',')))
    }
}

/// Adds to the one `Cookie` header. Servers do not decode a value, so one that would end the cookie is refused.
pub(crate) fn add_cookie(headers: &mut HeaderMap, name: &str, value: &str) -> Result<()> {
    if value.contains(|c: char| c == ';' || c.is_control()) {
        return Err(Error::usage(format!("The cookie {name:?} cannot hold a semicolon or a control character.")));
    }
    let earlier = headers.get(header::COOKIE).map(|all| format!("{}; ", String::from_utf8_lossy(all.as_bytes())));
    headers.insert(header::COOKIE, secret_header(&format!("{}{name}={value}", earlier.unwrap_or_default()))?);
    Ok(())
}

/// A header value that `Debug` hides.
pub(crate) fn secret_header(value: &str) -> Result<HeaderValue> {
    let mut value = HeaderValue::try_from(value)
        .map_err(|_| Error::new(ErrorKind::Auth, "The credential holds a line break or another control character."))?;
    value.set_sensitive(true);
    Ok(value)
}

/// The keys and values that write `value` in a query or a form.
pub(crate) fn query_pairs(name: &str, style: Location, value: &Value) -> Vec<(String, String)> {
    let each = |name: &str, value| texts(value).map(|text| (name.to_owned(), text)).collect::<Vec<_>>();
    match (style, value) {
        (_, Value::Null) => Vec::new(),
        (Location::Query, Value::Object(map)) => map.iter().flat_map(|(key, value)| each(key, value)).collect(),
        (Location::DeepQuery, Value::Object(map)) => {
            map.iter().flat_map(|(key, value)| query_pairs(&format!("{name}[{key}]"), style, value)).collect()
        }
        (Location::DeepQuery, Value::Array(items)) if !name.ends_with(']') || items.iter().any(Value::is_object) => {
            (0..).zip(items).flat_map(|(index, item)| query_pairs(&format!("{name}[{index}]"), style, item)).collect()
        }
        (Location::Query | Location::DeepQuery, _) => each(name, value),
        (Location::JoinedQuery(by), _) => vec![(name.into(), joined(value, by))],
        _ => Vec::new(),
    }
}

fn header_pair(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    pair.ok_or_else(|| Error::usage(format!("The header {name:?} holds a character that HTTP does not allow.")))
}

/// One text for each item of a list, or for the value itself; none for `null`.
pub(crate) fn texts(value: &Value) -> impl Iterator<Item = String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter(|item| !item.is_null()).map(|item| match number::wide(item).or(item.as_str()) {
        Some(text) => text.into(),
        None => number::to_json(number::without_point(item).as_ref().unwrap_or(item)),
    })
}

/// The items of a list, or the keys and values of an object, in one text.
fn joined(value: &Value, separator: char) -> String {
    let words: Vec<_> = match value {
        Value::Object(map) => {
            map.iter().flat_map(|(key, value)| [key.clone()].into_iter().chain(texts(value))).collect()
        }
        _ => texts(value).collect(),
    };
    words.join(&separator.to_string())
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;
    use crate::{Field, Operation, Shape};

    const fn field(name: &'static str, location: Location) -> Field {
        Field { name, location, required: false, docs: "", shape: Shape::ANY }
    }
    static FIND: Operation = Operation {
        path: "/things/{id}",
        inputs: &[
            field("id", Location::Path),
            field("tag", Location::Query),
            field("ids", Location::JoinedQuery(',')),
            field("filter", Location::DeepQuery),
        ],
        ..Operation::BLANK
    };

    fn url(call: Call) -> Result<String> {
        call.url(&"http://api.test/prefix/".parse().unwrap()).map(Into::into)
    }

    #[test]
    fn values_stay_data_in_a_url() {
        let call = Call::new(&FIND).with("id", "a b/c").with("tag", ["x&y", "z"]).with("ids", [1, 2]);
        assert_eq!(
            url(call.with("filter", json!({"on": true}))).unwrap(),
            "http://api.test/prefix/things/a%20b%2Fc?tag=x%26y&tag=z&ids=1%2C2&filter%5Bon%5D=true"
        );
        assert_eq!(url(Call::new(&FIND).with("id", 7).with("tag", ())).unwrap(), "http://api.test/prefix/things/7");
    }

    #[test]
    fn refuses_paths_that_leave_the_api() {
        for id in ["", ".", ".."] {
            assert!(url(Call::new(&FIND).with("id", id)).is_err(), "{id:?}");
        }
        for target in ["things", "@other.test/", "/../outside", "/%2e%2e/outside"] {
            assert!(url(Call::to(&Operation::BLANK, target)).is_err(), "{target}");
        }
    }
}
