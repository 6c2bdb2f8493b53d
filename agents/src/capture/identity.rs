//! Whose capture this is. Progress and queued batches belong to one account at one installation.

use beakr_sdk::{
    Beakr, Error, ErrorKind, Result, Secret,
    auth::{Credential, LOCAL_IDENTITY, Settings, sha256},
    models::ImportInClient,
};
use serde::{Deserialize, Serialize};

use super::state::State;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub(crate) struct Identity {
    origin: String,
    principal: String,
}

impl Identity {
    /// The identity, and the organization that the whole run must act in if the credential leaves that open.
    pub(crate) async fn find(settings: &Settings, beakr: &Beakr, state: &mut State) -> Result<(Self, Option<String>)> {
        let origin = settings.identity();
        let of = |principal| Self { origin: origin.into(), principal };
        if settings.is_local() {
            return Ok((of(LOCAL_IDENTITY.into()), None));
        }
        let fingerprint = |secret: &Secret| sha256(&format!("{origin}\0{}", secret.expose()))[..24].to_owned();
        let (who, org) = match settings.unscoped().credential().await? {
            Credential::Key { key, .. } => return Ok((of(format!("key:{}", fingerprint(&key))), None)),
            Credential::Dev(identity) => (format!("dev:{}", identity.id), None),
            Credential::SignIn(login) => {
                let token = fingerprint(&login.access_token);
                let user = match login.user["id"].as_str().or(state.user(&token)) {
                    Some(user) => user.to_owned(),
                    None => {
                        let user = beakr.account().whoami().await?.user.id;
                        state.remember_user(&token, &user)?;
                        user
                    }
                };
                (format!("user:{user}"), login.org_id)
            }
            _ => return Err(Error::new(ErrorKind::Auth, "Sessions cannot be captured with this kind of credential.")),
        };
        let org = match org.or_else(|| settings.org_id()) {
            Some(org) => org,
            None => beakr.organizations().current().await?.id,
        };
        Ok((of(format!("{who}:org={org}")), Some(org)))
    }

    /// Stands for nobody, so that a preview works before signing in.
    pub(crate) fn signed_out(settings: &Settings) -> Self {
        Self { origin: settings.identity().into(), principal: String::new() }
    }

    pub(crate) fn fingerprint(&self) -> String {
        sha256(&format!("{}|{}", self.origin, self.principal))[..16].into()
    }

    /// The session's key in the state file.
    pub(crate) fn key(&self, client: &ImportInClient, session_id: &str) -> String {
        format!("{}|{}|{client}:{session_id}", self.origin, self.principal)
    }
}
