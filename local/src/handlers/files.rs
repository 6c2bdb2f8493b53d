//! Files: their records, versions, text and original bytes.

use beakr_sdk::{flows::citations::Place, models};
use serde_json::json;

use super::{
    convert,
    request::{ORGANIZATION_ID, USER_ID, USER_NAME},
    without,
};
use crate::{
    Fault, Request, Result, cards,
    grants::{GRANT_SECONDS, Grant},
    routes::files::{Delete, DownloadUrl, Get, Handlers, List, Read, SendToKnowledge, Update, VersionUrl, Versions},
    store::{File, FileFilter, Version, base_name, check_path},
};

impl Handlers for Request<'_> {
    fn list(&self, input: List) -> Result<models::ArtifactListResponse> {
        without([
            ("groups", input.group_id.is_some()),
            ("labels", input.label_id.is_some()),
            ("threads", input.thread_id.is_some() || input.thread_outputs || input.include_artifact_ids.is_some()),
        ])?;
        let key = match &*input.sort_by {
            time @ ("updated_at" | "created_at") => time,
            "title" | "name" => "title",
            _ => return Err(Fault::invalid("sort_by must be updated_at, created_at or title.")),
        };
        let mut projects = self.projects(input.project_id.as_deref())?;
        // No file ever waits for a person here, and that is the only status to filter by.
        projects.retain(|_| input.knowledge_status.is_none());
        let only = FileFilter {
            in_trash: self.extensions.is_on("in_trash"),
            folder: input.folder_id,
            at_the_top: input.exclude_foldered,
            failed: false,
            named: self.extensions.text("with_name").map(Into::into),
            words: input.search,
        };
        let files = self.db.list_files(&projects, only, (key, input.sort_dir == "asc"), (input.cursor, input.limit))?;
        Ok(paged!(ArtifactListResponse, files, |file| self.describe_file(file)))
    }

    fn get(&self, input: Get) -> Result<models::ArtifactOut> {
        let file = self.file(&input.artifact_id)?;
        if file.status == "queued" {
            self.engine.pace.check()?;
        }
        self.describe_file(file)
    }

    fn update(&self, input: Update) -> Result<models::ArtifactOut> {
        let mut file = self.file_to_change(&input.artifact_id)?;
        if let Some(path) = self.extensions.text("move_to") {
            check_path(path)?;
            let top = self.folder_in(&file.project, self.extensions.text("move_below"))?;
            let folder = self.db.folder_for(&file.project, top, path, &mut Vec::new())?;
            file = self.db.place_file(&file, folder.as_ref(), base_name(path))?;
            cards::follow_move(self.db, &file)?;
        }
        file.description =
            if input.description.is_absent() { file.description } else { input.description.into_value() };
        file.title = input.title.into_value().unwrap_or(file.title);
        file.kind = input.artifact_type.value().map_or(file.kind, |kind| kind.as_str().into());
        self.db.relabel(&file)?;
        self.describe_file(self.file(&file.id)?)
    }

    fn delete(&self, input: Delete) -> Result<()> {
        let file = self.file_to_change(&input.artifact_id)?;
        if self.extensions.is_on("to_trash") {
            cards::withdraw(self.db, &file, &format!("Removed {}", file.path))?;
            return self.db.put_in_trash(&file);
        }
        cards::delete_file(self.db, &file)?;
        self.db
            .removed_copies_of(&file.project, &file.path)?
            .iter()
            .try_for_each(|copy| cards::delete_file(self.db, copy))
    }

    fn versions(&self, input: Versions) -> Result<models::ArtifactVersionOutPage> {
        let file = self.db.file(&input.artifact_id)?.filter(|file| self.may_see(&file.project)).map(|file| file.id);
        let versions = self.db.list_versions(file, (input.cursor, input.limit))?;
        Ok(paged!(ArtifactVersionOutPage, versions, |version: Version| {
            Ok(model!(ArtifactVersionOut {
                id: version.id,
                artifact_id: version.file,
                version_no: version.number,
                size_bytes: version.size,
                content_hash: version.hash,
                mime_type: version.mime,
                created_at: version.created_at,
            }))
        }))
    }

    fn send_to_knowledge(&self, input: SendToKnowledge) -> Result<models::ArtifactKnowledgeQueueResponse> {
        let file = self.file(&input.artifact_id)?;
        let result = match file.knowledge_status() {
            Some("queued") => "already_queued",
            Some("created" | "incomplete" | "skipped") => "already_current",
            _ => self.db.queue(&file.id, true).map(|()| "queued")?,
        };
        let mut reply = json!(self.describe_file(self.file(&file.id)?)?);
        reply["queue_result"] = result.into();
        convert(&reply)
    }

    fn read(&self, input: Read) -> Result<models::FileReadOut> {
        let (file, place) = self.db.file_named(&self.projects(input.project.as_deref())?, &input.reference)?;
        let whole = self.db.text(&file)?;
        let part = place.and_then(|place| whole.at(place));
        let source = part.as_ref().unwrap_or(&whole.text);
        let total = source.chars().count() as i64;
        let (start, end) = (input.offset.min(total), (input.offset + input.max_chars).min(total));
        let unit = place.map(|place| {
            let page = if let Place::Page(page) = place { Some(page as i64) } else { None };
            let page_count = page.map(|_| whole.pages.len() as i64);
            model!(FileReadUnitOut { found: part.is_some(), locator: place.to_string(), page?: page, page_count?: page_count })
        });
        Ok(model!(FileReadOut {
            file: file_label(&file),
            text: source.chars().take(end as usize).skip(start as usize).collect::<String>(),
            start: start,
            end: end,
            total_chars: total,
            has_more: end < total,
            next_offset?: (end < total).then_some(end),
            unit?: unit,
        }))
    }

    fn download_url(&self, input: DownloadUrl) -> Result<models::FileDownloadOut> {
        let file = match self.db.get(&input.reference)? {
            Some(Version { id, file, content, size, .. }) => File { version: id, content, size, ..self.file(&file)? },
            None => self.db.file_named(&self.projects(None)?, &input.reference)?.0,
        };
        Ok(model!(FileDownloadOut {
            file: file_label(&file),
            url: self.engine.url_for(Grant::Get { content: file.content, size: file.size }),
            expires_in: GRANT_SECONDS,
            filename: file.name,
            mime_type: file.mime,
        }))
    }

    fn version_url(&self, input: VersionUrl) -> Result<models::DownloadUrl> {
        let version = self.db.get(&input.version_id)?;
        let Version { file, content, size, .. } =
            version.ok_or_else(|| Fault::missing("version", &input.version_id))?;
        self.file(&file)?;
        Ok(model!(DownloadUrl { url: self.engine.url_for(Grant::Get { content, size }) }))
    }
}

impl Request<'_> {
    pub(super) fn describe_file(&self, file: File) -> Result<models::ArtifactOut> {
        let names = [
            ("original_filename", Some(&*file.name)),
            ("path", Some(&file.path)),
            ("relative_path", file.upload_path.as_deref()),
        ];
        Ok(model!(ArtifactOut {
            knowledge_status?: file.knowledge_status(),
            index_status: if file.status == "queued" { "pending" } else { &file.status },
            is_processing: file.status == "queued",
            metadata: names.into_iter().map(|(key, name)| (key.into(), name.into())).collect(),
            home_project_name: self.db.project_name(&file.project)?,
            home_project_id: file.project,
            id: file.id,
            org_id: ORGANIZATION_ID,
            owner_user_id: USER_ID,
            owner_name: USER_NAME,
            title: file.title,
            description?: file.description,
            artifact_type: &*file.kind,
            current_version_id: file.version,
            checksum: file.hash,
            size_bytes: file.size,
            mime_type: file.mime,
            index_error?: file.problem,
            index_error_code?: file.problem_code,
            source: "upload",
            saved_to_files: true,
            can_edit: true,
            can_delete: true,
            created_at: file.created_at,
            updated_at: file.updated_at,
        }))
    }
}

fn file_label(file: &File) -> models::FileReadFileOut {
    model!(FileReadFileOut {
        id: &file.id,
        version_id: &file.version,
        title: &file.title,
        display_path: &file.path,
        upload_path?: &file.upload_path,
    })
}
