//! The one user and organization, and the end-user tokens that narrow what a caller may do.

use beakr_sdk::{api, models};

use super::{
    request::{ORGANIZATION_ID, USER_ID, USER_NAME},
    without,
};
use crate::{
    Fault, Request, Result,
    routes::identity::{Handlers, ListTokens, Me, MintToken, Organization, RevokeToken},
    stamps::{after, new_id, new_secret, now, sha256},
    store::{Json, Token},
};

impl Handlers for Request<'_> {
    fn me(&self, _: Me) -> Result<models::MeOut> {
        let organization = self.organization(Organization {})?;
        let user = model!(UserOut {
            id: USER_ID,
            identity_id: self.token.map_or("local", |token| &token.subject),
            identity_name: "local",
            display_name: self.token.map_or(USER_NAME, |token| &token.subject),
            primary_email: "local@beakr.invalid",
            admission_status: "active",
            updated_at: &organization.created_at,
        });
        Ok(model!(MeOut { user: user, personal_org: organization, can_create_org: false }))
    }

    fn organization(&self, _: Organization) -> Result<models::OrgOut> {
        let since = self.db.personal_project()?.created_at;
        Ok(model!(OrgOut {
            id: ORGANIZATION_ID,
            name: "Local",
            slug: "local",
            is_personal: true,
            org_type: "personal",
            created_at: &since,
            updated_at: &since,
        }))
    }

    fn mint_token(&self, input: MintToken) -> Result<models::EndUserTokenCreated> {
        self.require_key("mint tokens")?;
        without([("external users", input.external_user_id.is_some())])?;
        let subject = input.subject.filter(|subject| !subject.trim().is_empty());
        let Some((subject, projects)) = subject.zip(input.project_ids.filter(|ids| !ids.is_empty())) else {
            return Err(Fault::invalid("A token needs a subject and at least one of project_ids."));
        };
        let known = |scope: &str| api::OPERATIONS.iter().any(|operation| operation.scope == Some(scope));
        if let Some(scope) = input.scopes.iter().find(|scope| !known(scope) && *scope != "proposals:accept") {
            return Err(Fault::invalid(format!("There is no scope \"{scope}\".")).fix("use scopes such as kb:read"));
        }
        let projects = projects.iter().map(|id| Ok(self.project(id)?.id)).collect::<Result<Vec<_>>>()?;
        let (secret, expires_at) = (new_secret("bk_at_"), after(input.ttl_seconds));
        let (hash, scopes, projects) = (sha256(&secret), Json(input.scopes), Json(projects));
        let token = Token { id: new_id(), hash, subject, scopes, projects, created_at: now(), expires_at };
        self.db.put(&token)?;
        Ok(model!(EndUserTokenCreated {
            token_id: token.id,
            token: secret,
            token_type: "bearer",
            subject: token.subject,
            scopes: token.scopes.0,
            project_ids: token.projects.0,
            expires_at: token.expires_at,
        }))
    }

    fn list_tokens(&self, input: ListTokens) -> Result<models::EndUserTokenOutPage> {
        self.require_key("list tokens")?;
        let tokens = self.db.live_tokens(input.subject, (input.cursor, input.limit))?;
        Ok(paged!(EndUserTokenOutPage, tokens, |token: Token| {
            Ok(model!(EndUserTokenOut {
                token_id: token.id,
                client_name: "local",
                subject: token.subject,
                scopes: token.scopes.0,
                project_ids: token.projects.0,
                created_at: token.created_at,
                expires_at: token.expires_at,
            }))
        }))
    }

    fn revoke_token(&self, input: RevokeToken) -> Result<()> {
        self.require_key("revoke tokens")?;
        self.db.delete::<Token>(&input.token_id)
    }
}
