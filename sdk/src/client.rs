//! The client, and how one is made.

use std::{any::Any, fmt, sync::Arc, time::Duration};

use beakr_runtime::{Anonymous, Client, Middleware, Pool};

use crate::{
    Call, DevIdentity, Reply, Result, Secret, TokenProvider, Writes, credential::Credential, service::BeakrService,
};

/// The address of the hosted service.
pub const DEFAULT_BASE_URL: &str = "https://api.thebeakr.com";

/// A client for one Beakr installation. Clones are cheap and share their connections.
#[derive(Clone)]
pub struct Beakr {
    transport: Client,
    pub(crate) settings: Arc<Builder>,
}

/// What stands between a client and its credential. [`sessions`](crate::sessions) has the one that there is.
pub(crate) trait Escort: Any + Send + Sync {
    /// `transport`, which is that of `settings`, with this in its way.
    fn attach(&self, transport: Client, settings: &Builder) -> Client;

    /// What of this holds for another credential.
    fn for_another(&self) -> Arc<dyn Escort>;
}

impl Beakr {
    /// A client of the hosted service with this key. It reads nothing from the environment or disk.
    pub fn new(api_key: impl Into<Secret>) -> Result<Self> {
        Self::builder().api_key(api_key).build()
    }

    /// Settings to make a client from. It reads nothing from the environment or disk.
    pub fn builder() -> Builder {
        Builder::default()
    }

    /// This client's settings, to make another over the same connections.
    pub fn to_builder(&self) -> Builder {
        Builder::clone(&self.settings)
    }

    /// A copy that acts as someone else, such as one user of your product, over the same connections.
    #[must_use]
    pub fn with_token(&self, token: impl Into<Secret>) -> Self {
        self.with_token_provider(token.into())
    }

    /// [`with_token`](Self::with_token), for a token that expires and can be minted again.
    #[must_use]
    pub fn with_token_provider(&self, provider: impl TokenProvider) -> Self {
        self.to_builder().token_provider(provider).over(self.transport.clone())
    }

    /// The address of the API, with no trailing slash.
    pub fn base_url(&self) -> &str {
        self.transport.base_url().as_str().trim_end_matches('/')
    }

    /// The layer under the typed methods, for pages, streams and bodies of any size.
    pub fn transport(&self) -> &Client {
        &self.transport
    }

    /// Sends an untyped call and returns the reply as it came.
    pub async fn execute(&self, call: &Call) -> Result<Reply> {
        self.transport.execute(call).await
    }
}

impl AsRef<Client> for Beakr {
    fn as_ref(&self) -> &Client {
        &self.transport
    }
}

impl fmt::Debug for Beakr {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Beakr").field("base_url", &self.base_url()).finish_non_exhaustive()
    }
}

/// The settings of a [`Beakr`].
#[derive(Clone)]
#[must_use]
pub struct Builder {
    base_url: String,
    pub(crate) service: BeakrService,
    pub(crate) escort: Option<Arc<dyn Escort>>,
    pool: Pool,
    timeout: Option<Duration>,
    deadline: Option<Duration>,
    retries: Option<u32>,
    writes: Writes,
}

impl Default for Builder {
    fn default() -> Self {
        let service = BeakrService { credential: Credential::Missing, headers: Vec::new(), address_source: None };
        Self {
            base_url: DEFAULT_BASE_URL.into(),
            service,
            escort: None,
            pool: Pool::default(),
            timeout: None,
            deadline: None,
            retries: None,
            writes: Writes::Send,
        }
        .header("user-agent", concat!("beakr-sdk-rust/", env!("CARGO_PKG_VERSION")))
        .client_name(concat!("sdk-rust/", env!("CARGO_PKG_VERSION")))
    }
}

impl Builder {
    /// The address of the API. It may have a path prefix.
    pub fn base_url(mut self, url: impl Into<String>) -> Self {
        self.base_url = url.into();
        self
    }

    /// Says where the address came from, for the error shown when a web page answers there.
    pub fn base_url_source(mut self, source: impl Into<String>) -> Self {
        self.service.address_source = Some(source.into());
        self
    }

    /// An API key, or any other bearer token that does not change.
    pub fn api_key(self, key: impl Into<Secret>) -> Self {
        self.token_provider(key.into())
    }

    /// A source of tokens that expire.
    pub fn token_provider(self, provider: impl TokenProvider) -> Self {
        self.credential(Credential::Bearer(Arc::new(provider)))
    }

    /// An identity for a development server, in place of a token.
    pub fn dev_identity(self, identity: DevIdentity) -> Self {
        self.credential(Credential::Dev(identity))
    }

    /// A session is one credential's, so it does not pass to another.
    pub(crate) fn credential(mut self, credential: Credential) -> Self {
        (self.service.credential, self.escort) = (credential, self.escort.map(|escort| escort.for_another()));
        self
    }

    /// The organization to act in. The server ignores it for API keys.
    pub fn org_id(self, id: impl Into<String>) -> Self {
        self.header("x-org-id", id)
    }

    /// The `name/version` that an organization's policy knows this program by.
    pub fn client_name(self, name: impl Into<String>) -> Self {
        self.header("x-beakr-client", name)
    }

    /// The agent that Knowledge writes are credited to.
    pub fn agent(self, label: &str) -> Self {
        self.header("x-beakr-agent", crate::text::label(label))
    }

    /// The run that Knowledge writes belong to, so that they can be undone together.
    pub fn run(self, label: &str) -> Self {
        self.header("x-beakr-run", crate::text::label(label))
    }

    /// The agent session that requests belong to.
    pub fn session(self, label: &str) -> Self {
        self.header("x-beakr-session", crate::text::label(label))
    }

    /// A header for every request to the API; an empty value removes it. Storage never gets it.
    pub fn header(mut self, name: &str, value: impl Into<String>) -> Self {
        self.service.headers.retain(|(set, _)| !set.eq_ignore_ascii_case(name));
        self.service.headers.extend(Some((name.into(), value.into())).filter(|(_, value)| !value.is_empty()));
        self
    }

    /// Your own HTTP client. Start it with [`runtime::http_client`](crate::runtime::http_client), which turns off
    /// the redirects that would take headers to another host.
    pub fn http_client(mut self, client: impl Into<reqwest::Client>) -> Self {
        self.pool = self.pool.with_client(client);
        self
    }

    /// A step that sees each request, and may change it or answer in the server's place.
    pub fn middleware(mut self, middleware: impl Middleware) -> Self {
        self.pool = self.pool.with_middleware(middleware);
        self
    }

    /// Limits each whole request: every attempt, the pauses between them, and reading the reply.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = Some(deadline);
        self
    }

    /// Limits each wait for the server. The default is 60 seconds, and longer for research.
    pub fn timeout(mut self, timeout: Duration) -> Self {
        self.timeout = Some(timeout);
        self
    }

    /// How often a failed request is tried again, where that is safe. The default is twice.
    pub fn retries(mut self, retries: u32) -> Self {
        self.retries = Some(retries);
        self
    }

    /// Whether writes are sent, refused or only previewed.
    pub fn writes(mut self, writes: Writes) -> Self {
        self.writes = writes;
        self
    }

    /// Makes the client. No connection is opened until the first request.
    pub fn build(self) -> Result<Beakr> {
        let mut transport = Client::new(&self.base_url, Anonymous)?.with_pool(self.pool.clone());
        if let Some(timeout) = self.timeout {
            transport = transport.with_timeout(timeout);
        }
        if let Some(deadline) = self.deadline {
            transport = transport.with_deadline(deadline);
        }
        if let Some(retries) = self.retries {
            transport = transport.with_retries(retries);
        }
        Ok(self.over(transport))
    }

    /// The client, with the address, connections and limits of `transport`.
    pub(crate) fn over(self, transport: Client) -> Beakr {
        let transport = transport.with_service(self.service.clone()).with_writes(self.writes);
        let transport = self.escort.iter().fold(transport, |transport, escort| escort.attach(transport, &self));
        Beakr { transport, settings: self.into() }
    }
}

impl fmt::Debug for Builder {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Builder").field("base_url", &self.base_url).finish_non_exhaustive()
    }
}
