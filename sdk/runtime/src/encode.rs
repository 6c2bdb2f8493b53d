//! Turns a [`Call`] into a URL, headers and a body. Values stay data wherever they land.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::{
    RequestBuilder,
    header::{self, HeaderMap, HeaderName, HeaderValue},
    multipart,
};
use serde_json::Value;
use url::Url;

use crate::{Call, Error, Location, Object, Output, Result};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_').remove(b'~');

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
        let mut pairs = Vec::new();
        for (field, value) in &self.parameters {
            match (field.location, value) {
                (Location::Query, Value::Object(map)) => pairs.extend(form_pairs(map)),
                (Location::Query, _) => pairs.extend(texts(value).map(|text| (field.name.into(), text))),
                (Location::DeepQuery, Value::Object(map)) => {
                    pairs.extend(form_pairs(map).map(|(key, text)| (format!("{}[{key}]", field.name), text)));
                }
                (Location::DeepQuery, _) => pairs.push((field.name.into(), joined(value, ','))),
                (Location::JoinedQuery(by), _) => pairs.push((field.name.into(), joined(value, by))),
                _ => {}
            }
        }
        if !pairs.is_empty() {
            url.query_pairs_mut().extend_pairs(pairs);
        }
        Ok(url)
    }

    fn path(&self) -> Result<String> {
        let mut path = self.operation.path.to_owned();
        for field in self.operation.inputs.iter().filter(|field| field.location == Location::Path) {
            let text = self.value_of(field).map(|value| joined(value, ',')).unwrap_or_default();
            if matches!(&*text, "" | "." | "..") {
                return Err(Error::usage(format!("{} cannot be {text:?}.", field.name)));
            }
            path = path.replace(&format!("{{{}}}", field.name), &utf8_percent_encode(&text, RESERVED).to_string());
        }
        Ok(path)
    }

    /// The headers that the call itself asks for.
    pub(crate) fn own_headers(&self) -> Result<HeaderMap> {
        let mut headers = HeaderMap::new();
        let accept = match self.operation.output {
            Output::Events => "text/event-stream",
            Output::Text | Output::Bytes => "*/*",
            Output::Json | Output::Empty => "application/json",
        };
        headers.insert(header::ACCEPT, HeaderValue::from_static(accept));
        for (field, value) in &self.parameters {
            let (name, value) = match field.location {
                Location::Header => header_pair(field.name, &joined(value, ','))?,
                Location::Cookie => {
                    let text = joined(value, ',');
                    header_pair("cookie", &format!("{}={}", field.name, utf8_percent_encode(&text, RESERVED)))?
                }
                _ => continue,
            };
            headers.append(name, value);
        }
        for (name, value) in &self.headers {
            let (name, value) = header_pair(name, value)?;
            headers.insert(name, value);
        }
        Ok(headers)
    }

    /// The JSON that will be sent: a required body that nobody set is an empty object.
    pub(crate) fn sent_body(&self) -> Option<std::borrow::Cow<'_, Value>> {
        use std::borrow::Cow;
        let required = self.operation.body.is_some_and(|body| body.required);
        self.body.as_ref().map(Cow::Borrowed).or(required.then(|| Cow::Owned(Object::new().into())))
    }

    pub(crate) fn attach_body(&self, request: RequestBuilder) -> RequestBuilder {
        let media_type = self.operation.body.map_or("application/json", |body| body.media_type);
        let fields = || self.body.iter().filter_map(Value::as_object).flat_map(form_pairs);
        if let Some(bytes) = &self.bytes {
            request.header(header::CONTENT_TYPE, media_type).body(bytes.clone())
        } else if media_type.starts_with("multipart/") {
            let form = fields().fold(multipart::Form::new(), |form, (name, text)| form.text(name, text));
            request.multipart(self.parts.iter().fold(form, |form, (name, part)| {
                form.part(*name, multipart::Part::stream(part.bytes.clone()).file_name(part.file_name.clone()))
            }))
        } else if media_type == "application/x-www-form-urlencoded" {
            request.form(&fields().collect::<Vec<_>>())
        } else if let Some(body) = self.sent_body() {
            request.header(header::CONTENT_TYPE, media_type).body(body.to_string())
        } else if matches!(self.operation.method, "POST" | "PUT" | "PATCH") {
            // Some load balancers answer 411 to a write that states no length.
            request.header(header::CONTENT_LENGTH, 0)
        } else {
            request
        }
    }
}

fn header_pair(name: &str, value: &str) -> Result<(HeaderName, HeaderValue)> {
    let pair = HeaderName::try_from(name).ok().zip(HeaderValue::try_from(value).ok());
    pair.ok_or_else(|| Error::usage(format!("The header {name:?} holds a character that HTTP does not allow.")))
}

/// One text for each item of a list, or for the value itself; none for `null`.
fn texts(value: &Value) -> impl Iterator<Item = String> {
    let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
    items.iter().filter(|item| !item.is_null()).map(|item| item.as_str().map_or_else(|| item.to_string(), Into::into))
}

fn joined(value: &Value, separator: char) -> String {
    texts(value).collect::<Vec<_>>().join(&separator.to_string())
}

fn form_pairs(map: &Object) -> impl Iterator<Item = (String, String)> {
    map.iter().flat_map(|(key, value)| texts(value).map(|text| (key.clone(), text)))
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
