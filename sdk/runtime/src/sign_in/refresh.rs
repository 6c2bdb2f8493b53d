//! Refreshes a saved sign-in without ever spending a token twice.

use super::{Saved, Store, Tokens, process::interrupted};
use crate::{Error, ErrorKind, Pool, Result};

impl<L: Saved> Store<L> {
    /// `login`, refreshed first if it is about to expire. While the issuer is out of reach it is used as long as it lasts.
    pub async fn fresh(&self, pool: &Pool, origin: &str, login: L) -> Result<L> {
        let Some(tokens) = login.tokens().filter(Tokens::is_due) else { return Ok(login) };
        match self.refresh(pool, origin, &login).await {
            Err(error) if error.is_transient() && !tokens.expires_within(0.0) => Ok(login),
            refreshed => refreshed,
        }
    }

    /// The login that follows `stale`: another process's refresh if there was one, else our own.
    pub async fn refresh(&self, pool: &Pool, origin: &str, stale: &L) -> Result<L> {
        // A task of its own, because a caller that gives up half-way would lose the rotated token.
        let work = self.clone().take_turn(pool.clone(), origin.into(), stale.tokens().unwrap_or_default());
        tokio::spawn(work).await.map_err(interrupted)?
    }

    async fn take_turn(self, pool: Pool, origin: String, stale: Tokens) -> Result<L> {
        let (locked, names) = (self.lock().await?, &self.names);
        let Some((login, _)) = self.get(&origin).await? else {
            return Err(names.refused("not_authenticated", format!("The sign-in to {origin} was removed.")));
        };
        let is_stale = |tokens: &Tokens| tokens.access_token == stale.access_token || tokens.expires_within(0.0);
        let Some(tokens) = login.tokens().filter(is_stale) else { return Ok(login) };
        let uncertain = || {
            let message = "A refresh of the sign-in got no clear answer, so its token is not safe to use again.";
            names.refused("refresh_uncertain", message)
        };
        if tokens.uncertain {
            return Err(uncertain());
        }
        let token = tokens.refresh_token.expose();
        let (Some(endpoint), Some(client), false) = (&tokens.token_endpoint, &tokens.client, token.is_empty()) else {
            return Err(names.refused("login_outdated", "The saved sign-in has expired and cannot be refreshed."));
        };
        let spent = login.clone().with_tokens(Tokens { uncertain: true, ..tokens.clone() });
        let is_noted = L::NOTES_REFRESH && !tokens.reusable;
        if is_noted {
            locked.save(&origin, spent.clone()).await?;
        }
        let form = [("grant_type", "refresh_token"), ("refresh_token", token)];
        match client.post(&pool, names, endpoint, &form).await.and_then(|reply| tokens.after(&reply)) {
            Ok(tokens) => {
                let login = login.with_tokens(tokens);
                locked.save(&origin, login.clone()).await?;
                Ok(login)
            }
            Err(error) if tokens.reusable || token_is_unspent(&error) => {
                if is_noted {
                    locked.save(&origin, login).await?;
                }
                Err(error)
            }
            // The issuer may have rotated the token, and would take a second use of it for theft.
            Err(error) => {
                tracing::debug!("the refresh failed: {error}");
                if !is_noted {
                    locked.save(&origin, spent).await?;
                }
                Err(uncertain())
            }
        }
    }
}

fn token_is_unspent(error: &Error) -> bool {
    error.code() == "connection_failed"
        || matches!(error.kind(), ErrorKind::Auth | ErrorKind::Io)
        || error.status() == Some(429)
}
