//! The client that settings describe.

use super::{Credential, Settings, variable};
use crate::{
    Beakr, Builder,
    sessions::{Holder, Keeper},
};

impl Settings {
    /// A client's settings, with the address, the organization, the labels and a credential found on first use.
    ///
    /// It keeps to an exported [session](crate::sessions). When [local](Self::is_local), give it the engine's address and key.
    pub fn builder(&self) -> Builder {
        let label = |name| variable(name).unwrap_or_default();
        let builder = Beakr::builder()
            .base_url(self.base_url())
            .base_url_source(self.base_url_source())
            .org_id(self.org_id().unwrap_or_default())
            .agent(&label("BEAKR_AGENT"))
            .run(&label("BEAKR_RUN"))
            .session(&self.conversation().unwrap_or_default());
        let builder = match &self.given {
            Some(Credential::Dev(identity)) if !self.is_local() => builder.dev_identity(identity.clone()),
            _ => builder.token_provider(self.unscoped()),
        };
        builder.sessions(Keeper::new(self, Holder::Program))
    }
}
