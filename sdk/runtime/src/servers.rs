//! Where an operation that has a server of its own is sent.

use url::Url;

use crate::{Api, Error, Operation, Result};

/// Addresses of the contract, each with the one that stands in for it. An earlier one wins.
#[derive(Clone, Default)]
pub(crate) struct Servers(Vec<(String, String)>);

impl Servers {
    pub fn prefer(&mut self, from: &str, to: &str) {
        self.0.insert(0, (bare(from).into(), bare(to).into()));
    }

    /// Adds each `FROM=TO` of a list that is parted by commas or spaces.
    pub fn fall_back_on(&mut self, list: &str) {
        let pairs = list.split([',', ' ']).filter_map(|pair| pair.split_once('='));
        self.0.extend(pairs.map(|(from, to)| (bare(from).into(), bare(to).into())));
    }

    /// The address of `operation` for a client at `base`.
    ///
    /// Its own server belongs with the contract's first. Beside any other, neither guess is safe: one calls
    /// production from a sandbox, and the other sends the request to a host that does not serve it.
    pub fn locate(&self, api: &Api, base: &Url, operation: &Operation) -> Result<Url> {
        let Some(own) = operation.server.map(bare) else { return Ok(base.clone()) };
        let mapped = self.0.iter().find_map(|(from, to)| {
            let rest = own.strip_prefix(from).filter(|rest| rest.is_empty() || rest.starts_with('/'))?;
            Some(format!("{to}{rest}"))
        });
        let first = api.servers.first().copied().map(bare);
        let is_base = |server: &str| Url::parse(server).is_ok_and(|url| bare(url.as_str()) == bare(base.as_str()));
        let address = match mapped {
            Some(address) => address,
            None if first == Some(own) || is_base(own) => return Ok(base.clone()),
            None if first.is_some_and(is_base) && !own.starts_with('{') => own.into(),
            None => {
                let message = format!("{} has its own server, {own}, and the API's address is {base}.", operation.id);
                let fix = format!("say where it goes, with --map-server {own}=URL or the client's `with_server`");
                return Err(Error::usage(message).with_code("server_not_mapped").with_fix(fix));
            }
        };
        usable(&address)
    }
}

/// `address`, if requests can be made below it.
pub(crate) fn usable(address: &str) -> Result<Url> {
    let usable = |url: &Url| {
        matches!(url.scheme(), "http" | "https")
            && url.query().or(url.fragment()).or(url.password()).is_none()
            && url.username().is_empty()
    };
    Url::parse(address).ok().filter(usable).ok_or_else(|| {
        Error::usage("The API address is not usable.")
            .with_fix("give it as https://HOST, with an optional port and path and no user name or query")
    })
}

fn bare(address: &str) -> &str {
    address.trim().trim_end_matches('/')
}
