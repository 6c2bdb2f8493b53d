//! Settles the address, the organization and the usual project from flags, environment and config.

use std::{collections::BTreeMap, path::Path, sync::Arc};

use serde_json::json;
use url::Url;

use super::{Account, Binding, Config, Credential, Home, LOCAL_IDENTITY, Source, Store, variable};
use crate::{Beakr, DEFAULT_BASE_URL, DevIdentity, Error, Result, Secret, files, runtime::Pool};

/// The address of the hosted web app.
pub const DEFAULT_APP_URL: &str = "https://app.thebeakr.com";

const SESSION_VARIABLES: [&str; 4] =
    ["BEAKR_SESSION", "CLAUDE_CODE_SESSION_ID", "CODEX_THREAD_ID", "CURSOR_CONVERSATION_ID"];

/// Choices that outrank the environment, as command-line flags do.
#[derive(Debug, Clone, Default)]
#[non_exhaustive]
pub struct Overrides {
    /// The address of the API.
    pub api_url: Option<String>,
    /// Whether to use the local engine.
    pub local: bool,
    /// The API key.
    pub api_key: Option<Secret>,
    /// The state folder.
    pub home: Option<Home>,
    /// The name of the [account](Account). If it has a saved address, the address, key and organization in the
    /// environment are set aside.
    pub account: Option<String>,
    /// Whether the account may be one that does not exist yet, as when signing in.
    pub new_account: bool,
}

impl Overrides {
    /// The `--api-url` and `--local` flags.
    pub fn new(api_url: Option<String>, local: bool) -> Self {
        Self { api_url, local, ..Self::default() }
    }
}

/// Which installation to talk to, and as whom. Clones share the credential once it is found.
#[derive(Debug, Clone)]
pub struct Settings {
    home: Home,
    account: Account,
    /// The account is not simply the default one that nobody chose.
    account_chosen: bool,
    /// The account was asked for by name, so the environment does not say where to go or as whom.
    account_leads: bool,
    config: Config,
    address: Url,
    address_source: String,
    identity: String,
    store: Store,
    /// A credential that needs no looking for.
    pub(super) given: Option<Credential>,
    /// `BEAKR_SCOPE_SESSION` is set: the owner limited this shell to some projects.
    pub(super) scoped: bool,
    pub(super) found: Arc<tokio::sync::Mutex<Option<Credential>>>,
    /// Connections to the issuer.
    pub(super) pool: Pool,
}

impl Settings {
    /// Reads the environment and `config.json`. It touches neither the keychain nor the network.
    pub fn load(overrides: Overrides) -> Result<Self> {
        let home = overrides.home.map_or_else(Home::from_env, Ok)?;
        let named = overrides.account.as_deref();
        let account = named.map_or_else(|| Account::from_env(&home), |name| Account::named(&home, name))?;
        if !overrides.new_account {
            account.require(&home)?;
        }
        let config = Config::load(account.folder())?;
        let account_chosen = named.is_some() || variable("BEAKR_ACCOUNT").is_some() || !account.is_default();
        let account_leads = named.is_some() && (config.get("api_url").is_some() || config.is_on(Config::LOCAL));
        let variable = |name: &str| variable(name).filter(|_| !account_leads);
        let flag = overrides.api_url.map(|url| (url, "--api-url".to_owned()));
        let env = ["BEAKR_BASE_URL", "BEAKR_API_URL"].into_iter().find_map(|name| Some((variable(name)?, name.into())));
        let local = match (overrides.local, &flag) {
            (true, Some(_)) => return Err(Error::usage("--local and --api-url disagree.").with_fix("give only one")),
            (false, None) => super::switch("BEAKR_LOCAL")
                .filter(|_| !account_leads)
                .unwrap_or(env.is_none() && config.is_on(Config::LOCAL)),
            (local, _) => local,
        };
        let saved = || {
            Some((
                config.get("api_url")?.into(),
                format!("api_url in {}", account.folder().join("config.json").display()),
            ))
        };
        let (address, address_source) =
            flag.or(env).or_else(saved).unwrap_or_else(|| (DEFAULT_BASE_URL.into(), "the default".into()));
        let address = super::parse_address(&address).ok_or_else(|| {
            Error::usage(format!("The API address from {address_source} is not usable."))
                .with_fix("give it as https://HOST, with an optional port and path")
        })?;
        let identity = if local { LOCAL_IDENTITY.into() } else { address.origin().ascii_serialization() };
        let explicit = overrides.api_key.map(|key| (key, Source::Explicit));
        let given = explicit
            .or_else(|| Some((variable("BEAKR_API_KEY")?.into(), Source::Env)))
            .map(|(key, source)| Credential::Key { key, source, org_id: None })
            .or_else(|| dev_identity(&config, &address, variable).map(Credential::Dev));
        let store = Store::new(account.folder().clone());
        Ok(Self {
            home,
            account,
            account_chosen,
            account_leads,
            config,
            address,
            address_source,
            identity,
            store,
            given,
            scoped: super::variable(super::EXPORTED_SESSION).is_some(),
            found: Arc::default(),
            pool: Pool::default(),
        })
    }

    /// The state folder.
    pub fn home(&self) -> &Home {
        &self.home
    }

    /// The account, whose folder holds `config.json` and the logins.
    pub fn account(&self) -> &Account {
        &self.account
    }

    /// The account, if a flag, the environment or `beakr auth switch` chose it.
    pub fn chosen_account(&self) -> Option<&Account> {
        self.account_chosen.then_some(&self.account)
    }

    /// The account's `config.json` as it was when these settings were loaded.
    pub fn config(&self) -> &Config {
        &self.config
    }

    /// The saved logins.
    pub fn store(&self) -> &Store {
        &self.store
    }

    /// The address of the API, with no trailing slash. The local engine does not use it.
    pub fn base_url(&self) -> &str {
        self.address.as_str().trim_end_matches('/')
    }

    /// Where the address came from, in words.
    pub fn base_url_source(&self) -> &str {
        &self.address_source
    }

    /// Whether the local engine is chosen: by the flag, `BEAKR_LOCAL` or the saved key.
    /// An address given at the same or a higher level than the saved key turns it off.
    pub fn is_local(&self) -> bool {
        self.identity == LOCAL_IDENTITY
    }

    /// The installation's lasting name: its origin, or `local`.
    pub fn identity(&self) -> &str {
        &self.identity
    }

    /// The address of the web app, with no trailing slash.
    pub fn app_url(&self) -> String {
        // Development servers run the API on 8000+N and the app on 3000+N.
        let beside = || {
            let port =
                self.address.port().filter(|port| Pool::is_loopback(&self.address) && (8000..9000).contains(port))?;
            Some(format!("{}://{}:{}", self.address.scheme(), self.address.host_str()?, port - 5000))
        };
        let chosen = self.setting("BEAKR_APP_URL", "app_url").or_else(beside);
        chosen.as_deref().unwrap_or(DEFAULT_APP_URL).trim_end_matches('/').into()
    }

    /// The organization chosen by `BEAKR_ORG_ID` or `beakr auth set-org`.
    pub fn org_id(&self) -> Option<String> {
        self.setting("BEAKR_ORG_ID", "org_id").filter(|_| !self.is_local())
    }

    /// The id of the agent's conversation that this process was started in.
    pub fn conversation(&self) -> Option<String> {
        let named = SESSION_VARIABLES.iter().find_map(|name| variable(name));
        named.map(|id| crate::text::label(&id)).filter(|id| !id.is_empty())
    }

    /// These settings, giving the person's credential even in a limited shell. It is not for requests of one's own.
    #[doc(hidden)]
    pub fn unscoped(&self) -> Self {
        Self { scoped: false, ..self.clone() }
    }

    /// The project to use when none is named: the [pinned](Self::pinned_project) one, else the saved default.
    /// It is a reference for `flows::projects::resolve`.
    pub async fn usual_project(&self, beakr: &Beakr) -> Option<String> {
        self.pinned_project(beakr).await.or_else(|| self.default_project().map(Into::into))
    }

    /// `BEAKR_PROJECT_ID`, else the project of the working directory's [binding](Self::binding).
    pub async fn pinned_project(&self, beakr: &Beakr) -> Option<String> {
        match variable("BEAKR_PROJECT_ID") {
            None => Some(self.binding(beakr, Path::new(".")).await?.project_id),
            named => named,
        }
    }

    /// The project saved by `beakr auth set-scope`.
    pub fn default_project(&self) -> Option<&str> {
        self.config.get(self.default_project_key())
    }

    /// The config key of the saved project. The local engine has projects of its own, and so its own key.
    pub fn default_project_key(&self) -> &'static str {
        if self.is_local() { "local_project_id" } else { "project_id" }
    }

    /// The nearest binding, if it is for this installation and not for another organization.
    pub async fn binding(&self, beakr: &Beakr, directory: &Path) -> Option<Binding> {
        let binding = self.binding_offline(directory)?;
        let Some(bound) = &binding.org_id else { return Some(binding) };
        self.credential_org(beakr).await.is_none_or(|own| own == *bound).then_some(binding)
    }

    /// [`binding`](Self::binding) without the check of the organization, which may cost a request.
    pub fn binding_offline(&self, directory: &Path) -> Option<Binding> {
        Binding::find(directory).filter(|binding| binding.is_for(&self.identity))
    }

    /// The id of the organization that the credential acts in, if it can be told. A key's is asked for once.
    pub async fn credential_org(&self, beakr: &Beakr) -> Option<String> {
        let chosen = || self.org_id().filter(|org| crate::text::is_id(org));
        let key = match self.unscoped().credential().await.ok()? {
            Credential::Key { org_id: None, key, .. } => key,
            Credential::Key { org_id, .. } => return org_id,
            Credential::SignIn(login) => return login.org_id.or_else(chosen),
            Credential::Dev(_) => return chosen(),
        };
        let path = self.home.join("credential_orgs.json");
        let mut known: BTreeMap<String, String> = files::read_json(&path).ok().flatten().unwrap_or_default();
        let name = &super::sha256(&format!("{}\n{}", self.base_url(), key.expose()))[..32];
        if !known.contains_key(name) {
            known.insert(name.into(), beakr.organizations().current().await.ok()?.id);
            // A cache that cannot be written only costs the request again.
            _ = files::write_private(&path, json!(known).to_string());
        }
        known.remove(name)
    }

    fn setting(&self, name: &str, key: &str) -> Option<String> {
        variable(name).filter(|_| !self.account_leads).or_else(|| self.config.get(key).map(Into::into))
    }
}

/// The identity in the environment, else the saved one if it was saved for this API.
fn dev_identity(config: &Config, address: &Url, variable: impl Fn(&str) -> Option<String>) -> Option<DevIdentity> {
    let applies = match config.get("dev_origin") {
        Some(saved) => super::origin(saved) == Some(address.origin().ascii_serialization()),
        None => Pool::is_loopback(address),
    };
    let field = |name, key| variable(name).or_else(|| config.get(key).filter(|_| applies).map(Into::into));
    Some(DevIdentity {
        id: field("BEAKR_DEV_IDENTITY", "dev_identity_id")?,
        email: field("BEAKR_DEV_EMAIL", "dev_email")?,
        name: field("BEAKR_DEV_IDENTITY_NAME", "dev_identity_name"),
        display_name: field("BEAKR_DEV_DISPLAY_NAME", "dev_display_name"),
    })
}

pub(super) fn engine_not_started() -> Error {
    Error::usage("The local engine is chosen, and it has no address or credential outside the beakr command.")
        .with_code("local_engine")
        .with_fix("run `beakr local serve` and use the address and key that it prints, or set BEAKR_LOCAL=0")
}
