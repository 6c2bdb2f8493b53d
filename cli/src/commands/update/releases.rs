//! Where releases are published. `install.sh` reads the same layout, and the release workflow writes it.
//!
//! ```text
//! ADDRESS/latest/download/VERSION
//! ADDRESS/download/vX.Y.Z/SHA256SUMS
//! ADDRESS/download/vX.Y.Z/beakr-TARGET
//! ```

use std::{
    env::{self, consts},
    time::Duration,
};

use beakr_sdk::{
    Error, ErrorKind, Result,
    runtime::{Bytes, Pool, reqwest::Url},
    text,
};
use semver::Version;
use sha2::{Digest, Sha256};

use crate::commands::hub::secure_address;

const VARIABLE: &str = "BEAKR_RELEASES_URL";
/// Set by the release workflow, from its own repository. Any other build has none.
const COMPILED_IN: Option<&str> = option_env!("BEAKR_RELEASES_URL");
/// The longest wait for each part of a download.
const READ_TIMEOUT: Duration = Duration::from_secs(60);

pub(super) struct Releases {
    address: Url,
    pool: Pool,
}

impl Releases {
    /// The mirror that the environment names, else the address that was compiled in.
    pub fn configured() -> Result<Option<Self>> {
        let given = [env::var(VARIABLE).ok(), COMPILED_IN.map(Into::into)];
        let Some(address) = given.into_iter().flatten().find(|address| !address.is_empty()) else { return Ok(None) };
        Ok(Some(Self { address: secure_address(&address, "", VARIABLE)?, pool: Pool::default() }))
    }

    pub async fn latest(&self, limit: Duration) -> Result<Version> {
        let late = |_| Error::new(ErrorKind::Timeout, "The release server did not answer in time.");
        let body = tokio::time::timeout(limit, self.get("latest/download/VERSION")).await.map_err(late)??;
        let version = Version::parse(String::from_utf8_lossy(&body).trim());
        version.map_err(|_| Error::new(ErrorKind::Decode, "The release server's VERSION file holds no version."))
    }

    /// The binary of `version` for this machine, once it has matched its checksum.
    pub async fn download(&self, version: &Version) -> Result<Bytes> {
        let system = match consts::OS {
            "linux" => "unknown-linux-musl",
            "macos" => "apple-darwin",
            "windows" => "pc-windows-msvc",
            other => other,
        };
        let name = format!("beakr-{}-{system}{}", consts::ARCH, consts::EXE_SUFFIX);
        let sums = self.get(&format!("download/v{version}/SHA256SUMS")).await?;
        let sums = String::from_utf8_lossy(&sums);
        let mut listed = sums.lines().filter_map(|line| line.split_once(' '));
        let (expected, _) = listed.find(|(_, file)| file.trim_matches([' ', '*']) == name).ok_or_else(|| {
            Error::failed(format!("Release {version} has no {name}."))
                .with_fix("run install.sh, which builds from source")
        })?;
        let binary = self.get(&format!("download/v{version}/{name}")).await?;
        if !text::hex(Sha256::digest(&binary)).eq_ignore_ascii_case(expected) {
            let mismatch = Error::failed(format!("{name} does not match its checksum, so nothing was changed."));
            return Err(mismatch.with_code("checksum_mismatch").with_fix("try again later"));
        }
        Ok(binary)
    }

    async fn get(&self, path: &str) -> Result<Bytes> {
        let url = self.address.join(path).map_err(|cause| Error::failed(format!("Cannot ask for {path}: {cause}.")))?;
        let reply = self.pool.fetch(url, READ_TIMEOUT).await?.read().await?;
        if !reply.status().is_success() {
            return Err(Error::failed(format!("The release server answered {} for {path}.", reply.status())));
        }
        Ok(reply.bytes().clone())
    }
}
