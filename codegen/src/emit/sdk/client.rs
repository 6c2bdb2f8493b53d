//! The root of a crate that is only an SDK: its client, with a method for each way to sign in.

use proc_macro2::TokenStream;
use quote::quote;

use crate::{
    emit::{docs, name, option},
    ident::{self, Scope},
    model::{Api, Scheme},
};

/// `lib.rs`, whose client reads the environment variables that start with `prefix` and `_`.
pub fn root(api: &Api, prefix: &str) -> TokenStream {
    let about = format!(" A client for {}.", api.title.replace(|c: char| !c.is_alphanumeric() && c != '.', " ").trim());
    let server = option(api.servers.first());
    let mut scope = Scope::reserving(&api.areas.keys().map(String::as_str).collect::<Vec<_>>());
    let [at, configure] = ["at", "configure"].map(|method| name(&scope.claim(method.into())));
    let credentials: Vec<_> =
        api.schemes.iter().flat_map(|(scheme, kind)| credentials(scheme, kind, &mut scope)).collect();
    let variable = format!("{prefix}_BASE_URL");
    let about_env = docs(&format!(
        "A client for the address in `{variable}`, or else [`BASE_URL`]. Each security scheme takes its credential from\n\
         `{prefix}_` and its name in capitals."
    ));
    let unset = format!("set {variable}");
    quote! {
        #![doc = #about]

        /// One module for each area of the API, with its requests and their descriptors.
        #[allow(unused, nonstandard_style, clippy::all, rustdoc::all)]
        pub mod api {
            include!("api.rs");
        }

        /// The types that requests and replies are made of.
        #[allow(unused, nonstandard_style, clippy::all, rustdoc::all)]
        pub mod models {
            include!("models.rs");
        }

        pub use beakr_runtime as runtime;

        /// The address of the contract's first server, if it gives one in full.
        pub const BASE_URL: Option<&str> = #server;

        /// What the names of this API's environment variables start with.
        pub const ENV_PREFIX: &str = #prefix;

        /// The client. Clones are cheap and share their connections.
        #[derive(Debug, Clone)]
        pub struct Client(runtime::Client);

        impl Client {
            /// A client for the API at `base_url`, with no credential yet.
            pub fn #at(base_url: &str) -> runtime::Result<Self> {
                Self::new(base_url, runtime::Anonymous)
            }

            #about_env
            pub fn from_env() -> runtime::Result<Self> {
                let given = std::env::var(#variable).ok().filter(|address| !address.is_empty());
                let missing = || runtime::Error::usage("The API's address is not known.").with_fix(#unset);
                let client = Self::#at(given.as_deref().or(BASE_URL).ok_or_else(missing)?)?;
                Ok(Self(client.0.with_variables(ENV_PREFIX)))
            }

            /// A client that gets its headers from `service`, such as [`runtime::Bearer`] or your own.
            pub fn new(base_url: &str, service: impl runtime::Service) -> runtime::Result<Self> {
                runtime::Client::new(base_url, service).map(Self::from)
            }

            /// Changes the transport: its retries, time limits or middleware.
            #[must_use]
            pub fn #configure(self, change: impl FnOnce(runtime::Client) -> runtime::Client) -> Self {
                Self(change(self.0))
            }

            #(#credentials)*
        }

        impl From<runtime::Client> for Client {
            fn from(client: runtime::Client) -> Self {
                Self(client.with_api(&api::API))
            }
        }

        impl AsRef<runtime::Client> for Client {
            fn as_ref(&self) -> &runtime::Client {
                &self.0
            }
        }
    }
}

fn credentials(scheme: &str, kind: &Scheme, scope: &mut Scope) -> Vec<TokenStream> {
    let secret = quote!(impl Into<runtime::Secret>);
    let token = (quote!(token: #secret), quote!(token(token)));
    let key = (quote!(key: #secret), quote!(token(key)));
    let user = (quote!(username: impl Into<String>, password: #secret), quote!(password(username, password)));
    let client = (quote!(id: impl Into<String>, secret: #secret), quote!(client(id, secret)));
    let ways = match kind {
        Scheme::Bearer => vec![("", "a bearer token".into(), token)],
        Scheme::Basic => vec![("", "a user's name and password".into(), user)],
        Scheme::Header(name) => vec![("", format!("a key in the header `{name}`"), key)],
        Scheme::Query(name) => vec![("", format!("a key in the query parameter `{name}`"), key)],
        Scheme::Cookie(name) => vec![("", format!("a key in the cookie `{name}`"), key)],
        Scheme::OAuth2 { client_credentials, password, .. } => {
            let mut ways = vec![("", "an access token".into(), token)];
            ways.extend(password.as_ref().map(|_| ("_login", "a token that it gets for this user".into(), user)));
            ways.extend(
                client_credentials.as_ref().map(|_| ("_client", "a token that it gets for this client".into(), client)),
            );
            ways
        }
    };
    // `OAuth2` would otherwise be spelt `o_auth2`.
    let stem = ident::snake(&format!("with {}", scheme.replace("OAuth", "Oauth")));
    let method = |(suffix, what, (parameters, credential)): (&str, String, (TokenStream, TokenStream))| {
        let method = name(&scope.claim(format!("{stem}{suffix}")));
        let about = docs(&format!("Sends {what} to the operations that take the scheme `{scheme}`."));
        quote! {
            #about
            #[must_use]
            pub fn #method(self, #parameters) -> Self {
                Self(self.0.with_credential(#scheme, runtime::Credential::#credential))
            }
        }
    };
    ways.into_iter().map(method).collect()
}
