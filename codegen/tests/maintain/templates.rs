//! A path template is sent with plain slots, whatever it was written with.

use beakr_codegen::read::{self, Names};
use serde_json::json;

#[test]
fn a_slip_is_repaired_and_named() {
    for (path, template, spans) in [
        ("/a/:id/b", "/a/{id}/b", false),
        ("/a/{id/b", "/a/{id}/b", false),
        ("/a/id}/b", "/a/{id}/b", false),
        ("/a/{{id}}", "/a/{id}", false),
        ("/a/{ id }.json", "/a/{id}.json", false),
        ("/a/<int:id>", "/a/{id}", false),
        ("/a/{}", "/a/{id}", false),
        ("/a/{id:[0-9]{2}}", "/a/{id}", false),
        ("/a{/id}{?q,r}", "/a/{id}", false),
        ("/a/{id=shelves/*}:undo", "/a/{id}:undo", true),
        ("/a/{id+}", "/a/{id}", true),
        ("/a/{id:path}", "/a/{id}", true),
    ] {
        let parameters = json!([{"name": "id", "in": "path", "schema": {"type": "string"}}]);
        let document = json!({"openapi": "3.1.0", "paths": {path: {"get": {"parameters": parameters}}}});
        let api = read::api(&document, &Names::default()).unwrap();
        let operation = &api.operations[0];
        assert_eq!((&*operation.template, !operation.reserved.is_empty()), (template, spans), "{path}");
        assert!(operation.inputs.len() == 1 && api.warnings.concat().contains("is read as"), "{path}");
    }
}
