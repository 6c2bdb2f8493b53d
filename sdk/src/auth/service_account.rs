//! The key file of a service account.

use serde::Deserialize;

use super::{Credential, Home, Source};
use crate::{Error, ErrorKind, Result, Secret, files};

const TYPE: &str = "beakr_service_account";

#[derive(Deserialize)]
struct KeyFile {
    r#type: String,
    api_key: Secret,
    base_url: Option<String>,
    org_id: Option<String>,
}

/// The key in `BEAKR_SERVICE_ACCOUNT_FILE` or the state folder, unless it is for another API.
pub(super) fn read(home: &Home, origin: &str) -> Result<Option<Credential>> {
    let named = super::variable("BEAKR_SERVICE_ACCOUNT_FILE");
    let path = named.as_ref().map_or_else(|| home.join("service-account.json"), Into::into);
    let invalid = |message: &str| {
        Error::new(ErrorKind::Auth, message)
            .with_code("invalid_service_account")
            .with_fix("use the key file that was made for the service account")
    };
    let faulty = |fault: &str| invalid(&format!("The service-account file {} {fault}.", path.display()));
    let file = match files::read_json::<KeyFile>(&path).map_err(|error| invalid(error.message()))? {
        Some(file) => file,
        None if named.is_some() => return Err(faulty("is missing or empty")),
        None => return Ok(None),
    };
    let key = file.api_key.expose().trim();
    if file.r#type != TYPE {
        return Err(faulty(&format!("does not have the type \"{TYPE}\"")));
    }
    if !["bk_live_", "bk_test_"].iter().any(|prefix| key.starts_with(prefix)) {
        return Err(faulty("has an api_key that starts with neither bk_live_ nor bk_test_"));
    }
    let applies = file.base_url.is_none_or(|address| super::origin(&address).as_deref() == Some(origin));
    Ok(applies.then(|| Credential::Key { key: key.into(), source: Source::ServiceAccount, org_id: file.org_id }))
}
