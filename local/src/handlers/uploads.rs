//! Uploads: in parts, or many whole files at once. A path that already has a file gets a new version of it.

use std::collections::{BTreeSet, HashSet};

use beakr_sdk::{api, models, runtime::Operation};

use crate::{
    Fault, Request, Result,
    grants::{GRANT_SECONDS, Grant},
    routes::uploads::{Abort, Complete, CompleteBulk, Create, Get, Handlers, Parts, PrepareBulk},
    stamps::{after, new_id, now},
    store::{Arrival, Folder, Part, Upload, base_name, check_expected, check_path, path_in},
};

const PART_BYTES: i64 = 8 << 20;
/// The contract's limit for one upload, which bulk files share.
const MAX_BYTES: i64 = 1 << 30;
const OPEN_SECONDS: i64 = 24 * 60 * 60;

/// The path of a route that has one parameter.
pub fn link(operation: &Operation, id: &str) -> String {
    let segments: Vec<_> =
        operation.path.split('/').map(|segment| if segment.starts_with('{') { id } else { segment }).collect();
    segments.join("/")
}

/// What to do about a file that is at the path already.
struct Landing<'a> {
    /// The hash that it must have.
    expected: Option<&'a str>,
    /// Whether the new file stands beside it, and does not become its version.
    beside: bool,
}

impl Handlers for Request<'_> {
    fn create(&self, input: Create) -> Result<models::UploadSessionOut> {
        let batch = self.new_batch(&input.target_project_id, input.parent_folder_id.as_deref())?;
        check_upload_path(&input.path)?;
        let Create { path, content_type: mime, content_hash: hash, ingest_to_wiki: ingest, .. } = input;
        let (size, part_size) = (Some(input.content_length), input.part_size.unwrap_or(PART_BYTES));
        let upload = Upload { id: batch.batch.clone(), path, mime, size, hash, part_size, ingest, ..batch };
        self.db.put(&upload)?;
        self.describe_upload(upload)
    }

    fn get(&self, input: Get) -> Result<models::UploadSessionOut> {
        self.describe_upload(self.upload(&input.upload_id)?)
    }

    fn abort(&self, input: Abort) -> Result<models::UploadSessionOut> {
        let upload = self.upload(&input.upload_id)?;
        if upload.file.is_some() {
            upload.check_open()?;
        }
        self.db.drop_parts(&upload.id)?;
        let upload = Upload { status: "aborted".into(), ..upload };
        self.db.put(&upload)?;
        self.describe_upload(upload)
    }

    fn parts(&self, input: Parts) -> Result<models::UploadPartsResponse> {
        let upload = self.upload(&input.upload_id)?;
        upload
            .check_open()
            .map_err(|fault| if upload.file.is_some() { fault.code("upload_not_open") } else { fault })?;
        let count = upload.part_count();
        if input.part_numbers.iter().any(|number| !(1..=count).contains(number)) {
            return Err(Fault::new(400, "invalid_part_number", format!("This upload has parts 1 to {count}.")));
        }
        let parts = input.part_numbers.into_iter().map(|number| {
            model!(UploadPartUrl {
                part_number: number,
                url: self.put_url(&upload, number),
                expires_at: after(GRANT_SECONDS)
            })
        });
        Ok(model!(UploadPartsResponse { upload_id: &upload.id, parts: parts }))
    }

    fn complete(&self, input: Complete) -> Result<models::UploadCompleteResponse> {
        let upload = self.upload(&input.upload_id)?;
        upload.check_open()?;
        let parts = self.db.parts(&upload.id)?;
        if let Some(listed) = input.parts.as_ref().filter(|_| parts.len() as i64 == upload.part_count()) {
            let agrees = |part: &Part| {
                listed.iter().any(|l| l.part_number == part.number && l.etag.trim_matches('"') == part.hash)
            };
            if listed.len() != parts.len() || !parts.iter().all(agrees) {
                return Err(Fault::new(
                    400,
                    "invalid_parts",
                    "The list of parts does not match the parts that were sent.",
                ));
            }
        }
        let labels = Arrival {
            title: input.title.as_deref(),
            description: input.description.as_deref(),
            upload_path: input.relative_path.as_deref(),
            kind: input.artifact_type.as_str(),
            ingest: upload.ingest,
            ..Arrival::default()
        };
        let (mut folders, expected) = (Vec::new(), self.extensions.text("expected_sha256"));
        let landing = Landing { expected, beside: input.on_existing.as_str() == "new" };
        let artifact = self.land(&upload, labels, landing, &mut folders)?;
        Ok(model!(UploadCompleteResponse {
            result?: artifact.result.as_ref().map(|result| result.as_str()),
            version_no?: artifact.version_no,
            upload: self.describe_upload(self.upload(&upload.id)?)?,
            folders: folders.into_iter().map(created_folder),
            job_id: &upload.batch,
            status_url: link(&api::jobs::GET, &upload.batch),
            batch_status_url: link(&api::uploads::BULK_STATUS, &upload.batch),
            artifact: artifact,
        }))
    }

    fn prepare_bulk(&self, input: PrepareBulk) -> Result<models::BulkPrepareResponse> {
        let batch = self.new_batch(&input.target_project_id, input.parent_folder_id.as_deref())?;
        let (mut uploads, mut paths, mut folders) = (Vec::new(), HashSet::new(), BTreeSet::new());
        for file in &input.files {
            check_upload_path(&file.path)?;
            let size = file.content_length.value().copied();
            if !paths.insert(&file.path) || size.is_some_and(|size| !(0..=MAX_BYTES).contains(&size)) {
                return Err(Fault::invalid(format!("{} is listed twice or is larger than 1 GiB.", file.path)));
            }
            folders.extend(file.path.match_indices('/').map(|(end, _)| &file.path[..end]));
            let mime = file.content_type.as_deref().unwrap_or("application/octet-stream").into();
            let upload =
                Upload { id: new_id(), path: file.path.clone(), mime, size, part_size: MAX_BYTES, ..batch.clone() };
            self.db.put(&upload)?;
            uploads.push(model!(BulkUploadOut { path: &file.path, key: &upload.id, url: self.put_url(&upload, 1) }));
        }
        Ok(model!(BulkPrepareResponse {
            batch_id: batch.batch,
            expires_at: batch.expires_at,
            folder_paths: folders,
            uploads: uploads
        }))
    }

    fn complete_bulk(&self, input: CompleteBulk) -> Result<models::BulkCompleteResponse> {
        let batch = self.first_of_batch(&input.batch_id)?.batch;
        let (mut artifacts, mut failed, mut folders) = (Vec::new(), Vec::new(), Vec::new());
        for file in &input.files {
            let mut land = || {
                let mut upload = self.upload(&file.key)?;
                if upload.batch != batch || upload.path != file.path {
                    return Err(Fault::invalid("This batch has no file with this key and path."));
                }
                upload.check_open()?;
                upload.hash = file.content_hash.value().cloned();
                let labels = Arrival {
                    title: Some(&file.title),
                    description: file.description.value().map(String::as_str),
                    upload_path: file.relative_path.value().map(String::as_str),
                    kind: file.artifact_type.as_ref().map_or("doc", |kind| kind.as_str()),
                    ingest: file.ingest_to_wiki.value().copied().unwrap_or(input.ingest_to_wiki),
                    ..Arrival::default()
                };
                let expected = file.extra.get("expected_sha256").and_then(|expected| expected.as_str());
                let beside = file.on_existing.value().map_or(input.on_existing.as_str(), |it| it.as_str()) == "new";
                self.land(&upload, labels, Landing { expected, beside }, &mut folders).or_else(|fault| {
                    self.db.drop_parts(&upload.id)?;
                    Err(fault)
                })
            };
            match land() {
                Ok(artifact) => artifacts.push(artifact),
                Err(fault) if fault.status >= 500 => return Err(fault),
                Err(fault) => failed.push(model!(FailedFileOut {
                    path: &file.path,
                    error: fault.sentence(),
                    error_code: fault.code
                })),
            }
        }
        Ok(model!(BulkCompleteResponse {
            batch_id: &batch,
            job_id: &batch,
            indexing_task_id: &batch,
            status_url: link(&api::jobs::GET, &batch),
            artifacts: artifacts,
            failed: failed,
            folders: folders.into_iter().map(created_folder),
        }))
    }
}

impl Request<'_> {
    /// What the uploads of a new batch have in common.
    fn new_batch(&self, project: &str, folder: Option<&str>) -> Result<Upload> {
        let project = self.project(project)?.id;
        let folder = self.folder_in(&project, folder)?.map(|folder| folder.id);
        let (status, created_at, expires_at) = ("open".into(), now(), after(OPEN_SECONDS));
        Ok(Upload { batch: new_id(), project, folder, status, created_at, expires_at, ..Upload::default() })
    }

    pub(super) fn first_of_batch(&self, id: &str) -> Result<Upload> {
        self.db.first_of_batch(id)?.filter(|it| self.may_see(&it.project)).ok_or_else(|| Fault::missing("job", id))
    }

    fn upload(&self, id: &str) -> Result<Upload> {
        self.db.get::<Upload>(id)?.filter(|it| self.may_see(&it.project)).ok_or_else(|| Fault::missing("upload", id))
    }

    fn put_url(&self, upload: &Upload, part: i64) -> String {
        self.engine.url_for(Grant::Put { upload: upload.id.clone(), part, most: upload.part_size.min(MAX_BYTES) })
    }

    /// Checks that all the bytes came, and files them. New folders are added to `made`.
    fn land(
        &self,
        upload: &Upload,
        labels: Arrival<'_>,
        Landing { expected, beside }: Landing<'_>,
        made: &mut Vec<Folder>,
    ) -> Result<models::CreatedArtifactOut> {
        let parts = self.db.parts(&upload.id)?;
        let missing: Vec<_> =
            (1..=upload.part_count()).filter(|n| parts.iter().all(|part| part.number != *n)).collect();
        if !missing.is_empty() {
            let fault = Fault::new(409, "upload_incomplete", "Some of the file has not been sent.");
            return Err(fault.fix("send the missing parts").detail("missing_parts", missing));
        }
        let size = parts.iter().map(|part| part.size).sum();
        if let Some(promised) = upload.size.filter(|promised| *promised != size) {
            return Err(Fault::invalid(format!("{size} bytes were sent, not {promised}.")).code("size_mismatch"));
        }
        let hash = match &parts[..] {
            [only] => only.hash.clone(),
            _ => self.db.hash_of(&upload.id)?,
        };
        if upload.hash.as_ref().is_some_and(|promised| *promised != hash) {
            return Err(
                Fault::new(400, "upload_failed", "The bytes do not match content_hash.").fix("upload the file again")
            );
        }
        let parent = self.folder_in(&upload.project, upload.folder.as_deref())?;
        let path = path_in(parent.as_ref(), &upload.path);
        match self.db.file_at(&upload.project, &path)? {
            Some(same) if same.hash == hash => {}
            file => check_expected(&path, file.as_ref(), expected)?,
        }
        let folder = self.db.folder_for(&upload.project, parent, &upload.path, made)?;
        let name = self.name_for(upload, folder.as_ref(), beside)?;
        let (file, result) = self.db.admit(&Arrival {
            project: &upload.project,
            folder: folder.as_ref(),
            title: labels.title.map(|title| if title == base_name(&upload.path) { &name } else { title }),
            name: &name,
            content: &upload.id,
            size,
            hash: &hash,
            mime: &upload.mime,
            ..labels
        })?;
        self.db.complete_upload(&upload.id, &file)?;
        Ok(model!(CreatedArtifactOut {
            id: file.id,
            version_id: file.version,
            path: &upload.path,
            title: file.title,
            folder_id?: folder.map(|folder| folder.id),
            job_id: &upload.batch,
            ingest_to_wiki: labels.ingest,
            result: result,
            version_no: file.number,
        }))
    }

    /// A path names one file, so one that is to stand beside another is numbered: `plan (2).md`.
    fn name_for(&self, upload: &Upload, folder: Option<&Folder>, beside: bool) -> Result<String> {
        let given = &*beakr_sdk::flows::spelling::composed(base_name(&upload.path));
        let (stem, ending) = given.split_at(given.rfind('.').filter(|at| *at > 0).unwrap_or(given.len()));
        let (mut name, mut number) = (given.to_owned(), 1);
        while beside && self.db.file_at(&upload.project, &path_in(folder, &name))?.is_some() {
            number += 1;
            name = format!("{stem} ({number}){ending}");
        }
        Ok(name)
    }

    fn describe_upload(&self, upload: Upload) -> Result<models::UploadSessionOut> {
        let parts = self.db.parts(&upload.id)?.into_iter();
        let parts = parts
            .map(|p| model!(UploadedPartOut { part_number: p.number, size: p.size, etag: format!("\"{}\"", p.hash) }));
        Ok(model!(UploadSessionOut {
            part_count: upload.part_count(),
            status: if upload.status == "open" && upload.expires_at < now() { "expired" } else { &upload.status },
            job_id?: upload.file.as_ref().map(|_| &upload.batch),
            id: upload.id,
            project_id: upload.project,
            parent_folder_id?: upload.folder,
            path: upload.path,
            content_type: upload.mime,
            content_length?: upload.size,
            part_size: upload.part_size,
            ingest_to_wiki: upload.ingest,
            uploaded_parts: parts,
            artifact_id?: upload.file,
            version_id?: upload.version,
            created_at: upload.created_at,
            expires_at: upload.expires_at,
        }))
    }
}

fn check_upload_path(path: &str) -> Result<()> {
    if [".ds_store", "thumbs.db", "desktop.ini"].contains(&&*base_name(path).to_lowercase()) {
        return Err(Fault::new(400, "unsupported_file_type", format!("{path} is a file of the operating system.")));
    }
    check_path(path)
}

fn created_folder(folder: Folder) -> models::CreatedFolderOut {
    model!(CreatedFolderOut { id: folder.id, name: base_name(&folder.path), path: &folder.path, parent_folder_id?: folder.parent })
}
